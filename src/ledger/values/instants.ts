import { EARLIEST_DATE_MS } from '../../core/duration.js';
import { Ascii } from '../ascii.js';
import { cells, type Notation } from '../cells.js';
import { writtenInstant } from './dates.js';
import { isoInstant } from './iso.js';
import { POWERS_OF_TEN, tidyNumbers, writtenNumber } from './numbers.js';

/** The year 2100. Each unit is a thousand times the next, so at most one gives an epoch number a date from 2000 to then. */
const LATEST_DATE_MS = 4_102_444_800_000;
const EPOCH_UNITS_MS = [1000, 1, 1e-3, 1e-6];
const EPOCH_MS_DIGITS = 13;
const LONGEST_EPOCH = 40;

/**
 * Reads ISO 8601 or an epoch number as epoch milliseconds, straight from the bytes; NaN for any other spelling. A number
 * is in `unitMs`, or if that is 0 in the unit that gives a plausible date. V8 would box a result that is returned.
 */
export function readPlainInstant(from: number, to: number, unitMs: number, into: Float64Array, at: number): void {
  into[at] = to - from >= 19 && cells.bytes[from + 4] === Ascii.Dash ? isoInstant(from, to) : epoch(from, to, unitMs);
}

/** Whole milliseconds and their fraction are summed apart: epoch nanoseconds have more digits than a double. */
function epoch(from: number, to: number, unitMs: number): number {
  const { bytes } = cells;
  let point = from;
  while (point < to && bytes[point] !== Ascii.Point) point++;
  const unit = unitMs === 0 ? (point - from - EPOCH_MS_DIGITS) / 3 + 1 : EPOCH_UNITS_MS.indexOf(unitMs);
  if ((unit & 3) !== unit || to - from > LONGEST_EPOCH) return Number.NaN;
  const decimals = Math.max(0, to - point - 1);
  const fraction = digitsOf(to - decimals, to);
  const subMsDigits = 3 * (unit - 1);
  const msEnd = Math.max(from, point - Math.max(0, subMsDigits));
  const ms =
    unit === 0
      ? digitsOf(from, point) * 1000 + (fraction * 1000) / POWERS_OF_TEN[decimals]
      : digitsOf(from, msEnd) +
        (digitsOf(msEnd, point) + fraction / POWERS_OF_TEN[decimals]) / POWERS_OF_TEN[subMsDigits];
  return unitMs !== 0 || (ms >= EARLIEST_DATE_MS && ms < LATEST_DATE_MS) ? ms : Number.NaN;
}

/** NaN unless all are digits. */
function digitsOf(from: number, to: number): number {
  let value = 0;
  for (let at = from; at < to; at += 4) {
    // Up to four at a time, as the last of a word whose others are zero.
    const count = Math.min(4, to - at);
    const digits = (cells.view.getInt32(at, true) ^ 0x30303030) << (32 - 8 * count);
    if (((digits | (digits + 0x06060606)) & 0xf0f0f0f0) !== 0) return Number.NaN;
    const pairs = (Math.imul(digits, 10) + (digits >> 8)) & 0x00ff00ff;
    value = value * POWERS_OF_TEN[count] + ((pairs & 0xff) * 100 + (pairs >> 16));
  }
  return value;
}

/** Any spelling that `readPlainInstant` leaves. A number that is no plausible date is an offset, if its unit is known. */
export function otherInstant(text: string, notation: Notation, unitMs: number, offsetUnitMs: number): number {
  if (text.length > 100) return Number.NaN;
  const number = writtenNumber(tidyNumbers(text), notation);
  if (Number.isNaN(number)) return writtenInstant(text, notation.dateOrder);
  const plausible = EPOCH_UNITS_MS.find((unit) => number * unit >= EARLIEST_DATE_MS && number * unit < LATEST_DATE_MS);
  return number * (unitMs || plausible || offsetUnitMs || Number.NaN);
}

/** Whether a date on a whole second was written with no room for a fraction, rather than with one of zero. */
export function isCutToSeconds(cell: number, ms: number): boolean {
  const { bytes, from, to } = cells;
  let digits = 0;
  let isAfterColon = false;
  for (let at = from[cell]; at < to[cell]; at++) {
    const isDigit = (bytes[at] - Ascii.Zero) >>> 0 <= 9;
    const isMark = bytes[at] === Ascii.Point || bytes[at] === Ascii.Comma;
    if (isMark && isAfterColon) return false;
    isAfterColon ||= bytes[at] === Ascii.Colon;
    digits += Number(isDigit);
  }
  // Epoch seconds have ten digits, and one more where a float writes them with `.0`.
  return ms >= EARLIEST_DATE_MS && (isAfterColon || digits <= 11);
}
