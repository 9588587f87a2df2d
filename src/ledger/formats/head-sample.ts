import { InputError } from '../../core/input-error.js';
import { type ColumnSample, sampleColumns } from '../fields/column-sample.js';
import { type ColumnOptions, hasTiming, resolveColumns } from '../fields/field-names.js';
import { TableWriter } from '../fields/table-writer.js';
import { Feed } from '../scan/feed.js';
import { type JsonObject, objectsIn } from './dialects/dialect.js';
import { dialectOf } from './dialects/dialects.js';
import { TRANSCRIPT_KEY } from './dialects/events/claude-code.js';
import { PHASE_KEY, PHASE_KEYS } from './dialects/events/event-reader.js';
import { START_WORD } from './dialects/events/event-words.js';
import { type FileFormat, HEAD_BYTES, openReader } from './file-format.js';
import { flatten } from './flatten.js';
import { mayHoldRows } from './row-lists.js';

const JSON_START = new RegExp(`"(?:${PHASE_KEYS})":\\s*"(?:B"|[^"]{0,60}?(?:${START_WORD}))`, 'i');
const CSV_START = new RegExp(START_WORD, 'i');

const PLAINLY_TIMED = /latency|duration|resourceSpans/i;

const UNITLESS_TTFT = /(ttft|first.?token)$/i;
const SAMPLE_ROWS = 50;
const SLICE_BYTES = 2048;

/** Looks at the first records of a file before it is read. */
export class HeadSampler {
  /** It takes what the sampled rows would add to the counts of the real one. */
  private scratch: TableWriter | undefined;

  constructor(private readonly options: ColumnOptions) {}

  /** What the columns hold; null if the head has no whole record. A row in the ledger's own words leaves nothing to find out. */
  columns(head: Buffer, format: FileFormat): ColumnSample | null {
    const isClear = (record: JsonObject): boolean =>
      dialectOf(record)?.rows !== undefined ||
      (Number(record.latency_ms ?? Number.NaN) < 1e9 &&
        'step' in record &&
        !Object.keys(record).some((key) => UNITLESS_TTFT.test(key)));
    const records = this.parse(
      head,
      format,
      (some) => some.length >= SAMPLE_ROWS || (some.length > 0 && isClear(some[0])),
    );
    if (records.length === 0) return null;
    return isClear(records[0]) ? new Map() : sampleRecords(records, this.options);
  }

  /** The records, if the file may be a log of events. A look at the text spares other files the parsing. */
  events(head: Buffer, format: FileFormat): JsonObject[] {
    const text = head.toString('latin1', format.bytesAbove, format.bytesAbove + HEAD_BYTES);
    if (!format.csv && text.includes(`"${TRANSCRIPT_KEY}":`)) return [{ [TRANSCRIPT_KEY]: null }];
    const { csv } = format;
    const hasStart = csv ? csv.keys.some((key) => PHASE_KEY.test(key)) && CSV_START.test(text) : JSON_START.test(text);
    return hasStart || this.isUntimed(head, format) ? this.parse(head, format, () => false) : [];
  }

  private isUntimed(head: Buffer, format: FileFormat): boolean {
    if (PLAINLY_TIMED.test(head.toString('latin1', 0, SLICE_BYTES))) return false;
    const [first] = this.parse(head, format, (some) => some.length > 0);
    return first !== undefined && !dialectOf(first) && !hasTiming(resolveColumns(flatten(first).keys, this.options));
  }

  private parse(head: Buffer, format: FileFormat, isEnough: (records: JsonObject[]) => boolean): JsonObject[] {
    const rows = head.subarray(format.bytesAbove, format.bytesAbove + HEAD_BYTES);
    const records: JsonObject[] = [];
    this.scratch ??= new TableWriter({ ...this.options, skipInvalid: true });
    const feed = new Feed(openReader(format, this.scratch, true, (record) => records.push(record)));
    try {
      for (let at = 0; at < rows.length && !isEnough(records); at += SLICE_BYTES)
        feed.push(rows.subarray(at, at + SLICE_BYTES));
      if (!isEnough(records)) feed.drain(head.length < HEAD_BYTES);
    } catch (error) {
      // The real reading meets the same fault, and reports it.
      if (!(error instanceof InputError)) throw error;
    }
    return records;
  }
}

/** The columns of some records, and of the rows in their lists. */
export function sampleRecords(records: readonly JsonObject[], options: ColumnOptions): ColumnSample {
  const rows = records.slice(0, SAMPLE_ROWS).flatMap((record) => (dialectOf(record)?.rows ? [] : [flatten(record)]));
  const held = rows.flatMap(({ keys, values }) =>
    values.flatMap((value, cell) => (mayHoldRows(keys[cell]) ? objectsIn(value).slice(0, SAMPLE_ROWS) : [])),
  );
  return sampleColumns([...rows, ...held.slice(0, SAMPLE_ROWS).map((row) => flatten(row))], options);
}
