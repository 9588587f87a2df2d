import { roundMs } from '../core/duration.js';
import { Kind, Status } from '../core/tables.js';
import { Ascii } from './ascii.js';
import { batch } from './batch.js';
import { Decode, PICKED_ROLES, type PickedColumn } from './binding.js';
import { cells, LONGEST_NULL } from './cells.js';
import { BATCH_ROWS, LIMITS } from './limits.js';
import type { ValueReader } from './value-reader.js';
import { plainInstant } from './values/instants.js';
import { forgetDay } from './values/iso.js';
import { plainNumber } from './values/numbers.js';
import { UNKNOWN_WORD, type WordReader } from './values/words.js';

/** In `status`, above every real one: some status word of the row is not known. */
export const UNKNOWN_STATUS = 0x7f;

/** What the rows of the batch hold for each role. Row `i` of a role is at `SLOTS[role] + i`. */
class Picks {
  /** The best of the role's cells that has a value, or -1. */
  readonly cell: Int32Array = new Int32Array(PICKED_ROLES.length * BATCH_ROWS).fill(-1);
  /** Its milliseconds or dollars, if it was plain enough to be decoded from the bytes; else NaN, or for a duration 0. */
  readonly plain: Float64Array = new Float64Array(this.cell.length);
  /** The slots that some row has a column for. */
  readonly used: Set<number> = new Set();
  /** By row. A kind is -1 where the row does not state one. */
  readonly status: Uint8Array = new Uint8Array(BATCH_ROWS);
  readonly kind: Int8Array = new Int8Array(BATCH_ROWS);
}

export const picks: Picks = new Picks();

/** Fills `picks` from the batch. */
export function pick(values: ValueReader): void {
  for (const slot of picks.used) picks.cell.fill(-1, slot, slot + BATCH_ROWS);
  picks.used.clear();
  forgetDay();
  picks.status.fill(Status.Unstated);
  picks.kind.fill(UNKNOWN_WORD);
  for (const binding of batch.bindings) {
    const { columns } = binding;
    const count = batch.listRows(binding);
    for (const column of binding.picked) {
      picks.used.add(column.slot);
      PICKERS[column.decode](column, count);
    }
    for (const role of binding.statusRoles) {
      for (const { cell } of columns[role]) readStatuses(cell, count, values.statuses[role]);
    }
    for (const { cell } of columns.kind) readKinds(cell, count, values.kinds, binding.dialect?.rows !== undefined);
  }
}

type Picker = (column: PickedColumn, count: number) => void;

/** A loop for each way to decode, over the `count` listed rows. V8 compiles each once, since it cannot inline them from a table. */
const PICKERS: Record<Decode, Picker> = {
  [Decode.Text]: pickTexts,
  [Decode.AnyText]: pickTexts,
  [Decode.Instant]({ cell: offset, slot, unitMs }, count): void {
    for (let i = 0; i < count; i++) {
      const row = batch.listed[i];
      const cell = batch.base[row] + offset;
      if (take(cell, slot + row, false))
        picks.plain[slot + row] = plainInstant(cells.from[cell], cells.to[cell], unitMs);
    }
  },
  [Decode.Duration](column, count): void {
    const { slot, unitMs } = column;
    for (let i = 0; i < count; i++) {
      const row = batch.listed[i];
      const cell = batch.base[row] + column.cell;
      if (!take(cell, slot + row, false)) continue;
      const ms = plainNumber(cells.from[cell], cells.to[cell]) * unitMs;
      // A duration without a unit comes as 0, and is left like a true 0 for a closer look.
      picks.plain[slot + row] = ms <= LIMITS.durationMs ? roundMs(ms) : 0;
    }
  },
  [Decode.Price]({ cell: offset, slot }, count): void {
    for (let i = 0; i < count; i++) {
      const row = batch.listed[i];
      const cell = batch.base[row] + offset;
      if (take(cell, slot + row, false)) picks.plain[slot + row] = plainNumber(cells.from[cell], cells.to[cell]);
    }
  },
};

function pickTexts({ cell: offset, slot, decode }: PickedColumn, count: number): void {
  const { listed, base } = batch;
  for (let i = 0; i < count; i++) take(base[listed[i]] + offset, slot + listed[i], decode === Decode.AnyText);
}

/** Picks the cell, unless it has no value or a better one has been picked. */
function take(cell: number, at: number, takesNullWords: boolean): boolean {
  const from = cells.from[cell];
  const to = cells.to[cell];
  if (from === to || picks.cell[at] >= 0) return false;
  // Nearly every cell needs no trimming, and starts too plainly or is too long to be a word for null.
  const isPlain = cells.bytes[to - 1] > Ascii.Space && to - from > LONGEST_NULL[cells.bytes[from]];
  if (!isPlain && !(takesNullWords ? cells.trim(cell) : cells.has(cell))) return false;
  picks.cell[at] = cell;
  return true;
}

function readStatuses(offset: number, count: number, words: WordReader): void {
  const { listed, base } = batch;
  const { status } = picks;
  for (let i = 0; i < count; i++) {
    const row = listed[i];
    status[row] = Math.max(status[row], words.read(base[row] + offset) & UNKNOWN_STATUS);
  }
}

function readKinds(offset: number, count: number, words: WordReader, isTrace: boolean): void {
  const { listed, base } = batch;
  const { kind } = picks;
  for (let i = 0; i < count; i++) {
    const row = listed[i];
    const meaning = words.read(base[row] + offset);
    // Only a trace has spans that are not calls.
    if (kind[row] < 0 && (meaning !== Kind.Other || isTrace)) kind[row] = meaning;
  }
}
