import { InputError } from '../../core/input-error.js';
import type { SkipReason } from '../../core/reports/common.js';
import { Ascii } from '../ascii.js';
import type { Binding } from '../binding.js';
import type { Cells, Notation } from '../cells.js';
import { dialectOf } from '../dialects/dialects.js';
import type { BlockReader } from '../feed.js';
import { LIMITS } from '../limits.js';
import { RecordWriter } from '../records.js';
import { RowError } from '../row-error.js';
import type { RowWriter } from '../row-writer.js';
import { skip } from '../tally.js';
import { plainWord } from '../values/words.js';
import { headerScore } from './header.js';
import { parseCsv } from './parse.js';
import { CsvScanner } from './scanner.js';

const TOTAL = /^((grand |sub)?totals?|sum|summe|gesamt|average|mean):?$/i;
/** Marks the first letters of those words, to keep the pattern away from ordinary rows. */
const TOTAL_STARTS = new Set(
  ['tot', 'gra', 'sub', 'sum', 'ges', 'ave', 'mea'].map((start) => Buffer.from(`${start} `).readInt32LE()),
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
  private hasShortRows = false;

  constructor(
    readonly file: string,
    private readonly layout: CsvLayout,
    notation: Notation,
    private readonly writer: RowWriter,
  ) {
    const { keys, delimiter } = layout;
    const dialect = dialectOf(Object.fromEntries(keys.map((key) => [key, ''])));
    this.records = dialect?.rows ? new RecordWriter(writer, file) : null;
    this.binding = writer.bindingFor(keys, dialect?.rows ? undefined : dialect);
    this.scanner = new CsvScanner(
      delimiter.charCodeAt(0),
      keys.length,
      this.records ? new Set(keys.keys()) : this.binding.wanted,
    );
    this.scanner.cells.useNotation(notation);
    writer.parsed.useNotation(notation);
  }

  read(bytes: Buffer, end: number, isLast: boolean): number {
    const { scanner } = this;
    if (this.layout.usesCr) for (let at = 0; at < end; at++) if (bytes[at] === Ascii.Return) bytes[at] = Ascii.LineFeed;
    scanner.cells.use(bytes);
    let at = 0;
    while (at < end) {
      const lineEnd = scanner.scan(at, end);
      if (lineEnd >= end && !isLast) return at;
      try {
        this.readRecord(at, Math.min(lineEnd, end), lineEnd >= end);
      } catch (error) {
        this.writer.reject(error, { file: this.file, line: this.line });
      }
      this.line += scanner.lineFeeds + 1;
      at = lineEnd + 1;
    }
    return end;
  }

  private readRecord(from: number, to: number, isUnended: boolean): void {
    const { scanner, binding, writer } = this;
    const isShort = scanner.fields < binding.keys.length;
    let { cells } = scanner;
    if (scanner.isQuoteOpen && !(isUnended && scanner.lineFeeds === 0)) {
      throw new InputError(
        'a quote that opens in this row is not closed',
        'Close it; a quote inside a field is written twice.',
      );
    }
    if (!scanner.isPlain && !scanner.isQuoteOpen) {
      cells = writer.parsed;
      cells.fill(
        this.parse(scanner.cells.bytes.toString('utf8', from, to)),
        this.records ? new Set(binding.keys.keys()) : binding.wanted,
      );
    }
    const isCut = isUnended && (scanner.isQuoteOpen || (isShort && !this.hasShortRows));
    const reason = this.reasonToSkip(cells) ?? (isCut ? 'half-written' : null);
    if (reason) skip(writer.chunk.tally, reason);
    else this.write(cells);
    this.hasShortRows ||= isShort && !reason;
  }

  private write(cells: Cells): void {
    const { binding, records, writer } = this;
    try {
      if (!records) binding.write(cells, this.line);
      else if (this.isHeader(cells)) skip(writer.chunk.tally, 'repeated-header');
      else
        records.write(
          Object.fromEntries(binding.keys.map((key, i) => [key, cells.has(i) ? cells.text(i) : null])),
          this.line,
        );
    } catch (error) {
      // Joining files repeats the header. Its words are no latency, so only rows that failed need the test.
      if (!(error instanceof InputError)) throw error;
      if (this.isHeader(cells)) skip(writer.chunk.tally, 'repeated-header');
      else if (headerScore(this.textsOf(cells), writer.options) < 2) throw error;
      else throw new InputError('this header differs from the first', 'Give the joined files one by one.');
    }
  }

  private reasonToSkip(cells: Cells): SkipReason | null {
    const width = this.binding.keys.length;
    let first = 0;
    while (first < width && !cells.trim(first)) first++;
    if (first === width) return 'blank';
    if (
      this.scanner.fields === 1 &&
      /^(?![\d.,]+$)/.test(cells.text(0)) &&
      (width > 1 || /^(#|```)/.test(cells.text(0)))
    )
      return 'title';
    const { bytes, from } = cells;
    const start = bytes[from[first]] | (bytes[from[first] + 1] << 8) | (bytes[from[first] + 2] << 16) | 0x20202020;
    if (!TOTAL_STARTS.has(start) || !TOTAL.test(cells.text(first))) return null;
    const { start: starts, timestamp, step } = this.binding.columns;
    // "sum" and "average" are also names of tools.
    if (step.some(({ cell }) => cell === first) && !/total/i.test(cells.text(first))) return null;
    const isDated = [...starts, ...timestamp].some(({ cell }) => cell !== first && cells.has(cell));
    return !isDated &&
      this.textsOf(cells)
        .slice(first + 1)
        .every((text) => /^[^\p{L}]*(m?s)?$/u.test(text))
      ? 'total'
      : null;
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
    return keys.map((_, i) => fields[i] ?? '');
  }

  private textsOf(cells: Cells): string[] {
    return this.binding.keys.map((_, cell) => cells.text(cell).trim());
  }

  private isHeader(cells: Cells): boolean {
    return this.binding.keys.every((key, cell) => plainWord(key) === plainWord(cells.text(cell)));
  }
}
