import { grown } from '../scan/memory.js';
import type { NamePool } from '../scan/name-pool.js';

const FILLED_AHEAD = 256;

/** The rows that a column's chunk has, and can take. */
interface ChunkSize {
  readonly count: number;
  readonly capacity: number;
}

/** Takes no memory until it is written to. Unknown is NaN. */
export class NumberColumn {
  isUsed = false;
  private values: Float64Array = new Float64Array(0);
  /** Up to here, a row that was not set is NaN. */
  private filled = 0;

  constructor(private readonly chunk: ChunkSize) {}

  set(row: number, value: number): void {
    if (row >= this.filled) this.upTo(Math.min(row + FILLED_AHEAD, this.chunk.capacity));
    this.values[row] = value;
  }

  setAll(row: number, values: Float64Array): void {
    this.upTo(row);
    this.values.set(values, row);
    this.filled = Math.max(this.filled, row + values.length);
  }

  /** The first `count` rows. */
  upTo(count: number): Float64Array {
    const { capacity } = this.chunk;
    if (this.values.length < capacity)
      this.values = grown(this.values.subarray(0, this.filled), new Float64Array(capacity));
    this.values.fill(Number.NaN, this.filled, count);
    this.filled = Math.max(this.filled, count);
    this.isUsed = true;
    return this.values.subarray(0, count);
  }

  cutAt(count: number): void {
    this.filled = Math.min(this.filled, count);
    this.isUsed &&= count > 0;
  }
}

/** Takes no memory until it is first asked to fit. From then on its chunk keeps it fitted. None is 0. */
export class CodeColumn {
  codes: Int32Array = new Int32Array(0);
  isUsed = false;

  constructor(
    private readonly chunk: ChunkSize,
    public pool: NamePool,
  ) {}

  fit(): Int32Array {
    const { count, capacity } = this.chunk;
    if (this.codes.length < capacity) this.codes = grown(this.codes.subarray(0, count), new Int32Array(capacity));
    this.isUsed = true;
    return this.codes;
  }
}
