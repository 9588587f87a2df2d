import { EARLIEST_DATE_MS } from '../../core/duration.js';
import { Ascii } from '../ascii.js';
import type { Picks } from '../batch.js';
import type { Cells, Notation } from '../cells.js';
import { midnightMs, writtenInstant } from './dates.js';
import { tidyNumbers, writtenNumber } from './numbers.js';

/** The year 2100. Each unit is a thousand times the next, so at most one gives an epoch number a date from 2000 to then. */
const LATEST_DATE_MS = 4_102_444_800_000;
const MILLISECONDS_AND_Z = 0x5a303030;
const EPOCH_UNITS_MS = [1000, 1, 1e-3, 1e-6];

/** Decodes instants to epoch milliseconds: ISO 8601 and epoch numbers, straight from the bytes. */
export class InstantReader {
  // Most rows share their minute with the row before, and nearly all their day. These are the bytes of each, as numbers.
  private monthBytes = Number.NaN;
  private minuteBytes = Number.NaN;
  private dayBytes = 0;
  private dayMs = Number.NaN;
  private minuteMs = Number.NaN;

  /** NaN for any other spelling. A number is in its column's unit, or else in the unit that gives a plausible date. */
  readPlain(cells: Cells, { cell: picked, unitMs, plain }: Picks, count: number): void {
    const { bytes, view, from: starts, to: ends } = cells;
    for (let i = 0; i < count; i++) {
      const cell = picked[i];
      if (cell < 0) continue;
      const from = starts[cell];
      const to = ends[cell];
      if (to - from >= 19 && bytes[from + 4] === Ascii.Dash) plain[i] = this.iso(bytes, view, from, to);
      else plain[i] = epoch(bytes, from, to, unitMs[i]);
    }
  }

  private iso(bytes: Buffer, view: DataView, from: number, to: number): number {
    if (view.getFloat64(from, true) !== this.monthBytes || view.getFloat64(from + 8, true) !== this.minuteBytes)
      this.readMinute(bytes, view, from);
    const second = twoDigits(bytes, from + 17);
    if (second > 59 || bytes[from + 16] !== Ascii.Colon) return Number.NaN;
    // The spelling of `toISOString`, which most ledgers have, needs no loop.
    const tail = view.getInt32(from + 20, true) - MILLISECONDS_AND_Z;
    if (to - from === 24 && bytes[from + 19] === Ascii.Point && ((tail | (tail + 0x060606)) & 0xfff0f0f0) === 0) {
      return this.minuteMs + (second * 1000 + (tail & 15) * 100 + ((tail >> 8) & 15) * 10 + (tail >> 16));
    }
    let at = from + 19;
    let fraction = 0;
    let scale = 1;
    if (bytes[at] === Ascii.Point) {
      for (at++; at < to && scale < 1e9 && (bytes[at] - Ascii.Zero) >>> 0 <= 9; at++) {
        fraction = fraction * 10 + bytes[at] - Ascii.Zero;
        scale *= 10;
      }
    }
    const ms = this.minuteMs + second * 1000 + (scale === 1000 ? fraction : (fraction * 1000) / scale);
    return at === to || (at === to - 1 && bytes[at] === Ascii.Z) ? ms : ms - offsetMs(bytes, at, to);
  }

  private readMinute(bytes: Buffer, view: DataView, from: number): void {
    if (view.getFloat64(from, true) !== this.monthBytes || view.getInt16(from + 8, true) !== this.dayBytes) {
      this.monthBytes = view.getFloat64(from, true);
      this.dayBytes = view.getInt16(from + 8, true);
      const century = twoDigits(bytes, from);
      const year = twoDigits(bytes, from + 2);
      const isDate = bytes[from + 7] === Ascii.Dash && century < 100 && year < 100;
      this.dayMs = midnightMs(
        isDate ? 100 * century + year : 0,
        twoDigits(bytes, from + 5),
        twoDigits(bytes, from + 8),
      );
    }
    this.minuteBytes = view.getFloat64(from + 8, true);
    const hour = twoDigits(bytes, from + 11);
    const minute = twoDigits(bytes, from + 14);
    const isTime =
      (bytes[from + 10] === Ascii.T || bytes[from + 10] === Ascii.Space) &&
      bytes[from + 13] === Ascii.Colon &&
      hour < 24 &&
      minute < 60;
    this.minuteMs = isTime ? this.dayMs + (hour * 60 + minute) * 60_000 : Number.NaN;
  }
}

/** Whole milliseconds and their fraction are summed apart: epoch nanoseconds have more digits than a double. */
function epoch(bytes: Buffer, from: number, to: number, unitMs: number): number {
  let point = from;
  while (point < to && bytes[point] !== Ascii.Point) point++;
  const subMsDigits = unitMs === 0 ? point - from - 13 : unitMs === 1 ? 0 : Math.round(-Math.log10(unitMs));
  if (subMsDigits % 3 !== 0 || subMsDigits < -3 || subMsDigits > 6 || unitMs > 1000) return Number.NaN;
  let wholeDigits = point - from - subMsDigits;
  let whole = 0;
  let fraction = 0;
  let scale = wholeDigits < 0 ? 10 ** -wholeDigits : 1;
  for (let at = from; at < to; at++) {
    const digit = bytes[at] - Ascii.Zero;
    if (at === point) continue;
    if (digit >>> 0 > 9) return Number.NaN;
    if (wholeDigits-- > 0) whole = whole * 10 + digit;
    else {
      fraction = fraction * 10 + digit;
      scale *= 10;
    }
  }
  for (; wholeDigits > 0; wholeDigits--) whole *= 10;
  return unitMs !== 0 || (whole >= EARLIEST_DATE_MS && whole < LATEST_DATE_MS) ? whole + fraction / scale : Number.NaN;
}

/** Any spelling that `readPlain` leaves. A number that is no plausible date is an offset, if its unit is known. */
export function otherInstant(text: string, notation: Notation, unitMs: number, offsetUnitMs: number): number {
  if (text.length > 100) return Number.NaN;
  const number = writtenNumber(tidyNumbers(text), notation);
  if (Number.isNaN(number)) return writtenInstant(text, notation.dateOrder);
  const plausible = EPOCH_UNITS_MS.find((unit) => number * unit >= EARLIEST_DATE_MS && number * unit < LATEST_DATE_MS);
  return number * (unitMs || plausible || offsetUnitMs || Number.NaN);
}

/** Whether a date on a whole second was written with no room for a fraction, rather than with one of zero. */
export function isCutToSeconds({ bytes, from, to }: Cells, cell: number, ms: number): boolean {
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

/** Above 99 unless both are digits. */
function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at] - Ascii.Zero;
  const ones = bytes[at + 1] - Ascii.Zero;
  return tens >>> 0 > 9 || ones >>> 0 > 9 ? 100 : 10 * tens + ones;
}

/** `+05:30` or `-08:00`; NaN for anything else. */
function offsetMs(bytes: Buffer, at: number, to: number): number {
  if (to - at !== 6 || (bytes[at] !== Ascii.Plus && bytes[at] !== Ascii.Dash) || bytes[at + 3] !== Ascii.Colon)
    return Number.NaN;
  const hours = twoDigits(bytes, at + 1);
  const minutes = twoDigits(bytes, at + 4);
  return hours > 14 || minutes > 59
    ? Number.NaN
    : (bytes[at] === Ascii.Plus ? 60_000 : -60_000) * (60 * hours + minutes);
}
