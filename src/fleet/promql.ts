import { SECOND_MS, writeDuration } from '../core/duration.js';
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
