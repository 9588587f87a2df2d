import { KIND_NAMES, Kind } from '../core/tables.js';
import { ID_ROLES, SLOTS } from './binding.js';
import { cells } from './cells.js';
import type { Chunk, CodeColumn } from './chunk.js';
import { sameBytes } from './memory.js';
import { picks } from './picks.js';

/** Gives the chunk's last rows their ids and names. `sources` has, for each of them, the batch's row that it came from. */
export function writeNames({ texts, kind, count }: Chunk, sources: Int32Array, isWide: boolean): void {
  const firstRow = count - sources.length;
  /** Each slot names the rows that those before it left. Tells whether all have a name. */
  const name = (write: typeof writeIds, column: CodeColumn, ...slots: number[]): boolean =>
    slots.some((slot) => picks.used.has(slot) && write(slot, sources, column, firstRow) === 0);
  for (const role of ID_ROLES) name(writeIds, texts[role], SLOTS[role]);
  name(writeLabels, texts.provider, SLOTS.provider, SLOTS.model);
  for (const role of ['flow', 'source', 'group'] as const) name(writeLabels, texts[role], SLOTS[role]);
  if (!isWide && name(writeLabels, texts.step, SLOTS.step, SLOTS.model, SLOTS.provider)) return;
  const steps = texts.step.fit();
  for (let row = firstRow; row < count; row++)
    steps[row] ||= texts.step.pool.internKnown(KIND_NAMES[kind[row] > Kind.Queue ? Kind.Tool : kind[row]]);
}

/** An id tends to be that of the row before. */
function writeIds(slot: number, sources: Int32Array, column: CodeColumn, firstRow: number): number {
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
  return 0;
}

/** Gives the number of rows that still have no name. */
function writeLabels(slot: number, sources: Int32Array, column: CodeColumn, firstRow: number): number {
  const { pool } = column;
  const codes = column.fit();
  let unnamed = 0;
  for (let i = 0; i < sources.length; i++) {
    if (codes[firstRow + i] !== 0) continue;
    const cell = picks.cell[slot + sources[i]];
    if (cell < 0) unnamed++;
    else codes[firstRow + i] = pool.internCommon(cells.from[cell], cells.to[cell]);
  }
  return unnamed;
}
