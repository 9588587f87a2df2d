import { msInUnit, roundMs } from '../../core/duration.js';
import { formatMs } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { ReadingOptions } from '../../core/reading.js';
import { LIMITS } from '../limits.js';
import type { Row } from '../scan/row.js';
import { shownValue } from '../table/free-text.js';
import type { ColumnChoice } from './choices.js';
import { RowError } from './row-error.js';
import { writtenDuration } from './values/durations.js';
import { otherInstant } from './values/instants.js';
import { writtenUsd } from './values/numbers.js';

/** Names so common that a value which is no instant shows the column to be something else. */
const DOUBTFUL_INSTANT = /(^|\.)(time|started|ended|begin)$/i;

const shown = (row: Row, { cell, name }: ColumnChoice): string => shownValue(name, row.text(cell));

/** Reads the duration, instant or price in a column that has been picked, and words the error where it cannot. */
export class ValueReader {
  /** Milliseconds in `--unit`; 0 without it. */
  private readonly givenUnitMs: number;

  constructor(options: ReadingOptions) {
    this.givenUnitMs = msInUnit(options.unit);
  }

  /** A number whose unit nobody gave yields to `betweenMs` (end − start), where that is known. */
  latency(row: Row, column: ColumnChoice, betweenMs: number): number {
    const ms = this.duration(row, column);
    if (ms >= 0) return ms;
    if (betweenMs >= 0) return betweenMs;
    throw new InputError(`${shown(row, column)} has no unit`, 'Say which it is in: --unit ms, s, us or ns.');
  }

  /** NaN for a number whose unit nobody gave. */
  duration(row: Row, column: ColumnChoice): number {
    const ms = column.plain * (column.unitMs || this.givenUnitMs);
    return ms > 0 && ms <= LIMITS.durationMs ? roundMs(ms) : this.otherDuration(row, column);
  }

  /** A duration that a row can do without: NaN where it is not usable, as with a `timeout` of -1 for "none". */
  limit(row: Row, column: ColumnChoice): number {
    const { amount, unitMs } = this.amountOf(row, column);
    const ms = amount * unitMs;
    return ms > 0 && ms <= LIMITS.durationMs ? roundMs(ms) : Number.NaN;
  }

  instant(row: Row, column: ColumnChoice): number {
    return column.plain >= 0 ? column.plain : this.otherInstant(row, column);
  }

  usd(row: Row, column: ColumnChoice): number {
    if (column.plain >= 0) return column.plain;
    const usd = writtenUsd(row.text(column.cell), row.notation());
    if (usd >= 0 && usd < Number.POSITIVE_INFINITY) return usd;
    throw new RowError(
      `${shown(row, column)} is not a price in US dollars`,
      'Correct the row, or leave the column out with --field cost=none.',
    );
  }

  private otherDuration(row: Row, column: ColumnChoice): number {
    const { amount, unitMs } = this.amountOf(row, column);
    if (!(amount >= 0 && amount * unitMs <= LIMITS.durationMs))
      throw badDuration(shown(row, column), amount * (unitMs || 1));
    return unitMs === 0 ? Number.NaN : roundMs(amount * unitMs);
  }

  /** A unit in the cell beats the column's, which beats that of `--unit`. Without any it is 0. */
  private amountOf(row: Row, column: ColumnChoice): { amount: number; unitMs: number } {
    const { amount, unitMs } =
      column.plain >= 0
        ? { amount: column.plain, unitMs: null }
        : writtenDuration(row.text(column.cell), row.notation());
    return { amount, unitMs: unitMs ?? (column.unitMs || this.givenUnitMs) };
  }

  /** A number that is no date may be an offset, if `--unit` says of what. */
  private otherInstant(row: Row, column: ColumnChoice): number {
    const isDoubtful = (): boolean => !column.isMapped && DOUBTFUL_INSTANT.test(column.name);
    const ms = row.instant(column.cell, () =>
      otherInstant(row.text(column.cell), row.notation(), column.unitMs, isDoubtful() ? 0 : this.givenUnitMs),
    );
    if (!Number.isNaN(ms) || isDoubtful()) return ms;
    const fix =
      'Write it like 2026-06-01T12:00:00.250Z or as an epoch number in the unit that its column names; an offset needs --unit.';
    throw new RowError(`${shown(row, column)} is not a date and time`, fix);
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
