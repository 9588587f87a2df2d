import { quote } from './format.js';
import { InputError, type Location } from './input-error.js';

export const SECOND_MS = 1000;
export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;
/** Time zones differ by whole quarters of an hour, and lie at most 14 hours from UTC. */
export const ZONE_STEP_MS: number = 15 * MINUTE_MS;
export const WIDEST_ZONE_MS: number = 14 * HOUR_MS;

/** The year 2000. An earlier instant is an offset, which says nothing of when something happened. */
export const EARLIEST_DATE_MS = 946_684_800_000;

const UNIT_SPELLINGS: [ms: number, spellings: string][] = [
  [1e-6, 'ns nano nanos nanosecond nanoseconds'],
  [1e-3, 'us µs μs usec micro micros microsecond microseconds'],
  [1, 'ms msec msecs milli millis millisecond milliseconds'],
  [SECOND_MS, 's sec secs second seconds'],
  [MINUTE_MS, 'm min mins minute minutes'],
  [HOUR_MS, 'h hr hrs hour hours'],
  [DAY_MS, 'd day days'],
  [7 * DAY_MS, 'w week weeks'],
];

/** Milliseconds in a unit, by its lower-case spelling. */
export const UNITS_MS: ReadonlyMap<string, number> = new Map(
  UNIT_SPELLINGS.flatMap(([ms, spellings]) => spellings.split(' ').map((spelling) => [spelling, ms] as const)),
);

/** Milliseconds in the unit of `--unit`; 0 without one. */
export const msInUnit = (unit = ''): number => UNITS_MS.get(unit) ?? 0;

/** The shortest spelling of the unit that has so many milliseconds. */
export const unitNameOf = (unitMs: number): string | undefined => [...UNITS_MS].find(([, ms]) => ms === unitMs)?.[0];

/** Times are kept to the microsecond, so this is less than any difference between two. */
export const HALF_MICROSECOND_MS = 0.0005;

/** Rounds to the microsecond, so that 0.7 s is 700 ms and a sum that should equal the budget does. */
export function roundMs(ms: number): number {
  return Math.floor(ms * 1000 + 0.5) / 1000;
}

/** Reads `700ms`, `2.5 s` or `1m30s`; null if the text is anything else. */
export function readDuration(text: string): number | null {
  const parts = /\s*(\d+(?:\.\d+)?|\.\d+)\s*([a-zµμ]+)\s*/y;
  const lowered = text.toLowerCase();
  let totalMs = 0;
  do {
    const part = parts.exec(lowered);
    const unitMs = part && UNITS_MS.get(part[2]);
    if (!unitMs) return null;
    totalMs += Number(part[1]) * unitMs;
  } while (parts.lastIndex < lowered.length);
  return Number.isFinite(totalMs) ? roundMs(totalMs) : null;
}

/** A duration that the user typed for `what` (a flag or a key). */
export function parseDuration(text: string, what: string, location?: Location): number {
  const ms = readDuration(text);
  if (ms !== null) return ms;
  const bare = text.trim();
  if (/^\d+(\.\d+)?$/.test(bare)) {
    throw new InputError(`${what} ${bare} has no unit`, `Write ${bare}s or ${bare}ms.`, location);
  }
  throw new InputError(`${what} ${quote(text)} is not a duration`, 'Write it like 700ms, 2.5s or 1m.', location);
}

/** The shortest exact spelling that `parseDuration` reads back: `800ms`, `2.5s`, `5m`. */
export function writeDuration(ms: number): string {
  for (const unit of ['d', 'h', 'm']) {
    const count = ms / (UNITS_MS.get(unit) ?? 1);
    if (count >= 1 && Number.isInteger(count)) return `${count}${unit}`;
  }
  return ms >= SECOND_MS && ms % 10 === 0 ? `${ms / SECOND_MS}s` : `${roundMs(ms)}ms`;
}
