import { Kind, Status } from '../core/tables.js';
import { Ascii } from './ascii.js';
import { type Binding, PICKED_ROLES, type PickedRole } from './binding.js';
import { Cells } from './cells.js';
import type { Column } from './field-names.js';
import type { ValueReader } from './value-reader.js';
import { UNKNOWN_WORD, type WordReader } from './values/words.js';

/** Few enough that a batch's bytes and columns stay in the processor's cache. */
export const BATCH_ROWS = 256;
/** A batch always has room for one more row of this many cells. */
export const MOST_BATCHED_CELLS = 256;

/** In `status`, above every real one: some status word of the row is not known. */
export const UNKNOWN_STATUS = 0x7f;

/** For each row of a batch, the cell that fills one role: the best of its columns that has a value, or -1. */
export class Picks {
  readonly cell: Int32Array = new Int32Array(BATCH_ROWS).fill(-1);
  readonly unitMs: Float64Array = new Float64Array(BATCH_ROWS);
  /** The value, if it was plain enough to be decoded from the bytes; else NaN. */
  readonly plain: Float64Array = new Float64Array(BATCH_ROWS);
  isUsed = false;
}

/**
 * Rows whose cells have been found but not yet read. They are read column by column, because a short loop over one
 * column is about twice as quick as a long function over one row. Rows of any shape may stand in one batch.
 */
export class Batch {
  readonly cells: Cells = new Cells();
  count = 0;
  /** Where the next row's cells go. */
  nextBase = 0;
  /** By row: its first cell, its line and its binding. */
  readonly base: Int32Array = new Int32Array(BATCH_ROWS);
  readonly line: Uint32Array = new Uint32Array(BATCH_ROWS);
  readonly binding: Binding[] = [];
  /** By row, once `pick` has run. A kind is -1 where the row does not state one. */
  readonly picks = Object.fromEntries(PICKED_ROLES.map((role) => [role, new Picks()])) as Record<PickedRole, Picks>;
  readonly status: Uint8Array = new Uint8Array(BATCH_ROWS);
  readonly kind: Int8Array = new Int8Array(BATCH_ROWS);
  /** The bindings that have rows here. */
  readonly bindings: Binding[] = [];
  /** By row, the one before it with the same binding. */
  private readonly earlier: Int32Array = new Int32Array(BATCH_ROWS);
  private readonly rows: Int32Array = new Int32Array(BATCH_ROWS);
  private readonly usedPicks: Picks[] = [];

  /** Takes the row whose cells were just placed at `nextBase`. Tells whether the batch is full. */
  add(binding: Binding, line: number): boolean {
    const row = this.count++;
    if (binding.lastRow < 0) this.bindings.push(binding);
    this.earlier[row] = binding.lastRow;
    binding.lastRow = row;
    this.base[row] = this.nextBase;
    this.line[row] = line;
    this.binding[row] = binding;
    this.nextBase += binding.keys.length;
    return this.count === BATCH_ROWS || this.nextBase > this.cells.from.length / 2;
  }

  /** Finds the cell of each role, and reads the status and kind words. */
  pick(values: ValueReader): void {
    this.status.fill(Status.Unstated, 0, this.count);
    this.kind.fill(UNKNOWN_WORD, 0, this.count);
    for (const binding of this.bindings) {
      const { columns } = binding;
      const count = this.listRows(binding);
      for (const role of binding.pickedRoles) {
        const picks = this.picks[role];
        if (!picks.isUsed) this.usedPicks.push(picks);
        picks.isUsed = true;
        // NA and None are good names for a group.
        for (const column of columns[role]) this.pickColumn(column, count, picks, role === 'group');
      }
      for (const role of binding.statusRoles) {
        for (const { cell } of columns[role]) this.readStatuses(cell, count, values.statuses[role]);
      }
      for (const { cell } of columns.kind)
        this.readKinds(cell, count, values.kinds, binding.dialect?.rows !== undefined);
    }
  }

  clear(): void {
    for (const picks of this.usedPicks) {
      picks.cell.fill(-1, 0, this.count);
      picks.isUsed = false;
    }
    for (const binding of this.bindings) binding.lastRow = -1;
    this.usedPicks.length = this.bindings.length = 0;
    this.count = this.nextBase = 0;
  }

  private listRows({ lastRow }: Binding): number {
    const { rows, earlier } = this;
    let count = 0;
    for (let row = lastRow; row >= 0; row = earlier[row]) rows[count++] = row;
    return count;
  }

  private pickColumn({ cell: offset, unitMs }: Column, count: number, picks: Picks, takesNullWords: boolean): void {
    const { cells, rows, base } = this;
    const { bytes, from, to } = cells;
    const { cell: picked, unitMs: units } = picks;
    for (let i = 0; i < count; i++) {
      const row = rows[i];
      const cell = base[row] + offset;
      const start = from[cell];
      const length = to[cell] - start;
      if (length === 0 || picked[row] >= 0) continue;
      // Nearly every cell needs no trimming, and is too long or starts too plainly to be a word for null.
      const first = bytes[start];
      const isPlain =
        first > Ascii.Dash &&
        bytes[start + length - 1] > Ascii.Space &&
        (length > 4 || ((first | Ascii.Space) !== Ascii.LowerN && first !== Ascii.Backslash));
      if (!isPlain && !(takesNullWords ? cells.trim(cell) : cells.has(cell))) continue;
      picked[row] = cell;
      units[row] = unitMs;
    }
  }

  private readStatuses(offset: number, count: number, words: WordReader): void {
    const { cells, rows, base, status } = this;
    for (let i = 0; i < count; i++) {
      const row = rows[i];
      const meaning = words.read(cells, base[row] + offset) & UNKNOWN_STATUS;
      if (meaning > status[row]) status[row] = meaning;
    }
  }

  private readKinds(offset: number, count: number, words: WordReader, isTrace: boolean): void {
    const { cells, rows, base, kind } = this;
    for (let i = 0; i < count; i++) {
      const row = rows[i];
      const meaning = words.read(cells, base[row] + offset);
      // Only a trace has spans that are not calls.
      if (kind[row] < 0 && (meaning !== Kind.Other || isTrace)) kind[row] = meaning;
    }
  }
}
