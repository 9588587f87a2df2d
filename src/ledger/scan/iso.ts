import { DAY_MS } from '../../core/duration.js';
import { Ascii, isDigit } from './ascii.js';
import { cells } from './cells.js';
import { MOST_DECIMALS, POWERS_OF_TEN } from './numbers.js';

const DAYS_TO_2000 = 10_957;
/** By month, in a common year. February 29 is left to the slow way. */
const DAYS_IN = Int32Array.of(0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31);
const DAYS_BEFORE = Int32Array.of(0, 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334);
const SPACE_UTC = Buffer.from(' UTC').readInt32LE();

/**
 * Reads `2026-06-01T12:00:00` of this century, with any decimals and a zone, into `cells.plain` as epoch milliseconds.
 * Gives the offset after it, or `from` if it is anything else.
 */
export function readIso(from: number, cell: number): number {
  const { bytes, view, plain } = cells;
  // Four bytes are checked at once. Xor with their pattern leaves each digit's value, and 0 for each right mark. Adding
  // what the highest digit allowed lacks to 15 then overflows only a wrong one, and the mask shows it.
  const a = view.getInt32(from, true) ^ 0x30303032; // 2000
  const b = view.getInt32(from + 4, true) ^ 0x2d30302d; // -00-
  const c = view.getInt32(from + 8, true) ^ 0x30003030; // 00?0
  const d = view.getInt32(from + 12, true) ^ 0x30303a30; // 0:00
  const e = view.getInt32(from + 16, true) ^ 0x0030303a; // :00?
  const wrong =
    ((a | (a + 0x06060000)) & 0xf0f0ffff) |
    ((b | (b + 0x00060600)) & 0xfff0f0ff) |
    ((c | ((c & 0xff00ffff) + 0x06000606)) & 0xf000f0f0) |
    ((d | (d + 0x060a0006)) & 0xf0f0fff0) |
    ((e | (e + 0x00060a00)) & 0x00f0f0ff);
  const year = ((a >> 16) & 15) * 10 + (a >> 24);
  const month = ((b >> 8) & 15) * 10 + (b >> 16);
  const day = (c & 15) * 10 + ((c >> 8) & 15);
  const hour = (c >> 24) * 10 + (d & 15);
  const mark = bytes[from + 10];
  if (wrong !== 0 || month > 12 || day === 0 || day > DAYS_IN[month] || hour > 23) return from;
  if (mark !== Ascii.T && mark !== Ascii.Space) return from;
  const leapDays = (year + 3 + ((month + 13) >> 4)) >> 2;
  const minute = hour * 60 + ((d >> 16) & 15) * 10 + (d >> 24);
  const second = minute * 60 + ((e >> 8) & 15) * 10 + ((e >> 16) & 15);
  const wholeMs = (DAYS_TO_2000 + 365 * year + leapDays + DAYS_BEFORE[month] + day - 1) * DAY_MS + second * 1000;

  // The spelling of `toISOString`, which most ledgers have, needs no loop.
  const f = view.getInt32(from + 20, true) ^ 0x5a303030; // 000Z
  if (e >> 24 === Ascii.Point && ((f | (f + 0x060606)) & 0xfff0f0f0) === 0) {
    plain[cell] = wholeMs + ((f & 15) * 100 + ((f >> 8) & 15) * 10 + (f >> 16));
    return from + 24;
  }
  plain[cell] = wholeMs;
  return addRest(from + 19, cell);
}

/** Adds the decimals and the zone: `Z`, `+05:30`, `+0530`, or as databases export it, `+05` and ` UTC`. */
function addRest(from: number, cell: number): number {
  const { bytes, view, plain } = cells;
  let at = from;
  if (bytes[at] === Ascii.Point) {
    let fraction = 0;
    for (at++; at <= from + MOST_DECIMALS && isDigit(bytes[at]); at++)
      fraction = fraction * 10 + bytes[at] - Ascii.Zero;
    plain[cell] += (fraction * 1000) / POWERS_OF_TEN[at - from - 1];
  }
  const sign = bytes[at];
  if (sign === Ascii.Z) return at + 1;
  if (view.getInt32(at, true) === SPACE_UTC) return at + 4;
  const hours = twoDigits(at + 1);
  if ((sign !== Ascii.Plus && sign !== Ascii.Dash) || hours > 14) return at;
  const minutesAt = bytes[at + 3] === Ascii.Colon ? at + 4 : at + 3;
  const minutes = twoDigits(minutesAt);
  plain[cell] += (sign === Ascii.Plus ? -60_000 : 60_000) * (60 * hours + (minutes < 60 ? minutes : 0));
  return minutes < 60 ? minutesAt + 2 : at + 3;
}

/** Above 99 unless both are digits. */
function twoDigits(at: number): number {
  const { bytes } = cells;
  return isDigit(bytes[at]) && isDigit(bytes[at + 1])
    ? 10 * (bytes[at] - Ascii.Zero) + bytes[at + 1] - Ascii.Zero
    : 100;
}
