import { sampleStandardDeviation } from 'simple-statistics';
import { type Counts, hold, worstOf } from '../checks/verdict.js';
import { roundUsd } from '../core/format.js';
import type { CostResult, FlowAnalysis, PromiseResult } from '../core/reports/analyze.js';
import { RunMark } from '../core/run-table.js';
import type { UnmeasuredCounts } from '../core/unmeasured.js';
import { estimatePercentiles } from '../stats/percentile.js';
import { silentAborts, unmeasuredOf } from './account.js';
import { type FlowRuns, isIdleTrace, valuesOf } from './flows.js';

const Z_95 = 1.645;

/** Whether a run's latency is a sum that misses something: the gaps between calls, or an attempt of unknown length. */
export function isSummed({ runs }: Pick<FlowRuns, 'runs'>, run: number): boolean {
  return (runs.marks[run] & RunMark.Summed) !== 0;
}

/** What some runs show of a limit on their latency or first token. Only a first token can be lacking in such a run. */
function countRuns(flowRuns: FlowRuns, column: Float64Array, selected: Int32Array, limitMs: number): Counts {
  let [runs, over, summed, lacking] = [0, 0, 0, 0];
  for (let i = 0; i < selected.length; i++) {
    const ms = column[selected[i]];
    if (ms >= 0) runs++;
    else if (!isIdleTrace(flowRuns.runs, selected[i])) lacking++;
    if (ms > limitMs) over++;
    else if (ms >= 0 && isSummed(flowRuns, selected[i])) summed++;
  }
  return {
    runs,
    over,
    summed,
    unmeasured: { ...unmeasuredOf(flowRuns), ...(lacking > 0 && { 'no-first-token': lacking }) },
  };
}

/**
 * Holds all runs, and the successful ones alone, to a limit, and gives the worse result. Null if nothing was measured.
 * `more` are runs that count against this limit alone.
 */
export function holdTo(
  flowRuns: FlowRuns,
  column: Float64Array,
  limitMs: number | undefined,
  more: UnmeasuredCounts = {},
): PromiseResult | null {
  if (limitMs === undefined) return null;
  const { flow, counted, successful } = flowRuns;
  const worst = worstOf(
    [...new Set([counted, successful])].map((selected) => {
      const counts = countRuns(flowRuns, column, selected, limitMs);
      const unmeasured = { ...counts.unmeasured, ...more };
      return counts.runs > 0
        ? { ...hold({ ...counts, unmeasured }, flow.percentile), successfulOnly: selected !== counted }
        : null;
    }),
  );
  if (!worst) return null;
  const values = valuesOf(column, worst.successfulOnly ? successful : counted);
  const [{ value, interval }] = estimatePercentiles(values, [flow.percentile]);
  return { limitMs, measuredMs: value, intervalMs: interval, ...worst };
}

/** The figures of runs that a replay has changed. The columns are indexed like the run table. */
export interface ReplayedRuns {
  latencyMs: Float64Array;
  ttftMs: Float64Array;
  /** The mean per run. */
  costUsd: number | null;
}

/** Holds a flow's runs, as they were recorded or as a replay has them, to each of its promises. */
export function holdPromises(flowRuns: FlowRuns, replayed: Partial<ReplayedRuns> = {}): FlowAnalysis['promises'] {
  const { flow, runs } = flowRuns;
  const { latencyMs = runs.latencyMs, ttftMs = runs.ttftMs } = replayed;
  return {
    latency: holdTo(flowRuns, latencyMs, flow.budgetMs),
    ttft: holdTo(flowRuns, ttftMs, flow.ttftMs, silentAborts(flowRuns)),
    cost:
      flow.costUsd === undefined ? null : holdCost(flowRuns, flow.costUsd, replayed.costUsd ?? meanCostUsd(flowRuns)),
  };
}

/** The counted runs that have a price for each model call. A free tool needs none. */
export function pricedRuns({ runs, counted }: FlowRuns): Int32Array {
  return counted.filter((run) => !(runs.marks[run] & RunMark.Unpriced));
}

/** The mean cost of a counted run; null if the ledger has no costs. Runs that lack a price do not lower it. */
export function meanCostUsd(flowRuns: FlowRuns): number | null {
  const { runs, counted } = flowRuns;
  if (runs.rows.costUsd === null || counted.length === 0) return null;
  const all = { runs: counted.length, usd: 0 };
  const priced = { runs: 0, usd: 0 };
  for (let i = 0; i < counted.length; i++) {
    const usd = runs.costUsd[counted[i]] || 0;
    all.usd += usd;
    if (runs.marks[counted[i]] & RunMark.Unpriced) continue;
    priced.runs++;
    priced.usd += usd;
  }
  return roundUsd(Math.max(all.usd / all.runs, priced.usd / (priced.runs || 1)));
}

function holdCost({ runs, counted }: FlowRuns, limitUsd: number, measuredUsd: number | null): CostResult | null {
  if (measuredUsd === null) return null;
  const spreadUsd = counted.length > 1 ? sampleStandardDeviation(Array.from(valuesOf(runs.costUsd, counted))) : 0;
  // The runs at which the mean's one-sided 95% bound would clear the limit.
  const needed = Math.ceil(((Z_95 * spreadUsd) / (measuredUsd - limitUsd)) ** 2);
  const withinChance = needed > counted.length;
  return {
    limitUsd,
    measuredUsd,
    withinChance,
    runsToSettle: withinChance && Number.isFinite(needed) ? needed : null,
  };
}
