import { parseDuration } from '../../core/duration.js';
import { printable, quote } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { didYouMean } from '../../stats/nearest-name.js';
import { type Change, inQuotes } from './change.js';

const FORMS: Record<Change['type'], { example: string; pattern: RegExp }> = {
  timeout: { example: 'timeout search/free 800ms', pattern: /^(.*\S)\s+([-\d.][\w.,]*(?: [a-z]+)?)$/is },
  skip: { example: 'skip search/free', pattern: /^(.+)$/s },
  order: { example: 'order search paid,free', pattern: /^(.+\s.+)$/s },
  parallel: { example: 'parallel fetch', pattern: /^(.+)$/s },
  speedup: { example: 'speedup write 30%', pattern: /^(.*\S)\s+([-\d.]+ ?%?)$/s },
  cap: { example: 'cap search 3', pattern: /^(.*\S)\s+([-\d.]+)$/s },
};

/** A change whose form is right, and whose names are yet to be found in a ledger. */
export interface ParsedChange {
  text: string;
  type: Change['type'];
  /** The step, with its provider or providers. */
  names: string;
  /** Milliseconds, percent or calls. */
  amount: number;
}

/** Checks all that can be checked without a ledger, so that a slip is refused before a long read. */
export function parseChange(text: string): ParsedChange {
  const [, verb, rest] = /^(\S*)\s*(.*)$/s.exec(text.trim()) ?? [];
  if (!Object.hasOwn(FORMS, verb.toLowerCase())) {
    throw new InputError(`--try ${quote(text)} is not a change`, didYouMean(verb, Object.keys(FORMS)));
  }
  const type = verb.toLowerCase() as Change['type'];
  const [, names, amount] = FORMS[type].pattern.exec(rest) ?? [];
  if (names === undefined) throw misspelt({ text, type }, 'is not complete');
  return { text, type, names, amount: amount === undefined ? 0 : readAmount({ text, type }, amount) };
}

function readAmount(parsed: Pick<ParsedChange, 'text' | 'type'>, text: string): number {
  if (parsed.type === 'timeout') {
    const ms = parseDuration(text, 'the timeout');
    if (ms === 0) throw misspelt(parsed, 'leaves no time at all');
    return ms;
  }
  const amount = Number(text.replace('%', ''));
  if (parsed.type === 'cap' && !(Number.isSafeInteger(amount) && amount >= 0)) {
    throw misspelt(parsed, 'needs a whole number of calls');
  }
  if (parsed.type === 'speedup' && !(text.endsWith('%') && amount >= 0 && amount <= 100)) {
    throw misspelt(parsed, 'needs a share from 0% to 100%');
  }
  return amount;
}

export function misspelt({ text, type }: Pick<ParsedChange, 'text' | 'type'>, problem: string): InputError {
  return new InputError(`--try ${quote(text)} ${problem}`, `Write it like --try '${FORMS[type].example}'.`);
}

/** Whether a name survives being shown, copied and trimmed. */
export function needsQuotes(name: string): boolean {
  return name === '' || name !== printable(name).trim();
}

/** Each name that `text` starts with, and what follows it: quoted names first, then the longest. */
export function leadingNames(text: string, names: Iterable<string>): { name: string; rest: string }[] {
  const matches = (spell: (name: string) => string): { name: string; rest: string }[] =>
    [...names]
      .filter((name) => spell(name) !== '' && text.startsWith(spell(name)))
      .map((name) => ({ name, rest: text.slice(spell(name).length) }))
      .sort((a, b) => a.rest.length - b.rest.length);
  return [...(text.startsWith('"') ? matches(inQuotes) : []), ...matches((name) => name)];
}
