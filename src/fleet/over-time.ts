import { DRIFT, driftOf } from '../checks/drift.js';
import { errorBudget, type WindowCounts } from '../checks/error-budget.js';
import type { Flow } from '../core/design.js';
import type { Drift, Slo } from '../core/reports/slo.js';
import type { Merged } from '../stats/merge-buckets.js';
import { figuresOf, merge } from './hold.js';
import type { History, Series } from './series.js';

type Keep = (series: Series) => boolean;

/** Counts as late only what the buckets prove to be. Files tell of no windows, so their burn rates are null. */
export function sloOf(
  whole: Merged,
  limitMs: number,
  flow: Flow,
  history: History | undefined,
  keep: Keep,
): Slo | null {
  const [least, most] = whole.over(limitMs);
  if (Math.round(whole.count) === 0 || (!history && least !== most)) return null;
  const countsOf = ({ count, over }: Merged): WindowCounts => ({
    runs: Math.round(count),
    over: Math.round(over(limitMs)[0]),
  });
  return errorBudget({
    percentile: flow.percentile,
    windowMs: flow.windowMs,
    whole: countsOf(whole),
    coveredMs: Math.min(history?.coveredMs ?? 0, flow.windowMs),
    countLast: (ms) => {
      const series = history?.last.get(ms);
      return series ? countsOf(merge(series.filter(keep))) : null;
    },
  });
}

export function driftIn(history: History | undefined, keep: Keep): Drift | null {
  if (!history) return null;
  const [recent, earlier] = [history.last.get(DRIFT.recentMs) ?? [], history.earlier].map((series) =>
    merge(series.filter(keep)),
  );
  const evidence = (merged: Merged): { p95Ms: number; runs: number } | null => {
    const { count, latencyMs } = figuresOf(merged);
    return latencyMs && count > 0 ? { p95Ms: latencyMs.p95, runs: count } : null;
  };
  return driftOf({
    recent: evidence(recent),
    earlier: evidence(earlier),
    recentAbove: (ms) => Math.round(recent.over(ms)[0]),
  });
}
