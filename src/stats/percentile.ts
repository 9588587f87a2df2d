import { quickselect } from 'simple-statistics';
import type { Interval, Percentiles } from '../core/reports/common.js';
import { binomialQuantile } from './binomial.js';

/** The nearest rank ⌈p·n⌉, counted from 1. The slack keeps a product like 55.00000000000001 from rounding up. */
export function nearestRank(count: number, percentile: number): number {
  const exact = (percentile * count) / 100;
  return Math.min(count, Math.max(1, Math.ceil(exact * (1 - 1e-14))));
}

/** The values at the given ranks, found by selection. Reorders `values`. */
export function valuesAtRanks(values: Float64Array, ranks: readonly number[]): number[] {
  let settled = 0;
  for (const rank of ranks.toSorted((a, b) => a - b)) {
    // Each selection leaves only larger values to its right, so the next one starts there.
    if (rank > settled) quickselect(values as unknown as number[], rank - 1, settled, values.length - 1);
    settled = rank;
  }
  return ranks.map((rank) => values[rank - 1]);
}

/** The nearest-rank percentile of at least one value. Reorders `values`. */
export function percentileOf(values: Float64Array, percentile: number): number {
  return valuesAtRanks(values, [nearestRank(values.length, percentile)])[0];
}

/** Null without values. Reorders `values`. */
export function percentilesOf(values: Float64Array): Percentiles | null {
  if (values.length === 0) return null;
  const ranks = [50, 95, 99].map((percentile) => nearestRank(values.length, percentile));
  const [p50, p95, p99] = valuesAtRanks(values, ranks);
  return { p50, p95, p99 };
}

/** The pair of order statistics that holds the true percentile with 95% confidence. Reorders `values`. */
export function percentileInterval(values: Float64Array, percentile: number): Interval {
  const count = values.length;
  const at = (rank: number): number | null => (rank >= 1 && rank <= count ? valuesAtRanks(values, [rank])[0] : null);
  return [
    at(binomialQuantile(0.025, count, percentile / 100)),
    at(binomialQuantile(0.975, count, percentile / 100) + 1),
  ];
}

/** The percentile of several lists taken as one; null if all are empty. Reorders the lists. */
export function percentileOfParts(parts: readonly Float64Array[], percentile: number): number | null {
  const filled = parts.filter((part) => part.length > 0);
  const count = filled.reduce((total, part) => total + part.length, 0);
  if (count === 0) return null;
  // The answer is among the largest `above` values of all, so no list has to give more than that many.
  const above = count - nearestRank(count, percentile) + 1;
  const tops = filled.map((part) => {
    if (part.length > above) valuesAtRanks(part, [part.length - above + 1]);
    return part.subarray(-above);
  });
  const joined = new Float64Array(tops.reduce((total, top) => total + top.length, 0));
  let at = 0;
  for (const top of tops) {
    joined.set(top, at);
    at += top.length;
  }
  return valuesAtRanks(joined, [joined.length - above + 1])[0];
}
