import { Status } from '../../core/call-table.js';
import type { DesignNode, Step } from '../../core/design.js';
import { rungWorstCaseMs } from '../../design/ladder.js';
import type { Distribution } from '../../stats/distribution.js';
import { type Axis, Lattice, shareAt } from '../../stats/lattice.js';
import { normalQuantile, normalShare } from '../../stats/normal.js';
import type { Dependence } from '../measured/dependence.js';
import { modelIn, type RungModel, recordedLoop } from '../model/call-model.js';
import { turnsQuantile } from '../model/turns.js';
import { RecordedRuns } from './recorded-runs.js';

/** A step's calls are replayed if this share of runs make equally many; else long runs would count for too little. */
const REGULAR_SHARE = 0.9;

/** Many runs at once: each step moves on the clocks of all the runs that reach it. */
export class Simulation {
  readonly clockMs: Float64Array;
  /** By run: the step of a call whose last attempt timed out. */
  readonly timedOutIn: Map<number, string> = new Map();
  private readonly lattice: Lattice;
  private readonly all: Int32Array;
  private readonly recorded: RecordedRuns | null;

  constructor(dependence: Dependence | null, mostRuns: number, startMs: number, seed = 0) {
    this.lattice = new Lattice(mostRuns, seed);
    this.clockMs = new Float64Array(this.lattice.size).fill(startMs);
    this.all = new Int32Array(this.lattice.size);
    for (let run = 0; run < this.all.length; run++) this.all[run] = run;
    this.recorded = dependence?.slowness.length ? new RecordedRuns(dependence, this.lattice) : null;
    this.recorded?.replayRemainder(this.clockMs);
  }

  run(node: DesignNode, runs: Int32Array = this.all): void {
    const { p50, p95 } = node.times;
    if (p50 === p95) {
      for (let turn = 0; turn < p50; turn++) this.turn(node, runs);
      return;
    }
    const record = node.type === 'step' && recordedLoop(node) && modelIn(node).record;
    if (record && this.recorded) {
      this.recorded.replayAll(record.code, runs, this.clockMs);
      return;
    }
    const [axis, turnsAt] = [this.lattice.nextAxis(), turnsQuantile(node.times)];
    const going = runs.slice();
    const turns = runs.map((run) => turnsAt(shareAt(axis, run)));
    for (let turn = 0, count = keepGoing(going, turns, runs.length, 0); count > 0; ) {
      this.turn(node, going.subarray(0, count));
      count = keepGoing(going, turns, count, ++turn);
    }
  }

  turn(node: DesignNode, runs: Int32Array = this.all): void {
    if (node.type === 'step') this.call(node, runs);
    else if (node.type === 'sequence') for (const child of node.children) this.run(child, runs);
    else this.together(node.children, runs);
  }

  private together(branches: readonly DesignNode[], runs: Int32Array): void {
    const { clockMs } = this;
    const startMs = pick(clockMs, runs);
    const endMs = startMs.slice();
    for (const branch of branches) {
      this.run(branch, runs);
      for (let i = 0; i < runs.length; i++) {
        endMs[i] = Math.max(endMs[i], clockMs[runs[i]]);
        clockMs[runs[i]] = startMs[i];
      }
    }
    for (let i = 0; i < runs.length; i++) clockMs[runs[i]] = endMs[i];
  }

  private call(step: Step, runs: Int32Array): void {
    const { clockMs, recorded } = this;
    const { rungs, record, isPlain, isLadder } = modelIn(step);
    if (!rungs) throw new Error(`${step.name} has no distribution`);
    const loading = (record && recorded?.dependence.loadings[record.code]) ?? 0;
    if (isPlain) {
      const others =
        record?.perRun && record.perRun.regularity >= REGULAR_SHARE && recorded
          ? recorded.replay(record.code, runs, clockMs)
          : runs;
      if (others.length > 0) this.add(rungs[0].endings[0].latency, loading, others);
      return;
    }
    // A step's own timeout also ends its walk down a ladder.
    const longestMs = isLadder ? rungWorstCaseMs(step) : null;
    const startMs = longestMs === null ? null : pick(clockMs, runs);
    let unanswered = runs;
    for (const rung of rungs)
      unanswered = this.tryRung(rung, loading, unanswered, rung === rungs.at(-1) ? step.name : null);
    startMs?.forEach((ms, i) => {
      const endMs = ms + (longestMs ?? 0);
      if (clockMs[runs[i]] <= endMs) return;
      clockMs[runs[i]] = endMs;
      this.timedOutIn.set(runs[i], step.name);
    });
  }

  private add(latency: Distribution, loading: number, runs: Int32Array): void {
    const { clockMs } = this;
    const axis = this.lattice.nextAxis();
    for (let i = 0; i < runs.length; i++) clockMs[runs[i]] += latency.quantile(this.shareOf(axis, runs[i], loading));
  }

  /** Returns the runs that it did not answer. A timeout or an error is retried; a miss is not. `lastOf` names the step whose last rung it is. */
  private tryRung(
    { limits, endings }: RungModel,
    loading: number,
    runs: Int32Array,
    lastOf: string | null,
  ): Int32Array {
    const { clockMs } = this;
    const { timeoutMs = Number.POSITIVE_INFINITY, retries = 0, backoffMs = 0 } = limits;
    const [trying, unanswered] = [runs.slice(), new Int32Array(runs.length)];
    let [count, left] = [runs.length, 0];
    for (let attempt = 0; attempt <= retries && count > 0; attempt++) {
      const axis = this.lattice.nextAxis();
      const choice = endings.length > 1 ? this.lattice.nextAxis() : axis;
      let again = 0;
      for (let i = 0; i < count; i++) {
        const run = trying[i];
        let which = 0;
        for (let share = shareAt(choice, run); which < endings.length - 1 && share >= endings[which].share; which++)
          share -= endings[which].share;
        const { status, latency } = endings[which];
        const drawnMs = latency.quantile(this.shareOf(axis, run, loading));
        // An attempt that timed out in the ledger might have taken any time, so it is given all that it may have.
        const isCut = drawnMs > timeoutMs || (status === Status.Timeout && limits.timeoutMs !== undefined);
        clockMs[run] += (attempt > 0 ? backoffMs : 0) + (isCut ? timeoutMs : drawnMs);
        if (!isCut && status === Status.Ok) continue;
        if (isCut && attempt === retries && lastOf !== null) this.timedOutIn.set(run, lastOf);
        if (attempt < retries && (isCut || status !== Status.Miss)) trying[again++] = run;
        else unanswered[left++] = run;
      }
      count = again;
    }
    return unanswered.subarray(0, left);
  }

  /** A run's draw on an axis, pulled towards the run's own slowness by the step's loading. */
  private shareOf(axis: Axis, run: number, loading: number): number {
    const share = shareAt(axis, run);
    if (loading === 0 || this.recorded === null) return share;
    return normalShare(
      loading * this.recorded.slowness[run] + Math.sqrt(1 - loading * loading) * normalQuantile(share),
    );
  }
}

function pick(values: Float64Array, indexes: Int32Array): Float64Array {
  const picked = new Float64Array(indexes.length);
  for (let i = 0; i < indexes.length; i++) picked[i] = values[indexes[i]];
  return picked;
}

/** Moves to the front those of the first `count` runs that make more than `done` turns, and counts them. */
function keepGoing(runs: Int32Array, turns: Int32Array, count: number, done: number): number {
  let kept = 0;
  for (let i = 0; i < count; i++) {
    if (turns[i] <= done) continue;
    runs[kept] = runs[i];
    turns[kept++] = turns[i];
  }
  return kept;
}
