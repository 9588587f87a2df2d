import { quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { underscored } from './conventions.js';
import type { Labels } from './series.js';

const OPPOSITES = { '=': '!=', '!=': '=', '=~': '!~', '!~': '=~' } as const;

/** One label matcher of PromQL. */
export interface Matcher {
  label: string;
  operator: keyof typeof OPPOSITES;
  value: string;
}

/** Reads `job="agent"` or `status=~"a|b"`. The quotes may be missing, as they are once a shell has taken them. */
export function parseMatcher(text: string, flag: string): Matcher {
  const [, label, operator, written] = /^\s*\{?\s*([a-z_][\w.]*)\s*(=~|!~|!=|=)\s*(.*)$/is.exec(text) ?? [];
  const value = label && matcherValue((/^\s*\{/.test(text) ? written.replace(/\}\s*$/, '') : written).trim());
  if (value === undefined) {
    const fix = `Write one matcher, like ${flag} 'status="cancelled"' or ${flag} 'job=~"agent-.*"'.`;
    throw new InputError(`${flag} ${quote(text)} is not a label matcher`, fix);
  }
  const matcher = { label: underscored(label), operator: operator as Matcher['operator'], value };
  try {
    predicateOf(matcher);
  } catch {
    const fix = 'Mend it, or match the text itself with = or !=.';
    throw new InputError(`${flag} ${quote(value)} is not a regular expression that Prometheus takes`, fix);
  }
  return matcher;
}

function matcherValue(written: string): string | undefined {
  if (!/^["']/.test(written)) return /,\s*[\w.]+\s*(=|!=|!~)/.test(written) ? undefined : written;
  const inner = /^(["'])((?:(?!\1)[^\\]|\\.)*)\1$/s.exec(written)?.[2];
  return inner === undefined ? undefined : unescapeLabel(inner);
}

export function unescapeLabel(text: string): string {
  return text.replace(/\\([\\"n])/g, (_, letter) => (letter === 'n' ? '\n' : letter));
}

export function opposite(matcher: Matcher): Matcher {
  return { ...matcher, operator: OPPOSITES[matcher.operator] };
}

/** The matcher as Prometheus applies it: a missing label is empty, and a pattern has to match all of the value. */
export function predicateOf({ label, operator, value }: Matcher): (labels: Labels) => boolean {
  const pattern = operator.endsWith('~') ? patternOf(value) : null;
  return (labels) => {
    const text = labels.get(label) ?? '';
    return (pattern ? pattern.test(text) : text === value) === operator.startsWith('=');
  };
}

function patternOf(source: string): RegExp {
  if (/\(\?<?[=!]|(?<!\\)\\[1-9]/.test(source)) throw new SyntaxError('RE2 has no look-around and no back-reference');
  const bare = source.replace(/^\(\?i\)/, '');
  return new RegExp(`^(?:${bare === '' ? '' : new RegExp(bare).source})$`, bare === source ? 's' : 'is');
}
