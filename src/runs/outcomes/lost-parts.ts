import { type CallTable, Clock, Kind, Mark } from '../../core/call-table.js';
import { once } from '../../core/once.js';
import { answerOf, Basis, Lack, RunMark, RunOutcome, type RunTable } from '../../core/run-table.js';
import { type Groups, itemsOf } from '../ordering.js';
import { hasKind } from '../rows/columns.js';
import { isBareEnd } from '../rows/timestamps.js';
import { setUnmeasured } from './ending.js';

/** Fewer records than this do not show that a logger writes one for every run. */
const FEWEST_RECORDS = 5;

/** Finds the runs of which the ledger lacks a part, so that they may have taken longer than it shows. */
export function findLostParts(runs: RunTable, groups: Groups): void {
  const { rows, calls } = runs;
  if (hasKind(rows, Kind.Run)) findLostRoots(runs, groups);
  if (rows.span) findLostStarts(runs, groups);
  if (rows.anyMarks & (Mark.Cut | Mark.AnswerOnly)) findMarked(runs, groups);
  if (rows.anyMarks & Mark.Blank) findUntimedCalls(runs, groups);
  if (calls.count === 0 || calls.latencyMs.subarray(0, calls.count).includes(0)) findLengthless(runs, groups);
}

/**
 * Finds the runs whose rows all took no time. A tool or a cache may answer within the clock's resolution, so a run
 * without a real model call is let be, as long as anything in the ledger has a length.
 */
function findLengthless(runs: RunTable, groups: Groups): void {
  const { rows, calls, firstCall, outcome, marks, record, latencyMs } = runs;
  const hasLength = (row: number): boolean => rows.kind[row] <= Kind.Other && rows.latencyMs[row] > 0;
  const hasLengths = rows.latencyMs.some((ms) => ms > 0);
  for (let run = 0; run < runs.count; run++) {
    const first = firstCall[run];
    if (outcome[run] !== RunOutcome.Done) continue;
    if (first < firstCall[run + 1] && calls.latencyMs[first] > 0) {
      if (endsInLengthlessReply(runs, run)) setUnmeasured(runs, run, Lack.Latency);
      continue;
    }
    const hasBothEnds = record[run] >= 0 && Number.isNaN(rows.latencyMs[record[run]]) && latencyMs[run] > 0;
    if (hasBothEnds || itemsOf(groups, run).some(hasLength)) continue;
    const asksModel =
      !(marks[run] & RunMark.Cached) && calls.kind.subarray(first, firstCall[run + 1]).includes(Kind.Model);
    if (hasLengths && !asksModel) continue;
    setUnmeasured(runs, run, Lack.Length);
    latencyMs[run] = Number.NaN;
  }
}

/** No model answers in no time, so that 0 stands for a time that was not taken. Whole seconds may round to 0, though. */
function endsInLengthlessReply(runs: RunTable, run: number): boolean {
  const { rows, calls, firstCall, basis } = runs;
  const last = firstCall[run + 1] - 1;
  if (calls.latencyMs[last] !== 0 || calls.kind[last] !== Kind.Model || basis[run] === Basis.Record) return false;
  const row = answerOf(runs, last);
  return !(rows.marks[row] & Mark.CacheHit) && !(rows.clock[row] & Clock.Coarse);
}

/** A span of which only the end was logged began at some unknown time. If that end comes first, so did its run. */
function findLostStarts(runs: RunTable, groups: Groups): void {
  const { clock, kind, startMs } = runs.rows;
  const lacksStart = (row: number): boolean => isBareEnd(runs.rows, row) && kind[row] <= Kind.Queue;
  if (startMs === null || !clock.some((_, row) => lacksStart(row))) return;
  for (let run = 0; run < runs.count; run++) {
    if (runs.outcome[run] !== RunOutcome.Done || runs.basis[run] === Basis.Record) continue;
    if (itemsOf(groups, run).some((row) => lacksStart(row) && startMs[row] <= runs.startMs[run]))
      setUnmeasured(runs, run, Lack.Spans);
  }
}

/** A call without a latency is missing from its run, unless a record or the times of the calls around it cover it. */
function findUntimedCalls(runs: RunTable, groups: Groups): void {
  const { rows, outcome, basis } = runs;
  const isBlank = (row: number): boolean => (rows.marks[row] & Mark.Blank) !== 0;
  for (let run = 0; run < runs.count; run++) {
    if (outcome[run] !== RunOutcome.Done || basis[run] === Basis.Record) continue;
    const calls = itemsOf(groups, run).filter((row) => rows.kind[row] <= Kind.Queue || isBlank(row));
    const uncovered = basis[run] === Basis.Clock ? [calls[0], calls[calls.length - 1]] : calls;
    if (uncovered.some(isBlank)) setUnmeasured(runs, run, Lack.Latency);
  }
}

function findMarked(runs: RunTable, groups: Groups): void {
  const { rows, outcome, record } = runs;
  for (let run = 0; run < runs.count; run++) {
    if (outcome[run] === RunOutcome.Loose || outcome[run] === RunOutcome.Failed) continue;
    const marks = itemsOf(groups, run).reduce((all, row) => all | rows.marks[row], 0);
    if (marks & Mark.Cut) setUnmeasured(runs, run, Lack.Spans);
    else if (marks & Mark.AnswerOnly && record[run] < 0) setUnmeasured(runs, run, Lack.Attempts);
  }
}

/**
 * A root or a record is written last, so a run that hangs or crashes has none. A trace shows the loss by spans whose
 * parent is missing. Plain rows show it only by the other runs, so there most of the flow's runs must have a record,
 * or else the run must start as those with a record do and stop where none of them does.
 */
function findLostRoots(runs: RunTable, groups: Groups): void {
  const { rows, outcome, basis, record, flow, firstCall } = runs;
  const flows = rows.flow?.names.size ?? 1;
  // By flow. The runs of no flow are compared with all runs, since the flow may stand on the record alone.
  const [withRecord, without] = [new Int32Array(flows), new Int32Array(flows)];
  const rootNames = new Set<number>();
  const rootless: number[] = [];
  for (let run = 0; run < runs.count; run++) {
    if (outcome[run] === RunOutcome.Loose) continue;
    if (record[run] < 0) rootless.push(run);
    // The root of a health check says nothing of the agent's traces.
    if (firstCall[run] === firstCall[run + 1]) continue;
    const hasRecord = basis[run] === Basis.Record;
    const tally = hasRecord ? withRecord : without;
    tally[0]++;
    if (flow[run] !== 0) tally[flow[run]]++;
    if (hasRecord && rows.span?.codes[record[run]]) rootNames.add(nameOf(rows, record[run]));
  }
  const stopsShort = once(() => stopsShortTest(runs));
  for (const run of rootless) {
    if (outcome[run] === RunOutcome.Unfinished || outcome[run] === RunOutcome.Failed) continue;
    const members = itemsOf(groups, run);
    const records = withRecord[flow[run]];
    const isLost = members.some((row) => rows.span?.codes[row])
      ? records > 0 && rootNames.size > 0 && lacksRoot(rows, members, rootNames)
      : records >= FEWEST_RECORDS && (records > without[flow[run]] || stopsShort()(run));
    if (isLost) setUnmeasured(runs, run, Lack.Root);
  }
}

function stopsShortTest({ count, basis, outcome, firstCall, calls: { step } }: RunTable): (run: number) => boolean {
  const hasCalls = (run: number): boolean => firstCall[run + 1] > firstCall[run];
  const [firstSteps, lastSteps] = [new Set<number>(), new Set<number>()];
  for (let run = 0; run < count; run++) {
    if (basis[run] !== Basis.Record || outcome[run] !== RunOutcome.Done || !hasCalls(run)) continue;
    firstSteps.add(step[firstCall[run]]);
    lastSteps.add(step[firstCall[run + 1] - 1]);
  }
  return (run) => hasCalls(run) && firstSteps.has(step[firstCall[run]]) && !lastSteps.has(step[firstCall[run + 1] - 1]);
}

/** A lone top span with the name of other traces' roots is a root too: its parent is in the service that called. */
function lacksRoot(rows: CallTable, members: Int32Array, rootNames: Set<number>): boolean {
  const { span, parent, kind } = rows;
  if (span === null || parent === null) return false;
  const present = new Set(Array.from(members, (row) => span.codes[row]));
  const orphans = members.filter(
    (row) => kind[row] <= Kind.Other && parent.codes[row] !== 0 && !present.has(parent.codes[row]),
  );
  const [top] = orphans;
  return orphans.length > 1 || (orphans.length === 1 && (kind[top] <= Kind.Queue || !rootNames.has(nameOf(rows, top))));
}

function nameOf({ frameName }: CallTable, row: number): number {
  return frameName?.codes[row] ?? 0;
}
