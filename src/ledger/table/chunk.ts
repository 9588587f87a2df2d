import {
  NUMBER_COLUMNS,
  type NumberColumnName,
  recode,
  TEXT_COLUMNS,
  type TextColumnName,
} from '../../core/call-table.js';
import { FIELDS } from '../../core/fields.js';
import { formatCount } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { sumOf } from '../../core/lists.js';
import { LIMITS } from '../limits.js';
import { grown } from '../scan/memory.js';
import { NamePool, type PackedNames } from '../scan/name-pool.js';
import { CodeColumn, NumberColumn } from './columns.js';
import { addLog, emptyLog, type ReadLog } from './read-log.js';
import { release, SharedBufferPool } from './shared-buffers.js';

const FEW_NAMES = 50;
/** A row's kind, status, clock, marks, latency and line. */
const FIXED_ROW_BYTES = 1 + 1 + 1 + 2 + 8 + 4;

/** Until one is chosen, each column that may name the run is kept apart, under the name that it was found by. */
export const RUN_ID_COLUMNS = FIELDS.run.names.split(' ').map((name): RunIdColumnName => `as ${name}`);
export type RunIdColumnName = `as ${string}`;

type CodeColumnName = TextColumnName | RunIdColumnName | 'parentRun';
const CODE_COLUMNS: readonly CodeColumnName[] = [...TEXT_COLUMNS, ...RUN_ID_COLUMNS, 'parentRun'];

/** A chunk's rows as they cross between threads. */
export interface PackedChunk {
  count: number;
  /** For `release`, once the columns have been copied. */
  inUse: Int32Array;
  kind: Uint8Array;
  status: Uint8Array;
  clock: Uint8Array;
  /** Empty if no row has any. */
  marks: Uint16Array;
  anyMarks: number;
  latencyMs: Float64Array;
  line: Uint32Array;
  numbers: Map<NumberColumnName, Float64Array>;
  texts: Map<CodeColumnName, { codes: Int32Array; names: PackedNames }>;
  log: ReadLog;
}

const byName = <Name extends string, Values>(
  names: readonly Name[],
  make: (name: Name) => Values,
): Record<Name, Values> => Object.fromEntries(names.map((name) => [name, make(name)])) as Record<Name, Values>;

/** Rows being read, as growing columns. The whole call table is one chunk to which the others are appended. */
export class Chunk {
  count = 0;
  capacity = 0;
  /** A guess at the final count, which saves copying the columns as they grow. */
  expectedRows = 0;
  kind: Uint8Array = new Uint8Array(0);
  status: Uint8Array = new Uint8Array(0);
  clock: Uint8Array = new Uint8Array(0);
  marks: Uint16Array = new Uint16Array(0);
  anyMarks = 0;
  latencyMs: Float64Array = new Float64Array(0);
  line: Uint32Array = new Uint32Array(0);
  readonly numbers: Record<NumberColumnName, NumberColumn> = byName(NUMBER_COLUMNS, () => new NumberColumn(this));
  readonly texts: Record<CodeColumnName, CodeColumn> = byName(
    CODE_COLUMNS,
    (name) => new CodeColumn(this, new NamePool(name === 'group')),
  );
  log: ReadLog = emptyLog();
  private readonly bufferPool = new SharedBufferPool();

  /** Adds a row whose other columns are unknown until they are set, and gives its number. */
  addRow(line: number, kind: number, status: number, clock: number, latencyMs: number): number {
    if (this.count === this.capacity) this.reserve(1);
    const row = this.count++;
    this.line[row] = line;
    this.kind[row] = kind;
    this.status[row] = status;
    this.clock[row] = clock;
    this.latencyMs[row] = latencyMs;
    return row;
  }

  mark(row: number, marks: number): void {
    this.marks[row] = marks;
    this.anyMarks |= marks;
  }

  /** Drops the rows from `count` on. */
  cutAt(count: number): void {
    for (const column of Object.values(this.numbers)) column.cutAt(count);
    for (const column of Object.values(this.texts)) column.codes.fill(0, count, this.count);
    if (this.anyMarks !== 0) this.marks.fill(0, count, this.count);
    if (count === 0) this.anyMarks = 0;
    this.count = count;
  }

  /** Hands the rows over in shared memory, with the log, and has no rows again. */
  take(): PackedChunk {
    const { count, log } = this;
    const numbers = NUMBER_COLUMNS.filter((name) => this.numbers[name].isUsed);
    const texts = CODE_COLUMNS.filter((name) => this.texts[name].pool.size > 1);
    const namesBytes = sumOf(texts, (name) => this.texts[name].pool.packedBytes);
    const shared = this.bufferPool.open(count * (FIXED_ROW_BYTES + 8 * numbers.length + 4 * texts.length) + namesBytes);
    const packed: PackedChunk = {
      count,
      log,
      inUse: shared.inUse,
      kind: shared.add(this.kind.subarray(0, count)),
      status: shared.add(this.status.subarray(0, count)),
      clock: shared.add(this.clock.subarray(0, count)),
      marks: shared.add(this.marks.subarray(0, this.anyMarks === 0 ? 0 : count)),
      anyMarks: this.anyMarks,
      latencyMs: shared.add(this.latencyMs.subarray(0, count)),
      line: shared.add(this.line.subarray(0, count)),
      numbers: new Map(),
      texts: new Map(),
    };
    for (const name of numbers) packed.numbers.set(name, shared.add(this.numbers[name].upTo(count)));
    for (const name of texts) {
      const column = this.texts[name];
      const codes = column.fit().subarray(0, count);
      const { bytes, ends, hashes } = column.pool.pack();
      packed.texts.set(name, {
        codes: shared.add(codes),
        names: { bytes: shared.add(bytes), ends: shared.add(ends), hashes: shared.add(hashes) },
      });
      column.pool.clear();
    }
    this.cutAt(0);
    return packed;
  }

  /** Adds rows whose line numbers started afresh after `linesBefore` lines of their file. */
  append(part: PackedChunk, linesBefore: number): void {
    const at = this.count;
    this.reserve(part.count);
    this.count += part.count;
    this.kind.set(part.kind, at);
    this.status.set(part.status, at);
    this.clock.set(part.clock, at);
    this.marks.set(part.marks, at);
    this.anyMarks |= part.anyMarks;
    this.latencyMs.set(part.latencyMs, at);
    addToEach(part.line, linesBefore, this.line.subarray(at));
    for (const [name, values] of part.numbers) this.numbers[name].setAll(at, values);
    for (const [name, text] of part.texts) {
      const column = this.texts[name];
      recode(text.codes, column.pool.internAll(text.names), column.fit().subarray(at));
      // Ids grow with the rows. Growing the pool at once saves moving each several times.
      if (text.names.ends.length > FEW_NAMES) column.pool.reserve((1.05 * this.expectedRows) / this.count);
    }
    addLog(this.log, part.log);
    release(part.inUse);
  }

  private reserve(rows: number): void {
    const { count } = this;
    const needed = count + rows;
    if (needed > LIMITS.rows) {
      const problem = `the ledgers hold over ${formatCount(LIMITS.rows)} rows, which is the limit`;
      throw new InputError(problem, 'Read a shorter period, or use `budget export histograms` and `budget fleet`.');
    }
    if (needed <= this.capacity) return;
    // Capacity that is never written to takes no memory.
    const wanted = Math.max(1.5 * this.expectedRows, 2 * needed);
    const capacity = Math.floor(Math.min(wanted + 1024, LIMITS.rows));
    this.capacity = capacity;
    this.kind = grown(this.kind.subarray(0, count), new Uint8Array(capacity));
    this.status = grown(this.status.subarray(0, count), new Uint8Array(capacity));
    this.clock = grown(this.clock.subarray(0, count), new Uint8Array(capacity));
    this.marks = grown(this.marks.subarray(0, this.anyMarks === 0 ? 0 : count), new Uint16Array(capacity));
    this.latencyMs = grown(this.latencyMs.subarray(0, count), new Float64Array(capacity));
    this.line = grown(this.line.subarray(0, count), new Uint32Array(capacity));
    for (const column of Object.values(this.texts)) if (column.isUsed) column.fit();
  }
}

function addToEach(values: Uint32Array, amount: number, into: Uint32Array): void {
  for (let i = 0; i < values.length; i++) into[i] = values[i] + amount;
}
