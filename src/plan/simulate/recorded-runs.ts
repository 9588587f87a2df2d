import { type Lattice, shareAt } from '../../stats/lattice.js';
import { normalQuantile } from '../../stats/normal.js';
import type { Dependence } from '../measured/dependence.js';

/** Gives each simulated run a recorded one to follow. */
export class RecordedRuns {
  /** By simulated run: a standard normal. */
  readonly slowness: Float64Array;
  private readonly recorded: Int32Array;
  /** By step code and simulated run: how many of the recorded run's calls have been looked at. */
  private readonly cursors = new Map<number, Int32Array>();

  constructor(
    readonly dependence: Dependence,
    lattice: Lattice,
  ) {
    const { slowness, doubt } = dependence;
    const [choice, noise] = [lattice.nextAxis(), lattice.nextAxis()];
    this.recorded = new Int32Array(lattice.size).map((_, run) => shareAt(choice, run) * slowness.length);
    this.slowness = new Float64Array(lattice.size).map(
      (_, run) => slowness[this.recorded[run]] + doubt * normalQuantile(shareAt(noise, run)),
    );
  }

  /** Adds to each run's clock its recorded run's time outside the design's steps. */
  replayRemainder(clockMs: Float64Array): void {
    const { remainderMs } = this.dependence;
    if (remainderMs) for (let run = 0; run < clockMs.length; run++) clockMs[run] += remainderMs[this.recorded[run]];
  }

  /** Adds to each run's clock all of its recorded run's calls of a step. */
  replayAll(code: number, runs: Int32Array, clockMs: Float64Array): void {
    const { firstCall, step, latencyMs } = this.dependence;
    const totalsMs = new Float64Array(firstCall.length - 1);
    for (let recorded = 0; recorded < totalsMs.length; recorded++) {
      for (let call = firstCall[recorded]; call < firstCall[recorded + 1]; call++)
        if (step[call] === code) totalsMs[recorded] += latencyMs[call];
    }
    for (let i = 0; i < runs.length; i++) clockMs[runs[i]] += totalsMs[this.recorded[runs[i]]];
  }

  /** Adds to each run's clock its recorded run's next call of a step. Returns the runs that have none left. */
  replay(code: number, runs: Int32Array, clockMs: Float64Array): Int32Array {
    const { firstCall, step, latencyMs } = this.dependence;
    const cursors = this.cursors.get(code) ?? this.recorded.map((recorded) => firstCall[recorded]);
    this.cursors.set(code, cursors);
    const others = new Int32Array(runs.length);
    let count = 0;
    for (let i = 0; i < runs.length; i++) {
      const run = runs[i];
      const end = firstCall[this.recorded[run] + 1];
      let call = cursors[run];
      while (call < end && step[call] !== code) call++;
      if (call < end) clockMs[run] += latencyMs[call++];
      else others[count++] = run;
      cursors[run] = call;
    }
    return others.subarray(0, count);
  }
}
