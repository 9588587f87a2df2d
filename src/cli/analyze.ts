import type { Command } from 'commander';
import type { AnalyzeOptions } from '../api/analyze.js';
import type { PeriodOptions } from '../api/period.js';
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

export interface AnalyzeFlags extends PromiseFlags, PeriodOptions, ReadingFlags, OutputFlags {
  baseline?: string[];
  by?: string;
}

export function analyzeCommand(program: Command): void {
  const command = program
    .command('analyze')
    .summary('measure real runs against the budget, and gate CI')
    .description('Measure the runs in ledgers or traces, and hold them against the budget.')
    .addArgument(ledgersArgument())
    .addHelpText(
      'after',
      examples([
        ['Do 95% of runs end within 10 s?', 'analyze ledger.jsonl --budget 10s'],
        ['Did this change make it slower?', 'analyze new.jsonl --baseline main.jsonl'],
        ['Gate CI by budget.yaml, and keep the reports', 'analyze logs/ --out junit.xml --out report.html'],
        ['Read columns with names of your own', 'analyze calls.csv --field run=job --field latency=secs --unit s'],
      ]),
    )
    .action((ledgers: string[], flags: AnalyzeFlags) => analyzeAndEmit(ledgers, flags));
  addAnalyzeFlags(command);
}

/** The flags that `analyze` and `record` share. */
export function addAnalyzeFlags(command: Command): void {
  command
    .addOption(budgetOption())
    .addOption(percentileOption())
    .addOption(ttftOption())
    .addOption(designOption())
    .addOption(repeatedOption('--baseline <ledger>', 'runs from before a change, to compare with'))
    .option('--by <field>', 'break the figures down by a column')
    .addOption(sinceOption())
    .addOption(untilOption());
  addOutputFlags(addReadingFlags(command));
}

export function analyzeOptions(flags: AnalyzeFlags): AnalyzeOptions {
  const { design, baseline, by, since, until } = flags;
  return {
    ...readingOptions(flags),
    ...promiseOptions(flags),
    design,
    baseline,
    by,
    since,
    until,
    gate: isGate(flags),
  };
}

export async function analyzeAndEmit(ledgers: string[], flags: AnalyzeFlags, { complete = false } = {}): Promise<void> {
  const { analyze } = await import('../api/analyze.js');
  const report = await withProgress((onProgress) =>
    analyze(ledgers, { ...analyzeOptions(flags), complete, onProgress }),
  );
  await emit(report, flags, [...ledgers, ...report.input.files, ...(report.baselineInput?.files ?? []), report.design]);
}
