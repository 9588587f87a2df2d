import { formatCount } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { NUMBER_COLUMNS, type NumberColumnName, recode, TEXT_COLUMNS, type TextColumnName } from '../core/tables.js';
import { LIMITS } from './limits.js';
import { grown } from './memory.js';
import { NamePool, type PackedNames } from './name-pool.js';
import { Parcels, release } from './parcels.js';
import { addTally, emptyTally, type Tally } from './tally.js';

const MANY_NAMES = 500;

/** Takes no memory until it is asked to fit. Unknown is NaN. */
class NumberColumn {
  values: Float64Array = new Float64Array(0);

  constructor(private readonly chunk: Chunk) {}

  set(row: number, value: number): void {
    (row < this.values.length ? this.values : this.fit())[row] = value;
  }

  fit(): Float64Array {
    const { length } = this.values;
    const { capacity } = this.chunk;
    if (length < capacity) this.values = grown(this.values, new Float64Array(capacity)).fill(Number.NaN, length);
    return this.values;
  }
}

/** Takes no memory until it is asked to fit. None is 0. */
export class CodeColumn {
  codes: Int32Array = new Int32Array(0);

  constructor(
    private readonly chunk: Chunk,
    readonly pool: NamePool,
  ) {}

  get(row: number): number {
    return row < this.codes.length ? this.codes[row] : 0;
  }

  set(row: number, code: number): void {
    (row < this.codes.length ? this.codes : this.fit())[row] = code | 0;
  }

  fit(): Int32Array {
    const { capacity } = this.chunk;
    if (this.codes.length < capacity) this.codes = grown(this.codes, new Int32Array(capacity));
    return this.codes;
  }
}

/** A chunk's rows as they cross between threads. */
export interface PackedChunk {
  count: number;
  /** For `release`, once the columns have been copied. */
  receipt: Int32Array;
  kind: Uint8Array;
  status: Uint8Array;
  clock: Uint8Array;
  latencyMs: Float64Array;
  line: Uint32Array;
  numbers: Map<NumberColumnName, Float64Array>;
  texts: Map<TextColumnName, { codes: Int32Array; names: PackedNames }>;
  tally: Tally;
}

const byName = <Name extends string, Column>(
  names: readonly Name[],
  make: (name: Name) => Column,
): Record<Name, Column> => Object.fromEntries(names.map((name) => [name, make(name)])) as Record<Name, Column>;

/** Rows being read, as growing columns. The whole call table is one chunk to which the others are appended. */
export class Chunk {
  count = 0;
  capacity = 0;
  /** A guess at the final count, which saves copying the columns as they grow. */
  expectedRows = 0;
  kind: Uint8Array = new Uint8Array(0);
  status: Uint8Array = new Uint8Array(0);
  clock: Uint8Array = new Uint8Array(0);
  latencyMs: Float64Array = new Float64Array(0);
  line: Uint32Array = new Uint32Array(0);
  readonly numbers: Record<NumberColumnName, NumberColumn> = byName(NUMBER_COLUMNS, () => new NumberColumn(this));
  readonly texts: Record<TextColumnName, CodeColumn> = byName(
    TEXT_COLUMNS,
    (name) => new CodeColumn(this, new NamePool(name === 'group')),
  );
  tally: Tally = emptyTally();
  private readonly parcels = new Parcels();

  addRow(line: number, kind: number, status: number, clock: number, latencyMs: number): number {
    if (this.count === this.capacity) this.makeRoom(1);
    const row = this.count++;
    // Without `| 0`, V8 stores each by way of a double.
    this.line[row] = line | 0;
    this.kind[row] = kind | 0;
    this.status[row] = status | 0;
    this.clock[row] = clock;
    this.latencyMs[row] = latencyMs;
    return row;
  }

  /** Hands the rows over in shared memory, with the tally, and has no rows again. */
  take(): PackedChunk {
    const { count, tally } = this;
    const numbers = NUMBER_COLUMNS.filter((name) => this.numbers[name].values.length > 0);
    const texts = TEXT_COLUMNS.filter((name) => this.texts[name].pool.size > 1);
    const namesBytes = texts.reduce((bytes, name) => bytes + this.texts[name].pool.packedBytes, 0);
    const parcel = this.parcels.open(count * (15 + 8 * numbers.length + 4 * texts.length) + namesBytes);
    const packed: PackedChunk = {
      count,
      tally,
      receipt: parcel.receipt,
      kind: parcel.add(this.kind.subarray(0, count)),
      status: parcel.add(this.status.subarray(0, count)),
      clock: parcel.add(this.clock.subarray(0, count)),
      latencyMs: parcel.add(this.latencyMs.subarray(0, count)),
      line: parcel.add(this.line.subarray(0, count)),
      numbers: new Map(),
      texts: new Map(),
    };
    for (const name of numbers) {
      const values = this.numbers[name].fit().subarray(0, count);
      packed.numbers.set(name, parcel.add(values));
      values.fill(Number.NaN);
    }
    for (const name of texts) {
      const column = this.texts[name];
      const codes = column.fit().subarray(0, count);
      const { bytes, ends, hashes } = column.pool.pack();
      packed.texts.set(name, {
        codes: parcel.add(codes),
        names: { bytes: parcel.add(bytes), ends: parcel.add(ends), hashes: parcel.add(hashes) },
      });
      codes.fill(0);
      column.pool.clear();
    }
    this.count = 0;
    return packed;
  }

  /** Adds rows whose line numbers started afresh after `linesBefore` lines of their file. */
  append(part: PackedChunk, linesBefore: number): void {
    const at = this.count;
    this.makeRoom(part.count);
    this.count += part.count;
    this.kind.set(part.kind, at);
    this.status.set(part.status, at);
    this.clock.set(part.clock, at);
    this.latencyMs.set(part.latencyMs, at);
    addTo(part.line, linesBefore, this.line.subarray(at));
    for (const [name, values] of part.numbers) this.numbers[name].fit().set(values, at);
    for (const [name, text] of part.texts) {
      const column = this.texts[name];
      recode(text.codes, column.pool.internAll(text.names), column.fit().subarray(at));
      // Ids grow with the rows. Making room for them at once saves moving each several times.
      if (text.names.ends.length > MANY_NAMES) column.pool.reserve(this.capacity / this.count);
    }
    addTally(this.tally, part.tally);
    release(part.receipt);
  }

  private makeRoom(rows: number): void {
    const needed = this.count + rows;
    if (needed > LIMITS.rows) {
      const problem = `the ledgers hold over ${formatCount(LIMITS.rows)} rows, which is the limit`;
      throw new InputError(problem, 'Read a shorter period, or use `budget export histograms` and `budget fleet`.');
    }
    if (needed <= this.capacity) return;
    const wanted = this.expectedRows > needed ? 1.05 * this.expectedRows : 1.5 * needed;
    const capacity = Math.min(wanted + 1024, LIMITS.rows) | 0;
    this.capacity = capacity;
    this.kind = grown(this.kind, new Uint8Array(capacity));
    this.status = grown(this.status, new Uint8Array(capacity));
    this.clock = grown(this.clock, new Uint8Array(capacity));
    this.latencyMs = grown(this.latencyMs, new Float64Array(capacity));
    this.line = grown(this.line, new Uint32Array(capacity));
    for (const column of Object.values(this.numbers)) if (column.values.length > 0) column.fit();
    for (const column of Object.values(this.texts)) if (column.codes.length > 0) column.fit();
  }
}

function addTo(values: Uint32Array, amount: number, into: Uint32Array): void {
  for (let i = 0; i < values.length; i++) into[i] = values[i] + amount;
}
