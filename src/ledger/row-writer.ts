import { InputError, type Location } from '../core/input-error.js';
import type { Kind } from '../core/tables.js';
import { batch, Infer } from './batch.js';
import { BatchWriter, type OnRowError } from './batch-writer.js';
import { Binding } from './binding.js';
import { cells, type Notation } from './cells.js';
import { Chunk } from './chunk.js';
import type { Dialect } from './dialects/dialect.js';
import type { ColumnOptions } from './field-names.js';
import { ShapeScanner } from './json/shapes.js';
import { RowError } from './row-error.js';
import { skip } from './tally.js';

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
  private onError: OnRowError = () => {};
  private readonly batchWriter: BatchWriter;
  private readonly bindings = new Map<Dialect | undefined, KeyTree>();
  private bindingCount = 0;
  private unnamedRuns = 0;

  /** `name` is one that no other writer for the same table has. */
  constructor(
    readonly options: ColumnOptions,
    private readonly name = 'table',
  ) {
    this.batchWriter = new BatchWriter(options, this.chunk);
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
      tree.binding = new Binding(keys, this.options, dialect);
      this.bindingCount++;
    }
    return tree.binding;
  }

  /** Takes the thread's batch for the rows of one block, whatever an error may have left in it. End with `flush`. */
  begin(notation: Notation, onError: OnRowError): void {
    batch.clear();
    cells.useNotation(notation);
    this.onError = onError;
  }

  /** Adds the row whose cells a scanner just found. */
  addScanned(binding: Binding, line: number): void {
    if (batch.add(binding, line, Infer.OrSkip)) this.flush();
  }

  /** Adds a row that went through a parser. */
  addParsed(binding: Binding, values: readonly unknown[], line: number, kind: Kind | Infer = Infer.OrSkip): void {
    cells.fill(values, binding.wanted, batch.nextBase);
    if (batch.add(binding, line, kind)) this.flush();
  }

  /** Writes the rows that were added into the chunk. */
  flush(): void {
    if (batch.count === 0) return;
    this.batchWriter.write(this.onError);
    batch.clear();
  }

  /** An id for a run that has none. With its spaces it is no id that a report would show. */
  newRunId(): string {
    return `${this.name} run ${this.unnamedRuns++}`;
  }

  /** Counts a row that could not be read, or stops the read with its place. */
  reject(error: unknown, location: Location): void {
    if (!(error instanceof RowError && this.options.skipInvalid))
      throw error instanceof InputError ? error.at(location) : error;
    skip(this.chunk.tally, 'invalid');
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
