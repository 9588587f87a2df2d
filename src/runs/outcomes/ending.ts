import { isFailure, Kind, Mark, Status } from '../../core/call-table.js';
import { answerOf, CallLayout, Lack, RunMark, RunOutcome, type RunTable } from '../../core/run-table.js';
import type { Extent } from '../extent.js';
import { RACE_MS } from '../ladders.js';
import { endOf } from '../rows/timestamps.js';

/** Spans that end together may be a rounding apart. */
const ROUNDING_MS = 1;

/** Says what became of the run that `extent` has just measured, as far as its own rows tell. */
export function settleEnding(runs: RunTable, run: number, extent: Extent): void {
  const { kind, status, marks } = runs.rows;
  if (extent.isUnfinished) {
    runs.outcome[run] = RunOutcome.Unfinished;
    return;
  }
  const row = decidingRow(runs, run, extent);
  const ending = row < 0 ? Status.Unstated : status[row];
  const isEmptyReply = ending === Status.Miss && kind[row] === Kind.Model;
  if (isFailure(ending) || isEmptyReply) runs.outcome[run] = RunOutcome.Failed;
  else if (ending === Status.Cancelled) {
    runs.outcome[run] = RunOutcome.Cancelled;
    if (marks[row] & Mark.Aborted) runs.marks[run] |= RunMark.Aborted;
  } else if (Number.isNaN(extent.latencyMs)) setUnmeasured(runs, run, Lack.Latency);
}

export function setUnmeasured(runs: RunTable, run: number, lack: Lack): void {
  runs.outcome[run] = RunOutcome.Unmeasured;
  runs.lack[run] = lack;
}

/** The row whose status is the run's: its record, else an agent span that outlasts every call, else its last call. */
function decidingRow(runs: RunTable, run: number, { records, lastAgent, isAllAnswered }: Extent): number {
  const { status } = runs.rows;
  const { statusRow } = records;
  if (statusRow >= 0 && status[statusRow] !== Status.Unstated) return statusRow;
  if (lastAgent >= 0 && status[lastAgent] !== Status.Unstated && outlastsCalls(runs, run, lastAgent)) return lastAgent;
  if (isAllAnswered) return -1;
  const last = lastCallOf(runs, run);
  if (last < 0) return -1;
  // A short step after the model failed, such as saving the error, does not give the user an answer.
  const { status: callStatus } = runs.calls;
  const lastModel = lastCallOf(runs, run, Kind.Model);
  if (lastModel < 0 || callStatus[lastModel] === Status.Ok || isFailure(callStatus[last])) return answerOf(runs, last);
  const lostRace =
    callStatus[lastModel] === Status.Cancelled &&
    runs.layout[run] === CallLayout.Overlapping &&
    callEndMs(runs, last) <= callEndMs(runs, lastModel);
  return answerOf(runs, lostRace ? last : lastModel);
}

function outlastsCalls(runs: RunTable, run: number, row: number): boolean {
  const limitMs = endOf(runs.rows, row) + ROUNDING_MS;
  for (let call = runs.firstCall[run]; call < runs.firstCall[run + 1]; call++) {
    if (callEndMs(runs, call) > limitMs) return false;
  }
  return true;
}

/** NaN without times. */
function callEndMs({ calls, rows: { startMs } }: RunTable, call: number): number {
  if (startMs === null) return Number.NaN;
  return startMs[calls.attemptRows[calls.firstAttempt[call]]] + (calls.latencyMs[call] || 0);
}

/** The call that ended last, of one kind if that is given; -1 if there is none. The loser of a race is not the last. */
export function lastCallOf(runs: RunTable, run: number, kind?: Kind): number {
  const { firstCall, calls, layout } = runs;
  let last = -1;
  let lastMs = Number.NEGATIVE_INFINITY;
  for (let call = firstCall[run + 1] - 1; call >= firstCall[run]; call--) {
    if (kind !== undefined && calls.kind[call] !== kind) continue;
    if (layout[run] !== CallLayout.Overlapping) return call;
    const endMs = callEndMs(runs, call) - (calls.status[call] === Status.Cancelled ? RACE_MS : 0);
    if (endMs > lastMs || (endMs === lastMs && calls.status[call] > calls.status[last])) {
      last = call;
      lastMs = endMs;
    }
  }
  return last;
}
