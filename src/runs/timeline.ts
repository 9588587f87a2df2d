import { Kind } from '../core/call-table.js';
import { CallLayout, type RunTable } from '../core/run-table.js';
import type { Spans } from './critical-path.js';
import { sortItems } from './ordering.js';

/** Attempts in order of start. */
export interface AttemptSpans extends Spans {
  /** Its row of the call table. */
  row: Int32Array;
  /** Its call, counted from the run's first. */
  call: Int32Array;
}

/**
 * When each call and attempt of one run started and ended, in milliseconds from the run's start. Calls without usable
 * times lie back to back. It holds one run at a time and reuses its memory.
 */
export class Timeline {
  /** From a call's first start to its last end. Span `i` is call `firstCall + i` of the run table. */
  readonly calls: Spans;
  readonly attempts: AttemptSpans;
  firstCall = 0;
  /** The most calls or attempts that any run has. */
  readonly capacity: number;

  constructor(private readonly runs: RunTable) {
    this.capacity = runs.mostRows;
    const spans = (): Spans => ({
      count: 0,
      startMs: new Float64Array(this.capacity),
      endMs: new Float64Array(this.capacity),
    });
    this.calls = spans();
    this.attempts = { ...spans(), row: new Int32Array(this.capacity), call: new Int32Array(this.capacity) };
  }

  readonly load = (run: number): void => {
    const { runs, calls, attempts } = this;
    const { firstAttempt, attemptRows } = runs.calls;
    const { kind, latencyMs } = runs.rows;
    const rowStartMs = runs.layout[run] === CallLayout.Assumed ? null : runs.rows.startMs;
    this.firstCall = runs.firstCall[run];
    calls.count = runs.firstCall[run + 1] - this.firstCall;
    attempts.count = 0;
    let nowMs = 0;
    let isOrdered = true;
    for (let i = 0; i < calls.count; i++) {
      const first = attempts.count;
      let wholeEndMs = 0;
      calls.endMs[i] = 0;
      for (let at = firstAttempt[this.firstCall + i]; at < firstAttempt[this.firstCall + i + 1]; at++) {
        const row = attemptRows[at];
        const isHeld = kind[row] === Kind.Attempt;
        // Attempts held in a row lie back to back inside it, and the last takes what is left of it.
        if (!isHeld || kind[row - 1] !== Kind.Attempt) {
          const whole = isHeld ? row - 1 : row;
          if (rowStartMs !== null) nowMs = rowStartMs[whole] - runs.startMs[run];
          wholeEndMs = nowMs + (latencyMs[whole] || 0);
        }
        const next = attempts.count++;
        if (next > 0 && nowMs < attempts.startMs[next - 1]) isOrdered = false;
        attempts.row[next] = row;
        attempts.call[next] = i;
        attempts.startMs[next] = nowMs;
        nowMs =
          isHeld && kind[row + 1] === Kind.Attempt ? Math.min(wholeEndMs, nowMs + (latencyMs[row] || 0)) : wholeEndMs;
        attempts.endMs[next] = nowMs;
        if (nowMs > calls.endMs[i]) calls.endMs[i] = nowMs;
      }
      calls.startMs[i] = attempts.startMs[first];
    }
    if (!isOrdered) this.sortAttempts();
    if (rowStartMs === null && nowMs > runs.latencyMs[run]) this.squeeze(runs.latencyMs[run] / nowMs);
  };

  private sortAttempts(): void {
    const { count, startMs, endMs, row, call } = this.attempts;
    const order = Int32Array.from({ length: count }, (_, i) => i);
    sortItems(order, count, (a, b) => startMs[a] - startMs[b] || endMs[a] - endMs[b]);
    for (const column of [startMs, endMs, row, call]) column.set(Array.from(order, (i) => column[i]));
  }

  /** Untimed calls that add up to more than the run's own record overlapped somewhere; each gets its share. */
  private squeeze(factor: number): void {
    for (const { count, startMs, endMs } of [this.calls, this.attempts]) {
      for (let i = 0; i < count; i++) {
        startMs[i] *= factor;
        endMs[i] *= factor;
      }
    }
  }
}
