import { roundMs } from '../core/duration.js';
import { Kind, Status } from '../core/tables.js';
import { Ascii } from './ascii.js';
import { batch } from './batch.js';
import { Decode, PICKED_ROLES, type PickedColumn } from './binding.js';
import { cells, LONGEST_NULL } from './cells.js';
import { BATCH_ROWS, LIMITS } from './limits.js';
import type { ValueReader } from './value-reader.js';
import { readPlainInstant } from './values/instants.js';
import { forgetDay } from './values/iso.js';
import { plainNumber } from './values/numbers.js';
import type { StatusRole } from './values/statuses.js';
import { UNKNOWN_WORD } from './values/words.js';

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
  picks.used.forEach(forget);
  picks.used.clear();
  forgetDay();
  picks.status.fill(Status.Unstated);
  picks.kind.fill(UNKNOWN_WORD);
  for (let i = 0; i < batch.bindings.length; i++) {
    const { picked } = batch.bindings[i];
    const count = batch.listRows(batch.bindings[i]);
    for (let j = 0; j < picked.length; j++) {
      if (picked[j].slot >= 0) picks.used.add(picked[j].slot);
      PICKERS[picked[j].decode](picked[j], count, values);
    }
  }
}

const forget = (slot: number): unknown => picks.cell.fill(-1, slot, slot + BATCH_ROWS);

/** Goes over one column of the `count` rows that the batch has listed. */
type Picker = (column: PickedColumn, count: number, values: ValueReader) => void;

function pickTexts({ cell: offset, slot, decode }: PickedColumn, count: number): void {
  const { listed, base } = batch;
  for (let i = 0; i < count; i++) take(base[listed[i]] + offset, slot + listed[i], decode === Decode.AnyText);
}

function pickInstants({ cell: offset, slot, unitMs }: PickedColumn, count: number): void {
  const { listed, base } = batch;
  const { from, to } = cells;
  for (let i = 0; i < count; i++) {
    const cell = base[listed[i]] + offset;
    if (take(cell, slot + listed[i], false))
      readPlainInstant(from[cell], to[cell], unitMs, picks.plain, slot + listed[i]);
  }
}

function pickNumbers({ cell: offset, slot, decode, unitMs }: PickedColumn, count: number): void {
  const { listed, base } = batch;
  const { from, to } = cells;
  for (let i = 0; i < count; i++) {
    const cell = base[listed[i]] + offset;
    if (!take(cell, slot + listed[i], false)) continue;
    const amount = plainNumber(from[cell], to[cell]);
    picks.plain[slot + listed[i]] = decode === Decode.Price ? amount : plainMs(amount * unitMs);
  }
}

/** A duration without a unit comes as 0, and is left like a true 0 for a closer look. */
const plainMs = (ms: number): number => (ms <= LIMITS.durationMs ? roundMs(ms) : 0);

function readWords({ cell: offset, role, decode }: PickedColumn, count: number, values: ValueReader): void {
  const { listed, base } = batch;
  const { status, kind } = picks;
  const words = decode === Decode.Status ? values.statuses[role as StatusRole] : values.kinds;
  for (let i = 0; i < count; i++) {
    const row = listed[i];
    const meaning = words.read(base[row] + offset);
    if (decode === Decode.Status) status[row] = Math.max(status[row], meaning & UNKNOWN_STATUS);
    // Only a trace has spans that are not calls.
    else if (kind[row] < 0 && (meaning !== Kind.Other || decode === Decode.SpanKind)) kind[row] = meaning;
  }
}

/** Called through a table, the loops are compiled once, and not again inside their caller. */
const PICKERS: Record<Decode, Picker> = {
  [Decode.Text]: pickTexts,
  [Decode.AnyText]: pickTexts,
  [Decode.Instant]: pickInstants,
  [Decode.Duration]: pickNumbers,
  [Decode.Price]: pickNumbers,
  [Decode.Status]: readWords,
  [Decode.Kind]: readWords,
  [Decode.SpanKind]: readWords,
};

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
