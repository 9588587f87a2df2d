import type { DialectRow, JsonObject } from '../dialect.js';

export interface PlacedRow extends DialectRow {
  line: number;
}

/** A log in which one call is spread over several records, so that its rows are known only at its end. */
export interface EventLog {
  readonly name: string;
  /** False for a record that is none of its events, and is to be read like any other. */
  add(record: JsonObject, line: number): boolean;
  rows(): Iterable<PlacedRow>;
}
