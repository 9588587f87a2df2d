import { type CallTable, Clock, Kind } from '../core/call-table.js';
import { Basis, CallLayout, RunMark, RunOutcome, type RunTable } from '../core/run-table.js';
import { type RowColumn, RowPrefetch, RUNS_A_STRETCH } from '../ledger/scan/prefetch.js';
import { follows } from './critical-path.js';
import { Extent } from './extent.js';
import { CallBuilder } from './logical-calls.js';
import { copyGroup, largestGroup, sortItems } from './ordering.js';
import { settleEnding } from './outcomes/ending.js';
import { addPlainRuns } from './plain-runs.js';
import { hasKind } from './rows/columns.js';
import type { RunGroups } from './rows/run-groups.js';
import { startOf } from './rows/timestamps.js';

/** Once many runs in a row are not plain, the next ones are unlikely to be, so some are not tried as such. */
const [MOST_FAILED_TRIES, RUNS_BETWEEN_TRIES] = [8, 32];

/** Makes a run of each group of rows. */
export function buildRuns(rows: CallTable, groups: RunGroups): RunTable {
  const builder = new RunBuilder(rows, groups);
  const { runs } = builder;
  const groupCount = groups.bounds.length - 1;
  const prefetch = new RowPrefetch(columnsRead(rows));
  let failedTries = 0;
  while (runs.count < groupCount) {
    const from = runs.count;
    if (groups.order) prefetch.reach(groups.order[groups.bounds[from]]);
    if (from >= groups.looseGroups && !builder.namesAttempts)
      addPlainRuns(runs, groups, Math.min(groupCount, from + RUNS_A_STRETCH));
    failedTries = runs.count > from ? 0 : failedTries + 1;
    const until = Math.min(groupCount, runs.count + (failedTries < MOST_FAILED_TRIES ? 1 : RUNS_BETWEEN_TRIES));
    while (runs.count < until) builder.addRun();
  }
  return runs;
}

function columnsRead(rows: CallTable): RowColumn[] {
  const { kind, status, clock, marks, latencyMs, startMs, endMs, costUsd, step, provider, flow } = rows;
  return [kind, status, clock, marks, latencyMs, startMs, endMs, costUsd, step.codes, provider?.codes, flow?.codes];
}

class RunBuilder {
  readonly runs: RunTable;
  /** The rows of the run at hand. */
  private readonly members: Int32Array;
  private readonly extent: Extent;
  private readonly callBuilder: CallBuilder;
  /** Whether an answered row can be anything but a whole call. */
  readonly namesAttempts: boolean;

  constructor(
    private readonly rows: CallTable,
    private readonly groups: RunGroups,
  ) {
    const { bounds, looseGroups } = groups;
    // Beside runs that have ids, each row without one may turn out to stand for a run.
    const capacity = bounds.length - 1 + (looseGroups < bounds.length - 1 ? bounds[looseGroups] : 0);
    this.members = new Int32Array(largestGroup(groups.bounds));
    this.extent = new Extent(rows);
    this.callBuilder = new CallBuilder(rows, this.members, groups);
    this.namesAttempts = rows.call !== null || hasKind(rows, Kind.Attempt);
    this.runs = {
      rows,
      calls: this.callBuilder.calls,
      frames: null,
      count: 0,
      isComplete: false,
      mostRows: this.members.length,
      firstCall: new Int32Array(capacity + 1),
      firstRow: new Int32Array(capacity),
      record: new Int32Array(capacity),
      flow: new Int32Array(capacity),
      outcome: new Uint8Array(capacity),
      lack: new Uint8Array(capacity),
      marks: new Uint8Array(capacity),
      basis: new Uint8Array(capacity),
      layout: new Uint8Array(capacity),
      startMs: new Float64Array(capacity),
      latencyMs: new Float64Array(capacity),
      ttftMs: new Float64Array(capacity),
      costUsd: new Float64Array(capacity),
      depth: new Int32Array(capacity),
    };
  }

  /** Adds the next group. A run has the index of its group. */
  addRun(): void {
    const { runs, rows, extent, members } = this;
    const run = runs.count++;
    const rowCount = copyGroup(this.groups, run, members);
    const isLoose = run < this.groups.looseGroups;
    runs.firstRow[run] = members[0];
    if (rows.flow) runs.flow[run] = this.flowOf(rows.flow.codes, rowCount);
    runs.layout[run] = this.addCalls(extent.measure(members, rowCount), isLoose);
    runs.firstCall[run + 1] = runs.calls.count;

    const record = extent.records.main;
    runs.record[run] = record;
    runs.basis[run] = extent.basis;
    runs.startMs[run] = extent.startMs;
    runs.latencyMs[run] = isLoose ? Number.NaN : extent.latencyMs;
    runs.ttftMs[run] = record >= 0 && rows.ttftMs ? rows.ttftMs[record] : Number.NaN;
    if (extent.basis === Basis.Sum && this.sumMissesTime(run)) runs.marks[run] |= RunMark.Summed;
    if (rows.costUsd) runs.costUsd[run] = this.costOf(run, rows.costUsd);
    if (isLoose) runs.outcome[run] = RunOutcome.Loose;
    else settleEnding(runs, run, extent);
  }

  /** That of the run's record, else of its earliest row that names one. */
  private flowOf(flows: Int32Array, count: number): number {
    const { kind, startMs } = this.rows;
    let best = this.members[0];
    for (let i = 1; i < count; i++) {
      const row = this.members[i];
      if (flows[row] === 0 || (flows[best] !== 0 && kind[best] === Kind.Run)) continue;
      if (flows[best] === 0 || kind[row] === Kind.Run || (startMs !== null && startMs[row] < startMs[best])) best = row;
    }
    return flows[best];
  }

  /** Makes logical calls of the first `count` members, and tells how they lie in time. */
  private addCalls(count: number, isLoose: boolean): CallLayout {
    const { extent, callBuilder } = this;
    const { startMs } = this.rows;
    const { isTimed, isInOrder } = extent;
    const firstCall = callBuilder.calls.count;
    if (startMs !== null && !isInOrder && !extent.hasUntimedCalls) this.sortByStart(startMs, count);
    if (extent.isAllAnswered && !this.namesAttempts) callBuilder.addSingles(count);
    else callBuilder.add(count, { isTimed, isLoose });
    if (startMs === null || !isTimed) return CallLayout.Assumed;
    const isRowPerCall = callBuilder.calls.count - firstCall === count;
    return (isInOrder && isRowPerCall) || this.isSequence(startMs, firstCall)
      ? CallLayout.Sequential
      : CallLayout.Overlapping;
  }

  private sortByStart(startMs: Float64Array, count: number): void {
    const { members, rows } = this;
    const { latencyMs, clock } = rows;
    const { isTimed } = this.extent;
    let afterMs = this.extent.startMs;
    for (let i = 0; i < count; i++) {
      const row = members[i];
      // A failure that was logged without a time keeps its place after the row before it.
      if (Number.isNaN(startMs[row])) startMs[row] = afterMs;
      else if (isTimed && clock[row] & Clock.Coarse) {
        // Among exact times, one on a whole second is exact too.
        startMs[row] = startOf(rows, row);
        clock[row] &= ~(Clock.Coarse | Clock.End);
      }
      afterMs = startMs[row] + (isTimed ? latencyMs[row] || 0 : 0);
    }
    sortItems(members, count, isTimed ? this.byStartThenLength : this.byStart);
  }

  private readonly byStart = (a: number, b: number): number => {
    const { startMs } = this.rows;
    return startMs === null ? 0 : startMs[a] - startMs[b];
  };

  private readonly byStartThenLength = (a: number, b: number): number => {
    const { latencyMs, status } = this.rows;
    return this.byStart(a, b) || (latencyMs[a] || 0) - (latencyMs[b] || 0) || status[b] - status[a];
  };

  /** Whether each call from `firstCall` on starts once the one before has ended. */
  private isSequence(startMs: Float64Array, firstCall: number): boolean {
    const { count, attemptRows, firstAttempt, latencyMs } = this.runs.calls;
    for (let call = firstCall + 1; call < count; call++) {
      const earlierMs = startMs[attemptRows[firstAttempt[call - 1]]];
      const fromMs = startMs[attemptRows[firstAttempt[call]]];
      if (!follows(fromMs, earlierMs, earlierMs + (latencyMs[call - 1] || 0))) return false;
    }
    return true;
  }

  /** A run of one call has no gaps to miss, so its sum is exact if the call's length is. */
  private sumMissesTime(run: number): boolean {
    const { firstCall } = this.runs;
    const call = firstCall[run];
    if (firstCall[run + 1] - call !== 1) return firstCall[run + 1] > call;
    return !this.extent.isAllMeasured;
  }

  /** What its attempts cost, or what its record says if that is more. */
  private costOf(run: number, costUsd: Float64Array): number {
    const { firstCall, calls, record } = this.runs;
    const to = calls.firstAttempt[firstCall[run + 1]];
    let totalUsd = 0;
    for (let at = calls.firstAttempt[firstCall[run]]; at < to; at++) totalUsd += costUsd[calls.attemptRows[at]] || 0;
    return record[run] >= 0 && costUsd[record[run]] > totalUsd ? costUsd[record[run]] : totalUsd;
  }
}
