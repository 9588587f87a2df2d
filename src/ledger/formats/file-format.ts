import { InputError } from '../../core/input-error.js';
import type { SkipReason } from '../../core/reports/common.js';
import type { ColumnOptions } from '../fields/field-names.js';
import type { TableWriter } from '../fields/table-writer.js';
import { dateOrderOf } from '../fields/values/dates.js';
import { LIMITS, MIB } from '../limits.js';
import { Ascii } from '../scan/ascii.js';
import type { BlockReader } from '../scan/feed.js';
import type { Notation } from '../scan/row.js';
import { type LatencyDoubts, NO_DOUBTS } from '../table/read-log.js';
import { type CsvFormat, CsvReader } from './csv/csv-reader.js';
import { findHeader } from './csv/header.js';
import { findMarks } from './csv/notation.js';
import { openJsonReader } from './json-reader.js';
import { jsonNotation, type RecordSink } from './record-reader.js';

/** How much of a file is looked at to tell its format. */
export const HEAD_BYTES: number = MIB / 4;

const START_BYTES = 16_384;

/** Bytes, as Latin-1, that nearly always mark the start of a record, `offset` bytes after their own. */
interface RecordBoundary {
  text: string;
  offset: number;
}

const LINE_BOUNDARY: RecordBoundary = { text: '\n', offset: 1 };

/** How a file is laid out, whatever its extension. Plain data, so that a thread can be told. */
export interface FileFormat {
  file: string;
  container: 'JSON' | 'JSONL' | 'CSV';
  csv: CsvFormat | null;
  /** Each record follows a logger's own words on its line, such as a time and a level. */
  isPrefixed?: boolean;
  notation: Notation;
  /** What the first rows showed; null if none was short enough to be sampled. */
  doubts: LatencyDoubts | null;
  /** Null if threads cannot share the file. */
  boundary: RecordBoundary | null;
  /** The bytes and lines above the first row, and why each line that is not the header is skipped. */
  bytesAbove: number;
  linesAbove: number;
  skippedAbove: SkipReason[];
}

const OPENS_JSON = /^(?:[ \t]|\xef\xbb\xbf)*(\{\s*["}]|\[\s*[[\]{])/m;
const PREFIXED_JSON = /^[^{"\n]{1,200}[ :]\{".*\}\r?$/m;
/** Spreadsheets, databases and UTF-16 are full of zero bytes. A rotated log may only start with them. */
const NOT_TEXT = /^\0*([^\0]{1,100}\0+){6}/;

/** Whether the head of a file that is not JSON ends in so long a line that it may be a header that goes on. */
export function needsLongHead(head: Buffer): boolean {
  const isCut =
    head.length >= HEAD_BYTES &&
    head.subarray(HEAD_BYTES / 2, HEAD_BYTES).every((byte) => byte !== Ascii.LineFeed && byte !== Ascii.Return);
  return isCut && !OPENS_JSON.test(head.toString('latin1', 0, START_BYTES));
}

export const LONG_HEAD_BYTES: number = LIMITS.csvRecordBytes + HEAD_BYTES;

export function findFormat(head: Buffer, file: string, options: ColumnOptions): FileFormat {
  // The marks that tell the formats apart are ASCII, and nearly always right at the start.
  const text = head.toString('latin1', 0, head[0] === Ascii.OpenObject ? START_BYTES : HEAD_BYTES);
  if (NOT_TEXT.test(text)) {
    throw new InputError('is not UTF-8 text', 'Save or export it as CSV, JSONL or JSON, in UTF-8.', { file });
  }
  const dateOrder = options.dateOrder ?? dateOrderOf(head.subarray(0, HEAD_BYTES));
  const bare = OPENS_JSON.exec(text.replaceAll('\0', ' '));
  const opening = bare ?? PREFIXED_JSON.exec(text.slice(0, START_BYTES));
  const title = opening ? text.slice(0, opening.index) : '';
  // In CSV, JSON can start a line only inside a quoted field.
  if (opening && title.split('"').length % 2 === 1 && title.split('\n').length <= 100) {
    const isLines = !bare || isRecordLine(head, opening.index);
    return {
      file,
      container: isLines ? 'JSONL' : 'JSON',
      csv: null,
      doubts: null,
      isPrefixed: !bare,
      notation: { ...jsonNotation(options), dateOrder },
      boundary: isLines ? LINE_BOUNDARY : recordBoundary(text.slice(opening.index)),
      bytesAbove: 0,
      linesAbove: 0,
      skippedAbove: [],
    };
  }
  const headBytes = needsLongHead(head) ? LONG_HEAD_BYTES : HEAD_BYTES;
  const decoded = head.toString('utf8', 0, headBytes);
  if (head.length >= LONG_HEAD_BYTES && headBytes > HEAD_BYTES && !/[\r\n]/.test(decoded.slice(HEAD_BYTES / 2))) {
    const problem = `a line is over the limit of ${LIMITS.csvRecordBytes / MIB} MiB`;
    throw new InputError(problem, 'Save fewer columns, and one row a line.', { file });
  }
  const usesCr = /^[^\n]*\r[^\n]/.test(decoded);
  const lines = usesCr ? decoded.replaceAll('\r', '\n') : decoded;
  const header = findHeader(lines, options);
  const sample = lines.slice(
    header.lines.join('\n').length + 1,
    head.length < headBytes ? undefined : lines.lastIndexOf('\n'),
  );
  let bytesAbove = 0;
  for (const _ of header.lines)
    bytesAbove = head.indexOf(usesCr ? Ascii.Return : Ascii.LineFeed, bytesAbove) + 1 || head.length;
  return {
    file,
    container: 'CSV',
    doubts: null,
    csv: { keys: header.keys, delimiter: header.delimiter, usesCr },
    notation: { ...findMarks(sample.slice(0, 32_768), header, options), dateOrder },
    boundary: usesCr ? null : LINE_BOUNDARY,
    bytesAbove,
    linesAbove: header.lines.length,
    skippedAbove: header.otherLines.map((line) => (/^[\s,;|]*$/.test(line) ? 'blank' : 'title')),
  };
}

function isRecordLine(head: Buffer, from: number): boolean {
  const lineEnd = head.indexOf(Ascii.LineFeed, from);
  return /^(\xef\xbb\xbf)?\{.*\}[ \t\r]*$/s.test(head.toString('latin1', from, lineEnd < 0 ? HEAD_BYTES : lineEnd));
}

/** The records of a list, or those that follow each other over many lines, tend to open as the first does. */
function recordBoundary(text: string): RecordBoundary | null {
  const [opening] = /\{\s*"[^"]*"/.exec(text) ?? [];
  return opening ? { text: opening, offset: 0 } : null;
}

/** A reader for the rows of a file, from the first or from a boundary. */
export function openReader(
  format: FileFormat,
  writer: TableWriter,
  isFileStart: boolean,
  sink?: RecordSink,
): BlockReader {
  const { file, csv, notation, isPrefixed, doubts } = format;
  writer.useDoubts(doubts ?? NO_DOUBTS);
  if (!csv)
    return openJsonReader({ file, notation, isFileStart, isPrefixed, isSampled: doubts !== null }, writer, sink);
  return new CsvReader(file, csv, notation, writer, sink);
}
