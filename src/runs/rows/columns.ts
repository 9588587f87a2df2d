import { type CallTable, Kind } from '../../core/call-table.js';
import type { SkipReason } from '../../core/reports/common.js';
import { skip } from '../../ledger/table/read-log.js';

/** The first row of a kind; -1 if there is none. A buffer searches bytes many times as fast as an array. */
export function findKind({ kind: kinds }: CallTable, kind: Kind): number {
  return Buffer.from(kinds.buffer, kinds.byteOffset, kinds.length).indexOf(kind);
}

export function hasKind(rows: CallTable, kind: Kind): boolean {
  return findKind(rows, kind) >= 0;
}

/** Takes a row out of its run. */
export function ignore(rows: CallTable, row: number, reason: SkipReason): void {
  rows.kind[row] = Kind.Ignored;
  discount(rows, reason);
}

/** Counts a row as skipped that the reader had to keep, since it might have been half of a span. */
export function discount({ input }: CallTable, reason: SkipReason): void {
  input.used--;
  skip(input, reason);
}
