import { Ascii } from '../ascii.js';
import { cells } from '../cells.js';
import { midnightMs } from './dates.js';
import { POWERS_OF_TEN } from './numbers.js';

// Four bytes are checked at once. Xor with a pattern leaves each digit's value, and 0 for each right mark. Adding what
// a digit lacks to 15 at its highest then overflows only a wrong one, and the mask shows it.
const HOUR_PATTERN = 0x303a3030; // 00:0
const SECOND_PATTERN = 0x30303a30; // 0:00
const MILLISECOND_PATTERN = 0x5a303030; // 000Z
const MOST_DECIMALS = 9;

/** Nearly every row shares its day with the row before. These are the bytes of the last, up to the T, and its midnight. */
const day = { month: Number.NaN, date: 0, ms: Number.NaN };

/** Called for each batch, so that V8 has seen a day change before it compiles the code, and need not do that again. */
export function forgetDay(): void {
  day.month = Number.NaN;
}

/** `2026-06-01T12:00:00`, with any decimals and a zone, from 19 or more bytes of `cells`. NaN for any other spelling. */
export function isoInstant(from: number, to: number): number {
  const { view } = cells;
  const isSameDay = view.getFloat64(from, true) === day.month && view.getInt32(from + 7, true) === day.date;
  if (!isSameDay) readDay(from);
  const second = secondOfDay(from + 11);
  const ms = to - from === 24 ? plainMilliseconds(from + 19) : -1;
  return second < 0 ? Number.NaN : day.ms + second * 1000 + (ms >= 0 ? ms : restMs(from + 19, to));
}

/** `12:00:00`; -1 for anything else. */
function secondOfDay(at: number): number {
  const hm = cells.view.getInt32(at, true) ^ HOUR_PATTERN;
  const ms = cells.view.getInt32(at + 4, true) ^ SECOND_PATTERN;
  const hour = (hm & 15) * 10 + ((hm >> 8) & 15);
  if ((((hm | (hm + 0x0a000606)) & 0xf0fff0f0) | ((ms | (ms + 0x060a0006)) & 0xf0f0fff0)) !== 0 || hour > 23) return -1;
  return (hour * 60 + (hm >> 24) * 10 + (ms & 15)) * 60 + ((ms >> 16) & 15) * 10 + (ms >> 24);
}

/** `.250Z`, which `toISOString` writes and most ledgers have, needs no loop. -1 for anything else. */
function plainMilliseconds(at: number): number {
  const tail = cells.view.getInt32(at + 1, true) ^ MILLISECOND_PATTERN;
  if (cells.bytes[at] !== Ascii.Point || ((tail | (tail + 0x060606)) & 0xfff0f0f0) !== 0) return -1;
  return (tail & 15) * 100 + ((tail >> 8) & 15) * 10 + (tail >> 16);
}

/** What the decimals and the zone add. */
function restMs(from: number, to: number): number {
  const { bytes } = cells;
  let at = from;
  let fraction = 0;
  let decimals = 0;
  if (at < to && bytes[at] === Ascii.Point) {
    for (at++; at < to && decimals < MOST_DECIMALS && (bytes[at] - Ascii.Zero) >>> 0 <= 9; at++, decimals++)
      fraction = fraction * 10 + bytes[at] - Ascii.Zero;
  }
  const ms = (fraction * 1000) / POWERS_OF_TEN[decimals];
  return at === to || (at === to - 1 && bytes[at] === Ascii.Z) ? ms : ms - offsetMs(at, to);
}

function readDay(from: number): void {
  const { bytes, view } = cells;
  const century = twoDigits(from);
  const inCentury = twoDigits(from + 2);
  const hasMarks = bytes[from + 7] === Ascii.Dash && (bytes[from + 10] === Ascii.T || bytes[from + 10] === Ascii.Space);
  const isDate = hasMarks && century < 100 && inCentury < 100;
  day.ms = midnightMs(isDate ? 100 * century + inCentury : 0, twoDigits(from + 5), twoDigits(from + 8));
  day.month = view.getFloat64(from, true);
  day.date = view.getInt32(from + 7, true);
}

/** Above 99 unless both are digits. */
function twoDigits(at: number): number {
  const tens = cells.bytes[at] - Ascii.Zero;
  const ones = cells.bytes[at + 1] - Ascii.Zero;
  return tens >>> 0 > 9 || ones >>> 0 > 9 ? 100 : 10 * tens + ones;
}

/** `+05:30` or `-08:00`; NaN for anything else. */
function offsetMs(at: number, to: number): number {
  const { bytes } = cells;
  if (to - at !== 6 || (bytes[at] !== Ascii.Plus && bytes[at] !== Ascii.Dash) || bytes[at + 3] !== Ascii.Colon)
    return Number.NaN;
  const hours = twoDigits(at + 1);
  const minutes = twoDigits(at + 4);
  if (hours > 14 || minutes > 59) return Number.NaN;
  return (bytes[at] === Ascii.Plus ? 60_000 : -60_000) * (60 * hours + minutes);
}
