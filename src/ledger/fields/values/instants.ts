import { EARLIEST_DATE_MS } from '../../../core/duration.js';
import { Ascii, isDigit } from '../../scan/ascii.js';
import { cells, type Notation } from '../../scan/cells.js';
import { firstMarked } from '../../table/memory.js';
import { writtenInstant } from './dates.js';
import { POWERS_OF_TEN, tidyNumbers, writtenNumber } from './numbers.js';

/** The year 2100. Each unit is a thousand times the next, so at most one gives an epoch number a date from 2000 to then. */
const LATEST_DATE_MS = 4_102_444_800_000;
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

/** Any spelling that `readPlain` leaves. A number that is no plausible date is an offset, if its unit is known. */
export function otherInstant(text: string, notation: Notation, unitMs: number, offsetUnitMs: number): number {
  if (text.length > 100) return Number.NaN;
  const number = text.includes(':') ? Number.NaN : writtenNumber(tidyNumbers(text), notation);
  if (Number.isNaN(number)) return writtenInstant(text, notation.dateOrder);
  const plausible = EPOCH_UNITS_MS.find((unit) => number * unit >= EARLIEST_DATE_MS && number * unit < LATEST_DATE_MS);
  const ms = number * (unitMs || plausible || offsetUnitMs || Number.NaN);
  return Math.abs(ms) < LATEST_DATE_MS ? ms : Number.NaN;
}

/** Whether a date on a whole second was written with no room for a fraction, rather than with one of zero. */
export function isCutToSeconds(cell: number, ms: number): boolean {
  const { bytes, from, to } = cells;
  let digits = 0;
  let isAfterColon = false;
  for (let at = from[cell]; at < to[cell]; at++) {
    const isMark = bytes[at] === Ascii.Point || bytes[at] === Ascii.Comma;
    if (isMark && isAfterColon) return false;
    isAfterColon ||= bytes[at] === Ascii.Colon;
    digits += Number(isDigit(bytes[at]));
  }
  // Epoch seconds have ten digits, and one more where a float writes them with `.0`.
  return ms >= EARLIEST_DATE_MS && (isAfterColon || digits <= 11);
}
