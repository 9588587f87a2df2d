import type { SkipReason } from '../../core/reports/common.js';
import type { Notation } from '../cells.js';
import type { JsonObject } from '../dialects/dialect.js';
import { listCells, RecordWriter } from '../records.js';
import type { RowError } from '../row-error.js';
import type { RowWriter } from '../row-writer.js';
import { skip } from '../tally.js';
import { JsonSplitter } from './splitter.js';
import { UNSURE } from './tokens.js';

/** Reads a JSON ledger: known shapes by the scanner, all else by `JSON.parse`, and both through the same binding. */
export class JsonReader extends JsonSplitter {
  private readonly records: RecordWriter;

  constructor(
    file: string,
    isFileStart: boolean,
    notation: Notation,
    private readonly writer: RowWriter,
  ) {
    super(file, isFileStart);
    this.records = new RecordWriter(writer, file);
    writer.parsed.useNotation(notation);
    writer.shapes.cells.useNotation(notation);
  }

  override read(bytes: Buffer, end: number, isLast: boolean): number {
    this.writer.shapes.cells.use(bytes);
    return super.read(bytes, end, isLast);
  }

  protected scan(at: number, end: number): number {
    const { shapes } = this.writer;
    // A file's first record is always parsed: that is where its title ends.
    const shape = this.isAboveRecords ? null : shapes.scan(at, end);
    if (shape === null) return UNSURE;
    try {
      shape.binding.write(shapes.cells, this.line);
    } catch (error) {
      this.writer.reject(error, { file: this.file, line: this.line });
    }
    this.line += shape.lineFeeds;
    return shapes.end;
  }

  protected take(record: JsonObject, from: number, to: number): void {
    const binding = this.records.write(record, this.line);
    if (binding) this.writer.shapes.learn(from, to, binding, listCells(binding));
  }

  protected skip(reason: SkipReason): void {
    skip(this.writer.chunk.tally, reason);
  }

  protected reject(error: RowError): void {
    this.writer.reject(error, { file: this.file, line: this.line });
  }
}
