import { quote } from '../../../core/format.js';
import { InputError } from '../../../core/input-error.js';
import type { ReadingOptions } from '../../../core/reading.js';

type DateOrder = ReadingOptions['dateOrder'];
type Day = [year: number, month: number, day: number];

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
/** Only abbreviations that mean one offset everywhere: CST, IST and BST do not. */
const ZONE_HOURS = new Map(
  Object.entries({
    z: 0,
    utc: 0,
    gmt: 0,
    cet: 1,
    cest: 2,
    jst: 9,
    est: -5,
    edt: -4,
    cdt: -5,
    mst: -7,
    mdt: -6,
    pst: -8,
    pdt: -7,
  }),
);

const TIME = /^(.+?)(?:t|,? +(?:at |@ )?|[:_])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([ap]m)? ?(.*)$/;
const COMPACT = /^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)/;
const C_TIME = /^([a-z]+ +\d{1,2}) (\d\d:\d\d:\d\d\S*(?: \S+)?) (\d{4})$/;

/** Midnight UTC of a day; NaN if the calendar has no such day. */
function midnightMs(year: number, month: number, day: number): number {
  const ms = Date.UTC(year, month - 1, day);
  return year >= 1970 && month >= 1 && month <= 12 && new Date(ms).getUTCDate() === day ? ms : Number.NaN;
}

/**
 * A date and time in any common spelling, as epoch milliseconds; NaN if it is none. Without a zone it is UTC.
 * `Date.parse` would take February 30, and read a zoneless time as local.
 */
export function writtenInstant(written: string, order: DateOrder): number {
  const text = written
    .normalize('NFKC')
    .toLowerCase()
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /, '')
    .replace(/ ?(\([a-z ]*\)|\[[\w/+-]*\])$/, '')
    .replace(COMPACT, '$1-$2-$3t$4:$5:$6')
    .replace(C_TIME, '$1 $3 $2');
  const [, date = text, hour = '0', minute = '0', second = '0', fraction = '0', half, zone = ''] =
    TIME.exec(text) ?? [];
  const day = dayOf(date, order, written);
  if (!day || Number(hour) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 60) return Number.NaN;
  const hours = half ? (Number(hour) % 12) + (half === 'pm' ? 12 : 0) : Number(hour);
  const seconds = (hours * 60 + Number(minute) - zoneMinutes(zone)) * 60 + Number(second);
  return midnightMs(...day) + seconds * 1000 + Number(`0.${fraction}`) * 1000;
}

function zoneMinutes(zone: string): number {
  const offset = /^(?:utc|gmt)?([-+])([01]?\d)(?::?([0-5]\d))?(?: [a-z]+)?$/.exec(zone);
  if (offset) return (offset[1] === '-' ? -1 : 1) * (Number(offset[2]) * 60 + Number(offset[3] ?? 0));
  return zone === '' ? 0 : (ZONE_HOURS.get(zone) ?? Number.NaN) * 60;
}

function dayOf(date: string, order: DateOrder, written: string): Day | null {
  const parts = date.replace(/(?<=\d)(st|nd|rd|th)\b/, '').split(/[-/., ]+/);
  if (parts.length !== 3 || !parts.every((part) => /^(\d{1,4}|[a-z]{3,9})$/.test(part))) return null;
  const [a, b, c] = parts.map((part) => (/\d/.test(part) ? Number(part) : MONTHS.indexOf(part.slice(0, 3)) + 1));
  if (/^\d{4}$/.test(parts[0])) return [a, b, c];
  if (!/^(\d\d){1,2}$/.test(parts[2])) return null;
  const year = c < 100 ? 2000 + c : c;
  if (/[a-z]/.test(parts[0])) return [year, a, b];
  if (/[a-z]/.test(parts[1]) || date.includes('.') || a === b) return [year, b, a];
  const settled = order ?? orderShownBy(a, b);
  if (settled) return settled === 'dmy' ? [year, b, a] : [year, a, b];
  const fix = 'Say which: --date-order dmy or --date-order mdy.';
  throw new InputError(`${quote(written)} may have the day or the month first`, fix);
}

function orderShownBy(first: number, second: number): DateOrder {
  if (first > 12) return 'dmy';
  return second > 12 ? 'mdy' : undefined;
}

/** The order of day and month, if some date in the bytes can be read only one way. */
export function dateOrderOf(bytes: Buffer): DateOrder {
  // This spares nearly every file the slow pattern.
  if (!/[/-]\d\d?[/-]\d{4},? \d|\/\d\d,? \d/.test(bytes.toString('latin1', 0, 16_384))) return undefined;
  const dates = bytes.toString('latin1').matchAll(/(?<![\d/-])(\d\d?)[/-](\d\d?)[/-](?:\d\d){1,2},? \d\d?:\d\d/g);
  for (const [, first, second] of dates) {
    const order = orderShownBy(Number(first), Number(second));
    if (order) return order;
  }
  return undefined;
}
