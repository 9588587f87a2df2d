import { type CallTable, Clock, Kind, Status } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import { Basis } from '../core/run-table.js';
import { discount } from './repeats.js';

/** When one run began and ended, and what its own record says. It holds one run at a time. */
export class Extent {
  basis: Basis = Basis.Sum;
  startMs = Number.NaN;
  latencyMs = Number.NaN;
  isUnfinished = false;
  /** The record that speaks for the run: the last to end, or else the longest. -1 if there is none. */
  record = -1;
  /** The agent span that ends last, if any. */
  agent = -1;
  /** Whether some call has no time at all, and whether the calls' times can show overlap. */
  hasUntimedCalls = false;
  isTimed = false;
  /** Whether the calls, as they stand, each start once the one before has ended, and whether all of them answered. */
  isInOrder = false;
  isAllAnswered = false;
  private recordMs = Number.NaN;
  /** Where a record with an inexact time puts the start. */
  private roughStartMs = Number.NaN;
  private hasOpenRecord = false;
  private hasClosingRecord = false;

  constructor(
    private readonly rows: CallTable,
    private readonly members: Int32Array,
  ) {}

  /** Measures the run whose rows stand in `members`. Leaves its calls and queue waits there, and gives their number. */
  readonly measure = (count: number): number => {
    const { members } = this;
    const { kind, clock, status, startMs, endMs, latencyMs } = this.rows;
    this.record = this.agent = -1;
    this.recordMs = this.roughStartMs = Number.NaN;
    this.hasOpenRecord = this.hasClosingRecord = false;
    let kept = 0;
    let worst: number = Status.Unstated;
    let isInOrder = true;
    let freeFromMs = Number.NEGATIVE_INFINITY;
    let measured = 0;
    let untimed = 0;
    let coarse = 0;
    let sumMs = 0;
    let longestMs = 0;
    let firstMs = Number.POSITIVE_INFINITY;
    let lastMs = Number.NEGATIVE_INFINITY;
    for (let i = 0; i < count; i++) {
      const row = members[i];
      const ms = latencyMs[row];
      let fromMs = startMs === null ? Number.NaN : startMs[row];
      if (clock[row] & Clock.End && ms >= 0) fromMs -= ms;
      if (kind[row] > Kind.Queue) {
        if (kind[row] === Kind.Agent && (this.agent < 0 || this.endOf(row) > this.endOf(this.agent))) this.agent = row;
        if (kind[row] !== Kind.Attempt && ms > longestMs) longestMs = ms;
        if (kind[row] === Kind.Attempt || (kind[row] === Kind.Run && !this.addRecord(row, fromMs))) continue;
      } else if (ms >= 0) {
        members[kept++] = row;
        measured++;
        if (status[row] > worst) worst = status[row];
        if (!(fromMs >= freeFromMs)) isInOrder = false;
        freeFromMs = fromMs + ms;
        sumMs += ms;
        if (ms > longestMs) longestMs = ms;
        if (Number.isNaN(fromMs)) untimed++;
        else if (clock[row] & Clock.Coarse) coarse++;
      } else if (status[row] >= Status.Error) members[kept++] = row;
      else discount(this.rows, 'no-latency');
      const toMs = endMs !== null && endMs[row] >= 0 ? endMs[row] : ms >= 0 ? fromMs + ms : fromMs;
      if (fromMs < firstMs) firstMs = fromMs;
      if (toMs > lastMs) lastMs = toMs;
    }

    const clockMs = lastMs >= firstMs ? lastMs - firstMs : 0;
    const isPrecise = coarse < measured || measured === 0;
    const isBracketed = this.hasOpenRecord && this.hasClosingRecord;
    const isRecorded = this.recordMs >= 0 || isBracketed;
    this.hasUntimedCalls = untimed > 0;
    this.isInOrder = isInOrder && kept === measured && coarse === 0;
    this.isAllAnswered = worst <= Status.Ok && kept === measured;
    this.isTimed = untimed === 0 && isPrecise && lastMs >= firstMs;
    this.isUnfinished = this.hasOpenRecord && !isRecorded && status[this.record] < Status.Error;
    this.basis = isRecorded || this.isUnfinished ? Basis.Record : untimed > 0 ? Basis.Sum : Basis.Clock;
    let runMs = this.isTimed ? clockMs : Math.max(sumMs, clockMs, longestMs);
    if (isRecorded) runMs = Math.max(this.recordMs || 0, longestMs, isPrecise || isBracketed ? clockMs : 0);
    else if (measured === 0 && runMs === 0 && !this.isUnfinished) runMs = Number.NaN;
    this.latencyMs = roundMs(runMs);
    if (!(lastMs >= firstMs)) this.startMs = this.roughStartMs;
    else if (isRecorded && this.roughStartMs >= 0)
      this.startMs = Math.min(firstMs, Math.max(this.roughStartMs, lastMs - runMs));
    else this.startMs = firstMs;
    return kept;
  };

  /** NaN without a start or a latency. */
  endOf(row: number): number {
    const { startMs, latencyMs } = this.rows;
    return startMs === null ? Number.NaN : startMs[row] + latencyMs[row];
  }

  /** False if its time is too inexact to stretch the run by. */
  private addRecord(row: number, fromMs: number): boolean {
    const { clock, latencyMs, status } = this.rows;
    const ms = latencyMs[row];
    const earlier = this.record;
    const isLongest = ms >= 0 && !(this.recordMs >= ms);
    const laterMs = earlier < 0 ? 1 : this.endOf(row) - this.endOf(earlier);
    if (isLongest) this.recordMs = ms;
    if (laterMs > 0 || (isLongest && !(laterMs < 0))) this.record = row;
    // A record without a latency may be there only to say how the run ended.
    const other = this.record === row ? earlier : row;
    if (other >= 0 && Number.isNaN(latencyMs[other]))
      status[this.record] = Math.max(status[this.record], status[other]);
    if (clock[row] & Clock.Lone || (ms >= 0 && clock[row] & Clock.Coarse)) {
      if (!(this.roughStartMs < fromMs)) this.roughStartMs = fromMs;
      return false;
    }
    if (Number.isNaN(ms) && !Number.isNaN(fromMs)) {
      if (clock[row] & Clock.End) this.hasClosingRecord = true;
      else this.hasOpenRecord = true;
    }
    return true;
  }
}
