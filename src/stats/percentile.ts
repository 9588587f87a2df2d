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

/** A copy of the values that are not NaN, which stands for "unknown" in a column. */
export function known(values: Float64Array): Float64Array {
  const kept = new Float64Array(values.length);
  let count = 0;
  for (let i = 0; i < values.length; i++) if (!Number.isNaN(values[i])) kept[count++] = values[i];
  return kept.subarray(0, count);
}
