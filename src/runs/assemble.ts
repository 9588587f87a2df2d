import { type CallTable, isFailure, Kind, Status } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import type { ReadingOptions } from '../core/reading.js';
import { CallLayout, RunOutcome, type RunTable } from '../core/run-table.js';
import { follows } from './critical-path.js';
import { Extent } from './extent.js';
import { CallBuilder } from './logical-calls.js';
import { Nesting, unwrapDelegations } from './nesting.js';
import { copyGroup, largestGroup, sortItems } from './ordering.js';
import { SpanIndex } from './repeats.js';
import { groupRows, type RunGroups, splitAtGaps } from './run-groups.js';
import { settleTimestamps } from './timestamps.js';
import { dropTwins } from './twins.js';
import { walkRuns } from './walk.js';

/** Builds the runs of a call table. The table is taken over: rather than copy its columns, this tidies them in place. */
export function assembleRuns(rows: CallTable, options: ReadingOptions): RunTable {
  let groups = groupRows(rows, options);
  const reading = settleTimestamps(rows, groups);
  if (reading) {
    const other = reading === 'end' ? 'start' : 'end';
    rows.input.notes.push(`Each timestamp is taken as its call's ${reading}; if not, add --timestamp ${other}.`);
  }
  if (options.runGapMs !== undefined) groups = splitAtGaps(rows, groups, options.runGapMs);
  const assembler = new Assembler(rows, groups);
  for (let group = 0; group < groups.bounds.length - 1; group++) {
    assembler.addRun(group);
  }
  walkRuns(assembler.runs);
  return assembler.runs;
}

const hasKind = (kinds: Uint8Array, kind: Kind): boolean =>
  Buffer.from(kinds.buffer, kinds.byteOffset, kinds.length).includes(kind);

/** Its busiest methods are arrow functions: V8 compiles the columns that such a closure reaches into it, as constants. */
class Assembler {
  readonly runs: RunTable;
  /** The rows of the run at hand. */
  private readonly members: Int32Array;
  private readonly extent: Extent;
  private readonly builder: CallBuilder;
  private readonly spans: SpanIndex | null;
  private readonly nesting: Nesting | null;
  private readonly hasAgents: boolean;
  private readonly hasHeldAttempts: boolean;
  private readonly setting = { isTimed: false, isLoose: false };

  constructor(
    private readonly rows: CallTable,
    private readonly groups: RunGroups,
  ) {
    const capacity = groups.bounds.length - 1;
    const members = new Int32Array(largestGroup(groups.bounds));
    this.members = members;
    const { span, parent, kind } = rows;
    this.extent = new Extent(rows, members);
    this.hasHeldAttempts = hasKind(kind, Kind.Attempt);
    this.builder = new CallBuilder(rows, members, this.hasHeldAttempts);
    this.spans = span && new SpanIndex(rows, span.codes, span.names.size);
    this.nesting = this.spans && parent && new Nesting(rows, this.spans, parent.codes);
    this.hasAgents = hasKind(kind, Kind.Agent) || this.nesting !== null;
    this.runs = {
      rows,
      calls: this.builder.calls,
      count: 0,
      mostRows: members.length,
      firstCall: new Int32Array(capacity + 1),
      firstRow: new Int32Array(capacity),
      record: new Int32Array(capacity),
      flow: new Int32Array(capacity),
      outcome: new Uint8Array(capacity),
      basis: new Uint8Array(capacity),
      layout: new Uint8Array(capacity),
      startMs: new Float64Array(capacity),
      latencyMs: new Float64Array(capacity),
      ttftMs: new Float64Array(capacity),
      costUsd: new Float64Array(capacity),
      depth: new Int32Array(capacity),
      awaitedMs: new Float64Array(rows.count),
    };
  }

  readonly addRun = (group: number): void => {
    const { runs, rows, extent, members, setting } = this;
    const rowCount = copyGroup(this.groups, group, members);
    if (rowCount === 0) return;
    const isLoose = group < this.groups.looseGroups;
    const run = runs.count++;
    const spanCount = this.spans ? this.spans.load(members, rowCount) : rowCount;
    this.nesting?.unwrap(members, spanCount);
    if (this.hasAgents) unwrapDelegations(rows, members, spanCount);
    if (this.hasHeldAttempts) this.completeHolders(spanCount);
    runs.firstRow[run] = members[0];
    if (rows.flow) runs.flow[run] = this.flowOf(rows.flow.codes, spanCount);

    let count = extent.measure(spanCount);
    setting.isTimed = extent.isTimed;
    setting.isLoose = isLoose;
    const isSequential = extent.isInOrder || this.order(count);
    if (!isSequential && rows.source) count = dropTwins(rows, members, count);
    if (extent.isAllAnswered && rows.call === null && !this.hasHeldAttempts) this.builder.addSingles(count);
    else this.builder.add(count, setting);

    const { record } = extent;
    runs.firstCall[run + 1] = runs.calls.count;
    runs.record[run] = record;
    runs.basis[run] = extent.basis;
    runs.layout[run] = setting.isTimed
      ? isSequential
        ? CallLayout.Sequential
        : CallLayout.Overlapping
      : CallLayout.Assumed;
    runs.startMs[run] = extent.startMs;
    runs.latencyMs[run] = isLoose ? Number.NaN : extent.latencyMs;
    runs.ttftMs[run] = record >= 0 && rows.ttftMs ? rows.ttftMs[record] : Number.NaN;
    runs.outcome[run] = isLoose ? RunOutcome.Loose : this.outcomeOf(run, isSequential);
    if (rows.costUsd)
      runs.costUsd[run] = Math.max(this.costOfCalls(run, rows.costUsd), (record >= 0 && rows.costUsd[record]) || 0);
  };

  /** A row that holds its attempts may leave its latency and status to them. */
  private completeHolders(count: number): void {
    const { kind, status, latencyMs } = this.rows;
    for (const holder of this.members.subarray(0, count)) {
      if (kind[holder] === Kind.Attempt || kind[holder + 1] !== Kind.Attempt) continue;
      let [last, sumMs, isAnswered] = [holder, Number.NaN, false];
      while (kind[last + 1] === Kind.Attempt) {
        if (latencyMs[++last] >= 0) sumMs = (sumMs || 0) + latencyMs[last];
        isAnswered ||= status[last] <= Status.Ok;
      }
      if (Number.isNaN(latencyMs[holder])) latencyMs[holder] = roundMs(sumMs);
      status[holder] ||= isAnswered ? Status.Ok : status[last];
    }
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

  private readonly byStart = (a: number, b: number): number => {
    const { startMs, latencyMs, status } = this.rows;
    const apartMs = startMs === null ? 0 : startMs[a] - startMs[b];
    if (apartMs !== 0 || !this.setting.isTimed) return apartMs;
    return (latencyMs[a] || 0) - (latencyMs[b] || 0) || status[b] - status[a];
  };

  /** Puts the calls in order of start, and tells whether each follows the one before. */
  private readonly order = (count: number): boolean => {
    const { members, extent } = this;
    const { startMs, latencyMs } = this.rows;
    if (startMs === null || extent.hasUntimedCalls) return true;
    if (this.isSequence(startMs, count)) return true;
    // A failure that was logged without a time keeps its place after the row before it.
    for (let i = 0, afterMs = extent.startMs; i < count; i++) {
      if (Number.isNaN(startMs[members[i]])) startMs[members[i]] = afterMs;
      afterMs = startMs[members[i]] + (this.setting.isTimed ? latencyMs[members[i]] || 0 : 0);
    }
    sortItems(members, count, this.byStart);
    return !this.setting.isTimed || this.isSequence(startMs, count);
  };

  private isSequence(startMs: Float64Array, count: number): boolean {
    const { members } = this;
    const { latencyMs } = this.rows;
    for (let i = 1; i < count; i++) {
      const earlier = members[i - 1];
      if (!follows(startMs[members[i]], startMs[earlier], startMs[earlier] + (latencyMs[earlier] || 0))) return false;
    }
    return count === 0 || !Number.isNaN(startMs[members[0]]);
  }

  private outcomeOf(run: number, isSequential: boolean): number {
    const { extent, runs } = this;
    if (extent.isUnfinished) return RunOutcome.Unfinished;
    let status = extent.record >= 0 ? this.rows.status[extent.record] : Status.Unstated;
    if (status === Status.Unstated && this.endsWithAgent(run)) status = this.rows.status[extent.agent];
    if (status === Status.Unstated && runs.firstCall[run + 1] > runs.firstCall[run]) {
      status = isSequential ? runs.calls.status[runs.firstCall[run + 1] - 1] : this.statusOfLastToEnd(run);
    }
    if (isFailure(status)) return RunOutcome.Failed;
    return status === Status.Cancelled ? RunOutcome.Cancelled : RunOutcome.Done;
  }

  /** Where the root is missing or only carries the request, an agent span that outlasts every call says how the run ended. */
  private endsWithAgent(run: number): boolean {
    const { extent } = this;
    const { firstCall, calls } = this.runs;
    if (extent.agent < 0) return false;
    const attempts = calls.attemptRows.subarray(
      calls.firstAttempt[firstCall[run]],
      calls.firstAttempt[firstCall[run + 1]],
    );
    return !attempts.some((row) => extent.endOf(row) > extent.endOf(extent.agent) + 1);
  }

  /** A call that is cancelled just as another one ends lost a race; it does not cancel the run. */
  private readonly statusOfLastToEnd = (run: number): number => {
    const { firstCall, calls } = this.runs;
    const { startMs, latencyMs, kind } = this.rows;
    const RACE_MS = 50;
    let lastMs = Number.NEGATIVE_INFINITY;
    let last: number = Status.Ok;
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
      let row = calls.attemptRows[calls.firstAttempt[call + 1] - 1];
      while (kind[row] === Kind.Attempt) row--;
      const status = calls.status[call];
      const endMs =
        (startMs === null ? 0 : startMs[row]) + (latencyMs[row] || 0) - (status === Status.Cancelled ? RACE_MS : 0);
      if (!(endMs > lastMs || (endMs === lastMs && status > last))) continue;
      lastMs = endMs;
      last = status;
    }
    return last;
  };

  private costOfCalls(run: number, costUsd: Float64Array): number {
    const { firstCall, calls } = this.runs;
    const to = calls.firstAttempt[firstCall[run + 1]];
    let totalUsd = 0;
    for (let at = calls.firstAttempt[firstCall[run]]; at < to; at++) totalUsd += costUsd[calls.attemptRows[at]] || 0;
    return totalUsd;
  }
}
