import { writeDuration } from '../../core/duration.js';

/** A change to an agent. A null provider stands for all of the step's. */
export type Change =
  | { type: 'timeout'; step: string; provider: string | null; ms: number }
  | { type: 'speedup'; step: string; provider: string | null; percent: number }
  | { type: 'skip'; step: string; provider: string }
  | { type: 'order'; step: string; providers: string[] }
  | { type: 'parallel'; step: string }
  | { type: 'cap'; step: string; calls: number };

/** The providers that a ledger shows for each step. */
export type Catalogue = ReadonlyMap<string, readonly string[]>;

export const providerOf = (change: Change): string | null => ('provider' in change ? change.provider : null);

/** Whether two changes set the same thing. */
export function collide(a: Change, b: Change): boolean {
  return a.type === b.type && a.step === b.step && providerOf(a) === providerOf(b);
}

/** A change in words, with each name as `spell` gives it. */
export function spellChange(change: Change, spell: (name: string) => string): string {
  const provider = providerOf(change);
  const head = `${change.type} ${spell(change.step)}${provider === null ? '' : `/${spell(provider)}`}`;
  switch (change.type) {
    case 'timeout':
      return `${head} ${writeDuration(change.ms)}`;
    case 'speedup':
      return `${head} ${change.percent}%`;
    case 'order':
      return `${head} ${change.providers.map(spell).join(',')}`;
    case 'cap':
      return `${head} ${change.calls}`;
    default:
      return head;
  }
}

/** A name in double quotes, as both JSON and YAML read it, with nothing in it that a terminal would act on. */
export function inQuotes(name: string): string {
  return JSON.stringify(name).replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029\ufffe\uffff]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
