import type { FlowRuns } from '../analysis/flows.js';
import { exceeds } from '../checks/verdict.js';

/** The runs that failed or would lose an answer, if they are more than the percentile leaves room for. Else 0. */
export function excessFailures({ flow, failed, counted, included }: FlowRuns, runsLosingAnswers: number): number {
  const bad = Math.min(included.length, failed + runsLosingAnswers);
  return counted.length > 0 && exceeds(bad, included.length, flow.percentile) ? bad : 0;
}
