import type { CallTable } from './call-table.js';

/** Where a run's latency comes from. */
export enum Basis {
  Record = 0,
  Clock = 1,
  Sum = 2,
}
export const BASIS_NAMES = ['record', 'clock', 'sum'] as const;

export enum RunOutcome {
  Done = 0,
  Failed = 1,
  Cancelled = 2,
  Unfinished = 3,
  /** Calls without a run id. */ Loose = 4,
}

/** How a run's calls lie in time. */
export enum CallLayout {
  /** By their times, one after another. */
  Sequential = 0,
  Overlapping = 1,
  /** Their times are missing or too coarse, so they are taken to run back to back. */
  Assumed = 2,
}

/** Logical calls and queue waits, run by run and in order of start. */
export interface LogicalCalls {
  count: number;
  /** Call `c` is made of the rows `attemptRows[firstAttempt[c]]` up to `attemptRows[firstAttempt[c + 1]]`, exclusive. */
  firstAttempt: Int32Array;
  attemptRows: Int32Array;
  /** A code of the call table's `step` column. */
  step: Int32Array;
  kind: Uint8Array;
  /** Ok if any attempt answered, else the status of the last. */
  status: Uint8Array;
  /** Fall-through included. NaN for a failure without a measurement. */
  latencyMs: Float64Array;
}

/** Runs as columns. Use `Timeline` for when each call of a run started and ended. */
export interface RunTable {
  rows: CallTable;
  calls: LogicalCalls;
  count: number;
  /** No run has more calls or attempts than this. */
  mostRows: number;
  /** Run `r` holds the calls from `firstCall[r]` up to `firstCall[r + 1]`, exclusive. */
  firstCall: Int32Array;
  /** A row of the run, to find its id and its place in the ledger. */
  firstRow: Int32Array;
  /** The row of the run's own record or root span; -1 without one. */
  record: Int32Array;
  /** A code of the call table's `flow` column. */
  flow: Int32Array;
  outcome: Uint8Array;
  basis: Uint8Array;
  layout: Uint8Array;
  /** NaN without times. */
  startMs: Float64Array;
  /** NaN for a run in which nothing was measured. */
  latencyMs: Float64Array;
  ttftMs: Float64Array;
  costUsd: Float64Array;
  /** Only for runs whose calls overlap: the most that ran one after another, and by row the time that the run waited for it. */
  depth: Int32Array;
  awaitedMs: Float64Array;
}
