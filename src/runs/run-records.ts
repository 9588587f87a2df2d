import { type CallTable, Clock, Mark, Status } from '../core/call-table.js';
import { endOf, startOf } from './rows/timestamps.js';

/**
 * What the rows of the kind `Run` say of one run. There may be several: a row at its start and one at its end, or a
 * root span for each agent of a handoff.
 */
export class RunRecords {
  /** The record that speaks for the run: the last to end, or else the longest. -1 if there is none. */
  main = -1;
  /** Where a record with an inexact time puts the start; NaN without one. */
  roughStartMs = Number.NaN;
  /** Rows, or -1: the last record to start without ending, and the one of the worst status among those with no length. */
  private opening = -1;
  private worstBare = -1;
  private hasLength = false;
  private hasClosing = false;

  constructor(private readonly rows: CallTable) {}

  clear(): void {
    this.main = -1;
    this.roughStartMs = Number.NaN;
    this.opening = -1;
    this.worstBare = -1;
    this.hasLength = false;
    this.hasClosing = false;
  }

  /** One record gives the start and another the end. */
  get hasBothEnds(): boolean {
    return this.opening >= 0 && this.hasClosing;
  }

  get givesLength(): boolean {
    return this.hasLength || this.hasBothEnds;
  }

  get hasEnded(): boolean {
    return this.hasLength || this.hasClosing || (this.worstBare >= 0 && this.worstBare !== this.opening);
  }

  /** Whether a record started and nothing says that the run ended after that. */
  get isOpen(): boolean {
    const { rows, opening, main } = this;
    if (opening < 0 || rows.status[this.statusRow] >= Status.Error) return false;
    if (!this.hasLength) return !this.hasEnded;
    const openedMs = startOf(rows, opening);
    return !this.hasClosing && openedMs > startOf(rows, main) && openedMs >= endOf(rows, main);
  }

  /** The record that says how the run ended; one without a length may be there for that alone. -1 if there is none. */
  get statusRow(): number {
    const { status } = this.rows;
    return this.worstBare >= 0 && status[this.worstBare] > status[this.main] ? this.worstBare : this.main;
  }

  /** False if the record's time is too inexact to stretch the run by. */
  add(row: number): boolean {
    const { clock, latencyMs, marks } = this.rows;
    const fromMs = startOf(this.rows, row);
    const hasLatency = latencyMs[row] >= 0;
    const isRough = (clock[row] & Clock.Lone) !== 0 || (hasLatency && (clock[row] & Clock.Coarse) !== 0);
    if (marks[row] & Mark.Running) this.addOpening(row);
    else if (hasLatency) this.addWhole(row);
    else this.addBare(row, !isRough && !Number.isNaN(fromMs));
    if (this.main < 0) this.main = row;
    if (isRough && (Number.isNaN(this.roughStartMs) || fromMs < this.roughStartMs)) this.roughStartMs = fromMs;
    return !isRough;
  }

  private addOpening(row: number): void {
    if (this.opening < 0 || startOf(this.rows, row) > startOf(this.rows, this.opening)) this.opening = row;
  }

  private addWhole(row: number): void {
    if (!this.hasLength || this.outlasts(row, this.main)) this.main = row;
    this.hasLength = true;
  }

  private addBare(row: number, hasExactTime: boolean): void {
    const { clock, status } = this.rows;
    if (status[row] > (this.worstBare < 0 ? Status.Unstated : status[this.worstBare])) this.worstBare = row;
    if (!hasExactTime) return;
    if (clock[row] & Clock.End) this.hasClosing = true;
    else this.addOpening(row);
  }

  private outlasts(row: number, other: number): boolean {
    const { rows } = this;
    const laterMs = endOf(rows, row) - endOf(rows, other);
    return Number.isNaN(laterMs) || laterMs === 0 ? rows.latencyMs[row] > rows.latencyMs[other] : laterMs > 0;
  }
}
