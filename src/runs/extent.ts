import { roundMs } from '../core/duration.js';
import { Basis, type CallTable, Clock, Kind, Status } from '../core/tables.js';

/** Gathers, row by row, when one run began and ended and what its own record says. */
export class Extent {
  /** Set by `close`. */
  basis: number = Basis.Sum;
  startMs = Number.NaN;
  latencyMs = Number.NaN;
  isUnfinished = false;
  /** The record that speaks for the run: the longest. -1 if there is none. */
  record = -1;
  /** Calls without a time, and calls whose time is in whole seconds. */
  untimedCalls = 0;
  coarseCalls = 0;
  calls = 0;
  firstMs = 0;
  private lastMs = 0;
  private sumMs = 0;
  private longestMs = 0;
  private recordMs = 0;
  /** Where a record with an inexact time puts the start. */
  private roughStartMs = 0;
  private hasOpenRecord = false;
  private hasClosingRecord = false;

  constructor(private readonly rows: CallTable) {}

  open(): void {
    this.record = -1;
    this.untimedCalls = this.coarseCalls = this.calls = 0;
    this.firstMs = Number.POSITIVE_INFINITY;
    this.lastMs = Number.NEGATIVE_INFINITY;
    this.sumMs = this.longestMs = this.recordMs = this.roughStartMs = Number.NaN;
    this.hasOpenRecord = this.hasClosingRecord = false;
  }

  add(row: number): void {
    const { kind, clock, startMs, endMs, latencyMs } = this.rows;
    const ms = latencyMs[row];
    const stampMs = startMs === null ? Number.NaN : startMs[row];
    const fromMs = clock[row] & Clock.End && ms >= 0 ? stampMs - ms : stampMs;
    if (kind[row] <= Kind.Queue && ms >= 0) {
      this.calls++;
      this.sumMs = (this.sumMs || 0) + ms;
      if (!(this.longestMs >= ms)) this.longestMs = ms;
      if (Number.isNaN(stampMs)) this.untimedCalls++;
      else if (clock[row] & Clock.Coarse) this.coarseCalls++;
    } else if (kind[row] === Kind.Run && !this.addRecord(row, fromMs)) return;
    if (fromMs < this.firstMs) this.firstMs = fromMs;
    const toMs = endMs !== null && endMs[row] >= 0 ? endMs[row] : fromMs + (ms || 0);
    if (toMs > this.lastMs) this.lastMs = toMs;
  }

  /** False if its time is too inexact to stretch the run by. */
  private addRecord(row: number, fromMs: number): boolean {
    const { clock, latencyMs, status } = this.rows;
    const ms = latencyMs[row];
    const isLongest = ms >= 0 && !(this.recordMs >= ms);
    const { record } = this;
    if (isLongest) this.recordMs = ms;
    if (record < 0 || (isLongest && Number.isNaN(latencyMs[record]) ? status[row] >= status[record] : isLongest))
      this.record = row;
    else if (Number.isNaN(ms) && status[row] > status[record]) status[record] = status[row];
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

  /** Whether the times of the calls can show overlap. */
  get isTimed(): boolean {
    return (
      this.untimedCalls === 0 && (this.coarseCalls < this.calls || this.calls === 0) && this.firstMs <= this.lastMs
    );
  }

  close(): void {
    const { recordMs, firstMs, isTimed } = this;
    const clockMs = this.lastMs >= firstMs ? this.lastMs - firstMs : Number.NaN;
    const isBracketed = this.hasOpenRecord && this.hasClosingRecord;
    const isRecorded = recordMs >= 0 || isBracketed;
    this.isUnfinished = this.hasOpenRecord && !isRecorded && this.rows.status[this.record] < Status.Error;
    let ms: number;
    if (isRecorded)
      ms = Math.max(
        recordMs || 0,
        this.longestMs || 0,
        (this.coarseCalls < this.calls || this.calls === 0 || isBracketed ? clockMs : 0) || 0,
      );
    else if (this.calls === 0) ms = clockMs > 0 || this.isUnfinished ? clockMs : Number.NaN;
    else ms = isTimed ? clockMs : Math.max(this.sumMs, clockMs || 0);
    this.latencyMs = roundMs(ms);
    if (isRecorded || this.isUnfinished) this.basis = Basis.Record;
    else this.basis = this.untimedCalls > 0 ? Basis.Sum : Basis.Clock;
    if (Number.isNaN(clockMs)) this.startMs = this.roughStartMs;
    else if (Number.isNaN(this.roughStartMs) || !isRecorded) this.startMs = firstMs;
    else this.startMs = Math.min(firstMs, Math.max(this.roughStartMs, this.lastMs - ms));
  }
}
