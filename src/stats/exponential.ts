import { tidy } from '../core/format.js';
import type { Buckets } from './buckets.js';

/** OpenTelemetry's exponential histogram: bucket `i` is (base^i, base^(i+1)] in its unit, with base 2^(2^−scale). */
export interface Exponential {
  scale: number;
  unitMs: number;
  /** The buckets that hold a value, by index. */
  counts: Map<number, number>;
  /** The values at or below `zeroMs`. */
  zeroCount: number;
  zeroMs: number;
  sumMs?: number;
}

/** Adds histograms of one unit at the coarser scale, whose bounds are all bounds of the finer one. */
export function addExponential(a: Exponential, b: Exponential): Exponential {
  // Without a bucket in use, the scale says nothing.
  const scale = Math.min(...[a, b].map((part) => (part.counts.size > 0 ? part.scale : Math.max(a.scale, b.scale))));
  const counts = new Map<number, number>();
  for (const part of [a, b]) {
    for (const [index, count] of part.counts) {
      const coarse = Math.floor(index / 2 ** (part.scale - scale));
      counts.set(coarse, (counts.get(coarse) ?? 0) + count);
    }
  }
  return { ...a, scale, counts, zeroCount: a.zeroCount + b.zeroCount, zeroMs: Math.max(a.zeroMs, b.zeroMs) };
}

/** The same with its bounds written out. A stretch of empty buckets becomes one. */
export function exponentialBuckets({ scale, unitMs, counts, zeroCount, zeroMs, sumMs }: Exponential): Buckets {
  const boundAt = (index: number): number => tidy(2 ** (index / 2 ** scale) * unitMs);
  const [boundsMs, totals] = [[zeroMs], [zeroCount]];
  const append = (boundMs: number, count: number): void => {
    const last = totals.length - 1;
    if (boundMs <= boundsMs[last]) totals[last] += count;
    else totals[boundsMs.push(boundMs) - 1] = totals[last] + count;
  };
  for (const [index, count] of [...counts].sort((a, b) => a[0] - b[0])) {
    append(boundAt(index), 0);
    append(boundAt(index + 1), count);
  }
  return { boundsMs, totals: [...totals, totals[totals.length - 1]], isGeometric: true, sumMs };
}
