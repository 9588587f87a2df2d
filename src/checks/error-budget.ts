import { DAY_MS, HOUR_MS, MINUTE_MS, writeDuration } from '../core/duration.js';
import { tidy, toDigits } from '../core/format.js';
import type { BurnAlert, BurnRate, Slo } from '../core/reports/slo.js';
import { binomialAtLeast } from '../stats/binomial.js';
import { allowedShare } from './verdict.js';

/** Multi-window alerts from the Google SRE Workbook, chapter 5: each fires once `spends` of the budget goes in `longMs`. */
const PAIRS = [
  { level: 'page', longMs: HOUR_MS, shortMs: 5 * MINUTE_MS, spends: 0.02 },
  { level: 'page', longMs: 6 * HOUR_MS, shortMs: 30 * MINUTE_MS, spends: 0.05 },
  { level: 'ticket', longMs: DAY_MS, shortMs: 2 * HOUR_MS, spends: 0.1 },
  { level: 'ticket', longMs: 3 * DAY_MS, shortMs: 6 * HOUR_MS, spends: 0.1 },
] as const;

/** No alert asks for more bad runs than the Workbook's 14.4× does at p95; past 100% it could never fire. */
const MOST_BAD_SHARE = 0.72;
const DOUBT = 0.05;
/** Fewer late runs than this in the long window are a handful, whatever their share. */
export const FEWEST_OVER = 10;

export interface BurnPair extends BurnAlert {
  longMs: number;
  shortMs: number;
}

/** The runs in some window, and how many of them were over the budget. */
export interface WindowCounts {
  runs: number;
  over: number;
}

/** The alerts for an SLO, their factors scaled to its window. */
export function burnPairs(percentile: number, windowMs: number): BurnPair[] {
  const highest = MOST_BAD_SHARE / allowedShare(percentile);
  return PAIRS.filter(({ longMs }) => longMs <= windowMs).map(({ level, longMs, shortMs, spends }) => ({
    level,
    longMs,
    shortMs,
    longWindow: writeDuration(longMs),
    shortWindow: writeDuration(shortMs),
    // Below 1 an alert would fire on a service that keeps its promise.
    factor: toDigits(Math.max(1, Math.min(highest, (spends * windowMs) / longMs)), 4),
  }));
}

/** Every window that the alerts look at, shortest first. */
export const BURN_WINDOWS_MS: readonly number[] = [
  ...new Set(PAIRS.flatMap(({ longMs, shortMs }) => [longMs, shortMs])),
].sort((a, b) => a - b);

interface SloEvidence {
  percentile: number;
  windowMs: number;
  /** The runs in the SLO's window: at least one. */
  whole: WindowCounts;
  /** How much of that window the data covers. */
  coveredMs: number;
  /** The runs in the last `windowMs`; null if the data does not reach that far back. */
  countLast: (windowMs: number) => WindowCounts | null;
}

export function errorBudget({ percentile, windowMs, whole, coveredMs, countLast }: SloEvidence): Slo {
  const allowed = allowedShare(percentile);
  const windows = new Map(BURN_WINDOWS_MS.map((ms) => [ms, countLast(ms)]));
  const rateOf = ({ runs, over }: WindowCounts): number => tidy(over / runs / allowed);
  const burns = (ms: number, factor: number, fewestOver: number): boolean => {
    const counts = windows.get(ms);
    if (!counts || counts.over < fewestOver) return false;
    return binomialAtLeast(Math.round(counts.over), Math.round(counts.runs), factor * allowed) < DOUBT;
  };
  const burn = [...windows].map(
    ([ms, counts]): BurnRate => ({
      window: writeDuration(ms),
      rate: counts?.runs ? rateOf(counts) : null,
      runs: counts?.runs ?? null,
      over: counts?.over ?? null,
    }),
  );
  const budgetSpent = rateOf(whole);
  const lastHour = windows.get(HOUR_MS);
  const recentRate = lastHour && lastHour.over >= FEWEST_OVER ? rateOf(lastHour) : budgetSpent;
  return {
    window: writeDuration(windowMs),
    ...whole,
    budgetSpent,
    budgetLeft: Math.max(0, 1 - budgetSpent),
    exhaustedInMs: timeToExhaust(budgetSpent, recentRate, coveredMs, windowMs),
    burn,
    firing: burnPairs(percentile, windowMs)
      .filter(({ longMs, shortMs, factor }) => burns(longMs, factor, FEWEST_OVER) && burns(shortMs, factor, 1))
      .map(({ level, longWindow, shortWindow, factor }) => ({ level, longWindow, shortWindow, factor })),
  };
}

/** When `budgetSpent` reaches 1 under steady traffic: new runs first fill the window, then push the oldest out. */
function timeToExhaust(spent: number, rate: number, coveredMs: number, windowMs: number): number | null {
  if (spent >= 1) return 0;
  if (rate <= 1) return null;
  const whileFillingMs = ((1 - spent) * coveredMs) / (rate - 1);
  return Math.round(Math.min(whileFillingMs, ((1 - spent) * windowMs) / (rate - spent)));
}
