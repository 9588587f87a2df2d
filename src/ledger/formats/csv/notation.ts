import { type ColumnOptions, findColumn, resolveColumns } from '../../fields/field-names.js';
import { AMBIGUOUS_NUMBER, decimalMarkOf, tidyNumbers } from '../../fields/values/numbers.js';
import type { Notation } from '../../scan/row.js';
import type { CsvHeader } from './header.js';
import { parseCsv } from './parse.js';

type Marks = Pick<Notation, 'point' | 'comma'>;

const MARKS: Record<string, Marks> = {
  point: { point: 'decimal', comma: 'thousands' },
  comma: { point: 'thousands', comma: 'decimal' },
};

/** What `1,234` and `1.234` mean in this file, from the other numbers in its first rows. */
export function findMarks(sample: string, { keys, delimiter }: CsvHeader, options: ColumnOptions): Marks {
  if (options.decimal) return MARKS[options.decimal];
  const commaCannotOccur = delimiter === ',' && !/"[^"\n]{0,4}\d,\d/.test(sample);
  if (commaCannotOccur) return { point: 'decimal', comma: null };

  const { latency, ttft, timeout, cost } = resolveColumns(keys, options);
  const steps = (options.stepColumns ?? []).flatMap((name) => findColumn(keys, name) ?? []);
  const rows = parseCsv(sample, delimiter);
  const columns = [...latency, ...steps, ...ttft, ...timeout, ...cost].map(({ cell }) =>
    rows.flatMap((row) => tidyNumbers(row[cell] ?? '').match(/\d[\d.,]*/) ?? []),
  );
  // Columns can be formatted one by one, so a doubtful number is settled by its own column where that can be done.
  const doubtful = columns.filter((numbers) => numbers.some((number) => AMBIGUOUS_NUMBER.test(number)));
  const shown = [...doubtful, ...columns].flat().map(decimalMarkOf).find(Boolean);
  if (shown) return MARKS[shown === '.' ? 'point' : 'comma'];

  // A column of decimals to three places has no whole numbers among them; one with thousands marks does.
  const hasWholes = doubtful.some((numbers) => numbers.some((number) => /^[1-9]\d{0,2}$/.test(number)));
  if (delimiter === ';') return { point: hasWholes || doubtful.length === 0 ? null : 'decimal', comma: 'decimal' };
  return { point: 'decimal', comma: hasWholes ? 'thousands' : null };
}
