import { Ascii } from './ascii.js';
import { cells } from './cells.js';
import { readIso } from './iso.js';
import { EPOCH_UNITS_MS, readEpoch, readExponent, readNumber } from './numbers.js';

/** How the plain values of a column are decoded. After `Instant` comes one for each of the epoch units. */
export enum Decoding {
  None = 0,
  Number = 1,
  Instant = 2,
}

/** For a column of instants whose name gives this unit, or 0 for none. */
export function decodingOfInstants(unitMs: number): Decoding {
  const unit = EPOCH_UNITS_MS.indexOf(unitMs);
  return unit < 0 && unitMs !== 0 ? Decoding.None : Decoding.Instant + 1 + unit;
}

/**
 * Decodes a plain number or instant straight from the bytes into `cells.plain`, and gives the offset after it. That is
 * `from` if there is none. The value holds only if the cell ends there: else the caller has to make it NaN.
 */
export function readPlain(decoding: Decoding, from: number, cell: number, decimalMark: number): number {
  if (decoding === Decoding.None) return from;
  if (decoding === Decoding.Number) return readNumber(from, cell, decimalMark);
  const isIso = cells.bytes[from + 4] === Ascii.Dash;
  return (isIso ? readIso(from, cell) : readEpoch(from, cell, decoding - Decoding.Instant - 1)) | 0;
}

/**
 * The same for a whole cell, where a number may also have an exponent; NaN if it holds anything else. The value is not
 * kept in the cell, because two fields may decode one cell in different ways.
 */
export function plainValueOf(decoding: Decoding, cell: number): number {
  const from = cells.from[cell];
  let at = readPlain(decoding, from, cell, cells.decimalMark);
  if (decoding === Decoding.Number && at > from) at = readExponent(at, cell);
  const value = at === cells.to[cell] ? cells.plain[cell] : Number.NaN;
  cells.plain[cell] = Number.NaN;
  return value;
}
