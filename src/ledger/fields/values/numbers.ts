import { quote } from '../../../core/format.js';
import { InputError } from '../../../core/input-error.js';
import { Ascii, isDigit } from '../../scan/ascii.js';
import { cells, type Notation } from '../../scan/cells.js';

const EXACT_DIGITS = 15;
export const POWERS_OF_TEN: Float64Array = Float64Array.from({ length: 100 }, (_, power) => Number(`1e${power}`));

/** Reads digits with at most one decimal mark into `cells.plain`. Gives the offset after them. */
export function readNumber(from: number, cell: number, decimalMark: number): number {
  const { bytes, plain } = cells;
  let digits = 0;
  let at = from;
  for (; isDigit(bytes[at]); at++) digits = digits * 10 + (bytes[at] - Ascii.Zero);
  if (at === from || at - from > EXACT_DIGITS) return from;
  plain[cell] = digits;
  if (bytes[at] !== decimalMark) return at;
  const decimalsFrom = ++at;
  for (; at <= from + EXACT_DIGITS && isDigit(bytes[at]); at++) digits = digits * 10 + (bytes[at] - Ascii.Zero);
  plain[cell] = digits / POWERS_OF_TEN[at - decimalsFrom];
  // Later decimals are far below a microsecond, or a trillionth of a dollar.
  while (isDigit(bytes[at])) at++;
  return at;
}

/** Scales the number in `cells.plain` by a negative exponent, as Python writes a small price: `2e-05`. Gives the offset after it. */
export function readExponent(from: number, cell: number): number {
  const { bytes, plain } = cells;
  if ((bytes[from] | Ascii.Space) !== Ascii.LowerE || bytes[from + 1] !== Ascii.Dash || !isDigit(bytes[from + 2]))
    return from;
  const isLong = isDigit(bytes[from + 3]);
  const first = bytes[from + 2] - Ascii.Zero;
  plain[cell] /= POWERS_OF_TEN[isLong ? 10 * first + bytes[from + 3] - Ascii.Zero : first];
  return from + (isLong ? 4 : 3);
}

/** Thousands, or a decimal: the number alone does not say. */
export const AMBIGUOUS_NUMBER = /^[1-9]\d{0,2}[.,]\d{3}$/;

/** The mark that a number shows to be its decimal mark, by having it or by using the other for thousands. */
export function decimalMarkOf(number: string): '.' | ',' | null {
  if (AMBIGUOUS_NUMBER.test(number)) return null;
  if (/^[1-9]\d{0,2}(,\d{3}){2,}$|^(\d*|[1-9]\d{0,2}(,\d{3})+)\.\d*$/.test(number)) return '.';
  if (/^[1-9]\d{0,2}(\.\d{3}){2,}$|^(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+$/.test(number)) return ',';
  return null;
}

/** Evens out full-width digits, typeset minus signs, and spaces or apostrophes between thousands. */
export function tidyNumbers(text: string): string {
  return text
    .normalize('NFKC')
    .replace('−', '-')
    .replace(/(?<=\d)[ '’](?=\d{3}(?!\d))/g, '');
}

/** A number as people and spreadsheets write it: `1,234.5`, `1.234,5`, `1.2e3`. NaN if it is none. */
export function writtenNumber(text: string, notation: Notation): number {
  const [, sign, number, exponent = ''] = /^([-+]?)([\d.,]+)(e[-+]?\d+)?$/i.exec(text) ?? [];
  if (number === undefined) return Number.NaN;
  if (/^\d+$/.test(number)) return Number(text);
  const mark = AMBIGUOUS_NUMBER.test(number) ? settledMark(number, exponent !== '', notation) : decimalMarkOf(number);
  if (mark === null) return Number.NaN;
  return Number(sign + number.replaceAll(mark === '.' ? ',' : '.', '').replace(',', '.') + exponent);
}

function settledMark(number: string, hasExponent: boolean, notation: Notation): '.' | ',' {
  const hasPoint = number.includes('.');
  const meaning = hasExponent ? 'decimal' : hasPoint ? notation.point : notation.comma;
  if (meaning !== null) return hasPoint === (meaning === 'decimal') ? '.' : ',';
  throw new InputError(
    `${quote(number)} may be ${number.replace(/[.,]/, '')} or ${number.replace(',', '.')}`,
    'Say which is the decimal mark: --decimal point or --decimal comma.',
  );
}

/** A price in US dollars, with or without its sign or code. NaN if it is none. */
export function writtenUsd(text: string, notation: Notation): number {
  return writtenNumber(tidyNumbers(text).replace(/\s*(US\$|USD|\$)\s*/i, ''), notation);
}
