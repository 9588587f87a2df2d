import { mean, sampleStandardDeviation } from 'simple-statistics';
import { type Counts, hold, worstOf } from '../checks/verdict.js';
import { Kind } from '../core/call-table.js';
import type { CostResult, PromiseResult } from '../core/reports/analyze.js';
import { Basis } from '../core/run-table.js';
import { estimatePercentiles } from '../stats/percentile.js';
import { type FlowRuns, valuesOf } from './flows.js';
import { roundUsd } from './rungs.js';

const Z_95 = 1.645;

export function countAbove(values: Float64Array, limit: number): number {
  let count = 0;
  for (let i = 0; i < values.length; i++) if (values[i] > limit) count++;
  return count;
}

/** Whether a run's latency is a sum that misses something: the gaps between calls, or an attempt of unknown length. */
export function isSummed({ runs }: Pick<FlowRuns, 'runs'>, run: number): boolean {
  if (runs.basis[run] !== Basis.Sum) return false;
  const { firstAttempt, attemptRows } = runs.calls;
  const call = runs.firstCall[run];
  if (runs.firstCall[run + 1] - call !== 1) return runs.firstCall[run + 1] > call;
  for (let at = firstAttempt[call]; at < firstAttempt[call + 1]; at++) {
    const row = attemptRows[at];
    if (runs.rows.kind[row] !== Kind.Attempt && Number.isNaN(runs.rows.latencyMs[row])) return true;
  }
  return false;
}

/** What some runs show of a limit on one of their columns. */
export function countRuns(flowRuns: FlowRuns, column: Float64Array, selected: Int32Array, limitMs: number): Counts {
  let [runs, over, summed] = [0, 0, 0];
  for (let i = 0; i < selected.length; i++) {
    const ms = column[selected[i]];
    if (ms >= 0) runs++;
    if (ms > limitMs) over++;
    else if (ms >= 0 && isSummed(flowRuns, selected[i])) summed++;
  }
  return { runs, over, summed };
}

/** Holds all runs, and the successful ones alone, to a limit, and gives the worse result. Null if nothing was measured. */
export function holdTo(flowRuns: FlowRuns, column: Float64Array, limitMs: number | undefined): PromiseResult | null {
  if (limitMs === undefined) return null;
  const { flow, counted, successful } = flowRuns;
  const worst = worstOf(
    [...new Set([counted, successful])].map((selected) => {
      const counts = countRuns(flowRuns, column, selected, limitMs);
      return counts.runs > 0 ? { ...hold(counts, flow.percentile), successfulOnly: selected !== counted } : null;
    }),
  );
  if (!worst) return null;
  const values = valuesOf(column, worst.successfulOnly ? successful : counted);
  const [{ value, interval }] = estimatePercentiles(values, [flow.percentile]);
  return { limitMs, measuredMs: value, intervalMs: interval, ...worst };
}

/** The mean cost of a counted run; null if the ledger has no costs. */
export function meanCostUsd({ runs, counted }: FlowRuns): number | null {
  if (runs.rows.costUsd === null || counted.length === 0) return null;
  return roundUsd(mean(valuesOf(runs.costUsd, counted) as unknown as number[]));
}

export function holdCost(flowRuns: FlowRuns, measuredUsd: number | null): CostResult | null {
  const { flow, runs, counted } = flowRuns;
  if (flow.costUsd === undefined || measuredUsd === null) return null;
  const spreadUsd = counted.length > 1 ? sampleStandardDeviation(Array.from(valuesOf(runs.costUsd, counted))) : 0;
  // The runs at which the mean's one-sided 95% bound would clear the limit.
  const needed = Math.ceil(((Z_95 * spreadUsd) / (measuredUsd - flow.costUsd)) ** 2);
  const withinChance = needed > counted.length;
  return {
    limitUsd: flow.costUsd,
    measuredUsd,
    withinChance,
    runsToSettle: withinChance && Number.isFinite(needed) ? needed : null,
  };
}
