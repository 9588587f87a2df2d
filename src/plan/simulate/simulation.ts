import type { DesignNode, Step } from '../../core/design.js';
import { Lattice, shareAt } from '../../stats/lattice.js';
import { normalQuantile, normalShare } from '../../stats/normal.js';
import { modelIn, recordedLoop } from '../model/call-model.js';
import type { FlowModel } from '../model/flow-model.js';
import { turnsQuantile } from '../model/turns.js';
import { RecordedRuns } from './recorded-runs.js';

/** A step's calls are replayed if this share of runs make equally many; else long runs would count for too little. */
const REGULAR_SHARE = 0.9;

/** Many runs at once: each step moves on the clocks of all the runs that reach it. */
export class Simulation {
  readonly clockMs: Float64Array;
  private readonly lattice: Lattice;
  private readonly all: Int32Array;
  private readonly recorded: RecordedRuns | null;

  constructor({ flow, measurements }: FlowModel, mostRuns: number, seed = 0) {
    const dependence = measurements?.dependence();
    this.lattice = new Lattice(mostRuns, seed);
    this.clockMs = new Float64Array(this.lattice.size).fill(flow.overheadMs ?? 0);
    this.all = new Int32Array(this.lattice.size);
    for (let run = 0; run < this.all.length; run++) this.all[run] = run;
    this.recorded = dependence?.slowness.length ? new RecordedRuns(dependence, this.lattice) : null;
    if (measurements?.keepsRemainder) this.recorded?.replayRemainder(this.clockMs);
  }

  run(node: DesignNode, runs: Int32Array = this.all): void {
    const { p50, p95 } = node.times;
    if (p50 === p95) {
      for (let turn = 0; turn < p50; turn++) this.turn(node, runs);
      return;
    }
    const record = node.type === 'step' && recordedLoop(node) && modelIn(node).record;
    if (record && this.recorded) {
      this.recorded.replayAll(record.step.code, runs, this.clockMs);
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
    const { latency, record, isPlain } = modelIn(step);
    if (!latency) throw new Error(`${step.name} has no distribution`);
    const isReplayed = isPlain && recorded && record?.perRun && record.perRun.regularity >= REGULAR_SHARE;
    const drawn = isReplayed ? recorded.replay(record.step.code, runs, clockMs) : runs;
    if (drawn.length === 0) return;
    const axis = this.lattice.nextAxis();
    const loading = (record && recorded?.dependence.loadings.get(record.step.code)) ?? 0;
    const ownWeight = Math.sqrt(1 - loading * loading);
    for (let i = 0; i < drawn.length; i++) {
      const run = drawn[i];
      const share = shareAt(axis, run);
      // The step's loading pulls a draw towards the run's own slowness.
      const isPulled = loading > 0 && recorded !== null;
      clockMs[run] += latency(
        isPulled ? normalShare(loading * recorded.slowness[run] + ownWeight * normalQuantile(share)) : share,
      );
    }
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
