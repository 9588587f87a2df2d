import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, UNITS_MS } from '../../../core/duration.js';
import type { Notation } from '../../scan/row.js';
import { tidyNumbers, writtenNumber } from './numbers.js';

/** A cell's number, and the milliseconds in its unit if the cell gave one. */
interface WrittenDuration {
  amount: number;
  unitMs: number | null;
}

/** Months and years have no fixed length, so before the T only days count, and the others must be zero. */
const ISO_START = /^p(?:0+y)?(?:0+m)?(\d+[dw])?(?:t|$)/;

/** `1,234.5`, `1.2s`, `1m 30s`, `0:00:01.2` (Python and pandas) or ISO 8601's `P0DT0H0M1.2S`. The amount is NaN for anything else. */
export function writtenDuration(cell: string, notation: Notation): WrittenDuration {
  const text = tidyNumbers(cell).toLowerCase();
  const bare = writtenNumber(text, notation);
  if (!Number.isNaN(bare)) return { amount: bare, unitMs: null };
  const clock = /^(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$/.exec(text);
  if (!clock) return { amount: sumOfParts(text.replace(ISO_START, '$1'), notation), unitMs: 1 };
  const [days, hours, minutes, seconds] = clock.slice(1).map((part = '0') => Number(part.replace(',', '.')));
  return { amount: days * DAY_MS + hours * HOUR_MS + minutes * MINUTE_MS + seconds * SECOND_MS, unitMs: 1 };
}

function sumOfParts(text: string, notation: Notation): number {
  const parts = /([\d.,]+(?:e[-+]?\d+)?)\s*([a-zμ]+)\s*/y;
  const sign = text.startsWith('-') ? -1 : 1;
  parts.lastIndex = sign < 0 ? 1 : 0;
  let totalMs = 0;
  do {
    const part = parts.exec(text);
    if (!part) return Number.NaN;
    totalMs += writtenNumber(part[1], notation) * (UNITS_MS.get(part[2]) ?? Number.NaN);
  } while (parts.lastIndex < text.length);
  return sign * totalMs;
}
