import { Status } from '../../core/call-table.js';
import { groupByKey } from '../../runs/ordering.js';
import { percentileOf } from '../../stats/percentile.js';
import type { RecordedStep } from './recorded-step.js';
import type { ReplayTable } from './replay-table.js';
import { scatter } from './scatter.js';

/** The percentiles of slowness at which runs are parted into bands. They are finer in the tail, which is what is forecast. */
const BAND_EDGES = [25, 50, 70, 85, 95];
const BANDS = BAND_EDGES.length + 1;
/** A band with fewer visits than this says too little, and all bands are drawn from. */
const FEWEST_ALIKE = 20;

/** The recorded visits to one step's rungs. One stands in wherever a replayed call reaches a rung that it never tried. */
export class VisitPool {
  /** By visit, grouped by rung and band: its first attempt, and the end of its call's attempts. */
  readonly from: Int32Array;
  readonly to: Int32Array;
  private readonly bounds: Int32Array;

  constructor(
    private readonly table: ReplayTable,
    step: RecordedStep,
    private readonly bands: Uint8Array,
  ) {
    const { firstAttempt, rung, status } = table;
    const attempts = step.rungs.reduce((total, { attempts }) => total + attempts, 0);
    const [from, to, keys] = [new Int32Array(attempts), new Int32Array(attempts), new Int32Array(attempts)];
    let count = 0;
    for (const call of step.calls) {
      for (let at = firstAttempt[call]; at < firstAttempt[call + 1]; at++) {
        if (status[at] === Status.Cancelled || (at > firstAttempt[call] && rung[at] === rung[at - 1])) continue;
        from[count] = at;
        to[count] = firstAttempt[call + 1];
        keys[count++] = rung[at] * BANDS + bands[table.run[call]];
      }
    }
    const { order, bounds } = groupByKey(keys.subarray(0, count), step.rungs.length * BANDS);
    this.from = order ? order.map((i) => from[i]) : from;
    this.to = order ? order.map((i) => to[i]) : to;
    this.bounds = bounds;
  }

  /** A visit to the rung, from a run about as slow as the call's own. -1 if the rung has none. */
  draw(rung: number, call: number, turn: number): number {
    const { bounds } = this;
    const key = rung * BANDS + this.bands[this.table.run[call]];
    const hasAlike = bounds[key + 1] - bounds[key] >= FEWEST_ALIKE;
    const first = bounds[hasAlike ? key : rung * BANDS];
    const count = bounds[hasAlike ? key + 1 : (rung + 1) * BANDS] - first;
    return count === 0 ? -1 : first + Math.floor(count * scatter(call, 1024 * turn + rung));
  }
}

/** By run: how slow its plain steps were, from 0 for the quickest runs. The steps of a run tend to be slow together. */
export function slownessBandsOf(table: ReplayTable, steps: readonly RecordedStep[]): Uint8Array {
  const { runCount, run, callMs } = table;
  const [slowness, witnesses] = [new Float64Array(runCount), new Int32Array(runCount)];
  for (const { calls, ladder, latencyMs } of steps) {
    if (ladder.length > 0 || !latencyMs) continue;
    const medianMs = latencyMs.p50 + 1;
    for (let i = 0; i < calls.length; i++) {
      slowness[run[calls[i]]] += Math.log((callMs[calls[i]] + 1) / medianMs);
      witnesses[run[calls[i]]]++;
    }
  }
  for (let i = 0; i < runCount; i++) slowness[i] /= witnesses[i] || 1;
  const reordered = slowness.slice();
  const edges = BAND_EDGES.map((percentile) => percentileOf(reordered, percentile));
  const bands = new Uint8Array(runCount);
  for (let i = 0; i < runCount; i++) while (bands[i] < edges.length && slowness[i] > edges[bands[i]]) bands[i]++;
  return bands;
}
