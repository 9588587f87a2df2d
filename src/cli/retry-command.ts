import { shellWord } from '../core/format.js';

/** The command that was typed, with flags that would mend it. Each takes the place of a typed one that it contradicts. */
export function retryCommand(typed: readonly string[], mending: readonly string[]): string {
  const end = typed.includes('--') ? typed.indexOf('--') : typed.length;
  const added = flagsIn(mending);
  const replaced = new Set(added.map(subjectOf));
  const kept = flagsIn(typed.slice(0, end)).filter((flag) => !replaced.has(subjectOf(flag)));
  return ['budget', ...kept.flat(), ...added.flat(), ...typed.slice(end)].map(withoutSecrets).map(shellWord).join(' ');
}

/** Each flag with the word after it, and every other word alone. */
function flagsIn(words: readonly string[]): string[][] {
  const flags: string[][] = [];
  for (const word of words) {
    const last = flags.at(-1);
    if (last?.length === 1 && /^--[^=]+$/.test(last[0]) && !word.startsWith('--')) last.push(word);
    else flags.push([word]);
  }
  return flags;
}

/** `--unit s` is about `--unit`, and `--field run=job` about `--field run`. */
function subjectOf(flag: readonly string[]): string {
  const [name, ...values] = flag.join('=').split('=');
  return values.length > 1 ? `${name} ${values[0]}` : name;
}

function withoutSecrets(word: string): string {
  return /^(--[\w-]+=)?https?:\/\//i.test(word) ? word.replace(/\/\/.*@/, '//').replace(/\?.*/s, '') : word;
}
