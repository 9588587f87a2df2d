import type { Kind } from '../core/tables.js';
import type { Binding } from './binding.js';
import { cells } from './cells.js';
import { BATCH_ROWS } from './limits.js';

/** A batch always has room for one more row of this many cells. */
export const MOST_BATCHED_CELLS = 256;

/** In place of a kind: work it out and skip the row if it is no call, or work it out and keep the row. */
export enum Infer {
  OrSkip = -1,
  AndKeep = -2,
}

/**
 * Rows whose cells have been found but not yet read. They are read column by column, because a short loop over one
 * column is about twice as quick as a long function over one row. Rows of any shape may stand in one batch.
 */
class Batch {
  count = 0;
  /** Where the next row's cells go. */
  nextBase = 0;
  /** By row: its first cell, its line, its binding, and the kind that its place in the file gives it. */
  readonly base: Int32Array = new Int32Array(BATCH_ROWS);
  readonly line: Uint32Array = new Uint32Array(BATCH_ROWS);
  readonly binding: Binding[] = [];
  readonly givenKind: Int8Array = new Int8Array(BATCH_ROWS);
  /** The bindings that have rows here. */
  readonly bindings: Binding[] = [];
  /** The rows that `listRows` found. */
  readonly listed: Int32Array = new Int32Array(BATCH_ROWS);
  /** By row, the one before it with the same binding. */
  private readonly earlier: Int32Array = new Int32Array(BATCH_ROWS);

  /** Takes the row whose cells were just placed at `nextBase`. Tells whether the batch is full. */
  add(binding: Binding, line: number, kind: Kind | Infer): boolean {
    const row = this.count++;
    if (binding.lastRow < 0) this.bindings.push(binding);
    this.earlier[row] = binding.lastRow;
    binding.lastRow = row;
    this.base[row] = this.nextBase;
    this.line[row] = line;
    this.binding[row] = binding;
    this.givenKind[row] = kind;
    this.nextBase += binding.width;
    return this.count === BATCH_ROWS || this.nextBase > cells.from.length >> 1;
  }

  /** Puts the rows of a binding in `listed`, and gives their number. */
  listRows({ lastRow }: Binding): number {
    const { listed, earlier } = this;
    let count = 0;
    for (let row = lastRow; row >= 0; row = earlier[row]) listed[count++] = row;
    return count;
  }

  clear(): void {
    for (const binding of this.bindings) binding.lastRow = -1;
    this.bindings.length = this.count = this.nextBase = 0;
    cells.forgetParsed();
  }
}

/** One for each thread, like `cells`. */
export const batch: Batch = new Batch();
