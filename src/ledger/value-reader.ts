import { roundMs, UNITS_MS } from '../core/duration.js';
import { formatMs, quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import type { ReadingOptions } from '../core/reading.js';
import type { Cells } from './cells.js';
import type { Column } from './field-names.js';
import { LIMITS } from './limits.js';
import { RowError } from './row-error.js';
import { writtenDuration } from './values/durations.js';
import { InstantReader } from './values/instants.js';
import { kindReader } from './values/kinds.js';
import { plainNumber, readUsd } from './values/numbers.js';
import { type StatusRole, statusReaders } from './values/statuses.js';
import type { WordReader } from './values/words.js';

/** What `duration` gives for a number to which neither the column nor the cell gives a unit. */
const NO_UNIT = -1;

/** Names so common that a value which is no instant shows the column to be something else. */
const DOUBTFUL_INSTANT = /(^|\.)(time|started|ended|begin)$/i;

const shown = (cells: Cells, { name, cell }: Column): string => `${name} ${quote(cells.text(cell))}`;

/** Reads one cell as a duration, an instant or a price, and words the error where it is none. */
export class ValueReader {
  readonly instants: InstantReader = new InstantReader();
  readonly kinds: WordReader = kindReader();
  readonly statuses: Record<StatusRole, WordReader>;
  /** Milliseconds in `--unit`; 0 without it. */
  readonly givenUnitMs: number;

  constructor(options: ReadingOptions) {
    this.statuses = statusReaders(options);
    this.givenUnitMs = UNITS_MS.get(options.unit ?? '') ?? 0;
  }

  /** A bare number is `betweenMs` (end − start) where that is known, unless the user named both column and unit. */
  latency(cells: Cells, column: Column, betweenMs: number): number {
    const takesUnit = column.isMapped || !(betweenMs >= 0);
    const ms = this.duration(cells, column, takesUnit ? this.givenUnitMs : 0);
    if (ms !== NO_UNIT) return ms;
    if (betweenMs >= 0) return betweenMs;
    throw new InputError(`${shown(cells, column)} has no unit`, 'Say which it is in: --unit ms, s, us or ns.');
  }

  /** Negative where it has no unit. */
  firstToken(cells: Cells, column: Column): number {
    return this.duration(cells, column, this.givenUnitMs);
  }

  /** Milliseconds, or `NO_UNIT`. A unit in the cell beats the column's, which beats `otherwiseUnitMs`. */
  private duration(cells: Cells, column: Column, otherwiseUnitMs: number): number {
    const unitMs = column.unitMs || otherwiseUnitMs;
    const ms = plainNumber(cells, column.cell) * unitMs;
    return ms > 0 && ms <= LIMITS.durationMs ? roundMs(ms) : otherDuration(cells, column, unitMs);
  }

  /** A duration that a row can do without: NaN where it is not usable, as with a `timeout` of -1 for "none". */
  limit(cells: Cells, column: Column): number {
    const amount = plainNumber(cells, column.cell);
    const written = Number.isNaN(amount) ? writtenDuration(cells.text(column.cell), cells.notation) : null;
    const ms = (written?.amount ?? amount) * (written?.unitMs ?? (column.unitMs || this.givenUnitMs));
    return ms > 0 && ms <= LIMITS.durationMs ? roundMs(ms) : Number.NaN;
  }

  instant(cells: Cells, column: Column): number {
    const ms = this.instants.read(cells, column.cell, column.unitMs);
    return Number.isNaN(ms) ? this.offset(cells, column) : ms;
  }

  usd(cells: Cells, column: Column): number {
    const usd = readUsd(cells, column.cell);
    if (usd >= 0 && usd < Number.POSITIVE_INFINITY) return usd;
    throw new RowError(
      `${shown(cells, column)} is not a price in US dollars`,
      'Correct the row, or leave the column out with --field cost=none.',
    );
  }

  /** A number that is no date may be an offset, if `--unit` says of what. */
  private offset(cells: Cells, column: Column): number {
    if (!column.isMapped && DOUBTFUL_INSTANT.test(column.name)) return Number.NaN;
    const ms = this.givenUnitMs ? this.instants.read(cells, column.cell, this.givenUnitMs) : Number.NaN;
    if (!Number.isNaN(ms)) return ms;
    const fix = 'Write it like 2026-06-01T12:00:00.250Z or as an epoch number; an offset needs --unit.';
    throw new RowError(`${shown(cells, column)} is not a date and time`, fix);
  }
}

export function badDuration(what: string, ms: number): RowError {
  if (Number.isNaN(ms)) return new RowError(`${what} is not a duration`, 'Write a number, or one like 1.2s.');
  if (ms < 0) return new RowError(`${what} is negative`, 'Time calls with a monotonic clock.');
  return new RowError(
    `${what} is over the limit of ${formatMs(LIMITS.durationMs)}`,
    'Check the unit, and that it is no instant.',
  );
}

function otherDuration(cells: Cells, column: Column, columnUnitMs: number): number {
  const plain = plainNumber(cells, column.cell);
  const { amount, unitMs } = Number.isNaN(plain)
    ? writtenDuration(cells.text(column.cell), cells.notation)
    : { amount: plain, unitMs: null };
  const factor = unitMs ?? columnUnitMs;
  if (amount >= 0 && amount * factor <= LIMITS.durationMs) return factor === 0 ? NO_UNIT : roundMs(amount * factor);
  throw badDuration(shown(cells, column), amount * (factor || 1));
}
