import { InputError, type Location } from '../core/input-error.js';
import type { Kind } from '../core/tables.js';
import { BatchWriter, type Infer } from './batch-writer.js';
import { Binding } from './binding.js';
import type { Notation } from './cells.js';
import { Chunk } from './chunk.js';
import type { Dialect } from './dialects/dialect.js';
import type { ColumnOptions } from './field-names.js';
import { ShapeScanner } from './json/shapes.js';
import { RowError } from './row-error.js';
import { skip } from './tally.js';
import { ValueReader } from './value-reader.js';

const MOST_BINDINGS = 4096;

/** All that one thread needs to turn rows into a chunk. It keeps what it learns from one file for the next. */
export class RowWriter {
  readonly chunk: Chunk = new Chunk();
  /** For rows whose cells a scanner found in the file's bytes. */
  readonly scanned: BatchWriter;
  readonly shapes: ShapeScanner;
  /** For the rows that a dialect makes of one document. */
  readonly translated: BatchWriter;
  private readonly parsed: BatchWriter;
  private readonly bindings = new Map<string, Binding>();
  private latest: Binding | null = null;

  constructor(readonly options: ColumnOptions) {
    const values = new ValueReader(options);
    this.scanned = new BatchWriter(options, values, this.chunk);
    this.parsed = new BatchWriter(options, values, this.chunk);
    this.translated = new BatchWriter(options, values, this.chunk);
    this.shapes = new ShapeScanner(this.scanned.batch.cells);
  }

  useNotation(notation: Notation): void {
    for (const { batch } of [this.scanned, this.translated, this.parsed]) batch.cells.useNotation(notation);
  }

  bindingFor(keys: readonly string[], dialect?: Dialect): Binding {
    const { latest } = this;
    if (
      latest &&
      latest.dialect === dialect &&
      latest.keys.length === keys.length &&
      keys.every((key, i) => key === latest.keys[i])
    )
      return latest;
    const id = `${dialect?.name}\0${keys.join('\0')}`;
    let binding = this.bindings.get(id);
    if (!binding) {
      if (this.bindings.size === MOST_BINDINGS) this.bindings.clear();
      binding = new Binding(keys, this.options, dialect);
      this.bindings.set(id, binding);
    }
    this.latest = binding;
    return binding;
  }

  /** Writes a row that went through a parser, after any scanned rows have been flushed. Throws if it cannot be read. */
  writeParsed(binding: Binding, values: readonly unknown[], line: number, kind?: Kind | Infer): void {
    const { batch } = this.parsed;
    batch.cells.fill(values, binding.wanted, 0);
    batch.add(binding, line);
    this.parsed.flush(kind);
  }

  /** Counts a row that could not be read, or stops the read with its place. */
  reject(error: unknown, location: Location): void {
    if (!(error instanceof RowError && this.options.skipInvalid))
      throw error instanceof InputError ? error.at(location) : error;
    skip(this.chunk.tally, 'invalid');
  }
}
