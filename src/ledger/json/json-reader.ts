import type { SkipReason } from '../../core/reports/common.js';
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
    isPrefixed: boolean,
    private readonly writer: RowWriter,
  ) {
    super(file, isFileStart, isPrefixed);
    this.records = new RecordWriter(writer, file);
    writer.scanned.onError = (error, row): void => writer.reject(error, { file, line: writer.scanned.batch.line[row] });
  }

  override read(bytes: Buffer, end: number, isLast: boolean): number {
    const { scanned } = this.writer;
    scanned.batch.cells.use(bytes);
    const used = super.read(bytes, end, isLast);
    scanned.flush();
    return used;
  }

  protected scan(at: number, end: number): number {
    const { shapes, scanned } = this.writer;
    // A file's first record is always parsed: that is where its title ends.
    const shape = this.isAboveRecords ? null : shapes.scan(at, end, scanned.batch.nextBase);
    if (shape === null) return UNSURE;
    scanned.add(shape.binding, this.line);
    this.line += shape.lineFeeds;
    return shapes.end;
  }

  protected take(record: JsonObject, from: number, to: number): void {
    this.writer.scanned.flush();
    const binding = this.records.write(record, this.line);
    if (binding) this.writer.shapes.learn(from, to, binding, listCells(binding));
  }

  protected skip(reason: SkipReason): void {
    skip(this.writer.chunk.tally, reason);
  }

  protected reject(error: RowError): void {
    this.writer.scanned.flush();
    this.writer.reject(error, { file: this.file, line: this.line });
  }
}
