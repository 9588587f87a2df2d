import { type Held, VERDICTS, type Verdict } from '../core/reports/common.js';
import { totalOf, type UnmeasuredCounts } from '../core/unmeasured.js';
import { binomialAtLeast, binomialAtMost } from '../stats/binomial.js';
import { leastWhole } from '../stats/bisect.js';
import { nearestRank } from '../stats/percentile.js';

const DOUBT = 0.05;
const MOST_RUNS = 10_000_000;

/** What some runs show of a limit. */
export interface Counts {
  /** The runs that have a value. */
  runs: number;
  /** Those that are certainly over the limit. */
  over: number;
  /** `over`, and those that share a histogram's bucket with the limit. */
  overAtMost?: number;
  /** Runs under the limit that are only their calls added up, and so may really be over it. */
  summed?: number;
  /** Further runs that have no value, by their reason. Rows that were lost may instead have been part of `runs`. */
  unmeasured?: UnmeasuredCounts;
}

/** The one verdict on a promise about a percentile. It is `within` only if it still is with every doubtful run over. */
export function hold(counts: Counts, percentile: number): Held {
  const { runs, over, overAtMost = over, summed = 0, unmeasured: unmeasuredBy = {} } = counts;
  const unmeasured = totalOf(unmeasuredBy);
  const allRuns = runs + unmeasured - (unmeasuredBy['lost-rows'] ?? 0);
  const withUnmeasured = (late: number): Verdict =>
    verdictOf(Math.min(allRuns, late + unmeasured), allRuns, percentile);
  const isOver = runs > 0 && exceeds(over, runs, percentile);
  const [best, coarse, worst] = [over, overAtMost, overAtMost + summed].map(withUnmeasured);
  const withinChance = isOver ? chanceExplains(over, runs, percentile) : best === 'unproven';
  const doubts: [Held['doubt'], boolean][] = [
    ['unmeasured-runs', best === 'over'],
    ['coarse-buckets', best !== coarse],
    ['too-few-runs', best === 'unproven'],
    ['summed-runs', best !== worst],
  ];
  const doubt = isOver ? null : (doubts.find(([, applies]) => applies)?.[0] ?? null);
  const unlessOver = doubt ? 'unproven' : 'within';
  // A miss is settled by the measured runs alone, and a pass only with the unmeasured ones against it.
  const [late, total] = isOver ? [over, runs] : [over + unmeasured, allRuns];
  return {
    runs,
    over,
    overAtMost,
    summed,
    unmeasured,
    unmeasuredBy,
    lacksRoom: unmeasured > 0 && best === 'over',
    verdict: isOver ? 'over' : unlessOver,
    doubt,
    successfulOnly: false,
    withinChance,
    runsToSettle: withinChance ? runsToSettle(late, total, percentile) : null,
  };
}

/** From best to worst. Of the results that are unproven, some fail a gate and some only warn. */
function badness({ verdict, doubt }: Held): number {
  return 2 * VERDICTS.indexOf(verdict) + Number(doubt === 'unmeasured-runs' || doubt === 'coarse-buckets');
}

/** The first of the results with the worst verdict. */
export function worstOf<Result extends Held>(results: readonly (Result | null)[]): Result | null {
  return results.filter((result) => result !== null).sort((a, b) => badness(b) - badness(a))[0] ?? null;
}

/** The share of runs that a percentile lets be over the budget. */
export function allowedShare(percentile: number): number {
  return (100 - percentile) / 100;
}

/** Whether `over` of `runs` is more than the percentile leaves room for: the same as "the percentile is above the limit". */
export function exceeds(over: number, runs: number, percentile: number): boolean {
  return over > runs - nearestRank(runs, percentile);
}

/** `within` needs an exact binomial bound: so few runs over would be a fluke if the promise were only just kept. */
function verdictOf(over: number, runs: number, percentile: number): Verdict {
  if (exceeds(over, runs, percentile)) return 'over';
  return binomialAtMost(over, runs, allowedShare(percentile)) <= DOUBT ? 'within' : 'unproven';
}

/** Whether a system that only just keeps its promise could show this many runs over. */
function chanceExplains(over: number, runs: number, percentile: number): boolean {
  return binomialAtLeast(over, runs, allowedShare(percentile)) > DOUBT;
}

/** How many runs in all would settle the verdict if the share over stayed as it is; null if it is too near the line. */
function runsToSettle(over: number, runs: number, percentile: number): number | null {
  const settles = exceeds(over, runs, percentile)
    ? (total: number) => !chanceExplains(Math.floor((total * over) / runs), total, percentile)
    : (total: number) => verdictOf(Math.ceil((total * over) / runs), total, percentile) === 'within';
  const total = leastWhole(runs, runs + MOST_RUNS, settles);
  return total === runs + MOST_RUNS ? null : total;
}
