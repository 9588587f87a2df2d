import { SECOND_MS, writeDuration } from '../core/duration.js';
import { tidy } from '../core/format.js';
import type { Matcher } from './matcher.js';

/** A PromQL string. Go reads every escape that JSON writes. */
export const promString = (text: string): string => JSON.stringify(text);

/** A pattern that matches just this text. */
export const literalPattern = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Only Prometheus 3 holds names that need quotes. */
export const promLabel = (name: string): string => (/^[a-z_]\w*$/i.test(name) ? name : promString(name));

export function selector(name: string, matchers: readonly Matcher[]): string {
  const texts = matchers.map(({ label, operator, value }) => `${promLabel(label)}${operator}${promString(value)}`);
  if (!/^[a-z_:][\w:]*$/i.test(name)) return `{${[`__name__=${promString(name)}`, ...texts].join(', ')}}`;
  return texts.length > 0 ? `${name}{${texts.join(', ')}}` : name;
}

/** PromQL takes no fraction in a duration. */
export function promDuration(ms: number): string {
  const text = writeDuration(Math.max(SECOND_MS, Math.round(ms)));
  return text.includes('.') ? `${Math.round(ms)}ms` : text;
}

/** The bucket that holds every value. */
export const EVERY_VALUE: Matcher = { label: 'le', operator: '=', value: '+Inf' };

/**
 * Matches a boundary in each way that it is stored. Prometheus 2 keeps what the client wrote, and Prometheus 3 writes
 * `8.0`. Go writes very large and very small numbers like `8e+06`, and Java like `1.6E7`.
 */
export function boundMatcher(bound: number): Matcher {
  if (bound === Number.POSITIVE_INFINITY) return EVERY_VALUE;
  const value = tidy(bound);
  const [digits, exponent] = value.toExponential().split('e');
  const spellings = [String(value)];
  if (Number.isInteger(value)) spellings.push(`${value}.0`);
  if (value >= 1e6 || value < 1e-4) spellings.push(`${digits}e${exponent[0]}${exponent.slice(1).padStart(2, '0')}`);
  if (value >= 1e7 || value < 1e-3) spellings.push(`${digits.padEnd(3, '.0')}E${Number(exponent)}`);
  return spellings.length === 1
    ? { label: 'le', operator: '=', value: spellings[0] }
    : { label: 'le', operator: '=~', value: spellings.map(literalPattern).join('|') };
}
