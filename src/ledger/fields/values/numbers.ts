import { quote } from '../../../core/format.js';
import { InputError } from '../../../core/input-error.js';
import type { Notation } from '../../scan/row.js';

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
  const meaning = hasExponent ? 'decimal' : notation[hasPoint ? 'point' : 'comma'];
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
