import type { Command } from 'commander';
import {
  budgetOption,
  designOption,
  durationOption,
  examples,
  percentileOption,
  repeatedOption,
  sinceOption,
  untilOption,
} from './options.js';
import { addOutputFlags, emit, isGate, type OutputFlags } from './output.js';
import { addReadingFlags, type ReadingFlags, readingOptions } from './reading-flags.js';
import { withProgress } from './terminal.js';

interface AnalyzeFlags extends ReadingFlags, OutputFlags {
  budget?: number;
  percentile?: number;
  ttft?: number;
  design?: string;
  baseline?: string[];
  by?: string;
  since?: string;
  until?: string;
}

export function analyzeCommand(program: Command): void {
  const command = program
    .command('analyze')
    .summary('measure real runs against the budget, and gate CI')
    .description('Measure the runs in ledgers or traces, and hold them against the budget.')
    .argument('<ledger...>', 'files, folders, globs, or - for standard input')
    .addOption(budgetOption())
    .addOption(percentileOption())
    .addOption(durationOption('--ttft', 'the promise for the first token'))
    .addOption(designOption())
    .addOption(repeatedOption('--baseline <ledger>', 'runs from before a change, to compare with'))
    .option('--by <field>', 'break the figures down by a column')
    .addOption(sinceOption())
    .addOption(untilOption())
    .addHelpText(
      'after',
      examples([
        ['Do 95% of runs end within 10 s?', 'analyze ledger.jsonl --budget 10s'],
        ['Did this change make it slower?', 'analyze new.jsonl --baseline main.jsonl'],
        ['Gate CI by budget.yaml, and keep the reports', 'analyze logs/ --out junit.xml --out report.html'],
        ['Read columns with names of your own', 'analyze calls.csv --field run=job --field latency=secs --unit s'],
      ]),
    )
    .action(run);
  addOutputFlags(addReadingFlags(command));
}

async function run(ledgers: string[], flags: AnalyzeFlags): Promise<void> {
  const { analyze } = await import('../api/analyze.js');
  const { percentile, design, baseline, by, since, until } = flags;
  const options = {
    budgetMs: flags.budget,
    ttftMs: flags.ttft,
    percentile,
    design,
    baseline,
    by,
    since,
    until,
    gate: isGate(flags),
  };
  const report = await withProgress((onProgress) =>
    analyze(ledgers, { ...readingOptions(flags), ...options, onProgress }),
  );
  await emit(report, flags, [...ledgers, ...report.input.files, ...(report.baselineInput?.files ?? []), report.design]);
}
