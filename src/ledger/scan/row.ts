/**
 * All that the rest of the reader sees of a row. Whether the row was scanned in place or went through a parser, its
 * values are read in the same way, and no string is made unless one is asked for.
 */
import { Ascii } from './ascii.js';
import { cells, type Notation } from './cells.js';
import { MinuteCache } from './minutes.js';
import type { NamePool } from './name-pool.js';
import { type Decoding, plainValueOf } from './plain.js';

export type { Notation } from './cells.js';
export { EPOCH_UNITS_MS, LATEST_DATE_MS } from './numbers.js';
export { Decoding, decodingOfInstants } from './plain.js';

/** Valid only until the next row is scanned or parsed on this thread. A cell is the number of a column. */
export interface Row {
  notation(): Notation;
  /** Whether the cell holds a value. `null`, `None`, `N/A` and the like are none. */
  has(cell: number): boolean;
  text(cell: number): string;
  /** The number or instant that the scanner decoded as it passed; NaN if it decoded none. */
  scanned(cell: number): number;
  /** The cell as a number or instant in a plain spelling; NaN for any other spelling. */
  decode(cell: number, decoding: Decoding): number;
  /** The instant in a cell that `parse` reads, which is asked only once for each minute. */
  instant(cell: number, parse: () => number): number;
  /** Whether the instant in the cell is a time of day that names no zone. */
  isZoneless(cell: number): boolean;
  /** The code of the cell's text in a pool of many names, and in a pool of few. It is 0 for no value. */
  idCode(cell: number, pool: NamePool): number;
  labelCode(cell: number, pool: NamePool): number;
}

/** How the reader uses the cells of some rows, which tells a scanner what it may pass over. */
export interface CellUses {
  /** By cell: how a scanner may decode it on the way. */
  readonly decodings: readonly Decoding[];
  /** The cells that are read at all, and those that are read as text. */
  readonly wanted: ReadonlySet<number>;
  readonly wantedAsText: ReadonlySet<number>;
  /** The cells in which all that matters of a list is whether it is empty. */
  readonly countedLists: ReadonlySet<number>;
}

const minutes = new MinuteCache();

/** The methods name `cells` rather than `this`, so that V8 compiles the addresses of its arrays into their callers. */
export const currentRow: Row = {
  notation: () => cells.notation,
  has: (cell) => cells.has(cell),
  text: (cell) => cells.text(cell),
  scanned: (cell) => cells.plain[cell],
  decode: (cell, decoding) => plainValueOf(decoding, cell),
  instant: (cell, parse) => minutes.read(cell, parse),
  isZoneless: (cell) => cells.bytes[cells.to[cell] - 1] !== Ascii.Z && lacksZone(cell),
  idCode: (cell, pool) => pool.internRepeated(cell) | 0,
  labelCode: (cell, pool) => pool.internCommon(cell) | 0,
};

/** A row of values that a parser gave. */
export function parsedRow(values: readonly unknown[], { wanted }: CellUses, notation: Notation): Row {
  cells.useNotation(notation);
  cells.fill(values, wanted);
  return currentRow;
}

/** Looks back from the end, where a zone would be. An epoch number has no colon, and needs no zone. */
function lacksZone(cell: number): boolean {
  const { bytes, from, to } = cells;
  let colons = 0;
  for (let at = to[cell] - 1; at >= from[cell]; at--) {
    const byte = bytes[at];
    if (byte === Ascii.Quote) continue;
    if (byte === Ascii.Colon) colons++;
    else if (byte === Ascii.Plus || byte === Ascii.Dash) return colons > 1;
    else if (byte === Ascii.Space || byte > Ascii.Colon)
      return colons > 0 || /:\d\d\S* ?[ap]m$/i.test(cells.text(cell));
  }
  return false;
}
