import type { Command } from 'commander';
import type { PeriodOptions } from '../api/period.js';
import { InputError } from '../core/input-error.js';
import { budgetOption, designOption, examples, ledgersArgument, sinceOption, untilOption } from './options.js';
import { addViewFlags, emit, isGate, type OutputFlags } from './output.js';
import { addReadingFlags, type ReadingFlags, readingOptions } from './reading-flags.js';
import { withProgress } from './terminal.js';

interface ShowFlags extends PeriodOptions, ReadingFlags, OutputFlags {
  run?: string;
  budget?: number;
  design?: string;
}

export function showCommand(program: Command): void {
  const command = program
    .command('show')
    .summary('draw one run, call by call')
    .description('Draw one run as a waterfall, with each long call set against what is usual for its step.')
    .addArgument(ledgersArgument())
    .option('--run <id>', 'the run to draw (default: the slowest)')
    .addOption(budgetOption())
    .addOption(designOption())
    .addOption(sinceOption())
    .addOption(untilOption())
    .addHelpText(
      'after',
      examples([
        ['What happened in the slowest run?', 'show ledger.jsonl'],
        ['And in this one, as a page?', 'show ledger.jsonl --run run-124 --out run.html'],
      ]),
    )
    .action(drawRun);
  addViewFlags(addReadingFlags(command));
}

async function drawRun(ledgers: string[], flags: ShowFlags): Promise<void> {
  if (isGate(flags))
    throw new InputError(
      'show checks nothing, so it has no JUnit or GitHub output',
      'Use `budget analyze` for a gate.',
    );
  const { show } = await import('../api/show.js');
  const { run, budget: budgetMs, design, since, until } = flags;
  const options = { ...readingOptions(flags), run, budgetMs, design, since, until };
  const report = await withProgress((onProgress) => show(ledgers, { ...options, onProgress }));
  await emit(report, flags, [...ledgers, ...report.input.files, report.design]);
}
