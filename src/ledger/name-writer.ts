import { KIND_NAMES, Kind, type TextColumnName } from '../core/tables.js';
import { ID_ROLES, SLOTS } from './binding.js';
import { cells } from './cells.js';
import type { Chunk, CodeColumn } from './chunk.js';
import { sameBytes } from './memory.js';
import { picks } from './picks.js';

interface Naming {
  column: TextColumnName;
  slot: number;
  /** Names the rows that have no name yet, and tells whether all now have one. */
  write(slot: number, sources: Int32Array, column: CodeColumn, firstRow: number): boolean;
}

/** Where each column's names come from, best first. */
const NAMINGS: Naming[] = [
  ...ID_ROLES.map((column) => ({ column, slot: SLOTS[column], write: writeIds })),
  ...(
    [
      ['flow', 'flow'],
      ['source', 'source'],
      ['group', 'group'],
      ['provider', 'provider'],
      ['provider', 'model'],
      ['step', 'step'],
      ['step', 'model'],
      ['step', 'provider'],
    ] as const
  ).map(([column, role]) => ({ column, slot: SLOTS[role], write: writeLabels })),
];

/** Gives the chunk's last rows their ids and names. `sources` has, for each of them, the batch's row that it came from. */
export function writeNames({ texts, kind, count }: Chunk, sources: Int32Array, isWide: boolean): void {
  const firstRow = count - sources.length;
  let complete: TextColumnName | null = null;
  for (let i = 0; i < NAMINGS.length; i++) {
    const { column, slot, write } = NAMINGS[i];
    if (column === complete || !picks.used.has(slot) || (isWide && column === 'step')) continue;
    if (write(slot, sources, texts[column], firstRow)) complete = column;
  }
  if (complete === 'step') return;
  const steps = texts.step.fit();
  for (let row = firstRow; row < count; row++)
    steps[row] ||= texts.step.pool.internKnown(KIND_NAMES[kind[row] > Kind.Queue ? Kind.Tool : kind[row]]);
}

/** An id tends to be that of the row before. */
function writeIds(slot: number, sources: Int32Array, column: CodeColumn, firstRow: number): boolean {
  const { view, from, to } = cells;
  const { pool } = column;
  const codes = column.fit();
  let lastFrom = 0;
  let lastLength = 0;
  let lastCode = 0;
  for (let i = 0; i < sources.length; i++) {
    const cell = picks.cell[slot + sources[i]];
    if (cell < 0) continue;
    const length = to[cell] - from[cell];
    if (length !== lastLength || !sameBytes(view, lastFrom, view, from[cell], length)) {
      lastFrom = from[cell];
      lastLength = length;
      lastCode = pool.intern(lastFrom, to[cell]) | 0;
    }
    codes[firstRow + i] = lastCode;
  }
  return false;
}

function writeLabels(slot: number, sources: Int32Array, column: CodeColumn, firstRow: number): boolean {
  const { pool } = column;
  const codes = column.fit();
  let isComplete = true;
  for (let i = 0; i < sources.length; i++) {
    if (codes[firstRow + i] !== 0) continue;
    const cell = picks.cell[slot + sources[i]];
    if (cell < 0) isComplete = false;
    else codes[firstRow + i] = pool.internCommon(cells.from[cell], cells.to[cell]);
  }
  return isComplete;
}
