import { type CallTable, isAnswer, type Names } from './call-table.js';

/** Where a run's latency comes from. */
export enum Basis {
  Record = 0,
  Clock = 1,
  Sum = 2,
}
export const BASIS_NAMES = ['record', 'clock', 'sum'] as const;

/** What became of a run, as far as that can be told without a budget. */
export enum RunOutcome {
  Done = 0,
  Failed = 1,
  Cancelled = 2,
  /** It started and never ended. Its latency is the least that it took. */
  Unfinished = 3,
  /** No run at all: the calls of one flow that have no run id. */
  Loose = 4,
  /** The ledger lacks a part of it. Its latency is the least that it took, or NaN. */
  Unmeasured = 5,
}

/** What an unmeasured run lacks. */
export enum Lack {
  Nothing = 0,
  /** The root span or record that the other runs have. */
  Root = 1,
  /** Spans that were cut from its trace. */
  Spans = 2,
  /** Its id, on some or all of its rows. */
  RunId = 3,
  /** Any length: all of its rows took no time. */
  Length = 4,
  /** The latency of a call. */
  Latency = 5,
  /** The attempts before the one that answered, which its log leaves out. */
  Attempts = 6,
}

/** Facts about a run, as bits of the run table's `marks`. */
export enum RunMark {
  /** Most of its model calls, or without any most of its calls, were answered from a cache. */
  Cached = 1,
  /** The ledger has prices, but not for all of this run's answered model calls. */
  Unpriced = 2,
  /** It is `Cancelled` only by an error such as `AbortError`, which a deadline raises too. */
  Aborted = 4,
  /** Its latency is a sum that misses something: the gaps between its calls, or an attempt of unknown length. */
  Summed = 8,
}

/** How a run's calls lie in time. */
export enum CallLayout {
  /** By their times, one after another. The attempts of one call may still overlap. */
  Sequential = 0,
  Overlapping = 1,
  /** Their times are missing or too coarse, so they are taken to run back to back. */
  Assumed = 2,
}

/** Logical calls and queue waits, run by run and in order of start. */
export interface LogicalCalls {
  count: number;
  /**
   * Call `c` is made of the rows `attemptRows[firstAttempt[c]]` up to `attemptRows[firstAttempt[c + 1]]`, exclusive.
   * They are in order of start, and each has its own status and times.
   */
  firstAttempt: Int32Array;
  attemptRows: Int32Array;
  /** A code of the call table's `step` column. */
  step: Int32Array;
  kind: Uint8Array;
  /** Ok if any attempt answered, else how the call ended. */
  status: Uint8Array;
  /** From the first attempt's start to the last one's end, or without exact times their sum. NaN if none was measured. */
  latencyMs: Float64Array;
  /** The part of that before the answering attempt started, or the last one if none answered. */
  fallThroughMs: Float64Array;
  /** Only in runs whose calls overlap: the time that the run waited for the call. */
  awaitedMs: Float64Array;
}

export enum FrameRole {
  /** A sub-agent, a graph node, or a tool that wraps an agent. */
  Scope = 0,
  /** Any other span below the root, such as a database query. */
  Span = 1,
  /** A wait for a person. It is cut out of the run's clock, so it takes up no room there. */
  Pause = 2,
}

/** The spans that are no calls, run by run. A frame comes after the one that holds it. */
export interface Frames {
  count: number;
  /** Run `r` holds the frames from `firstFrame[r]` up to `firstFrame[r + 1]`, exclusive. */
  firstFrame: Int32Array;
  names: Names;
  /** A code of `names`. */
  name: Int32Array;
  role: Uint8Array;
  /** The innermost scope that holds it, as a frame; -1 if none does. */
  parent: Int32Array;
  /** From the run's start, as in `Timeline`. */
  startMs: Float64Array;
  latencyMs: Float64Array;
  /** The time in which no call ran and this was the innermost frame. */
  idleMs: Float64Array;
  /** By logical call: the innermost scope that holds it, as a frame; -1 if none does. */
  scopeOfCall: Int32Array;
}

/** Runs as columns. Use `Timeline` for when each call of a run started and ended. */
export interface RunTable {
  rows: CallTable;
  calls: LogicalCalls;
  /** Null where no run has any. */
  frames: Frames | null;
  count: number;
  /** Whatever wrote the ledger has exited, so no run is in flight. */
  isComplete: boolean;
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
  /** For an unmeasured run, what it lacks: a `Lack`. */
  lack: Uint8Array;
  /** The bits of `RunMark`. */
  marks: Uint8Array;
  basis: Uint8Array;
  layout: Uint8Array;
  /** NaN without times. */
  startMs: Float64Array;
  /** NaN for a run in which nothing was measured. */
  latencyMs: Float64Array;
  /** NaN for a run without a first token. */
  ttftMs: Float64Array;
  costUsd: Float64Array;
  /** Only for runs whose calls overlap: the most that ran one after another. */
  depth: Int32Array;
}

/** The row of the attempt that answered a call, or of its last if none did. */
export function answerOf({ calls, rows }: Pick<RunTable, 'calls' | 'rows'>, call: number): number {
  const last = calls.firstAttempt[call + 1] - 1;
  let at = calls.firstAttempt[call];
  while (at < last && !isAnswer(rows.status[calls.attemptRows[at]])) at++;
  return calls.attemptRows[at];
}

/** The rows of all attempts of a run. */
export function attemptRowsOf({ calls, firstCall }: RunTable, run: number): Int32Array {
  return calls.attemptRows.subarray(calls.firstAttempt[firstCall[run]], calls.firstAttempt[firstCall[run + 1]]);
}

/** How many calls some runs made in all. */
export function callsIn({ firstCall }: RunTable, runs: Int32Array): number {
  return runs.reduce((total, run) => total + firstCall[run + 1] - firstCall[run], 0);
}

/** The last that was heard of a run: its end, or its start if it has no latency. NaN without times. */
export const runEndMs = ({ startMs, latencyMs }: RunTable, run: number): number => startMs[run] + (latencyMs[run] || 0);
