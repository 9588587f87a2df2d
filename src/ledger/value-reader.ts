import { roundMs, UNITS_MS } from '../core/duration.js';
import { formatMs, quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import type { ReadingOptions } from '../core/reading.js';
import type { Binding } from './binding.js';
import { cells } from './cells.js';
import type { Column } from './field-names.js';
import { LIMITS } from './limits.js';
import { RowError } from './row-error.js';
import { type WrittenDuration, writtenDuration } from './values/durations.js';
import { otherInstant } from './values/instants.js';
import { kindReader } from './values/kinds.js';
import { plainNumber, writtenUsd } from './values/numbers.js';
import { type StatusRole, statusReaders } from './values/statuses.js';
import { UNKNOWN_WORD, type WordReader } from './values/words.js';

/** One value, and the column that it stands in. */
export interface Cell {
  cell: number;
  column: Column;
}

const NO_UNIT = -1;

/** Names so common that a value which is no instant shows the column to be something else. */
const DOUBTFUL_INSTANT = /(^|\.)(time|started|ended|begin)$/i;

const shown = ({ cell, column }: Cell): string => `${column.name} ${quote(cells.text(cell))}`;

/** Reads the values that are more than plain digits in a known unit, and words the error where one cannot be read. */
export class ValueReader {
  readonly kinds: WordReader = kindReader();
  readonly statuses: Record<StatusRole, WordReader>;
  /** Milliseconds in `--unit`; 0 without it. */
  private readonly givenUnitMs: number;

  constructor(options: ReadingOptions) {
    this.statuses = statusReaders(options);
    this.givenUnitMs = UNITS_MS.get(options.unit ?? '') ?? 0;
  }

  /** A number whose unit nobody gave yields to `betweenMs` (end − start), where that is known. */
  latency(cell: Cell, betweenMs: number): number {
    const ms = durationMs(cell, this.givenUnitMs);
    if (ms !== NO_UNIT) return ms;
    if (betweenMs >= 0) return betweenMs;
    throw new InputError(`${shown(cell)} has no unit`, 'Say which it is in: --unit ms, s, us or ns.');
  }

  /** Negative where it has no unit. */
  firstToken(cell: Cell): number {
    return durationMs(cell, this.givenUnitMs);
  }

  /** A duration that a row can do without: NaN where it is not usable, as with a `timeout` of -1 for "none". */
  limit(cell: Cell): number {
    const { amount, unitMs } = amountOf(cell);
    const ms = amount * (unitMs ?? (cell.column.unitMs || this.givenUnitMs));
    return ms > 0 && ms <= LIMITS.durationMs ? roundMs(ms) : Number.NaN;
  }

  /** A number that is no date may be an offset, if `--unit` says of what. */
  instant(value: Cell): number {
    const { cell, column } = value;
    const isDoubtful = !column.isMapped && DOUBTFUL_INSTANT.test(column.name);
    const ms = otherInstant(cells.text(cell), cells.notation, column.unitMs, isDoubtful ? 0 : this.givenUnitMs);
    if (isDoubtful || !Number.isNaN(ms)) return ms;
    const fix = 'Write it like 2026-06-01T12:00:00.250Z or as an epoch number; an offset needs --unit.';
    throw new RowError(`${shown(value)} is not a date and time`, fix);
  }

  usd(value: Cell): number {
    const usd = writtenUsd(cells.text(value.cell), cells.notation);
    if (usd >= 0 && usd < Number.POSITIVE_INFINITY) return usd;
    throw new RowError(
      `${shown(value)} is not a price in US dollars`,
      'Correct the row, or leave the column out with --field cost=none.',
    );
  }

  /** The status of a row with a word that is not known. That is an error on a call, and nothing on other events. */
  checkStatus(binding: Binding, base: number, isCall: boolean): number {
    let worst = 0;
    for (const role of binding.statusRoles) {
      for (const column of binding.columns[role]) {
        const status = this.statuses[role].read(base + column.cell);
        if (status === UNKNOWN_WORD && isCall) throw unknownStatus(column.name, cells.text(base + column.cell).trim());
        worst = Math.max(worst, status);
      }
    }
    return worst;
  }
}

function amountOf({ cell }: Cell): WrittenDuration {
  const amount = plainNumber(cells.from[cell], cells.to[cell]);
  return Number.isNaN(amount) ? writtenDuration(cells.text(cell), cells.notation) : { amount, unitMs: null };
}

/** Milliseconds, or `NO_UNIT`. A unit in the cell beats the column's, which beats `otherwiseUnitMs`. */
function durationMs(cell: Cell, otherwiseUnitMs: number): number {
  const { amount, unitMs } = amountOf(cell);
  const factor = unitMs ?? (cell.column.unitMs || otherwiseUnitMs);
  if (amount >= 0 && amount * factor <= LIMITS.durationMs) return factor === 0 ? NO_UNIT : roundMs(amount * factor);
  throw badDuration(shown(cell), amount * (factor || 1));
}

export function badDuration(what: string, ms: number): RowError {
  if (Number.isNaN(ms)) return new RowError(`${what} is not a duration`, 'Write a number, or one like 1.2s.');
  if (ms < 0) return new RowError(`${what} is negative`, 'Time calls with a monotonic clock.');
  return new RowError(
    `${what} is over the limit of ${formatMs(LIMITS.durationMs)}`,
    'Check the unit, and that it is no instant.',
  );
}

function unknownStatus(column: string, word: string): InputError {
  const fix = `Say what it means, like --status ${word.length <= 60 ? word : 'WORD'}=ok (or miss, error, timeout, cancelled).`;
  return new InputError(`${column} ${quote(word)} is not a known status`, fix);
}
