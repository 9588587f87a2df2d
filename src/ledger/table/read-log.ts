import type { InputSummary, SkipReason } from '../../core/reports/common.js';

const MOST_COLUMNS = 200;

/** What became of the rows, and what the readers learned about the files. Plain data, so that a thread can send it. */
export interface ReadLog {
  used: number;
  skipped: Partial<Record<SkipReason, number>>;
  formats: Set<string>;
  /** By field and column. */
  fields: Map<string, InputSummary['fields'][number]>;
  /** How the ledger spells each column that may name the run. */
  runIdColumns: Map<string, string>;
  /** By topic: the first on each is kept. It may be empty, to say that there is nothing to note. */
  notes: Map<string, string>;
  /** Whether any row had the columns for a latency. */
  isTimed: boolean;
  /** Whether a CSV row had fewer fields than the header. Then a short last row need not be half-written. */
  hasShortRows: boolean;
  /** The first columns seen, for messages, and all those that a flag names. */
  columns: Set<string>;
  namedColumns: Set<string>;
}

export function emptyLog(): ReadLog {
  return {
    used: 0,
    skipped: {},
    formats: new Set(),
    fields: new Map(),
    runIdColumns: new Map(),
    notes: new Map(),
    isTimed: false,
    hasShortRows: false,
    columns: new Set(),
    namedColumns: new Set(),
  };
}

export function skip({ skipped }: Pick<ReadLog, 'skipped'>, reason: SkipReason, rows = 1): void {
  if (rows > 0) skipped[reason] = (skipped[reason] ?? 0) + rows;
}

export function note({ notes }: ReadLog, topic: string, text: string): void {
  if (!notes.has(topic)) notes.set(topic, text);
}

export function noteColumns(log: ReadLog, columns: Iterable<string>): void {
  for (const column of columns) if (column && log.columns.size < MOST_COLUMNS) log.columns.add(column);
}

export function addLog(total: ReadLog, part: ReadLog): void {
  total.used += part.used;
  for (const [reason, rows] of Object.entries(part.skipped)) skip(total, reason as SkipReason, rows);
  for (const format of part.formats) total.formats.add(format);
  for (const [key, field] of part.fields) total.fields.set(key, field);
  for (const [key, name] of part.runIdColumns) if (!total.runIdColumns.has(key)) total.runIdColumns.set(key, name);
  for (const [topic, text] of part.notes) note(total, topic, text);
  total.isTimed ||= part.isTimed;
  total.hasShortRows ||= part.hasShortRows;
  noteColumns(total, part.columns);
  for (const column of part.namedColumns) total.namedColumns.add(column);
}
