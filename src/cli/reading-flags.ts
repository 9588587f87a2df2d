import { type Command, Option } from 'commander';
import { FIELD_NAMES, fieldNamed } from '../core/fields.js';
import { quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import {
  DATE_ORDERS,
  DECIMAL_MARKS,
  type ReadingOptions,
  STATUS_NAMES,
  TIMESTAMP_READINGS,
  UNIT_NAMES,
} from '../core/reading.js';
import { didYouMean } from '../stats/nearest-name.js';
import { durationOption, repeatedOption } from './options.js';

export interface ReadingFlags extends Omit<ReadingOptions, 'fields' | 'status' | 'stepColumns' | 'runGapMs'> {
  field?: string[];
  status?: string[];
  stepColumns?: string;
  runGap?: number;
}

/** Adds the flags that say how to read a ledger. */
export function addReadingFlags(command: Command): Command {
  return command
    .optionsGroup('Reading a ledger:')
    .addOption(repeatedOption('--field <name=column>', 'where a field is, like step=prompt_version'))
    .addOption(new Option('--unit <unit>', 'of durations that name none').choices(UNIT_NAMES))
    .addOption(repeatedOption('--status <word=status>', 'what a status word means, like partial=ok'))
    .addOption(new Option('--timestamp <side>', 'what a lone timestamp marks').choices(TIMESTAMP_READINGS))
    .option('--step-columns <a,b>', 'each row is a run, and these are its steps')
    .addOption(durationOption('--run-gap', 'idle time that ends a run, without run ids').conflicts('runPerRow'))
    .option('--run-per-row', 'each row is a run of its own')
    .addOption(new Option('--decimal <mark>', 'settles 1,234').choices(DECIMAL_MARKS))
    .addOption(new Option('--date-order <order>', 'settles 01/02/2026').choices(DATE_ORDERS))
    .addOption(
      repeatedOption('--where <field=value>', 'only runs that have this value; with != only those that lack it'),
    )
    .option('--skip-invalid', 'count unreadable rows instead of stopping');
}

export function readingOptions(flags: ReadingFlags): ReadingOptions {
  const { unit, timestamp, runPerRow, skipInvalid, decimal, dateOrder, where } = flags;
  const fields = pairs(flags.field, '--field', 'step=prompt_version').map(([name, column]) => [
    fieldNamed(name) ?? oneOf(name, FIELD_NAMES, 'field'),
    column,
  ]);
  const status = pairs(flags.status, '--status', 'partial=ok').map(([word, name]) => [
    word,
    oneOf(name, STATUS_NAMES, 'status'),
  ]);
  return {
    unit,
    timestamp,
    runPerRow,
    skipInvalid,
    decimal,
    dateOrder,
    where,
    fields: Object.fromEntries(fields),
    status: Object.fromEntries(status),
    stepColumns: flags.stepColumns?.split(',').map((column) => column.trim()),
    runGapMs: flags.runGap,
  };
}

function pairs(texts: string[] | undefined, flag: string, example: string): [string, string][] {
  return (texts ?? []).map((text) => {
    const match = /^([^=]+)=(.+)$/.exec(text);
    if (!match) throw new InputError(`${flag} ${quote(text)} is not a pair`, `Write it like ${flag} ${example}.`);
    return [match[1].trim(), match[2].trim()];
  });
}

function oneOf(name: string, names: readonly string[], what: string): string {
  if (names.includes(name.toLowerCase())) return name.toLowerCase();
  throw new InputError(`there is no ${what} ${quote(name)}`, didYouMean(name, names));
}
