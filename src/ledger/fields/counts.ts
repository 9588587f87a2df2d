import { FIELDS, type Field, fieldsWithColumn, type NumberColumnName } from '../../core/fields.js';
import type { Row } from '../scan/row.js';
import type { NumberColumn } from '../table/columns.js';
import { type ColumnChoice, choicesOf } from './choices.js';
import type { FieldColumns, SourceColumn } from './field-names.js';
import { tidyNumbers } from './values/numbers.js';
import { plainWord } from './values/words.js';

const COUNTS = fieldsWithColumn('count');

/** The providers whose total leaves out some of its parts, known by the names of the total and of those parts. */
const PARTIAL_TOTALS = [
  // Anthropic and Bedrock. OpenTelemetry and LiteLLM use these names for the parts too, beside a whole total.
  { total: /^(?!.*genai).*inputtokens$/, part: /cache(read|creation|write)inputtokens$/ },
  // Gemini.
  { total: /candidatestokencount$/, part: /thoughtstokencount$/ },
];

/** A count of the call table, and the cells that make it up. */
export interface CountColumn {
  into: NumberColumn;
  choice: ColumnChoice;
  /** The parts that this ledger's total leaves out. */
  leftOut: ColumnChoice[];
  /** The parts that the total should include. */
  parts: ColumnChoice[];
}

export function countColumnsOf(columns: FieldColumns, numbers: Record<NumberColumnName, NumberColumn>): CountColumn[] {
  return COUNTS.flatMap((field) => {
    const { column, includes } = FIELDS[field];
    const choice = choicesOf(columns[field]);
    if (!choice) return [];
    const parts = includes ? [columns[includes as Field], field === 'input_tokens' ? columns.cacheWrites : []] : [];
    const rule = PARTIAL_TOTALS.find(({ total }) => total.test(plainWord(choice.name)));
    const isLeftOut = ({ name }: SourceColumn): boolean => rule?.part.test(plainWord(name)) ?? false;
    const leftOut = parts.flatMap((some) => choicesOf(some.filter(isLeftOut)) ?? []);
    const included = parts.flatMap((some) => (some.some(isLeftOut) ? [] : (choicesOf(some) ?? [])));
    return [{ into: numbers[column as NumberColumnName], choice, leftOut, parts: included }];
  });
}

/** A row can do without a count, so anything that is none gives NaN. */
export function countOf(row: Row, first: ColumnChoice): number {
  const choice = first.pick(row);
  if (choice === null) return Number.NaN;
  if (Number.isInteger(choice.plain)) return choice.plain;
  // A count is whole, so a mark before three digits can only part the thousands.
  const text = tidyNumbers(row.text(choice.cell)).replace(/[.,](?=\d{3}([.,]|$))/g, '');
  const count = Number(text.replace(',', '.'));
  return count >= 0 && Number.isFinite(count) ? Math.round(count) : Number.NaN;
}

/** A count with the parts that the ledger's own figure leaves out. */
export function totalOf(row: Row, { choice, leftOut, parts }: CountColumn): number {
  let count = countOf(row, choice);
  if (Number.isNaN(count)) return count;
  for (let i = 0; i < leftOut.length; i++) count += countOf(row, leftOut[i]) || 0;
  // A total that is less than its parts must have left them out.
  let partCount = 0;
  for (let i = 0; i < parts.length; i++) partCount += countOf(row, parts[i]) || 0;
  return partCount > count ? count + partCount : count;
}
