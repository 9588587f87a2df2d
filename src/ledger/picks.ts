import { roundMs } from '../core/duration.js';
import { Kind, Status } from '../core/tables.js';
import { Ascii } from './ascii.js';
import { batch } from './batch.js';
import { Decode, PICKED_ROLES, type PickedColumn } from './binding.js';
import { cells } from './cells.js';
import { BATCH_ROWS, LIMITS } from './limits.js';
import type { ValueReader } from './value-reader.js';
import { plainInstant } from './values/instants.js';
import { plainNumber } from './values/numbers.js';
import { UNKNOWN_WORD, type WordReader } from './values/words.js';

/** In `status`, above every real one: some status word of the row is not known. */
export const UNKNOWN_STATUS = 0x7f;

/** What the rows of the batch hold for each role. Row `i` of a role is at `SLOTS[role] + i`. */
class Picks {
  /** The best of the role's cells that has a value, or -1. */
  readonly cell: Int32Array = new Int32Array(PICKED_ROLES.length * BATCH_ROWS).fill(-1);
  /** Its milliseconds or dollars, if it was plain enough to be decoded from the bytes; else NaN. */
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
  picks.status.fill(Status.Unstated);
  picks.kind.fill(UNKNOWN_WORD);
  for (const binding of batch.bindings) {
    const { columns } = binding;
    const count = batch.listRows(binding);
    for (const column of binding.picked) {
      picks.used.add(column.slot);
      pickColumn(column, count);
    }
    for (const role of binding.statusRoles) {
      for (const { cell } of columns[role]) readStatuses(cell, count, values.statuses[role]);
    }
    for (const { cell } of columns.kind) readKinds(cell, count, values.kinds, binding.dialect?.rows !== undefined);
  }
}

function pickColumn({ cell: offset, slot, decode, unitMs }: PickedColumn, count: number): void {
  const { listed, base } = batch;
  const { bytes, from, to } = cells;
  const { cell: picked, plain } = picks;
  for (let i = 0; i < count; i++) {
    const at = slot + listed[i];
    const cell = base[listed[i]] + offset;
    const length = to[cell] - from[cell];
    if (length === 0 || picked[at] >= 0) continue;
    // Nearly every cell needs no trimming, and is too long or starts too plainly to be a word for null.
    const first = bytes[from[cell]];
    const isPlain =
      first > Ascii.Dash &&
      bytes[to[cell] - 1] > Ascii.Space &&
      (length > 4 || ((first | Ascii.Space) !== Ascii.LowerN && first !== Ascii.Backslash));
    if (!isPlain && !(decode === Decode.AnyText ? cells.trim(cell) : cells.has(cell))) continue;
    picked[at] = cell;
    if (decode === Decode.Instant) plain[at] = plainInstant(from[cell], to[cell], unitMs);
    else if (decode >= Decode.Duration) {
      const amount = plainNumber(from[cell], to[cell]);
      plain[at] = decode === Decode.Price ? amount : plainMs(amount * unitMs);
    }
  }
}

/** A duration without a unit comes as 0, and is left like a true 0 for a closer look. */
const plainMs = (ms: number): number => (ms > 0 && ms <= LIMITS.durationMs ? roundMs(ms) : Number.NaN);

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
