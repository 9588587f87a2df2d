import type { InputSummary, SkipReason } from '../../core/reports/common.js';

const MOST_COLUMNS = 200;

/**
 * What a column's first values are. A `duration` has a unit and a `number` has none. A `constant` is either and never
 * varies, and a `round` one is a duration with only a few values, all of them whole seconds.
 */
export type ColumnContent = 'empty' | 'date' | 'duration' | 'number' | 'constant' | 'round' | 'label' | 'text';

/** The columns that their names alone would make the latency. An unfit one holds dates or a setting. */
export interface LatencyDoubts {
  empty: string[];
  unfit: string[];
}

export const NO_DOUBTS: Readonly<LatencyDoubts> = { empty: [], unfit: [] };

/** What became of the rows, and what the readers learned about the files. Plain data, so that a thread can send it. */
export interface ReadLog {
  used: number;
  skipped: Partial<Record<SkipReason, number>>;
  formats: Set<string>;
  /** By field and column. */
  fields: Map<string, InputSummary['fields'][number]>;
  /** How the ledger spells each column that may name the run. */
  runIdColumns: Map<string, string>;
  /** Whether a row was used that has no column for its step. */
  lacksStep: boolean;
  /** Whether any row had the columns for a latency. */
  isTimed: boolean;
  /** Whether a CSV row had fewer fields than the header. Then a short last row need not be half-written. */
  hasShortRows: boolean;
  /** The first columns seen, for messages, with their content where it was sampled. */
  columns: Map<string, ColumnContent | null>;
  doubts: LatencyDoubts;
  /** The columns that were read, and those that a flag names. */
  readColumns: Set<string>;
  namedColumns: Set<string>;
  /** By run id: the conditions of `--where` that the run's other events meet, as bits. */
  conditionsOfEvents: Map<string, number>;
}

export function emptyLog(): ReadLog {
  return {
    used: 0,
    skipped: {},
    formats: new Set(),
    fields: new Map(),
    runIdColumns: new Map(),
    lacksStep: false,
    isTimed: false,
    hasShortRows: false,
    columns: new Map(),
    doubts: NO_DOUBTS,
    readColumns: new Set(),
    conditionsOfEvents: new Map(),
    namedColumns: new Set(),
  };
}

export function skip({ skipped }: Pick<ReadLog, 'skipped'>, reason: SkipReason, rows = 1): void {
  if (rows > 0) skipped[reason] = (skipped[reason] ?? 0) + rows;
}

/** All rows so far, used or skipped. */
export function rowsIn({ used, skipped }: ReadLog): number {
  return Object.values(skipped).reduce((total, rows) => total + rows, used);
}

export function logColumn({ columns }: ReadLog, column: string, content: ColumnContent | null = null): void {
  if (
    column !== '' &&
    !columns.get(column) &&
    (columns.size < MOST_COLUMNS || columns.has(column) || content === 'duration')
  )
    columns.set(column, content);
}

export function logEventConditions({ conditionsOfEvents }: ReadLog, run: string, bits: number): void {
  conditionsOfEvents.set(run, bits | (conditionsOfEvents.get(run) ?? 0));
}

export function addLog(total: ReadLog, part: ReadLog): void {
  total.used += part.used;
  for (const [reason, rows] of Object.entries(part.skipped)) skip(total, reason as SkipReason, rows);
  for (const format of part.formats) total.formats.add(format);
  for (const [key, field] of part.fields) total.fields.set(key, field);
  for (const [key, name] of part.runIdColumns) if (!total.runIdColumns.has(key)) total.runIdColumns.set(key, name);
  total.lacksStep ||= part.lacksStep;
  total.isTimed ||= part.isTimed;
  total.hasShortRows ||= part.hasShortRows;
  for (const [column, content] of part.columns) logColumn(total, column, content);
  for (const column of part.readColumns) total.readColumns.add(column);
  for (const [run, bits] of part.conditionsOfEvents) logEventConditions(total, run, bits);
  for (const column of part.namedColumns) total.namedColumns.add(column);
}
