import type { CallTable, Kind } from '../../core/call-table.js';

/** The first row of a kind from `from` on; -1 if there is none. A buffer searches bytes many times as fast as an array. */
export function findKind({ kind: kinds }: CallTable, kind: Kind, from = 0): number {
  return Buffer.from(kinds.buffer, kinds.byteOffset, kinds.length).indexOf(kind, from);
}

export function hasKind(rows: CallTable, kind: Kind): boolean {
  return findKind(rows, kind) >= 0;
}
