import { isMeasured } from '../../analysis/call-tally.js';
import { type FlowRuns, forCalls } from '../../analysis/flows.js';
import { ENDINGS, type MeasuredRung } from '../../analysis/rungs.js';
import type { MeasuredStep } from '../../analysis/steps.js';
import { isAnswer, Status } from '../../core/call-table.js';
import { addTo } from '../../core/lists.js';
import { once } from '../../core/once.js';
import { answerOf } from '../../core/run-table.js';
import type { Reply } from '../../design/play-call.js';
import { Empirical } from '../../stats/distribution.js';
import type { CallCounts } from './calls-per-run.js';

/** A measured step, with the single calls and attempts that a simulation draws from. Those are gathered on demand. */
export interface StepRecord {
  step: MeasuredStep;
  /** Null if the ledger has too few runs to draw them whole. */
  perRun: CallCounts | null;
  /** The distribution of its calls. */
  latency(): Empirical;
  /** Its calls, each as if it had been one attempt. */
  calls(): Reply[];
  /** The attempts of some of its rungs, in the order of the ledger. */
  attempts(rungs: readonly MeasuredRung[]): Reply[];
}

/** Leaves out the steps of which no call was measured. */
export function recordsOf(
  flowRuns: FlowRuns,
  steps: readonly MeasuredStep[],
  counts: Map<number, CallCounts> | null,
): StepRecord[] {
  const callsByStep = once(() => groupCalls(flowRuns));
  return steps
    .filter(({ latencyMs }) => latencyMs)
    .map((step) => {
      const calls = (): number[] => callsByStep().get(step.code) ?? [];
      return {
        step,
        perRun: counts?.get(step.code) ?? null,
        latency: once(() => new Empirical(step.latenciesMs)),
        calls: () => calls().flatMap((call) => wholeCall(flowRuns, call)),
        attempts: (rungs) => attemptsOn(flowRuns, calls(), rungs),
      };
    });
}

/** The calls of each step, by its code. */
export function groupCalls(flowRuns: FlowRuns): Map<number, number[]> {
  const { step } = flowRuns.runs.calls;
  const byStep = new Map<number, number[]>();
  forCalls(flowRuns, (from, to) => {
    for (let call = from; call < to; call++) addTo(byStep, step[call], call);
  });
  return byStep;
}

function wholeCall({ runs }: FlowRuns, call: number): Reply[] {
  const { latencyMs, status, fallThroughMs } = runs.calls;
  if (!isMeasured(latencyMs[call], status[call])) return [];
  const tokenMs = fallThroughMs[call] + (runs.rows.ttftMs?.[answerOf(runs, call)] ?? Number.NaN);
  return [toReply(status[call], latencyMs[call], tokenMs)];
}

function attemptsOn(
  { runs: { calls, rows } }: FlowRuns,
  ofStep: readonly number[],
  rungs: readonly MeasuredRung[],
): Reply[] {
  const longestMs = new Map(rungs.map((rung) => [rung.code, rung.longestMs]));
  const replies: Reply[] = [];
  for (const call of ofStep) {
    for (let at = calls.firstAttempt[call]; at < calls.firstAttempt[call + 1]; at++) {
      const row = calls.attemptRows[at];
      const ceilingMs = longestMs.get(rows.provider?.codes[row] ?? 0);
      if (ceilingMs === undefined || !(rows.latencyMs[row] >= 0)) continue;
      if (rows.status[row] !== Status.Cancelled)
        replies.push(toReply(rows.status[row], rows.latencyMs[row], rows.ttftMs?.[row] ?? Number.NaN));
      // An attempt that lost to its hedge was slow. Leaving it out would show only the winners.
      else if (at + 1 < calls.firstAttempt[call + 1] && isAnswer(calls.status[call]))
        replies.push({ ending: 'timeout', ms: ceilingMs });
    }
  }
  return replies;
}

function toReply(status: Status, ms: number, tokenMs: number): Reply {
  return { ending: ENDINGS[status], ms, firstTokenMs: tokenMs >= 0 ? Math.min(ms, tokenMs) : undefined };
}
