import { Argument, type Command, Option } from 'commander';
import type { PromiseOptions } from '../api/options.js';
import { parseDuration } from '../core/duration.js';
import { quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';

export interface PromiseFlags {
  budget?: number;
  percentile?: number;
  ttft?: number;
  design?: string;
}

export function promiseOptions({ budget, percentile, ttft }: PromiseFlags): PromiseOptions {
  return { budgetMs: budget, percentile, ttftMs: ttft };
}

/** The closing section of a help page. */
export function examples(entries: [what: string, command: string][]): string {
  return `\nExamples:\n${entries.map(([what, command]) => `  # ${what}\n  budget ${command}\n`).join('')}`;
}

/** An option whose value is a duration, in milliseconds once parsed. */
export function durationOption(flag: string, description: string): Option {
  return new Option(`${flag} <duration>`, description).argParser((text) => parseDuration(text, flag));
}

/** An option that may be given several times. */
export function repeatedOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((text, earlier: string[] = []) => [...earlier, text]);
}

/** commander keeps the last value of a flag, so a second `--budget` would drop the first promise unchecked. */
export function refuseRepeatedFlags(command: Command): void {
  for (const option of command.options.filter(({ required }) => required)) {
    let given = 0;
    command.on(`option:${option.name()}`, () => {
      if (++given === 1 || Array.isArray(command.getOptionValue(option.attributeName()))) return;
      throw new InputError(
        `${option.long} is given twice, and takes one value`,
        'Keep one, or run the command once for each.',
      );
    });
  }
  command.commands.forEach(refuseRepeatedFlags);
}

export function budgetOption(): Option {
  return durationOption('--budget', 'the promise for a whole run, like 5s');
}

export function percentileOption(): Option {
  return new Option('--percentile <p>', 'the percentile that is promised (default: 95)').argParser((text) => {
    const percentile = Number(text.replace(/^p|%$/gi, ''));
    if (Number.isNaN(percentile))
      throw new InputError(`--percentile ${quote(text)} is not a number`, 'Write 95 or 99.9.');
    return percentile;
  });
}

export function sinceOption(): Option {
  return new Option('--since <when>', 'a date, or a time before the last run like 24h');
}

export function untilOption(): Option {
  return new Option('--until <when>', 'likewise');
}

export function designOption(): Option {
  return new Option('--design <file>', 'the design file (default: ./budget.yaml, if there)');
}

export function ttftOption(): Option {
  return durationOption('--ttft', 'the promise for the first token');
}

export function ledgersArgument(name = '<ledger...>'): Argument {
  return new Argument(name, 'files, folders, globs, or - for standard input');
}
