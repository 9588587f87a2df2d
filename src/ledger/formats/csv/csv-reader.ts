import { InputError } from '../../../core/input-error.js';
import type { SkipReason } from '../../../core/reports/common.js';
import type { Binding } from '../../fields/binding.js';
import { RowError } from '../../fields/row-error.js';
import type { RowWriter } from '../../fields/row-writer.js';
import { plainWord } from '../../fields/values/words.js';
import { LIMITS } from '../../limits.js';
import { Ascii, isDigit } from '../../scan/ascii.js';
import { cells, type Notation } from '../../scan/cells.js';
import { CsvScanner } from '../../scan/csv-scanner.js';
import type { BlockReader } from '../../sources/feed.js';
import { skip } from '../../table/tally.js';
import type { JsonObject } from '../dialects/dialect.js';
import { dialectOf } from '../dialects/dialects.js';
import { ATTEMPTS, RecordWriter } from '../records.js';
import { headerScore } from './header.js';
import { parseCsv } from './parse.js';

const TOTAL = /^((grand |sub)?totals?|sum|summe|gesamt|average|mean):?$/i;
/** The first three letters of those words, to keep the pattern away from ordinary rows. */
const TOTAL_STARTS = new Set(
  ['tot', 'gra', 'sub', 'sum', 'ges', 'ave', 'mea'].map((start) => Buffer.from(`${start}\0`).readInt32LE()),
);

export interface CsvLayout {
  keys: string[];
  delimiter: string;
  /** Lines end in a carriage return alone. */
  usesCr: boolean;
}

/** Reads the rows below a CSV header: plain ones by the scanner, all else by csv-parse, and both through the same binding. */
export class CsvReader implements BlockReader {
  readonly mostRecordBytes: number = LIMITS.csvRecordBytes;
  line = 1;
  private readonly binding: Binding;
  private readonly scanner: CsvScanner;
  /** For an export of a tracing tool, whose rows go through its dialect. */
  private readonly records: RecordWriter | null;
  /** The column that may hold a call's attempts as JSON text, or -1. */
  private readonly attemptsCell: number;

  constructor(
    readonly file: string,
    private readonly layout: CsvLayout,
    private readonly notation: Notation,
    private readonly writer: RowWriter,
  ) {
    const { keys, delimiter } = layout;
    const dialect = dialectOf(Object.fromEntries(keys.map((key) => [key, ''])));
    this.records = dialect?.rows ? new RecordWriter(writer, file) : null;
    this.binding = writer.bindingFor(keys, dialect?.rows ? undefined : dialect);
    this.attemptsCell = keys.findIndex((key) => ATTEMPTS.test(key));
    this.scanner = new CsvScanner(
      delimiter.charCodeAt(0),
      this.binding.decodings,
      this.records || this.attemptsCell >= 0 ? new Set(keys.keys()) : this.binding.wanted,
    );
  }

  read(end: number, isLast: boolean): number {
    const { scanner, binding, writer } = this;
    const { bytes } = cells;
    if (this.layout.usesCr) for (let at = 0; at < end; at++) if (bytes[at] === Ascii.Return) bytes[at] = Ascii.LineFeed;
    cells.useNotation(this.notation);
    let at = 0;
    while (at < end) {
      const lineEnd = scanner.scan(at, end);
      if (lineEnd >= end && !isLast) break;
      try {
        if (lineEnd < end && this.isOrdinary()) writer.write(binding, this.line);
        else this.readOdd(at, Math.min(lineEnd, end), lineEnd >= end);
      } catch (error) {
        this.reject(error);
      }
      this.line += scanner.lineFeeds + 1;
      at = lineEnd + 1;
    }
    return Math.min(at, end);
  }

  /** Whether the scanned record is surely a row of values, with nothing for a closer look to find. */
  private isOrdinary(): boolean {
    const { isPlain, fields } = this.scanner;
    const width = this.binding.keys.length;
    if (
      !isPlain ||
      this.records !== null ||
      (fields < width && (fields === 1 || !this.writer.chunk.tally.hasShortRows))
    )
      return false;
    if (this.attemptsCell >= 0 && cells.text(this.attemptsCell).includes('{')) return false;
    // A row that starts with a digit, as ids and dates do, is no title, total or empty row.
    if (width > 0 && cells.to[0] > cells.from[0] && isDigit(cells.bytes[cells.from[0]])) return true;
    let cell = 0;
    while (cell < width && !cells.trim(cell)) cell++;
    if (cell === width) return false;
    const start = cells.view.getInt32(cells.from[cell], true);
    // Most ids have a digit or a dash early on, and are let through without a look at the set.
    const isWord = (start & 0xff) > 0x40 && (start & 0xff00) > 0x4000 && (start & 0xff0000) > 0x400000;
    return isWord ? !TOTAL_STARTS.has((start | 0x202020) & 0xffffff) : width > 1 || (start & 0xff) > Ascii.Dash;
  }

  private readOdd(from: number, to: number, isUnended: boolean): void {
    const { scanner, binding, writer, records, line } = this;
    const isShort = scanner.fields < binding.keys.length;
    if (scanner.isQuoteOpen && !(isUnended && scanner.lineFeeds === 0)) {
      throw new InputError(
        'a quote that opens in this row is not closed',
        'Close it; a quote inside a field is written twice.',
      );
    }
    const texts =
      scanner.isPlain || scanner.isQuoteOpen ? this.texts() : this.parse(cells.bytes.toString('utf8', from, to));
    const isCut = isUnended && (scanner.isQuoteOpen || (isShort && !this.writer.chunk.tally.hasShortRows));
    const reason = this.reasonToSkip(texts) ?? (isCut ? 'half-written' : null);
    const attempts = this.attemptsIn(texts);
    if (reason) skip(writer.chunk.tally, reason);
    else if (records || attempts)
      (records ?? new RecordWriter(writer, this.file)).write({ ...this.recordOf(texts), ...attempts }, line);
    else writer.writeParsed(binding, texts, line);
    this.writer.chunk.tally.hasShortRows ||= isShort && !reason;
  }

  private recordOf(texts: string[]): JsonObject {
    return Object.fromEntries(
      this.binding.keys.map((key, i) => [key, /^(null|none|)$/i.test(texts[i]) ? null : texts[i]]),
    );
  }

  /** A database exports a list as JSON text. Anything else in that column, such as a count, holds no attempts. */
  private attemptsIn(texts: string[]): JsonObject | null {
    if (this.attemptsCell < 0 || !texts[this.attemptsCell].startsWith('[')) return null;
    try {
      return { [this.binding.keys[this.attemptsCell]]: JSON.parse(texts[this.attemptsCell]) };
    } catch {
      return null;
    }
  }

  /** Joining files repeats the header. Its words are no latency, so among ordinary rows it shows as one that fails. */
  private reject(error: unknown): void {
    const { writer, file, line } = this;
    const texts = this.texts();
    if (this.isHeader(texts)) skip(writer.chunk.tally, 'repeated-header');
    else if (texts.some((text) => /\d/.test(text)) || headerScore(texts, writer.options) < 2)
      writer.reject(error, { file, line });
    else
      throw new InputError('this header differs from the first', 'Give the joined files one by one.', { file, line });
  }

  private reasonToSkip(texts: string[]): SkipReason | null {
    const first = texts.findIndex(Boolean);
    if (first < 0) return 'blank';
    if (this.isHeader(texts)) return 'repeated-header';
    if (this.scanner.fields === 1 && (texts.length > 1 ? /[^\d.,]/ : /^(#|```)/).test(texts[0])) return 'title';
    if (!TOTAL.test(texts[first])) return null;
    const { start, timestamp, step } = this.binding.columns;
    // "sum" and "average" are also names of tools.
    if (step.some(({ cell }) => cell === first) && !/total/i.test(texts[first])) return null;
    const isDated = [...start, ...timestamp].some(({ cell }) => cell !== first && texts[cell]);
    return !isDated && texts.slice(first + 1).every((text) => /^[^\p{L}]*(m?s)?$/u.test(text)) ? 'total' : null;
  }

  private parse(text: string): string[] {
    const { keys, delimiter } = this.layout;
    const [fields] = parseCsv(text.replace(/\r$/, ''), delimiter);
    if (!fields)
      throw new RowError('the quotes in this row do not pair up', 'A quote inside a field is written twice.');
    if (fields.slice(keys.length).some((field) => field.trim() !== '')) {
      const problem = `this row has ${fields.length} fields and the header has ${keys.length}`;
      throw new RowError(
        problem,
        `Put quotes around a value that holds ${delimiter === '\t' ? 'a tab' : `"${delimiter}"`}.`,
      );
    }
    return keys.map((_, i) => fields[i]?.trim() ?? '');
  }

  private texts(): string[] {
    return this.binding.keys.map((_, cell) => cells.text(cell).trim());
  }

  private isHeader(texts: string[]): boolean {
    return this.binding.keys.every((key, cell) => plainWord(key) === plainWord(texts[cell]));
  }
}
