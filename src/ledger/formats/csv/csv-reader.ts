import { InputError } from '../../../core/input-error.js';
import type { SkipReason } from '../../../core/reports/common.js';
import type { Binding } from '../../fields/binding.js';
import { RowError } from '../../fields/row-error.js';
import type { TableWriter } from '../../fields/table-writer.js';
import { structureIn } from '../../fields/values/lists.js';
import { plainWord } from '../../fields/values/words.js';
import { LIMITS } from '../../limits.js';
import { CsvScanner } from '../../scan/csv-scanner.js';
import type { BlockReader } from '../../scan/feed.js';
import { type Notation, parsedRow } from '../../scan/row.js';
import { askedNames } from '../dialects/asked-attributes.js';
import type { JsonObject } from '../dialects/dialect.js';
import { dialectOfColumns } from '../dialects/dialects.js';
import { USAGE_COLUMN } from '../dialects/facts/tokens.js';
import { pathsIntoValues, RecordReader, type RecordSink } from '../record-reader.js';
import { ATTEMPTS } from '../row-lists.js';
import { headerScore } from './header.js';
import { parseCsv } from './parse.js';

const TOTAL = /^((grand |sub)?totals?|sum|summe|gesamt|average|mean):?$/i;

export interface CsvFormat {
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
  private readonly records: RecordReader;
  /** The columns whose text spells a list or an object that a flag reaches into. */
  private readonly listCells: number[];
  /** Whether every row has to become a record, as in the export of a tracing tool or a log of events. */
  private readonly isParsed: boolean;
  /** The columns that may hold a call's attempts or its usage as text. */
  private readonly objectCells: number[];

  constructor(
    readonly file: string,
    private readonly format: CsvFormat,
    readonly notation: Notation,
    private readonly writer: TableWriter,
    private readonly sink?: RecordSink,
  ) {
    const { keys, delimiter } = format;
    const dialect = dialectOfColumns(keys);
    this.records = new RecordReader(writer, file, notation);
    const paths = pathsIntoValues(keys, askedNames(writer.options));
    this.listCells = keys.flatMap((key, cell) =>
      USAGE_COLUMN.test(key) || paths.some((path) => path.startsWith(`${key}.`)) ? [cell] : [],
    );
    this.isParsed = dialect?.rows !== undefined || sink !== undefined || paths.length > 0;
    this.binding = writer.bindings.ofKeys(keys, dialect?.rows ? undefined : dialect);
    this.objectCells = keys.flatMap((key, cell) => (ATTEMPTS.test(key) || USAGE_COLUMN.test(key) ? [cell] : []));
    const { decodings, wanted } = this.binding;
    const wantsAll = this.isParsed || this.objectCells.length > 0;
    this.scanner = new CsvScanner(delimiter.charCodeAt(0), {
      decodings,
      wanted: wantsAll ? new Set(keys.keys()) : wanted,
    });
  }

  read(end: number, isLast: boolean): number {
    const { scanner, binding, writer } = this;
    if (this.format.usesCr) scanner.replaceReturns(end);
    let at = 0;
    while (at < end) {
      const lineEnd = scanner.scan(at, end);
      if (lineEnd >= end && !isLast) break;
      try {
        if (lineEnd < end && this.isOrdinary()) writer.write(scanner.row, binding, this.line);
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
    const { scanner } = this;
    if (!scanner.isPlain || this.isParsed) return false;
    const isShort = scanner.fields < this.binding.keys.length;
    if (isShort && (scanner.fields === 1 || !this.writer.chunk.log.hasShortRows)) return false;
    for (const cell of this.objectCells) if (scanner.row.text(cell).includes('{')) return false;
    return scanner.startsLikeData();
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
    const texts = scanner.isPlain || scanner.isQuoteOpen ? this.texts() : this.parse(scanner.textBetween(from, to));
    const isCut = isUnended && (scanner.isQuoteOpen || (isShort && !this.writer.chunk.log.hasShortRows));
    const reason = this.reasonToSkip(texts) ?? (isCut ? 'half-written' : null);
    if (reason) writer.skip(reason);
    else if (this.sink) this.sink(this.recordOf(texts), line);
    else if (this.isParsed || this.objectCells.some((cell) => texts[cell]?.includes('{')))
      records.read(this.recordOf(texts), line);
    else writer.write(parsedRow(texts, binding, this.notation), binding, line);
    this.writer.chunk.log.hasShortRows ||= isShort && !reason;
  }

  private recordOf(texts: string[]): JsonObject {
    const cellValue = (text: string, cell: number): unknown => {
      if (/^(null|none|)$/i.test(text)) return null;
      return (this.listCells.includes(cell) && structureIn(text)) || text;
    };
    return Object.fromEntries(this.binding.keys.map((key, cell) => [key, cellValue(texts[cell], cell)]));
  }

  /** Joining files repeats the header. Its words are no latency, so among ordinary rows it shows as one that fails. */
  private reject(error: unknown): void {
    const { writer, file, line } = this;
    const texts = this.texts();
    if (this.isHeader(texts)) writer.skip('repeated-header');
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
    const { keys, delimiter } = this.format;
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
    return this.binding.keys.map((_, cell) => this.scanner.row.text(cell).trim());
  }

  private isHeader(texts: string[]): boolean {
    return this.binding.keys.every((key, cell) => plainWord(key) === plainWord(texts[cell]));
  }
}
