import type { FlowRuns } from '../../analysis/flows.js';
import type { MeasuredStep } from '../../analysis/steps.js';
import type { Times } from '../../core/design.js';
import { nearestRank } from '../../stats/percentile.js';

export interface CallCounts extends Times {
  mean: number;
  /** The share of runs that make the most usual number of calls, none aside. */
  regularity: number;
}

interface StepCalls {
  /** In the run at hand. */
  inRun: number;
  runsByCount: number[];
}

/** How often a run calls each step, by step code. Empty without runs. */
export function callsPerRun({ runs, counted }: FlowRuns, steps: readonly MeasuredStep[]): Map<number, CallCounts> {
  if (counted.length === 0) return new Map();
  const { firstCall } = runs;
  const { step } = runs.calls;
  const tallies: StepCalls[] = [];
  for (const { code } of steps) tallies[code] = { inRun: 0, runsByCount: [] };
  const called: StepCalls[] = [];
  for (let i = 0; i < counted.length; i++) {
    const run = counted[i];
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
      const tally = tallies[step[call]];
      if (tally && tally.inRun++ === 0) called.push(tally);
    }
    for (let tally = called.pop(); tally; tally = called.pop()) {
      tally.runsByCount[tally.inRun] = (tally.runsByCount[tally.inRun] ?? 0) + 1;
      tally.inRun = 0;
    }
  }
  return new Map(steps.map(({ code }) => [code, summarize(tallies[code].runsByCount, counted.length)]));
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
