import type { Verdict } from '../core/reports/common.js';
import { binomialAtLeast, binomialAtMost, leastWhole } from '../stats/binomial.js';
import { nearestRank } from '../stats/percentile.js';

const DOUBT = 0.05;
const MOST_RUNS = 10_000_000;

/** The share of runs that a percentile lets be over the budget. */
export function allowedShare(percentile: number): number {
  return (100 - percentile) / 100;
}

/** Whether `over` of `runs` is more than the percentile leaves room for: the same as "the percentile is above the limit". */
export function exceeds(over: number, runs: number, percentile: number): boolean {
  return over > runs - nearestRank(runs, percentile);
}

/** `within` needs an exact binomial bound: so few runs over would be a fluke if the promise were only just kept. */
export function verdictOf(over: number, runs: number, percentile: number): Verdict {
  if (exceeds(over, runs, percentile)) return 'over';
  return binomialAtMost(over, runs, allowedShare(percentile)) <= DOUBT ? 'within' : 'unproven';
}

/** Whether a system that only just keeps its promise could show this many runs over. */
export function chanceExplains(over: number, runs: number, percentile: number): boolean {
  return binomialAtLeast(over, runs, allowedShare(percentile)) > DOUBT;
}

/** How many runs in all would settle the verdict if the share over stayed as it is; null if it is too near the line. */
export function runsToSettle(over: number, runs: number, percentile: number): number | null {
  const settles = exceeds(over, runs, percentile)
    ? (total: number) => !chanceExplains(Math.floor((total * over) / runs), total, percentile)
    : (total: number) => verdictOf(Math.ceil((total * over) / runs), total, percentile) === 'within';
  const total = leastWhole(runs, runs + MOST_RUNS, settles);
  return total === runs + MOST_RUNS ? null : total;
}
