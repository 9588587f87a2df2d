import { quickselect } from 'simple-statistics';
import { leastWhole } from './binomial.js';

/** 64 buckets to each doubling, from a sixteenth up. All that is smaller or larger shares the first or the last. */
const BUCKET_BITS = 11;
export const BUCKETS: number = 2 ** BUCKET_BITS;
/** With many keys or few values, neighbouring buckets are merged, so that walking them costs less than it saves. */
const MOST_BUCKETS = 2 ** 18;
const VALUES_A_BUCKET = 4;
/** Up to here, the engine's sort beats a selection that it has yet to compile. */
const FEW_VALUES = 1024;

/** A greater value never has a lesser bucket. */
export function bucketOf(value: number): number {
  const whole = value > 0 ? (value < 0x7ffffff ? (value * 16) | 1 : 0x7fffffff) : 1;
  const zeros = Math.clz32(whole);
  return ((31 - zeros) << 6) | (((whole << zeros) >>> 25) & 63);
}

/** The value at a rank, counted from 1. Reorders `values`. */
export function select(values: Float64Array, rank: number): number {
  if (values.length <= FEW_VALUES) values.sort();
  else quickselect(values as unknown as number[], rank - 1);
  return values[rank - 1];
}

/**
 * Finds exact ranks among millions of values, under many keys, without sorting them. It counts them into narrow
 * buckets, and once all ranks have been asked for, looks only at those in a bucket that holds one.
 */
export class Selection {
  private readonly width: number;
  private readonly buckets: Int32Array;
  /** By bucket: the values in all before it. */
  private readonly below: Int32Array;
  /** By bucket: 1 + where its next value is kept, or 0 if it is not wanted. */
  private readonly next: Int32Array;
  private keptCount = 0;
  private kept: Float64Array | null = null;

  /** `keys[i]` is that of `values[i]`. The keys are overwritten. */
  constructor(
    private readonly values: Float64Array,
    keys: Int32Array,
    keyCount: number,
  ) {
    const buckets = Math.min(MOST_BUCKETS, 1 + values.length / VALUES_A_BUCKET);
    const shift = Math.min(BUCKET_BITS, 32 - Math.clz32(Math.min(BUCKETS, (keyCount * BUCKETS) / buckets - 0.5)));
    this.width = BUCKETS >> shift;
    this.buckets = keys;
    this.below = new Int32Array(keyCount * this.width + 1);
    this.next = new Int32Array(keyCount * this.width);
    countInto(this.below, values, keys, shift);
    addUp(this.below);
  }

  /** How many values these keys have, or have in their first `width` buckets. */
  count(keys: readonly number[], width: number = this.width): number {
    return keys.reduce((count, key) => count + this.below[key * this.width + width] - this.below[key * this.width], 0);
  }

  /** Asks for a rank among the values of some keys. Ask for all before taking the first answer. */
  ask(keys: readonly number[], rank: number): () => number {
    const { below, next, width } = this;
    const sizeOf = (bucket: number): number => below[bucket + 1] - below[bucket];
    const offset = leastWhole(0, width - 1, (last) => this.count(keys, last + 1) >= rank);
    const buckets = keys.map((key) => key * width + offset).filter(sizeOf);
    for (const bucket of buckets.filter((wanted) => next[wanted] === 0)) {
      next[bucket] = this.keptCount + 1;
      this.keptCount += sizeOf(bucket);
    }
    return () => {
      this.kept ??= keepInto(new Float64Array(this.keptCount), this.values, this.buckets, next);
      const { kept } = this;
      const parts = buckets.map((bucket) => kept.subarray(next[bucket] - 1 - sizeOf(bucket), next[bucket] - 1));
      return select(parts.length === 1 ? parts[0] : joined(parts), rank - this.count(keys, offset));
    };
  }
}

function countInto(counts: Int32Array, values: Float64Array, keys: Int32Array, shift: number): void {
  for (let i = 0; i < values.length; i++) {
    const bucket = (keys[i] << (BUCKET_BITS - shift)) | (bucketOf(values[i]) >> shift);
    keys[i] = bucket;
    counts[bucket + 1]++;
  }
}

/** Makes each count the sum of those up to it. */
function addUp(counts: Int32Array): void {
  for (let i = 1; i < counts.length; i++) counts[i] += counts[i - 1];
}

function keepInto(kept: Float64Array, values: Float64Array, buckets: Int32Array, next: Int32Array): Float64Array {
  for (let i = 0; i < values.length; i++) if (next[buckets[i]] !== 0) kept[next[buckets[i]]++ - 1] = values[i];
  return kept;
}

export function joined(parts: readonly ArrayLike<number>[]): Float64Array {
  const all = new Float64Array(parts.reduce((total, part) => total + part.length, 0));
  let at = 0;
  for (const part of parts) {
    all.set(part, at);
    at += part.length;
  }
  return all;
}
