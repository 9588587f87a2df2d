import { type CallTable, Clock, isAnswer, Kind, Mark, Status } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import { Basis } from '../core/run-table.js';
import { discount } from './rows/columns.js';
import { endOf, startOf } from './rows/timestamps.js';
import { RunRecords } from './run-records.js';

/** Instants are one if they lie within this share of the run's longest row. */
const TOGETHER_SHARE = 0.01;

/** When one run began and ended. It holds one run at a time. */
export class Extent {
  basis: Basis = Basis.Sum;
  /** NaN without times. */
  startMs = 0;
  /** NaN if nothing was measured. */
  latencyMs = 0;
  readonly records: RunRecords;
  /** The agent span that ends last; -1 without one. */
  lastAgent = -1;
  /** The length of its longest row. */
  longestMs = 0;
  /** Whether the calls' times are there, and fine enough to show overlap. */
  isTimed = false;
  /** Whether the calls, as they stand, each start once the one before has ended. */
  isInOrder = false;
  /** Whether every call has a latency, and whether every one has an answer too. */
  isAllMeasured = false;
  isAllAnswered = false;

  private hasOpenCall = false;
  /** Its calls that have a latency, and those of them that have no time or one in whole seconds. */
  private measuredCalls = 0;
  private untimedCalls = 0;
  private coarseCalls = 0;
  private sumMs = 0;
  /** When the last call so far ended, for as long as they are in order. */
  private freeFromMs = 0;
  private firstMs = 0;
  private lastMs = 0;

  constructor(private readonly rows: CallTable) {
    this.records = new RunRecords(rows);
  }

  get hasUntimedCalls(): boolean {
    return this.untimedCalls > 0;
  }

  /** Whether the run, or without a record of its end its last call, started and never ended. */
  get isUnfinished(): boolean {
    return this.records.isOpen || (this.hasOpenCall && !this.records.hasEnded);
  }

  /** Measures the run whose rows stand in `members`. Leaves its calls and queue waits there, and gives their number. */
  measure(members: Int32Array, count: number): number {
    const { kind, status, clock, marks, startMs, latencyMs } = this.rows;
    this.clear();
    let calls = 0;
    for (let i = 0; i < count; i++) {
      const row = members[i];
      if (kind[row] > Kind.Queue) this.addFrame(row);
      else if (marks[row] & Mark.Running) this.addOpen(row);
      else if (latencyMs[row] >= 0) {
        members[calls++] = row;
        this.measuredCalls++;
        this.sumMs += latencyMs[row];
        if (!isAnswer(status[row])) this.isAllAnswered = false;
        if (startMs === null || Number.isNaN(startMs[row]) || clock[row] & Clock.Written) this.untimedCalls++;
        else if (clock[row] & Clock.Coarse) this.coarseCalls++;
        else if (startMs[row] < this.freeFromMs) this.isInOrder = false;
        else this.freeFromMs = startMs[row] + latencyMs[row];
        this.stretchOver(row);
      } else if (this.addUnmeasuredCall(row)) members[calls++] = row;
    }
    if (!this.isInOrder && this.sharesOneInstant(members, calls)) this.untimedCalls = this.measuredCalls;
    this.conclude();
    return calls;
  }

  /**
   * A tool between two model calls waits for the first, and the second waits for it. If such rows all start or all end
   * together, their time is that of the run, or of a logger's flush.
   */
  private sharesOneInstant(members: Int32Array, count: number): boolean {
    const { rows } = this;
    const [first, last] = [members[0], members[count - 1]];
    if (count < 3 || rows.span?.codes[first] || rows.kind[first] !== Kind.Model || rows.kind[last] !== Kind.Model)
      return false;
    const calls = members.subarray(0, count);
    const isShared = (timeOf: typeof startOf): boolean =>
      calls.every((row) => Math.abs(timeOf(rows, row) - timeOf(rows, first)) <= TOGETHER_SHARE * this.longestMs);
    return (isShared(startOf) || isShared(endOf)) && calls.some((row) => rows.kind[row] === Kind.Tool);
  }

  private clear(): void {
    this.records.clear();
    this.lastAgent = -1;
    this.isInOrder = true;
    this.isAllMeasured = true;
    this.isAllAnswered = true;
    this.hasOpenCall = false;
    this.measuredCalls = 0;
    this.untimedCalls = 0;
    this.coarseCalls = 0;
    this.sumMs = 0;
    this.freeFromMs = Number.NEGATIVE_INFINITY;
    this.longestMs = 0;
    this.firstMs = Number.POSITIVE_INFINITY;
    this.lastMs = Number.NEGATIVE_INFINITY;
  }

  /** Without a latency, only a failure counts as a call. */
  private addUnmeasuredCall(row: number): boolean {
    this.stretchOver(row);
    if (this.rows.status[row] < Status.Error) {
      discount(this.rows, 'no-latency');
      return false;
    }
    this.isInOrder = false;
    this.isAllMeasured = false;
    this.isAllAnswered = false;
    return true;
  }

  private addOpen(row: number): void {
    this.hasOpenCall = true;
    this.stretchOver(row);
  }

  private addFrame(row: number): void {
    const { rows } = this;
    switch (rows.kind[row]) {
      case Kind.Run:
        if (this.records.add(row)) this.stretchOver(row);
        else if (rows.latencyMs[row] > this.longestMs) this.longestMs = rows.latencyMs[row];
        break;
      case Kind.Agent:
        if (rows.marks[row] & Mark.Running) this.hasOpenCall = true;
        if (this.lastAgent < 0 || endOf(rows, row) > endOf(rows, this.lastAgent)) this.lastAgent = row;
        this.stretchOver(row);
        break;
      case Kind.Other:
        this.stretchOver(row);
    }
  }

  /** Makes the run last at least as long as a row, and cover its times if it has any. */
  private stretchOver(row: number): void {
    const fromMs = startOf(this.rows, row);
    const { endMs, latencyMs } = this.rows;
    const lengthMs = latencyMs[row] || 0;
    if (lengthMs > this.longestMs) this.longestMs = lengthMs;
    if (Number.isNaN(fromMs)) return;
    const toMs = endMs === null || Number.isNaN(endMs[row]) ? fromMs + lengthMs : endMs[row];
    if (fromMs < this.firstMs) this.firstMs = fromMs;
    if (toMs > this.lastMs) this.lastMs = toMs;
  }

  private conclude(): void {
    const { records } = this;
    const hasTimes = this.firstMs <= this.lastMs;
    const clockMs = hasTimes ? this.lastMs - this.firstMs : 0;
    const isPrecise = this.measuredCalls === 0 || this.coarseCalls < this.measuredCalls;
    this.isTimed = hasTimes && isPrecise && !this.hasUntimedCalls;
    if (this.untimedCalls + this.coarseCalls > 0) this.isInOrder = false;
    this.startMs = hasTimes ? this.firstMs : records.roughStartMs;
    if (records.givesLength) {
      this.basis = Basis.Record;
      this.latencyMs = roundMs(Math.max(this.longestMs, isPrecise || records.hasBothEnds ? clockMs : 0));
      // A record's inexact time may still show that the run began before its first call.
      if (hasTimes && records.roughStartMs < this.firstMs) {
        this.startMs = Math.min(this.firstMs, Math.max(records.roughStartMs, this.lastMs - this.latencyMs));
      }
      return;
    }
    if (records.isOpen) this.basis = Basis.Record;
    else this.basis = this.hasUntimedCalls ? Basis.Sum : Basis.Clock;
    const lengthMs = this.isTimed ? clockMs : Math.max(this.sumMs, clockMs, this.longestMs);
    const isMeasured = lengthMs > 0 || this.measuredCalls > 0 || this.isUnfinished;
    this.latencyMs = isMeasured ? roundMs(lengthMs) : Number.NaN;
  }
}
