import { Kind } from '../../core/call-table.js';
import {
  attemptRowsOf,
  Basis,
  CallLayout,
  callsIn,
  Lack,
  RunOutcome,
  type RunTable,
  runEndMs,
} from '../../core/run-table.js';
import { leastWhole } from '../../stats/bisect.js';
import { LOOSE_GAP_MS, RACE_MS } from '../ladders.js';
import { groupByKey, itemsOf } from '../ordering.js';
import type { RunGroups } from '../rows/run-groups.js';
import { startOf } from '../rows/timestamps.js';
import { setUnmeasured } from './ending.js';

/** A tool that no run has is work in the background, even beside a run, if it takes less than this share of that run. */
const BACKGROUND_SHARE = 0.1;

/**
 * Where some rows have a run id and others lack it, the runs that the others belong to are unmeasured. A call belongs
 * to the run that it lies nearest to, in time or else in the file. Calls that lie near none stand for whole runs,
 * unless no run has their step: that is work in the background.
 */
export function accountForLooseRows(runs: RunTable, groups: RunGroups): void {
  const { looseGroups } = groups;
  const { rows, count } = runs;
  if (looseGroups === 0 || looseGroups === count) return;
  const byFlow = groupByKey(runs.flow.subarray(0, count), rows.flow?.names.size ?? 1);
  const ledger = new LooseRows(runs, looseGroups);
  for (let loose = 0; loose < looseGroups; loose++) {
    const flow = runs.flow[loose];
    const ofFlow = flow === 0 ? Int32Array.from({ length: count }, (_, run) => run) : itemsOf(byFlow, flow);
    const candidates = ofFlow.filter((run) => run >= looseGroups);
    if (candidates.length > 0) ledger.place(loose, itemsOf(groups, loose), candidates);
  }
}

class LooseRows {
  /** By row; 0, which is no run with an id, for any other row. */
  private readonly runOfRow: Int32Array;
  /** By step: a run that has it, or 0. */
  private readonly runOfStep: Int32Array;

  constructor(
    private readonly runs: RunTable,
    firstRun: number,
  ) {
    const { rows, record } = runs;
    this.runOfRow = new Int32Array(rows.count);
    this.runOfStep = new Int32Array(rows.step.names.size);
    for (let run = firstRun; run < runs.count; run++) {
      if (record[run] >= 0) this.runOfRow[record[run]] = run;
      for (const row of attemptRowsOf(runs, run)) {
        this.runOfRow[row] = run;
        this.runOfStep[rows.step.codes[row]] = run;
      }
    }
  }

  /** Accounts for the rows of one loose group, which may belong to any of `candidates`. */
  place(loose: number, members: Int32Array, candidates: Int32Array): void {
    const { runs } = this;
    const { rows, calls, firstCall } = runs;
    const records = members.filter((row) => rows.kind[row] === Kind.Run && rows.latencyMs[row] >= 0);
    for (const row of records) this.addRun(row, runs.flow[loose], rows.latencyMs[row]);
    const finder = new RunFinder(runs, candidates);
    const callsPerRun = Math.max(1, Math.round(callsIn(runs, candidates) / candidates.length));
    const strays: number[] = [];
    let sinceRun = callsPerRun;
    for (let call = firstCall[loose]; call < firstCall[loose + 1]; call++) {
      const row = calls.attemptRows[calls.firstAttempt[call]];
      const fromMs = startOf(rows, row);
      const isTimed = finder.hasTimes && !Number.isNaN(fromMs);
      const run = isTimed ? finder.nearest(fromMs, fromMs + (calls.latencyMs[call] || 0)) : this.neighbourOf(row);
      const isOfRuns = this.runOfStep[calls.step[call]] > 0;
      const isSlight = calls.kind[call] === Kind.Tool && calls.latencyMs[call] < BACKGROUND_SHARE * runs.latencyMs[run];
      if (isSlight && !isOfRuns) continue;
      sinceRun = run > 0 ? 0 : sinceRun + 1;
      // Without times, the rows that follow a run in the file are taken for its own, up to a run's worth of them.
      const isStray = run === 0 && (isTimed || sinceRun >= callsPerRun);
      if (run > 0) this.markRun(run);
      if (isStray && isOfRuns) strays.push(row);
    }
    if (records.length === 0) this.addStrays(strays, runs.flow[loose], callsPerRun);
  }

  /** The run of the nearest row before that is a call or a record; 0 if that row has none. */
  private neighbourOf(row: number): number {
    const { kind } = this.runs.rows;
    let before = row - 1;
    while (before >= 0 && kind[before] > Kind.Run) before--;
    return before < 0 ? 0 : this.runOfRow[before];
  }

  private markRun(run: number): void {
    const { outcome } = this.runs;
    if (outcome[run] === RunOutcome.Done) setUnmeasured(this.runs, run, Lack.RunId);
  }

  /** Each stretch of stray calls is at least one run, and as many as it takes to make so many calls. */
  private addStrays(strays: number[], flow: number, callsPerRun: number): void {
    const { rows } = this.runs;
    let inRun = 0;
    let busyUntilMs = Number.NEGATIVE_INFINITY;
    for (const row of strays) {
      const fromMs = startOf(rows, row);
      if (inRun === callsPerRun || fromMs - busyUntilMs > LOOSE_GAP_MS) inRun = 0;
      if (inRun++ === 0) this.addRun(row, flow || this.runs.flow[this.runOfStep[rows.step.codes[row]]], Number.NaN);
      busyUntilMs = Math.max(busyUntilMs, fromMs + (rows.latencyMs[row] || 0));
    }
  }

  /** Adds a run without calls: they stay in their loose group. */
  private addRun(row: number, flow: number, latencyMs: number): void {
    const { runs } = this;
    const run = runs.count++;
    runs.firstCall[run + 1] = runs.firstCall[run];
    runs.firstRow[run] = row;
    runs.record[run] = -1;
    runs.flow[run] = flow;
    runs.basis[run] = Basis.Record;
    runs.layout[run] = CallLayout.Assumed;
    runs.startMs[run] = startOf(runs.rows, row);
    runs.latencyMs[run] = latencyMs;
    runs.ttftMs[run] = Number.NaN;
    setUnmeasured(runs, run, Lack.RunId);
  }
}

/** Finds runs by their times. */
class RunFinder {
  private readonly byStart: Int32Array;
  private readonly byEnd: Int32Array;
  /** For each place in `byStart`: the run that ends last among those up to it. */
  private readonly lastToEnd: Int32Array;

  constructor(
    private readonly runs: RunTable,
    candidates: Int32Array,
  ) {
    const { startMs } = runs;
    this.byStart = candidates.filter((run) => !Number.isNaN(startMs[run])).sort((a, b) => startMs[a] - startMs[b]);
    this.byEnd = this.byStart.toSorted((a, b) => this.endOf(a) - this.endOf(b));
    let last = this.byStart[0];
    this.lastToEnd = this.byStart.map((run) => {
      if (this.endOf(run) > this.endOf(last)) last = run;
      return last;
    });
  }

  get hasTimes(): boolean {
    return this.byStart.length > 0;
  }

  /**
   * The run that a call follows or leads at once, else one that it lies in, else the nearest; 0 if none is near. A run
   * that has a record of its own has no calls outside it.
   */
  nearest(fromMs: number, toMs: number): number {
    const { byStart, byEnd } = this;
    const { startMs, basis } = this.runs;
    const ended = leastWhole(0, byEnd.length, (at) => this.endOf(byEnd[at]) > fromMs + 1);
    const started = leastWhole(0, byStart.length, (at) => startMs[byStart[at]] >= toMs - 1);
    const beside = [
      ...(ended > 0 ? [{ run: byEnd[ended - 1], apartMs: fromMs - this.endOf(byEnd[ended - 1]) }] : []),
      ...(started < byStart.length ? [{ run: byStart[started], apartMs: startMs[byStart[started]] - toMs }] : []),
    ];
    const [closest] = beside
      .filter(({ run, apartMs }) => basis[run] !== Basis.Record && apartMs <= LOOSE_GAP_MS)
      .sort((a, b) => a.apartMs - b.apartMs);
    if (closest && closest.apartMs <= RACE_MS) return closest.run;
    if (started > 0 && this.endOf(this.lastToEnd[started - 1]) > fromMs) return this.lastToEnd[started - 1];
    return closest?.run ?? 0;
  }

  private endOf(run: number): number {
    return runEndMs(this.runs, run);
  }
}
