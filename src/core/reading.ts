import type { FieldName } from './fields.js';

export const STATUS_NAMES = ['ok', 'miss', 'error', 'timeout', 'cancelled'] as const;
export type StatusName = (typeof STATUS_NAMES)[number];

export const UNIT_NAMES = ['ms', 's', 'us', 'ns'] as const;
export const TIMESTAMP_READINGS = ['start', 'end'] as const;
export const DECIMAL_MARKS = ['point', 'comma'] as const;
export const DATE_ORDERS = ['dmy', 'mdy'] as const;

/** How to read a ledger: the reading flags, and the design file's `ledger` section. */
export interface ReadingOptions {
  /** The column, or dotted path, that holds a field. */
  fields?: Partial<Record<FieldName, string>>;
  /** The unit of durations whose name and cell give none. */
  unit?: (typeof UNIT_NAMES)[number];
  /** What the ledger's own status words mean. */
  status?: Record<string, StatusName>;
  /** Whether a lone timestamp marks a call's start or its end. */
  timestamp?: (typeof TIMESTAMP_READINGS)[number];
  /** Each row is a run, and these columns are its steps, one after another. */
  stepColumns?: string[];
  /** Idle time of this length ends a run. */
  runGapMs?: number;
  runPerRow?: boolean;
  /** Only the runs that meet all of these count: `FIELD=VALUE` or `FIELD!=VALUE`. */
  where?: readonly string[];
  /** Count rows that cannot be read instead of stopping at the first. */
  skipInvalid?: boolean;
  /** Settles numbers like 1,234 where the file does not. */
  decimal?: (typeof DECIMAL_MARKS)[number];
  /** Settles dates like 01/02/2026 where the file does not. */
  dateOrder?: (typeof DATE_ORDERS)[number];
}

/** Rows, spans or whole traces that are already objects. */
export type Records = Iterable<unknown> | AsyncIterable<unknown>;

export interface RecordSource {
  records: Records;
  /** What reports and errors call it. */
  name?: string;
}

/** A file, a folder, a glob, `-` for standard input, or records in memory. */
export type LedgerSource = string | RecordSource;
