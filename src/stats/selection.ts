import { quickselect } from 'simple-statistics';

/** 32 buckets to each doubling, from a sixteenth up. All that is smaller or larger shares the first or the last. */
const BUCKET_BITS = 10;
/** With many keys or few values, neighbouring buckets are merged, so that walking them costs less than it saves. */
const MOST_BUCKETS = 2 ** 18;
const VALUES_A_BUCKET = 2;

function bucketOf(value: number): number {
  const whole = value > 0 ? (value < 0x7ffffff ? (value * 16) | 1 : 0x7fffffff) : 1;
  const zeros = Math.clz32(whole);
  return ((31 - zeros) << 5) | (((whole << zeros) >>> 26) & 31);
}

/** The value at a rank, counted from 1. Reorders `values`. */
export function select(values: Float64Array, rank: number): number {
  quickselect(values as unknown as number[], rank - 1);
  return values[rank - 1];
}

/**
 * Finds exact ranks among millions of values, under many keys, without copying or sorting them. The values are offered
 * twice: first they are counted into narrow buckets, then those in a bucket that holds a wanted rank are kept.
 */
export class Selection {
  private readonly shift: number;
  private readonly width: number;
  private readonly counts: Int32Array;
  /** By bucket: 1 + where its next value goes, or 0 if it is not wanted. */
  private readonly next: Int32Array;
  private keptCount = 0;
  private kept: Float64Array | null = null;

  constructor(keyCount: number, valueCount: number) {
    const buckets = Math.min(MOST_BUCKETS, 1 + valueCount / VALUES_A_BUCKET);
    this.shift = Math.min(
      BUCKET_BITS,
      32 - Math.clz32(Math.min(2 ** BUCKET_BITS, (keyCount * 2 ** BUCKET_BITS) / buckets - 0.5)),
    );
    this.width = 1 << (BUCKET_BITS - this.shift);
    this.counts = new Int32Array(keyCount * this.width);
    this.next = new Int32Array(keyCount * this.width);
  }

  offer(key: number, value: number): void {
    const bucket = key * this.width + (bucketOf(value) >> this.shift);
    const { kept, next } = this;
    if (kept === null) this.counts[bucket]++;
    else if (next[bucket] !== 0) kept[next[bucket]++ - 1] = value;
  }

  /** How many values were offered under these keys. */
  count(keys: readonly number[]): number {
    let count = 0;
    for (const key of keys) for (let i = key * this.width; i < (key + 1) * this.width; i++) count += this.counts[i];
    return count;
  }

  /** Asks, after the first round, for a rank among the values of some keys. The answer can be had after the second. */
  ask(keys: readonly number[], rank: number): () => number {
    const { counts, next, width } = this;
    let [offset, rest] = [0, rank];
    for (; ; offset++) {
      let inBucket = 0;
      for (let i = 0; i < keys.length; i++) inBucket += counts[keys[i] * width + offset];
      if (inBucket >= rest) break;
      rest -= inBucket;
    }
    const buckets = keys.map((key) => key * width + offset).filter((bucket) => counts[bucket] > 0);
    for (const bucket of buckets.filter((wanted) => next[wanted] === 0)) {
      next[bucket] = this.keptCount + 1;
      this.keptCount += counts[bucket];
    }
    return () => {
      const parts = buckets.map(
        (bucket) => this.kept?.subarray(next[bucket] - 1 - counts[bucket], next[bucket] - 1) ?? [],
      );
      return select(parts.length === 1 ? (parts[0] as Float64Array) : joined(parts), rest);
    };
  }

  /** Ends the first round. */
  keepAsked(): void {
    this.kept = new Float64Array(this.keptCount);
  }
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
