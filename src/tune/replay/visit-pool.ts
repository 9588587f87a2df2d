import { Status } from '../../core/call-table.js';
import { sumOf } from '../../core/lists.js';
import { groupByKey } from '../../runs/ordering.js';
import { leastWhole } from '../../stats/bisect.js';
import { percentileOf } from '../../stats/percentile.js';
import { scatter } from '../../stats/sampling.js';
import type { RecordedStep } from './recorded-step.js';
import type { ReplayTable } from './replay-table.js';

/** The percentiles of slowness at which runs are parted into bands. They are finer in the tail, which is what is forecast. */
const BAND_EDGES = [25, 50, 70, 85, 95];
const BANDS = BAND_EDGES.length + 1;
/** A group with fewer visits than this says too little, and a wider one is drawn from. */
const FEWEST_ALIKE = 20;
/** Fewer visits than this misjudge a rung's rare hangs by more than the visits of the other kind are biased. */
const FEWEST_OWN_KIND = 300;

/** The recorded visits to one step's rungs. One stands in wherever a replayed call makes an attempt that it never made. */
export class VisitPool {
  /** By visit: its first attempt, its call, and whether an earlier rung had missed that call. */
  readonly attempt: Int32Array;
  readonly call: Int32Array;
  readonly isAfterMiss: Uint8Array;
  /** The visits, grouped by rung, then by whether they came after a miss, then by their run's band. */
  private readonly grouped: Int32Array;
  private readonly bounds: Int32Array;
  /** By rung: its visits in order of time. Sorted when first asked for. */
  private readonly inTime: Int32Array[] = [];
  private readonly clockMs: Float64Array;

  constructor(
    private readonly table: ReplayTable,
    step: RecordedStep,
    private readonly bands: Uint8Array,
  ) {
    const { firstAttempt, rung, status } = table;
    const most = sumOf(step.rungs, ({ attempts }) => attempts);
    const keys = new Int32Array(most);
    this.attempt = new Int32Array(most);
    this.call = new Int32Array(most);
    this.isAfterMiss = new Uint8Array(most);
    this.clockMs = new Float64Array(most);
    let count = 0;
    for (const call of step.calls) {
      let misses = 0;
      for (let at = firstAttempt[call]; at < firstAttempt[call + 1]; at++) {
        const isRepeat = at > firstAttempt[call] && rung[at] === rung[at - 1];
        // A user's cancellation says nothing of the rung. The loser of a hedged pair does: it was slow.
        if (!isRepeat && (status[at] !== Status.Cancelled || table.isHedged(at))) {
          this.attempt[count] = at;
          this.call[count] = call;
          this.isAfterMiss[count] = Number(misses > 0);
          this.clockMs[count] = table.clockMsOf(call) + table.offsetMs[at];
          keys[count++] = (2 * rung[at] + Number(misses > 0)) * BANDS + bands[table.run[call]];
        }
        if (status[at] === Status.Miss) misses++;
      }
    }
    const { order, bounds } = groupByKey(keys.subarray(0, count), 2 * BANDS * step.rungs.length);
    this.grouped = order ?? Int32Array.from({ length: count }, (_, visit) => visit);
    this.bounds = bounds;
  }

  /**
   * A visit for a call that reaches a rung for the first time: from a run about as slow as its own, and if there are
   * enough such visits, after a miss only if the call had one. -1 if the rung has no visits.
   */
  drawAlike(rung: number, call: number, hasMissed: boolean): number {
    const { bounds } = this;
    const sizeOf = (group: number, groups: number): number => bounds[group + groups] - bounds[group];
    const own = (2 * rung + Number(hasMissed)) * BANDS;
    const other = (2 * rung + Number(!hasMissed)) * BANDS;
    const kind = sizeOf(own, BANDS) >= Math.min(FEWEST_OWN_KIND, sizeOf(other, BANDS)) ? own : other;
    const band = kind + this.bands[this.table.run[call]];
    if (sizeOf(band, 1) >= FEWEST_ALIKE) return this.drawFrom(band, 1, scatter(call, rung));
    if (sizeOf(kind, BANDS) >= FEWEST_ALIKE) return this.drawFrom(kind, BANDS, scatter(call, rung));
    return this.drawFrom(2 * rung * BANDS, 2 * BANDS, scatter(call, rung));
  }

  /** The visit at a share of the way through some neighbouring groups. -1 if they are empty. */
  private drawFrom(firstGroup: number, groups: number, share: number): number {
    const from = this.bounds[firstGroup];
    const count = this.bounds[firstGroup + groups] - from;
    return count === 0 ? -1 : this.grouped[from + Math.floor(count * share)];
  }

  /**
   * A visit for a call's further attempt on a rung, `afterMs` into the call. Providers fail in spells, so it is one that
   * began between the call's first attempt there and this one, or else the next after it. `turn` counts the call's draws.
   */
  drawNear(rung: number, call: number, firstMs: number, afterMs: number, turn: number): number {
    const { clockMs } = this;
    const visits = this.visitsInTime(rung);
    const count = visits.length;
    if (count === 0) return -1;
    const fromMs = this.table.clockMsOf(call) + firstMs;
    const untilMs = this.table.clockMsOf(call) + afterMs;
    const isLater = (i: number): boolean => (clockMs[visits[i]] - fromMs || this.call[visits[i]] - call) > 0;
    const next = leastWhole(0, count, isLater);
    const between = leastWhole(next, count, (i) => clockMs[visits[i]] > untilMs) - next;
    const place = next + Math.floor(between * scatter(call, -3)) + turn;
    // Past the end of the ledger, the visits before the call's own stand in.
    return visits[place < count ? place : Math.max(0, next - 2 - (place - count))];
  }

  private visitsInTime(rung: number): Int32Array {
    const { bounds, clockMs } = this;
    this.inTime[rung] ??= this.grouped
      .slice(bounds[2 * rung * BANDS], bounds[2 * (rung + 1) * BANDS])
      .sort((a, b) => clockMs[a] - clockMs[b] || a - b);
    return this.inTime[rung];
  }
}

/** By run: how slow its plain steps were, from 0 for the quickest runs. The steps of a run tend to be slow together. */
export function slownessBandsOf(table: ReplayTable, steps: readonly RecordedStep[]): Uint8Array {
  const { runCount, run, callMs } = table;
  const [slowness, plainCalls] = [new Float64Array(runCount), new Int32Array(runCount)];
  for (const { calls, ladder, latencyMs } of steps) {
    if (ladder.length > 0 || !latencyMs) continue;
    const medianMs = latencyMs.p50 + 1;
    for (let i = 0; i < calls.length; i++) {
      slowness[run[calls[i]]] += Math.log((callMs[calls[i]] + 1) / medianMs);
      plainCalls[run[calls[i]]]++;
    }
  }
  for (let i = 0; i < runCount; i++) slowness[i] /= plainCalls[i] || 1;
  const edges = BAND_EDGES.map((percentile) => percentileOf(slowness, percentile));
  const bands = new Uint8Array(runCount);
  for (let i = 0; i < runCount; i++) while (bands[i] < edges.length && slowness[i] > edges[bands[i]]) bands[i]++;
  return bands;
}
