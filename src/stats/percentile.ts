import { quickselect } from 'simple-statistics';
import type { Interval, Percentiles } from '../core/reports/common.js';
import { binomialQuantile } from './binomial.js';
import { narrowToRanks } from './narrow.js';

/** Up to here, selecting among all the values is quicker than narrowing them down first. */
const FEW_VALUES = 4096;

/** The nearest rank ⌈p·n⌉, counted from 1. The slack keeps a product like 55.00000000000001 from rounding up. */
export function nearestRank(count: number, percentile: number): number {
  const exact = (percentile * count) / 100;
  return Math.min(count, Math.max(1, Math.ceil(exact * (1 - 1e-14))));
}

/** The values at the given ranks of all the `parts` together, found by selection. May reorder a part. */
function valuesAtRanks(parts: readonly Float64Array[], ranks: readonly number[]): number[] {
  if (parts.length > 1 || parts[0].length > FEW_VALUES)
    return narrowToRanks(parts, ranks).map(({ values, rank }) => select(values, rank));
  return ranks.map((rank) => select(parts[0], rank));
}

function select(values: Float64Array, rank: number): number {
  quickselect(values as unknown as number[], rank - 1);
  return values[rank - 1];
}

/** The nearest-rank percentile of at least one value. Like all functions here, it may reorder the values. */
export function percentileOf(values: Float64Array, percentile: number): number {
  return valuesAtRanks([values], [nearestRank(values.length, percentile)])[0];
}

/** The percentile of several lists taken as one; null if all are empty. */
export function percentileOfParts(parts: readonly Float64Array[], percentile: number): number | null {
  const count = parts.reduce((total, part) => total + part.length, 0);
  return count === 0 ? null : valuesAtRanks(parts, [nearestRank(count, percentile)])[0];
}

/** Null without values. */
export function percentilesOf(values: Float64Array): Percentiles | null {
  if (values.length === 0) return null;
  const [p50, p95, p99] = valuesAtRanks(
    [values],
    [50, 95, 99].map((percentile) => nearestRank(values.length, percentile)),
  );
  return { p50, p95, p99 };
}

/** The pair of order statistics that holds the true percentile with 95% confidence. */
export function percentileInterval(values: Float64Array, percentile: number): Interval {
  const count = values.length;
  if (count === 0) return [null, null];
  const low = binomialQuantile(0.025, count, percentile / 100);
  const high = binomialQuantile(0.975, count, percentile / 100) + 1;
  const [lowValue, highValue] = valuesAtRanks([values], [Math.max(1, low), Math.min(count, high)]);
  return [low >= 1 ? lowValue : null, high <= count ? highValue : null];
}
