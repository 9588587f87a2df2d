import { sumOf } from '../core/lists.js';
import { type Bracket, type Buckets, countOf, countOver, countOverBySum } from './buckets.js';
import { addExponential, type Exponential, exponentialBuckets } from './exponential.js';

export type Histogram = Buckets | Exponential;

/** Histograms taken as one. */
export interface Merged {
  count: number;
  /** At the bounds where every part's count is known. There may be none. */
  buckets: Buckets;
  /** How many different sets of bounds the parts had. */
  layouts: number;
  /** From each histogram's own bounds and sum, so it can be tighter than `buckets` would give. */
  over(limitMs: number): Bracket;
}

export const bucketsOf = (histogram: Histogram): Buckets =>
  'scale' in histogram ? exponentialBuckets(histogram) : histogram;

function sumOfBoth(a: Histogram, b: Histogram): number | undefined {
  return a.sumMs === undefined || b.sumMs === undefined ? undefined : a.sumMs + b.sumMs;
}

/** Adds up the histograms that have the same bounds. */
export function addAlike(histograms: readonly Histogram[]): Histogram[] {
  const explicit = new Map<string, Buckets>();
  const exponential = new Map<number, Exponential>();
  for (const histogram of histograms) {
    if ('scale' in histogram) {
      const sum = exponential.get(histogram.unitMs);
      exponential.set(
        histogram.unitMs,
        sum ? { ...addExponential(sum, histogram), sumMs: sumOfBoth(sum, histogram) } : histogram,
      );
    } else {
      const layout = histogram.boundsMs.join();
      const sum = explicit.get(layout);
      const totals = histogram.totals.map((total, i) => total + (sum?.totals[i] ?? 0));
      explicit.set(layout, { ...histogram, totals, sumMs: sum ? sumOfBoth(sum, histogram) : histogram.sumMs });
    }
  }
  return [...explicit.values(), ...exponential.values()];
}

export function mergeHistograms(histograms: readonly Histogram[]): Merged {
  const parts = addAlike(histograms)
    .map(bucketsOf)
    .filter((part) => countOf(part) > 0);
  const count = sumOf(parts, countOf);
  const over = (limitMs: number): Bracket =>
    histograms
      .map((histogram) => countOverBySum(bucketsOf(histogram), limitMs))
      .reduce((a, b) => [a[0] + b[0], a[1] + b[1]], [0, 0]);
  if (parts.length === 1) return { count, buckets: parts[0], layouts: 1, over };
  const boundsMs = (parts[0]?.boundsMs ?? []).filter((boundMs) => parts.every((part) => isBoundOf(part, boundMs)));
  const atMost = (boundMs: number): number => parts.reduce((left, part) => left - countOver(part, boundMs)[0], count);
  const totals = [...boundsMs.map(atMost), count];
  return { count, buckets: { boundsMs, totals }, layouts: parts.length, over };
}

/** Whether a part's count is known at a bound. For exponential buckets it also is wherever the bound lies in an empty one. */
function isBoundOf(part: Buckets, boundMs: number): boolean {
  if (!part.isGeometric) return part.boundsMs.includes(boundMs);
  const [least, most] = countOver(part, boundMs);
  return least === most;
}
