import { EARLIEST_DATE_MS } from '../../core/duration.js';
import { Ascii, isDigit } from './ascii.js';
import { cells } from './cells.js';
import { firstMarked } from './memory.js';

/** A double holds any number of this many digits exactly. */
export const EXACT_DIGITS = 15;
/** The decimals of a second, down to nanoseconds. */
export const MOST_DECIMALS = 9;
export const POWERS_OF_TEN: Float64Array = Float64Array.from({ length: 100 }, (_, power) => Number(`1e${power}`));

/** Reads digits with at most one decimal mark into `cells.plain`. Gives the offset after them. */
export function readNumber(from: number, cell: number, decimalMark: number): number {
  const { bytes, plain } = cells;
  let digits = 0;
  let at = from;
  for (; isDigit(bytes[at]); at++) digits = digits * 10 + (bytes[at] - Ascii.Zero);
  if (at === from || at - from > EXACT_DIGITS) return from;
  plain[cell] = digits;
  if (bytes[at] !== decimalMark) return at;
  const decimalsFrom = ++at;
  for (; at <= from + EXACT_DIGITS && isDigit(bytes[at]); at++) digits = digits * 10 + (bytes[at] - Ascii.Zero);
  plain[cell] = digits / POWERS_OF_TEN[at - decimalsFrom];
  // Later decimals are far below a microsecond, or a trillionth of a dollar.
  while (isDigit(bytes[at])) at++;
  return at;
}

/** Scales the number in `cells.plain` by a negative exponent, as Python writes a small price: `2e-05`. Gives the offset after it. */
export function readExponent(from: number, cell: number): number {
  const { bytes, plain } = cells;
  if ((bytes[from] | Ascii.Space) !== Ascii.LowerE || bytes[from + 1] !== Ascii.Dash || !isDigit(bytes[from + 2]))
    return from;
  const isLong = isDigit(bytes[from + 3]);
  const first = bytes[from + 2] - Ascii.Zero;
  plain[cell] /= POWERS_OF_TEN[isLong ? 10 * first + bytes[from + 3] - Ascii.Zero : first];
  return from + (isLong ? 4 : 3);
}

/** The year 2100. Each unit is a thousand times the next, so at most one gives an epoch number a date from 2000 to then. */
export const LATEST_DATE_MS = 4_102_444_800_000;
export const EPOCH_UNITS_MS: readonly number[] = [1000, 1, 1e-3, 1e-6];
const EPOCH_MS_DIGITS = 13;
const LONGEST_EPOCH = 40;

/**
 * Reads an epoch number into `cells.plain` as milliseconds, and gives the offset after it; `from` if there is none. It
 * is in the `givenUnit` of `EPOCH_UNITS_MS`, or if that is -1 in the unit that gives a plausible date.
 */
export function readEpoch(from: number, cell: number, givenUnit: number): number {
  const point = endOfDigits(from);
  const to = cells.bytes[point] === Ascii.Point ? endOfDigits(point + 1) : point;
  const unit = givenUnit < 0 ? (point - from - EPOCH_MS_DIGITS) / 3 + 1 : givenUnit;
  if (point === from || (unit & 3) !== unit || to - from > LONGEST_EPOCH) return from;
  // Whole milliseconds and their fraction are summed apart: epoch nanoseconds have more digits than a double.
  const decimals = Math.max(0, to - point - 1);
  const fraction = digitsOf(to - decimals, to);
  const subMsDigits = 3 * (unit - 1);
  const msEnd = Math.max(from, point - Math.max(0, subMsDigits));
  const ms =
    unit === 0
      ? digitsOf(from, point) * 1000 + (fraction * 1000) / POWERS_OF_TEN[decimals]
      : digitsOf(from, msEnd) +
        (digitsOf(msEnd, point) + fraction / POWERS_OF_TEN[decimals]) / POWERS_OF_TEN[subMsDigits];
  cells.plain[cell] = ms;
  return ms < LATEST_DATE_MS && (givenUnit >= 0 || ms >= EARLIEST_DATE_MS) ? to : from;
}

function endOfDigits(from: number): number {
  for (let at = from; ; at += 4) {
    const digits = cells.view.getInt32(at, true) ^ 0x30303030;
    const marks = (digits | (digits + 0x76767676)) & 0x80808080;
    if (marks !== 0) return at + firstMarked(marks);
  }
}

function digitsOf(from: number, to: number): number {
  let value = 0;
  for (let at = from; at < to; at += 4) {
    // Up to four at a time, as the last of a word whose others are zero.
    const count = Math.min(4, to - at);
    const digits = (cells.view.getInt32(at, true) ^ 0x30303030) << (32 - 8 * count);
    const pairs = (Math.imul(digits, 10) + (digits >> 8)) & 0x00ff00ff;
    value = value * POWERS_OF_TEN[count] + ((pairs & 0xff) * 100 + (pairs >> 16));
  }
  return value;
}
