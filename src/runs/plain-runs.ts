import { type CallTable, Clock, isAnswer, isFailure, Kind, Mark, Status } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import { Basis, CallLayout, RunMark, type RunTable } from '../core/run-table.js';
import { NONE } from './ladders.js';
import type { Groups } from './ordering.js';

/**
 * Most runs are plain: each call answered at its first or second attempt, and each row starts after the one before or
 * has no time at all. This adds the groups before `until` for as long as they are plain runs, with the same result as
 * `RunBuilder` in less time. It is only for tables without call ids and held attempts.
 */
export function addPlainRuns(runs: RunTable, { order, bounds }: Groups, until: number): void {
  const { rows, calls } = runs;
  const { kind, status, clock, marks, latencyMs, startMs, endMs, costUsd } = rows;
  const { firstAttempt, attemptRows, step: callStep, kind: callKind, status: callStatus, latencyMs: callMs } = calls;
  const steps = rows.step.codes;
  const flows = rows.flow?.codes ?? null;
  for (let run = runs.count; run < until; run++) {
    const firstRow = order === null ? bounds[run] : order[bounds[run]];
    let call = calls.count;
    let attempt = firstAttempt[call];
    let lastMs = startMs === null ? 0 : startMs[firstRow];
    let totalUsd = 0;
    let unanswered = NONE;
    for (let at = bounds[run]; at < bounds[run + 1]; at++) {
      const row = order === null ? at : order[at];
      const fromMs = startMs === null ? lastMs : startMs[row];
      const isPlain =
        kind[row] <= Kind.Queue &&
        (unanswered === NONE || answersFor(rows, unanswered, row)) &&
        latencyMs[row] >= 0 &&
        fromMs >= lastMs &&
        (clock[row] & (Clock.Coarse | Clock.End)) === 0 &&
        (marks[row] & Mark.Running) === 0 &&
        (endMs === null || Number.isNaN(endMs[row])) &&
        (flows === null || flows[row] === flows[firstRow]);
      if (!isPlain || (at === bounds[run + 1] - 1 && !isAnswer(status[row]))) {
        calls.fallThroughMs.fill(0, calls.count, call);
        return;
      }
      lastMs = fromMs + latencyMs[row];
      if (costUsd !== null) totalUsd += costUsd[row] || 0;
      attemptRows[attempt++] = row;
      if (!isAnswer(status[row])) {
        unanswered = row;
        continue;
      }
      const opening = unanswered === NONE ? row : unanswered;
      callStep[call] = steps[opening];
      callKind[call] = kind[opening];
      callStatus[call] = Status.Ok;
      callMs[call] = latencyMs[row];
      if (unanswered !== NONE) {
        const offsetMs = startMs === null ? latencyMs[unanswered] : fromMs - startMs[unanswered];
        calls.fallThroughMs[call] = roundMs(offsetMs);
        callMs[call] = roundMs(offsetMs + latencyMs[row]);
        unanswered = NONE;
      }
      firstAttempt[++call] = attempt;
    }
    if (startMs === null) {
      runs.basis[run] = Basis.Sum;
      runs.layout[run] = CallLayout.Assumed;
      runs.startMs[run] = Number.NaN;
      runs.latencyMs[run] = roundMs(lastMs);
      if (call - calls.count > 1) runs.marks[run] = RunMark.Summed;
    } else {
      runs.basis[run] = Basis.Clock;
      runs.startMs[run] = startMs[firstRow];
      runs.latencyMs[run] = roundMs(lastMs - startMs[firstRow]);
    }
    runs.firstRow[run] = firstRow;
    runs.record[run] = -1;
    runs.ttftMs[run] = Number.NaN;
    if (flows !== null) runs.flow[run] = flows[firstRow];
    if (costUsd !== null) runs.costUsd[run] = totalUsd;
    runs.firstCall[run + 1] = call;
    calls.count = call;
    runs.count++;
  }
}

/** Whether a row is the answer that follows a failure in its step, or another provider's miss. */
function answersFor({ kind, status, step, provider }: CallTable, earlier: number, row: number): boolean {
  if (!isAnswer(status[row]) || kind[row] === Kind.Queue || step.codes[row] !== step.codes[earlier]) return false;
  if (status[earlier] !== Status.Miss) return isFailure(status[earlier]);
  return provider !== null && provider.codes[row] !== provider.codes[earlier];
}
