import { InputError, type Location } from '../core/input-error.js';
import { Binding } from './binding.js';
import { Cells } from './cells.js';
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
  readonly shapes: ShapeScanner = new ShapeScanner();
  /** Holds values that a parser produced. */
  readonly parsed: Cells = new Cells();
  private readonly values: ValueReader;
  private readonly bindings = new Map<string, Binding>();

  constructor(readonly options: ColumnOptions) {
    this.values = new ValueReader(options);
  }

  bindingFor(keys: readonly string[], dialect?: Dialect): Binding {
    const id = `${dialect?.name}\0${keys.join('\0')}`;
    let binding = this.bindings.get(id);
    if (!binding) {
      if (this.bindings.size === MOST_BINDINGS) this.bindings.clear();
      binding = new Binding(keys, this.options, this.values, this.chunk, dialect);
      this.bindings.set(id, binding);
    }
    return binding;
  }

  /** Counts a row that could not be read, or stops the read with its place. */
  reject(error: unknown, location: Location): void {
    if (!(error instanceof RowError && this.options.skipInvalid))
      throw error instanceof InputError ? error.at(location) : error;
    skip(this.chunk.tally, 'invalid');
  }
}
