import { foldName } from '../../analysis/match-design.js';
import { printable, quote, unicodeEscape } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { didYouMean } from '../../stats/nearest-name.js';
import type { RecordedFlow } from '../replay/recorded-flow.js';
import { type Change, type ChangeDefinition, changeOf, collide, keyOf } from './change.js';
import { CHANGES } from './table.js';

// Names may hold spaces, slashes and commas, so a change is not split at those: it is matched against the ledger's names.

/** The names that a change may use. */
export interface Catalogue {
  /** By step. */
  providers: ReadonlyMap<string, readonly string[]>;
  models: readonly string[];
}

/** A change whose form is right, and whose names are yet to be found in a ledger. */
export interface ParsedChange {
  text: string;
  definition: ChangeDefinition;
  /** The step and any other names, as they were typed. */
  names: string;
  amount: number;
}

export function catalogueOf(flows: readonly RecordedFlow[]): Catalogue {
  const providers = new Map<string, string[]>();
  for (const { name, rungs } of flows.flatMap(({ steps }) => [...steps.values()])) {
    providers.set(name, [...new Set([...(providers.get(name) ?? []), ...rungs.map(({ provider }) => provider)])]);
  }
  return {
    providers,
    // Finding the models takes a pass over the ledger, which only a swap needs.
    get models(): string[] {
      return [...(flows[0]?.ledger.models.all.keys() ?? [])];
    },
  };
}

/** The changes that name a step, and a provider, that a flow's runs have. */
export function changesIn({ steps }: RecordedFlow, changes: readonly Change[]): Change[] {
  return changes.filter((change) => {
    const named = change.definition.argument.names === 'providers' ? change.names : [change.provider];
    return steps.get(change.step)?.rungs.some(({ provider }) => named.includes(provider) || named.includes(null));
  });
}

/** Checks all that can be checked without a ledger, so that a slip is refused before a long read. */
export function parseChange(text: string): ParsedChange {
  const [, verb, rest] = /^(\S*)\s*(.*)$/s.exec(text.trim()) ?? [];
  const definition = CHANGES.find((known) => known.verb === verb.toLowerCase());
  if (!definition) {
    const verbs = CHANGES.map((known) => known.verb);
    throw new InputError(`--try ${quote(text)} is not a change`, didYouMean(verb, verbs));
  }
  const [, names, amountText = ''] = definition.argument.pattern.exec(rest) ?? [];
  if (names === undefined) throw misspelt({ text, definition }, 'is not complete');
  const amount = definition.argument.parse(amountText);
  if (typeof amount !== 'number') throw misspelt({ text, definition }, amount.problem);
  return { text, definition, names, amount };
}

/** The changes that were asked for, with their names found in the ledger. */
export function resolveChanges(asked: readonly ParsedChange[], catalogue: Catalogue): Change[] {
  const changes = asked.map((parsed) => {
    const change = resolve(parsed, catalogue);
    if (change instanceof InputError) throw change;
    return change;
  });
  for (const [i, change] of changes.entries()) {
    const first = changes.findIndex((other) => collide(change, other));
    if (keyOf(changes[first]) === keyOf(change)) continue;
    const problem = `--try ${quote(asked[first].text)} and ${quote(asked[i].text)} set the same thing`;
    throw new InputError(problem, 'Changes are tried together. To compare two, run the command once for each.');
  }
  return changes;
}

/** A change as `--try` takes it back. Names are quoted only where they would be misread. */
export function printChange(change: Change, catalogue: Catalogue): string {
  const survivesCopying = (name: string): boolean => name !== '' && name === printable(name).trim();
  const plain = spellChange(change, (name) => (survivesCopying(name) ? name : inQuotes(name)));
  const read = resolve(parseChange(plain), catalogue);
  return !(read instanceof InputError) && keyOf(read) === keyOf(change) ? plain : spellChange(change, inQuotes);
}

function spellChange(change: Change, spell: (name: string) => string): string {
  const { definition, step, provider } = change;
  const target = provider === null ? spell(step) : `${spell(step)}/${spell(provider)}`;
  return `${definition.verb} ${target} ${definition.argument.print(change, spell)}`.trimEnd();
}

/** A name in double quotes, with nothing in it that a terminal would act on. */
function inQuotes(name: string): string {
  return JSON.stringify(name).replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029\ufffe\uffff]/gu, unicodeEscape);
}

function resolve(parsed: ParsedChange, catalogue: Catalogue): Change | InputError {
  const { names } = parsed.definition.argument;
  const complete = { providers: withList, model: withModel, none: withProvider }[names ?? 'none'];
  const readings = leadingNames(parsed.names, [...catalogue.providers.keys()])
    .filter(({ rest }) => (names ? /^\s/ : /^(\/|$)/).test(rest))
    .map(({ name, rest }) => complete(parsed, name, rest, catalogue));
  return readings.find((reading) => !(reading instanceof InputError)) ?? readings[0] ?? unknownStep(parsed, catalogue);
}

function withProvider(parsed: ParsedChange, step: string, rest: string, catalogue: Catalogue): Change | InputError {
  const { definition, amount } = parsed;
  if (rest === '') {
    return definition.target === 'rung'
      ? misspelt(parsed, 'names no provider')
      : changeOf(definition, step, { amount });
  }
  if (definition.target === 'step') return misspelt(parsed, 'takes a step without a provider');
  const known = catalogue.providers.get(step) ?? [];
  const provider = leadingNames(rest.slice(1), known).find((found) => found.rest === '')?.name;
  if (provider === undefined) return unseenProvider(step, rest.slice(1), known);
  return changeOf(definition, step, { provider, amount });
}

function withList(parsed: ParsedChange, step: string, list: string, catalogue: Catalogue): Change | InputError {
  const known = catalogue.providers.get(step) ?? [];
  const names: string[] = [];
  for (let left = list.trim(); left !== ''; ) {
    const found = leadingNames(left, known).find(({ rest }) => /^\s*(,|$)/.test(rest));
    if (!found) return unseenProvider(step, left.split(',')[0].trim(), known);
    if (names.includes(found.name)) return misspelt(parsed, `names ${quote(found.name)} twice`);
    names.push(found.name);
    left = found.rest.replace(/^\s*,?\s*/, '');
  }
  return changeOf(parsed.definition, step, { names });
}

function withModel(parsed: ParsedChange, step: string, text: string, { models }: Catalogue): Change | InputError {
  const model = leadingNames(text.trim(), models).find(({ rest }) => rest === '')?.name;
  if (model !== undefined) return changeOf(parsed.definition, step, { names: [model] });
  return new InputError(
    `the ledger has no answer of the model ${quote(text.trim())}, and a model never seen cannot be forecast`,
    `${models.length > 0 ? didYouMean(text.trim(), models) : 'Log the model of each call.'} To judge a new model, send it some calls first.`,
  );
}

/** Each name that `text` starts with, and what follows it: quoted names, then exact ones, then those in another letter case. */
function leadingNames(text: string, names: readonly string[]): { name: string; rest: string }[] {
  const matches = (
    spell: (name: string) => string,
    fold: (name: string) => string = String,
  ): { name: string; rest: string }[] =>
    names
      .filter((name) => spell(name) !== '' && fold(text.slice(0, spell(name).length)) === fold(spell(name)))
      .map((name) => ({ name, rest: text.slice(spell(name).length) }))
      .sort((a, b) => a.rest.length - b.rest.length);
  return [...(text.startsWith('"') ? matches(inQuotes) : []), ...matches(String), ...matches(String, foldName)];
}

function misspelt({ text, definition }: Pick<ParsedChange, 'text' | 'definition'>, problem: string): InputError {
  return new InputError(`--try ${quote(text)} ${problem}`, `Write it like --try '${definition.example}'.`);
}

function unknownStep({ definition, names }: ParsedChange, { providers }: Catalogue): InputError {
  const [name] = names.split(definition.argument.names ? /\s/ : '/');
  return new InputError(`the ledger has no step ${quote(name)}`, didYouMean(name, [...providers.keys()]));
}

function unseenProvider(step: string, provider: string, known: readonly string[]): InputError {
  return new InputError(
    `the ledger has no attempt of ${quote(provider)} in ${quote(step)}, and a rung never seen cannot be forecast`,
    `${didYouMean(provider, known)} To judge a new provider, send it some calls first.`,
  );
}
