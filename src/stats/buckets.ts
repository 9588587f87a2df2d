import { sumOf } from '../core/lists.js';
import type { HistogramBin } from '../core/reports/common.js';

/** A histogram as running totals. */
export interface Buckets {
  /** Finite upper bounds, rising. Each is inclusive. */
  boundsMs: number[];
  /** The values at or below each bound, and last the values in all. */
  totals: number[];
  /** Exponential buckets, inside which a quantile is interpolated geometrically. */
  isGeometric?: boolean;
  /** All values added up, where the source says. */
  sumMs?: number;
}

/** The least and the most that a count can be. */
export type Bracket = [least: number, most: number];

/** A sum is written with a limited number of digits. */
const SUM_ROUNDING = 1e-6;

export const countOf = ({ totals }: Buckets): number => totals[totals.length - 1];

/**
 * Buckets from pairs of a bound and its running total, one of them for infinity. As in Prometheus, totals of
 * equal bounds are added, and one that falls, or rises by rounding alone, is replaced by the one before it.
 */
export function fromRunningTotals(pairs: readonly (readonly [boundMs: number, total: number])[]): Buckets {
  const boundsMs: number[] = [];
  const totals: number[] = [];
  for (const [boundMs, total] of pairs.toSorted((a, b) => a[0] - b[0] || 0)) {
    if (boundMs === boundsMs.at(-1)) totals[totals.length - 1] += total;
    else totals[boundsMs.push(boundMs) - 1] = total;
  }
  for (let i = 1; i < totals.length; i++) {
    if (totals[i] - totals[i - 1] < 1e-12 * (totals[i] + totals[i - 1])) totals[i] = totals[i - 1];
  }
  return { boundsMs: boundsMs.slice(0, -1), totals };
}

/** The buckets with their sum, if that is known and was taken over as many values as they hold. */
export function withSum(buckets: Buckets, sumMs: number, count: number = countOf(buckets)): Buckets {
  return Number.isFinite(sumMs) && Math.abs(count - countOf(buckets)) < 0.01 ? { ...buckets, sumMs } : buckets;
}

/** The bucket that holds a percentile of at least one value. */
export function bucketAt(buckets: Buckets, percentile: number): HistogramBin {
  return binOf(buckets, indexAt(buckets, percentile));
}

/** The bucket into which a value would fall. */
export function bucketOf(buckets: Buckets, ms: number): HistogramBin {
  return binOf(buckets, indexOf(buckets, ms));
}

/** Prometheus's `histogram_quantile`; null where that gives NaN. */
export function bucketQuantile(buckets: Buckets, percentile: number): number | null {
  if (buckets.boundsMs.length === 0 || countOf(buckets) === 0) return null;
  const index = indexAt(buckets, percentile);
  const { fromMs, toMs, count } = binOf(buckets, index);
  if (toMs === null) return fromMs;
  if (index === 0 && toMs <= 0) return toMs;
  const share = (rankOf(buckets, percentile) - (buckets.totals[index - 1] ?? 0)) / count;
  return buckets.isGeometric && fromMs > 0 ? fromMs * (toMs / fromMs) ** share : fromMs + (toMs - fromMs) * share;
}

/** How many values are above a limit. It is exact where the limit is a bound, or lies in an empty bucket. */
export function countOver(buckets: Buckets, limitMs: number): Bracket {
  const index = indexOf(buckets, limitMs);
  const least = countOf(buckets) - buckets.totals[index];
  return [least, buckets.boundsMs[index] === limitMs ? least : least + binOf(buckets, index).count];
}

/**
 * As `countOver`, narrowed by the sum: only so many values of the limit's own bucket can lie on either side of it, if all
 * are to add up. A sum that the buckets contradict is ignored.
 */
export function countOverBySum(buckets: Buckets, limitMs: number): Bracket {
  const [least, most] = countOver(buckets, limitMs);
  const { sumMs } = buckets;
  if (least === most || sumMs === undefined) return [least, most];
  const own = bucketOf(buckets, limitMs);
  const bins = binsOf(buckets).filter(({ count }) => count > 0);
  const totalOf = (msOf: (bin: HistogramBin) => number): number => sumOf(bins, (bin) => bin.count * msOf(bin));
  const topOf = ({ toMs }: HistogramBin): number => toMs ?? Number.POSITIVE_INFINITY;
  const slackMs = SUM_ROUNDING * sumMs;
  const spareMs = sumMs + slackMs - totalOf(({ fromMs }) => fromMs);
  if (spareMs < 0 || sumMs - slackMs > totalOf(topOf)) return [least, most];
  const excessMs = sumMs - slackMs - totalOf((bin) => (bin.fromMs === own.fromMs ? limitMs : topOf(bin)));
  const fewest = excessMs > 0 ? Math.max(1, Math.ceil(excessMs / (topOf(own) - limitMs))) : 0;
  return [
    least + Math.min(own.count, fewest),
    least + Math.min(own.count, Math.floor(spareMs / (limitMs - own.fromMs))),
  ];
}

/** The buckets from the first to the last that holds a value. */
export function binsOf(buckets: Buckets): HistogramBin[] {
  const bins = buckets.totals.map((_, index) => binOf(buckets, index));
  const isUsed = ({ count }: HistogramBin): boolean => count > 0;
  return bins.slice(bins.findIndex(isUsed), bins.findLastIndex(isUsed) + 1);
}

/** Sorts values into buckets. */
export function bucketValues(values: Float64Array, boundsMs: number[]): Buckets {
  const buckets = { boundsMs, totals: new Array<number>(boundsMs.length + 1).fill(0) };
  for (let i = 0; i < values.length; i++) buckets.totals[indexOf(buckets, values[i])]++;
  for (let i = 1; i <= boundsMs.length; i++) buckets.totals[i] += buckets.totals[i - 1];
  return buckets;
}

const rankOf = (buckets: Buckets, percentile: number): number => (percentile / 100) * countOf(buckets);

function indexAt(buckets: Buckets, percentile: number): number {
  const rank = rankOf(buckets, percentile);
  return buckets.totals.findIndex((total) => total >= rank);
}

function indexOf({ boundsMs }: Buckets, ms: number): number {
  let index = 0;
  while (index < boundsMs.length && boundsMs[index] < ms) index++;
  return index;
}

function binOf({ boundsMs, totals }: Buckets, index: number): HistogramBin {
  return {
    fromMs: boundsMs[index - 1] ?? 0,
    toMs: boundsMs[index] ?? null,
    count: totals[index] - (totals[index - 1] ?? 0),
  };
}
