import { EARLIEST_DATE_MS } from '../../../core/duration.js';
import { EPOCH_UNITS_MS, LATEST_DATE_MS, type Notation } from '../../scan/row.js';
import { writtenInstant } from './dates.js';
import { tidyNumbers, writtenNumber } from './numbers.js';

/** An instant in any spelling that the scanners do not decode. A number that is no plausible date is an offset, if its unit is known. */
export function otherInstant(cell: string, notation: Notation, unitMs: number, offsetUnitMs: number): number {
  if (cell.length > 100) return Number.NaN;
  // Some exports turn a date into JSON text before they put it into a cell.
  const text = cell[0] === '"' || cell[0] === "'" ? cell.replace(/^["']+|["']+$/g, '') : cell;
  const number = text.includes(':') ? Number.NaN : writtenNumber(tidyNumbers(text), notation);
  if (Number.isNaN(number)) return writtenInstant(text, notation.dateOrder);
  const plausible = EPOCH_UNITS_MS.find((unit) => number * unit >= EARLIEST_DATE_MS && number * unit < LATEST_DATE_MS);
  const ms = number * (unitMs || plausible || offsetUnitMs || Number.NaN);
  return Math.abs(ms) < LATEST_DATE_MS ? ms : Number.NaN;
}

/** Whether a date on a whole second was written with no place for a fraction, rather than with one of zero. */
export function isCutToSeconds(text: string, ms: number): boolean {
  if (ms < EARLIEST_DATE_MS) return false;
  const time = text.indexOf(':');
  if (time >= 0) return !text.includes('.', time) && !text.includes(',', time);
  // Epoch seconds have ten digits, and one more where a float writes them with `.0`.
  return text.replace(/\D/g, '').length <= 11;
}
