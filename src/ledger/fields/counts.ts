import { FIELDS, type Field, fieldsWhere, type NumberColumnName } from '../../core/fields.js';
import { cells } from '../scan/cells.js';
import type { NumberColumn } from '../table/columns.js';
import { type Choice, choicesOf, pickAmount } from './choices.js';
import type { Column, Columns } from './field-names.js';
import { tidyNumbers } from './values/numbers.js';
import { plainWord } from './values/words.js';

const COUNTS = fieldsWhere(({ holds, column }) => holds === 'count' && column);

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
  choice: Choice;
  /** The parts that this ledger's total leaves out. */
  leftOut: Choice[];
  /** A part that the total should include. */
  part: Choice | null;
}

export function countColumnsOf(columns: Columns, numbers: Record<NumberColumnName, NumberColumn>): CountColumn[] {
  return COUNTS.flatMap((field) => {
    const { column, includes } = FIELDS[field];
    const choice = choicesOf(columns[field]);
    if (!choice) return [];
    const parts = includes ? columns[includes as Field] : [];
    const rule = PARTIAL_TOTALS.find(({ total }) => total.test(plainWord(choice.name)));
    const isLeftOut = ({ name }: Column): boolean => rule?.part.test(plainWord(name)) ?? false;
    const leftOut = (includes ? [parts, columns.cacheWrites] : []).flatMap(
      (some) => choicesOf(some.filter(isLeftOut)) ?? [],
    );
    return [{ into: numbers[column as NumberColumnName], choice, leftOut, part: choicesOf(parts) }];
  });
}

/** A row can do without a count, so anything that is none gives NaN. */
export function countOf(first: Choice): number {
  const choice = pickAmount(first);
  if (choice === null) return Number.NaN;
  if (Number.isInteger(choice.plain)) return choice.plain;
  // A count is whole, so a mark before three digits can only part the thousands.
  const text = tidyNumbers(cells.text(choice.cell)).replace(/[.,](?=\d{3}([.,]|$))/g, '');
  const count = Number(text.replace(',', '.'));
  return count >= 0 && Number.isFinite(count) ? Math.round(count) : Number.NaN;
}

export function writeCounts(counts: readonly CountColumn[], row: number): void {
  for (const { into, choice, leftOut, part } of counts) {
    let count = countOf(choice);
    if (Number.isNaN(count)) continue;
    for (const other of leftOut) count += countOf(other) || 0;
    // A total that is less than its part must have left it out.
    const partCount = part === null ? 0 : countOf(part);
    into.set(row, partCount > count ? count + partCount : count);
  }
}
