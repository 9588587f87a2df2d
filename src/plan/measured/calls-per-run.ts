import type { FlowRuns } from '../../analysis/flows.js';
import type { MeasuredStep } from '../../analysis/steps.js';
import type { Times } from '../../core/design.js';
import { nearestRank } from '../../stats/percentile.js';

export interface CallCounts extends Times {
  mean: number;
  /** The share of runs that make the most usual number of calls, none aside. */
  regularity: number;
}

/** How often a run calls each step, by step code. Empty without runs. */
export function callsPerRun({ runs, counted }: FlowRuns, steps: readonly MeasuredStep[]): Map<number, CallCounts> {
  if (counted.length === 0) return new Map();
  const { firstCall } = runs;
  const { step } = runs.calls;
  const runsByCount: number[][] = Array.from({ length: runs.rows.step.names.size }, () => []);
  const inRun = new Int32Array(runsByCount.length);
  for (let i = 0; i < counted.length; i++) {
    const to = firstCall[counted[i] + 1];
    for (let call = firstCall[counted[i]]; call < to; call++) inRun[step[call]]++;
    for (let call = firstCall[counted[i]]; call < to; call++) {
      const code = step[call];
      if (inRun[code] > 0) runsByCount[code][inRun[code]] = (runsByCount[code][inRun[code]] ?? 0) + 1;
      inRun[code] = 0;
    }
  }
  return new Map(steps.map(({ code }) => [code, summarize(runsByCount[code], counted.length)]));
}

function summarize(runsByCount: number[], allRuns: number): CallCounts {
  const counts = { p50: 0, p95: 0, mean: 0, regularity: 0 };
  let below = runsByCount.reduce((left, runs) => left - runs, allRuns);
  runsByCount.forEach((runs, calls) => {
    if (below < nearestRank(allRuns, 50)) counts.p50 = calls;
    if (below < nearestRank(allRuns, 95)) counts.p95 = calls;
    counts.mean += (calls * runs) / allRuns;
    counts.regularity = Math.max(counts.regularity, runs / allRuns);
    below += runs;
  });
  return counts;
}
