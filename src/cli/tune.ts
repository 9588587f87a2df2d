import type { Command } from 'commander';
import type { PeriodOptions } from '../api/period.js';
import { changesHelp } from '../tune/changes/table.js';
import {
  budgetOption,
  designOption,
  examples,
  ledgersArgument,
  type PromiseFlags,
  percentileOption,
  promiseOptions,
  repeatedOption,
  sinceOption,
  ttftOption,
  untilOption,
} from './options.js';
import { addOutputFlags, emit, isGate, type OutputFlags } from './output.js';
import { addReadingFlags, type ReadingFlags, readingOptions } from './reading-flags.js';
import { withProgress } from './terminal.js';

interface TuneFlags extends PromiseFlags, PeriodOptions, ReadingFlags, OutputFlags {
  try?: string[];
  write?: boolean;
}

export function tuneCommand(program: Command): void {
  const command = program
    .command('tune')
    .summary('rank changes by what they would gain, or try your own')
    .description('Replay recorded runs under changes, and say which to make.')
    .addArgument(ledgersArgument())
    .addOption(repeatedOption('--try <change>', 'replay this change; repeat it for several together'))
    .option('--write', 'put the advice, or the changes tried, into the design')
    .addOption(budgetOption())
    .addOption(ttftOption())
    .addOption(percentileOption())
    .addOption(designOption())
    .addOption(sinceOption())
    .addOption(untilOption())
    .addHelpText(
      'after',
      changesHelp() +
        examples([
          ['What is the least I can change to hold 6 s?', 'tune ledger.jsonl --budget 6s'],
          ['What if the free rung gets 800 ms?', "tune ledger.jsonl --try 'timeout search/free 800ms'"],
          ['Make the change in budget.yaml', 'tune ledger.jsonl --write'],
          [
            'What if two changes are made together?',
            "tune ledger.jsonl --try 'parallel fetch' --try 'speedup write 30%'",
          ],
        ]),
    )
    .action(run);
  addOutputFlags(addReadingFlags(command));
}

async function run(ledgers: string[], flags: TuneFlags): Promise<void> {
  const { tune } = await import('../api/tune.js');
  const { design, since, until, write } = flags;
  const options = {
    ...promiseOptions(flags),
    changes: flags.try,
    write,
    design,
    since,
    until,
    gate: isGate(flags),
  };
  const report = await withProgress((onProgress) =>
    tune(ledgers, { ...readingOptions(flags), ...options, onProgress }),
  );
  await emit(report, flags, [...ledgers, ...report.input.files, report.design]);
}
