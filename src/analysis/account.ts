import { RunMark, RunOutcome } from '../core/run-table.js';
import type { RunAccount, UnmeasuredCounts } from '../core/unmeasured.js';
import { reasonOf } from './fates.js';
import type { FlowRuns } from './flows.js';

/** What counts against every promise of a flow: its unmeasured runs by their reason, and the rows that were lost. */
export function unmeasuredOf({ runs, unmeasured, lostRows, flowless }: FlowRuns): UnmeasuredCounts {
  const counts: UnmeasuredCounts = lostRows > 0 ? { 'lost-rows': lostRows } : {};
  if (flowless > 0) counts['no-flow'] = flowless;
  for (const run of unmeasured) {
    const reason = reasonOf(runs, run);
    counts[reason] = (counts[reason] ?? 0) + 1;
  }
  return counts;
}

/** The runs that were left out as cancelled, although only an abort says so and it came after a limit other than the budget. */
export function abortedAfter({ runs, cancelled }: FlowRuns, limitMs: number): Int32Array {
  return cancelled.filter((run) => runs.marks[run] & RunMark.Aborted && runs.latencyMs[run] > limitMs);
}

/** Those that were still waiting for their first token when it was due. */
export function silentAborts(flowRuns: FlowRuns): UnmeasuredCounts {
  const { ttftMs = Number.POSITIVE_INFINITY } = flowRuns.flow;
  const { length } = abortedAfter(flowRuns, ttftMs).filter((run) => !(flowRuns.runs.ttftMs[run] <= ttftMs));
  return length > 0 ? { 'late-abort': length } : {};
}

export function accountOf(flowRuns: FlowRuns): RunAccount {
  const { flow, runs, counted, failed, cancelled, inFlight, cached, unmeasured } = flowRuns;
  const { budgetMs = Number.POSITIVE_INFINITY } = flow;
  let [inTime, late] = [0, 0];
  for (let i = 0; i < counted.length; i++) {
    if (runs.outcome[counted[i]] === RunOutcome.Failed) continue;
    if (runs.latencyMs[counted[i]] > budgetMs) late++;
    else inTime++;
  }
  const parts = { inTime, late, failed, cancelled: cancelled.length, inFlight, cached, unmeasured: unmeasured.length };
  const total = Object.values(parts).reduce((sum, count) => sum + count);
  return { total, ...parts, unmeasuredBy: unmeasuredOf(flowRuns) };
}
