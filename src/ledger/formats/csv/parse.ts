import { parse } from 'csv-parse/sync';

/** The records of some CSV text. Records that csv-parse cannot read are left out. */
export function parseCsv(text: string, delimiter: string): string[][] {
  return parse(text, {
    delimiter,
    record_delimiter: '\n',
    bom: true,
    trim: delimiter !== '\t',
    relax_quotes: true,
    relax_column_count: true,
    skip_records_with_error: true,
  });
}
