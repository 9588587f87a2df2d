import type { NumberColumnName, TextColumnName } from './fields.js';
import type { Location } from './input-error.js';
import type { InputSummary } from './reports/common.js';

export { Mark, NUMBER_COLUMNS, type NumberColumnName, TEXT_COLUMNS, type TextColumnName } from './fields.js';

/** What a row is. Kinds up to `Queue` take time of their own; the others only frame it. */
export enum Kind {
  Model = 0,
  Tool = 1,
  Queue = 2,
  /** The run's own record, or a root span. */
  Run = 3,
  Agent = 4,
  /** An HTTP or framework span, or half of a span that does not say what it is. */
  Other = 5,
  /** An entry of `attempts[]`. It follows the row that held it, and takes that row's kind once runs are assembled. */
  Attempt = 6,
  /** A wait for a person, which is no latency. */
  Human = 7,
  /** A judge of the run's answer, which is no part of the run. */
  Evaluator = 8,
  /** It is no part of its run, as when it was merged into another row. */
  Ignored = 9,
}

export const KIND_NAMES = ['model', 'tool', 'queue'] as const;

/** Where a row says several things, the highest wins. A row that says nothing counts as ok. */
export enum Status {
  Unstated = 0,
  Ok = 1,
  Miss = 2,
  Error = 3,
  Cancelled = 4,
  Timeout = 5,
}

export const isAnswer = (status: number): boolean => status <= Status.Ok;
export const isFailure = (status: number): boolean => status === Status.Error || status === Status.Timeout;

/** Flags that say what a row's `startMs` really holds. */
export enum Clock {
  /** A lone timestamp: the start or the end. */
  Lone = 1,
  /** The end. */
  End = 2,
  /** Cut to whole seconds. */
  Coarse = 4,
  /** Written without a time zone. */
  Zoneless = 8,
  /** When the row was logged, which dates its run and says nothing of the call. */
  Written = 16,
}

/** Interned text. Code 0 is the empty text, which stands for "none". */
export interface Names {
  readonly size: number;
  nameOf(code: number): string;
}

export interface TextColumn {
  codes: Int32Array;
  names: Names;
}

/**
 * A ledger's rows in file order, as columns. NaN is an unknown number, and a column that no row filled is null.
 * The table of fields names the columns. `endMs` is there only where it is not start + latency, and `parent` holds
 * codes of `span`.
 */
export interface CallTable
  extends Record<TextColumnName, TextColumn | null>,
    Record<NumberColumnName, Float64Array | null> {
  count: number;
  step: TextColumn;
  /** The names of the rows that are no calls, where there are spans, agents or waits for a person. */
  frameName: TextColumn | null;
  kind: Uint8Array;
  status: Uint8Array;
  clock: Uint8Array;
  /** The bits of `Mark`, by row. */
  marks: Uint16Array;
  /** The marks that any row has. */
  anyMarks: number;
  latencyMs: Float64Array;
  line: Uint32Array;
  files: { name: string; firstRow: number }[];
  /** Classes of step names that carried ids, with how many names each stands for. */
  foldedSteps: { name: string; names: number }[];
  input: InputSummary;
}

/** Where a row stands in its file. */
export function locationOf({ files, line }: CallTable, row: number): Required<Location> {
  return { file: files.findLast(({ firstRow }) => firstRow <= row)?.name ?? '', line: line[row] };
}

/** Writes each of `codes` as its entry in `newCodes`. `into` may be `codes` itself. */
export function recode(codes: Int32Array, newCodes: Int32Array, into: Int32Array): void {
  for (let i = 0; i < codes.length; i++) into[i] = newCodes[codes[i]];
}
