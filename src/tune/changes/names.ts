import { quote } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { didYouMean } from '../../stats/nearest-name.js';
import { type Catalogue, type Change, collide, inQuotes, spellChange } from './change.js';
import { leadingNames, misspelt, needsQuotes, type ParsedChange, parseChange } from './syntax.js';

// Names may hold spaces, slashes and commas, so a change is not split at those: it is matched against the ledger's names.

/** The changes that were asked for, with their names found in the ledger. */
export function resolveChanges(asked: readonly ParsedChange[], catalogue: Catalogue): Change[] {
  const changes = asked.map((parsed) => {
    const change = resolve(parsed, catalogue);
    if (change instanceof InputError) throw change;
    return change;
  });
  for (const [i, change] of changes.entries()) {
    const first = changes.findIndex((other) => collide(change, other));
    if (JSON.stringify(changes[first]) === JSON.stringify(change)) continue;
    const problem = `--try ${quote(asked[first].text)} and ${quote(asked[i].text)} set the same thing`;
    throw new InputError(problem, 'Changes are tried together. To compare two, run the command once for each.');
  }
  return changes;
}

/** A change as `--try` takes it back. Names are quoted only where they would be misread. */
export function writeChange(change: Change, catalogue: Catalogue): string {
  const plain = spellChange(change, (name) => (needsQuotes(name) ? inQuotes(name) : name));
  const quoted = spellChange(change, inQuotes);
  const read = resolve(parseChange(plain), catalogue);
  return !(read instanceof InputError) && spellChange(read, inQuotes) === quoted ? plain : quoted;
}

function resolve(parsed: ParsedChange, catalogue: Catalogue): Change | InputError {
  const boundary = parsed.type === 'order' ? /^\s/ : /^(\/|$)/;
  const readings = leadingNames(parsed.names, catalogue.keys())
    .filter(({ rest }) => boundary.test(rest))
    .map(({ name, rest }) => withStep(parsed, name, rest, catalogue.get(name) ?? []));
  return readings.find((reading) => !(reading instanceof InputError)) ?? readings[0] ?? unknownStep(parsed, catalogue);
}

function withStep(parsed: ParsedChange, step: string, rest: string, known: readonly string[]): Change | InputError {
  const { type, amount } = parsed;
  if (type === 'order') return orderOf(parsed, step, rest.trim(), known);
  if (type === 'parallel' || type === 'cap') {
    if (rest !== '') return misspelt(parsed, 'takes a step without a provider');
    return type === 'cap' ? { type, step, calls: amount } : { type, step };
  }
  const provider = rest === '' ? null : leadingNames(rest.slice(1), known).find((found) => found.rest === '')?.name;
  if (provider === undefined) return unseenProvider(step, rest.slice(1), known);
  if (type === 'skip') return provider === null ? misspelt(parsed, 'names no provider') : { type, step, provider };
  return type === 'timeout' ? { type, step, provider, ms: amount } : { type, step, provider, percent: amount };
}

function orderOf(parsed: ParsedChange, step: string, list: string, known: readonly string[]): Change | InputError {
  const providers: string[] = [];
  for (let left = list; left !== ''; ) {
    const found = leadingNames(left, known).find(({ rest }) => /^\s*(,|$)/.test(rest));
    if (!found) return unseenProvider(step, left.split(',')[0].trim(), known);
    if (providers.includes(found.name)) return misspelt(parsed, `names ${quote(found.name)} twice`);
    providers.push(found.name);
    left = found.rest.replace(/^\s*,?\s*/, '');
  }
  return { type: 'order', step, providers };
}

function unknownStep({ type, names }: ParsedChange, catalogue: Catalogue): InputError {
  const name = type === 'parallel' || type === 'cap' ? names : names.split(type === 'order' ? /\s/ : '/')[0];
  return new InputError(`the ledger has no step ${quote(name)}`, didYouMean(name, [...catalogue.keys()]));
}

function unseenProvider(step: string, provider: string, known: readonly string[]): InputError {
  return new InputError(
    `the ledger has no attempt of ${quote(provider)} in ${quote(step)}, and a rung never seen cannot be forecast`,
    `${didYouMean(provider, known)} To judge a new provider, send it some calls first.`,
  );
}
