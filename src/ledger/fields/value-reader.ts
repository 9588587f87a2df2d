import { roundMs, UNITS_MS } from '../../core/duration.js';
import { formatMs, quote } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { ReadingOptions } from '../../core/reading.js';
import { LIMITS } from '../limits.js';
import { cells } from '../scan/cells.js';
import { Decoding, plainValueOf } from '../scan/plain.js';
import type { Column } from './field-names.js';
import { RowError } from './row-error.js';
import { type WrittenDuration, writtenDuration } from './values/durations.js';
import { otherInstant } from './values/instants.js';
import { kindReader } from './values/kinds.js';
import { writtenUsd } from './values/numbers.js';
import { statusReaders } from './values/statuses.js';
import { UNKNOWN_WORD, type WordReader } from './values/words.js';

const NO_UNIT = -1;

/** Names so common that a value which is no instant shows the column to be something else. */
const DOUBTFUL_INSTANT = /(^|\.)(time|started|ended|begin)$/i;

const shown = ({ cell, name }: Column): string => `${name} ${quote(cells.text(cell))}`;

/** Reads the values that are more than plain digits in a known unit, and words the error where one cannot be read. */
export class ValueReader {
  readonly kinds: WordReader = kindReader();
  readonly statuses: Record<string, WordReader>;
  /** Milliseconds in `--unit`; 0 without it. */
  readonly givenUnitMs: number;

  constructor(options: ReadingOptions) {
    this.statuses = statusReaders(options);
    this.givenUnitMs = UNITS_MS.get(options.unit ?? '') ?? 0;
  }

  /** A number whose unit nobody gave yields to `betweenMs` (end − start), where that is known. */
  latency(column: Column, betweenMs: number): number {
    const ms = durationMs(column, this.givenUnitMs);
    if (ms !== NO_UNIT) return ms;
    if (betweenMs >= 0) return betweenMs;
    throw new InputError(`${shown(column)} has no unit`, 'Say which it is in: --unit ms, s, us or ns.');
  }

  /** Negative where it has no unit. */
  firstToken(column: Column): number {
    return durationMs(column, this.givenUnitMs);
  }

  /** A duration that a row can do without: NaN where it is not usable, as with a `timeout` of -1 for "none". */
  limit(column: Column): number {
    const { amount, unitMs } = amountOf(column);
    const ms = amount * (unitMs ?? (column.unitMs || this.givenUnitMs));
    return ms > 0 && ms <= LIMITS.durationMs ? roundMs(ms) : Number.NaN;
  }

  /** A number that is no date may be an offset, if `--unit` says of what. */
  instant(column: Column): number {
    const isDoubtful = !column.isMapped && DOUBTFUL_INSTANT.test(column.name);
    const ms = otherInstant(cells.text(column.cell), cells.notation, column.unitMs, isDoubtful ? 0 : this.givenUnitMs);
    if (isDoubtful || !Number.isNaN(ms)) return ms;
    const fix =
      'Write it like 2026-06-01T12:00:00.250Z or as an epoch number in the unit that its column names; an offset needs --unit.';
    throw new RowError(`${shown(column)} is not a date and time`, fix);
  }

  usd(column: Column): number {
    const usd = writtenUsd(cells.text(column.cell), cells.notation);
    if (usd >= 0 && usd < Number.POSITIVE_INFINITY) return usd;
    throw new RowError(
      `${shown(column)} is not a price in US dollars`,
      'Correct the row, or leave the column out with --field cost=none.',
    );
  }
}

function amountOf({ cell }: Column): WrittenDuration {
  const amount = plainValueOf(Decoding.Number, cell);
  return Number.isNaN(amount) ? writtenDuration(cells.text(cell), cells.notation) : { amount, unitMs: null };
}

/** Milliseconds, or `NO_UNIT`. A unit in the cell beats the column's, which beats `otherwiseUnitMs`. */
function durationMs(column: Column, otherwiseUnitMs: number): number {
  const { amount, unitMs } = amountOf(column);
  const factor = unitMs ?? (column.unitMs || otherwiseUnitMs);
  if (amount >= 0 && amount * factor <= LIMITS.durationMs) return factor === 0 ? NO_UNIT : roundMs(amount * factor);
  throw badDuration(shown(column), amount * (factor || 1));
}

export function badDuration(what: string, ms: number): RowError {
  if (Number.isNaN(ms)) return new RowError(`${what} is not a duration`, 'Write a number, or one like 1.2s.');
  if (ms < 0) return new RowError(`${what} is negative`, 'Time calls with a monotonic clock.');
  return new RowError(
    `${what} is over the limit of ${formatMs(LIMITS.durationMs)}`,
    'Check the unit, and that it is no instant.',
  );
}

/** A column that tells how a call went. */
export class StatusColumn {
  private readonly cell: number;

  constructor(
    private readonly column: Column,
    private readonly words: WordReader,
  ) {
    this.cell = column.cell;
  }

  /** A word that is not known is an error on a call, and nothing on other events. */
  read(isCall: boolean): number {
    const status = this.words.read(this.cell);
    if (status === UNKNOWN_WORD && isCall) throw unknownStatus(this.column.name, cells.text(this.cell).trim());
    return Math.max(status, 0);
  }
}

function unknownStatus(column: string, word: string): InputError {
  const fix = `Say what it means, like --status ${word.length <= 60 ? word : 'WORD'}=ok (or miss, error, timeout, cancelled).`;
  return new InputError(`${column} ${quote(word)} is not a known status`, fix);
}
