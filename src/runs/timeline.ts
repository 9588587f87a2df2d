import { oncePer } from '../core/once.js';
import { CallLayout, type RunTable } from '../core/run-table.js';
import type { Spans } from './critical-path.js';
import { sortItems } from './ordering.js';

/** Attempts in order of start. */
interface AttemptSpans extends Spans {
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

  load(run: number): void {
    const { runs, calls, attempts } = this;
    const { firstAttempt, attemptRows, latencyMs } = runs.calls;
    const rowStartMs = runs.layout[run] === CallLayout.Assumed ? null : runs.rows.startMs;
    this.firstCall = runs.firstCall[run];
    calls.count = runs.firstCall[run + 1] - this.firstCall;
    attempts.count = 0;
    let nowMs = 0;
    let isOrdered = true;
    for (let i = 0; i < calls.count; i++) {
      const call = this.firstCall + i;
      if (rowStartMs !== null) nowMs = rowStartMs[attemptRows[firstAttempt[call]]] - runs.startMs[run];
      const callEndMs = nowMs + (latencyMs[call] || 0);
      calls.startMs[i] = nowMs;
      calls.endMs[i] = callEndMs;
      for (let at = firstAttempt[call]; at < firstAttempt[call + 1]; at++) {
        const row = attemptRows[at];
        const next = attempts.count++;
        if (rowStartMs !== null) nowMs = rowStartMs[row] - runs.startMs[run];
        if (next > 0 && nowMs < attempts.startMs[next - 1]) isOrdered = false;
        attempts.row[next] = row;
        attempts.call[next] = i;
        attempts.startMs[next] = nowMs;
        nowMs = Math.min(callEndMs, nowMs + (runs.rows.latencyMs[row] || 0));
        attempts.endMs[next] = nowMs;
      }
      nowMs = callEndMs;
    }
    if (!isOrdered) this.sortAttempts();
    if (rowStartMs === null && nowMs > runs.latencyMs[run]) this.squeeze(runs.latencyMs[run] / nowMs);
  }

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

/** A timeline has room for the ledger's longest run, so all flows share one. */
const sharedTimeline = oncePer((runs: RunTable) => new Timeline(runs));

/** The times of a run's calls. They hold until the next run is asked for. */
export function timelineOf(runs: RunTable, run: number): Timeline {
  const timeline = sharedTimeline(runs);
  timeline.load(run);
  return timeline;
}
