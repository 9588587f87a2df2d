import type { Interval, Percentiles } from '../core/reports/common.js';
import { binomialQuantile } from './binomial.js';
import { RankFinder, selectRank } from './rank-finder.js';

/** Up to here, selecting among all the values is quicker than narrowing them down first. */
const FEW_VALUES = 4096;

/** The nearest rank ⌈p·n⌉, counted from 1. The slack keeps a product like 55.00000000000001 from rounding up. */
export function nearestRank(count: number, percentile: number): number {
  const exact = (percentile * count) / 100;
  return Math.min(count, Math.max(1, Math.ceil(exact * (1 - 1e-14))));
}

function valuesAtRanks(values: Float64Array, ranks: readonly number[]): number[] {
  if (values.length <= FEW_VALUES) {
    const scratch = values.slice();
    return ranks.map((rank) => selectRank(scratch, rank));
  }
  const finder = new RankFinder(values, new Int32Array(values.length), 1);
  return ranks.map((rank) => finder.ask([0], rank)).map((answer) => answer());
}

const ranksOf = (count: number): number[] => [50, 95, 99].map((percentile) => nearestRank(count, percentile));
const named = ([p50, p95, p99]: number[]): Percentiles => ({ p50, p95, p99 });

/** The nearest-rank percentile of at least one value. Like all functions here, it leaves its input as it is. */
export function percentileOf(values: Float64Array, percentile: number): number {
  return valuesAtRanks(values, [nearestRank(values.length, percentile)])[0];
}

/** Several percentiles at the cost of one. */
export function percentilesAt(values: Float64Array, percentiles: readonly number[]): number[] {
  return valuesAtRanks(
    values,
    percentiles.map((percentile) => nearestRank(values.length, percentile)),
  );
}

/** Null without values. */
export function percentilesOf(values: Float64Array): Percentiles | null {
  return values.length === 0 ? null : named(valuesAtRanks(values, ranksOf(values.length)));
}

/** The same for the values under some keys of a rank finder. */
export function askPercentiles(finder: RankFinder, keys: readonly number[]): () => Percentiles | null {
  const count = finder.count(keys);
  const answers = count === 0 ? null : ranksOf(count).map((rank) => finder.ask(keys, rank));
  return () => answers && named(answers.map((answer) => answer()));
}

/** The same for each of some keys, where `keys[i]` is that of `values[i]`. */
export function percentilesByKey(
  values: Float64Array,
  keys: Int32Array,
  keyCount: number,
): { count: number; percentiles: Percentiles | null }[] {
  const finder = new RankFinder(values, keys.slice(), keyCount);
  const answers = Array.from({ length: keyCount }, (_, key) => askPercentiles(finder, [key]));
  return answers.map((answer, key) => ({ count: finder.count([key]), percentiles: answer() }));
}

/** A percentile, and the pair of order statistics that holds its true value with 95% confidence. */
interface Estimate {
  value: number;
  interval: Interval;
}

/** Needs at least one value. */
export function estimatePercentiles(values: Float64Array, percentiles: readonly number[]): Estimate[] {
  const count = values.length;
  const ranks = percentiles.flatMap((percentile) => [
    nearestRank(count, percentile),
    binomialQuantile(0.025, count, percentile / 100),
    binomialQuantile(0.975, count, percentile / 100) + 1,
  ]);
  const found = valuesAtRanks(
    values,
    ranks.map((rank) => Math.min(count, Math.max(1, rank))),
  );
  const end = (i: number): number | null => (ranks[i] >= 1 && ranks[i] <= count ? found[i] : null);
  return percentiles.map((_, i) => ({ value: found[3 * i], interval: [end(3 * i + 1), end(3 * i + 2)] }));
}

/** The percentiles of whole numbers, at least one, given as how often each occurs. */
export function percentilesOfCounts(counts: Int32Array): Percentiles {
  const valueAt = (rank: number): number => {
    let value = 0;
    for (let upTo = counts[0]; upTo < rank; upTo += counts[value]) value++;
    return value;
  };
  return named(ranksOf(counts.reduce((total, count) => total + count, 0)).map(valueAt));
}

export function countAbove(values: Float64Array, limit: number): number {
  let count = 0;
  for (let i = 0; i < values.length; i++) if (values[i] > limit) count++;
  return count;
}
