import { Kind } from '../../../core/call-table.js';
import type { SkipReason } from '../../../core/reports/common.js';
import { Infer } from '../../fields/call-writer.js';
import type { RowWriter } from '../../fields/row-writer.js';
import { cells, type Notation } from '../../scan/cells.js';
import type { Shape } from '../../scan/stretches.js';
import { UNSURE } from '../../scan/tokens.js';
import { skip } from '../../table/tally.js';
import type { JsonObject } from '../dialects/dialect.js';
import { RecordWriter } from '../records.js';
import { outlineOf } from './outline.js';
import { JsonSplitter } from './splitter.js';

/** Reads a JSON ledger: known shapes by the scanner, all else by `JSON.parse`, and both through the same binding. */
export class JsonReader extends JsonSplitter {
  private readonly records: RecordWriter;

  constructor(
    file: string,
    isFileStart: boolean,
    isPrefixed: boolean,
    private readonly notation: Notation,
    private readonly writer: RowWriter,
  ) {
    super(file, isFileStart, isPrefixed);
    this.records = new RecordWriter(writer, file);
  }

  override read(end: number, isLast: boolean): number {
    cells.useNotation(this.notation);
    return super.read(end, isLast);
  }

  protected scan(at: number, end: number): number {
    const { writer } = this;
    // A file's first record is always parsed: that is where its title ends.
    const shape = this.isAboveRecords ? null : writer.shapes.scan(at, end);
    if (shape === null) return UNSURE;
    try {
      if (shape.attempts.length === 0) writer.write(shape.binding, this.line);
      else this.writeLadder(shape);
    } catch (error) {
      this.reject(error);
    }
    this.line += shape.lineFeeds;
    return writer.shapes.end;
  }

  protected take(record: JsonObject, from: number, to: number): void {
    const { shapes } = this.writer;
    const binding = this.records.write(record, this.line);
    const outline = binding && outlineOf(record, binding, this.writer);
    // A shape that is known with `attempts` as one value has yet to be learned with the values inside.
    if (outline && (!shapes.wasKnown || outline.attempts.length > 0)) shapes.learn(from, to, outline);
  }

  private writeLadder({ binding, attempts }: Shape): void {
    const { writer, line } = this;
    writer.writeLadder(() => {
      writer.write(binding, line, Infer.AndKeep);
      for (const attempt of attempts) writer.write(attempt, line, Kind.Attempt);
    });
  }

  protected skip(reason: SkipReason): void {
    skip(this.writer.chunk.tally, reason);
  }

  protected reject(error: unknown): void {
    this.writer.reject(error, { file: this.file, line: this.line });
  }
}
