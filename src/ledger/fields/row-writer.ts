import type { Kind } from '../../core/call-table.js';
import { InputError, type Location } from '../../core/input-error.js';
import type { Dialect } from '../formats/dialects/dialect.js';
import { cells } from '../scan/cells.js';
import { ShapeScanner } from '../scan/shapes.js';
import { Chunk } from '../table/chunk.js';
import { UNNAMED_RUN } from '../table/labels.js';
import { skip } from '../table/tally.js';
import { Binding } from './binding.js';
import { CallWriter, Infer } from './call-writer.js';
import { describe, sight } from './describe.js';
import type { ColumnOptions } from './field-names.js';
import { writeNames } from './name-writer.js';
import { RowError } from './row-error.js';
import { ValueReader } from './value-reader.js';

const MOST_BINDINGS = 4096;

/** The key lists that go on from one, by their next key. */
interface KeyTree {
  binding?: Binding;
  next?: Map<string, KeyTree>;
}

/** All that one thread needs to turn rows into a chunk. It keeps what it learns from one file for the next. */
export class RowWriter {
  readonly chunk: Chunk = new Chunk();
  readonly shapes: ShapeScanner = new ShapeScanner();
  private readonly values: ValueReader;
  private readonly calls: CallWriter;
  private readonly bindings = new Map<Dialect | undefined, KeyTree>();
  private bindingCount = 0;
  private unnamedRuns = 0;

  /** `name` is one that no other writer for the same table has. */
  constructor(
    readonly options: ColumnOptions,
    private readonly name = 'table',
  ) {
    this.values = new ValueReader(options);
    this.calls = new CallWriter(options, this.values, this.chunk);
  }

  bindingFor(keys: readonly string[], dialect?: Dialect): Binding {
    if (this.bindingCount === MOST_BINDINGS) {
      this.bindings.clear();
      this.bindingCount = 0;
    }
    let tree = branchOf(this.bindings, dialect);
    for (const key of keys) {
      tree.next ??= new Map();
      tree = branchOf(tree.next, key);
    }
    if (!tree.binding) {
      tree.binding = new Binding(keys, this.options, this.values, this.chunk, dialect);
      this.bindingCount++;
    }
    return tree.binding;
  }

  /** Writes the row that `cells` holds. Throws if it cannot be read. */
  write(binding: Binding, line: number, kind: Kind | Infer = Infer.OrSkip): void {
    if (binding.describedIn === this.chunk.tally) this.writeRow(binding, line, kind);
    else this.writeAndDescribe(binding, line, kind);
  }

  /** The same for a row that went through a parser. */
  writeParsed(binding: Binding, values: readonly unknown[], line: number, kind?: Kind | Infer): void {
    cells.fill(values, binding.wanted);
    this.write(binding, line, kind);
  }

  /** Writes a call and its attempts: all of them, or if one cannot be read, none. */
  writeLadder(writeRows: () => void): void {
    const { chunk } = this;
    const [count, used] = [chunk.count, chunk.tally.used];
    try {
      writeRows();
    } catch (error) {
      chunk.cutAt(count);
      chunk.tally.used = used;
      throw error;
    }
  }

  newRunId(): string {
    return `${UNNAMED_RUN}${this.name} ${this.unnamedRuns++}`;
  }

  /** Counts a row that could not be read, or stops the read with its place. */
  reject(error: unknown, location: Location): void {
    if (!(error instanceof RowError && this.options.skipInvalid))
      throw error instanceof InputError ? error.at(location) : error;
    skip(this.chunk.tally, 'invalid');
  }

  /** False if the row was skipped. */
  private writeRow(binding: Binding, line: number, kind: Kind | Infer): boolean {
    const { chunk } = this;
    const first = chunk.count;
    this.calls.write(binding, line, kind);
    for (let row = first; row < chunk.count; row++) writeNames(binding, chunk, row);
    return chunk.count > first;
  }

  private writeAndDescribe(binding: Binding, line: number, kind: Kind | Infer): void {
    const { tally } = this.chunk;
    if (binding.sightedIn !== tally) sight(binding, tally, this.options);
    if (!this.writeRow(binding, line, kind)) return;
    describe(binding, tally, this.options);
  }
}

function branchOf<Key>(branches: Map<Key, KeyTree>, key: Key): KeyTree {
  let tree = branches.get(key);
  if (!tree) {
    tree = { binding: undefined, next: undefined };
    branches.set(key, tree);
  }
  return tree;
}
