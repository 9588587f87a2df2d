import type { Command } from 'commander';
import type { Exported } from '../api/export.js';
import type { SelectionOptions } from '../api/fleet.js';
import type { PeriodOptions } from '../api/period.js';
import { InputError } from '../core/input-error.js';
import { addSelectionFlags, flowLabelOption } from './fleet.js';
import {
  budgetOption,
  designOption,
  examples,
  ledgersArgument,
  type PromiseFlags,
  percentileOption,
  promiseOptions,
  sinceOption,
  ttftOption,
  untilOption,
} from './options.js';
import { refuseInput, writeWhole } from './output.js';
import { addReadingFlags, type ReadingFlags, readingOptions } from './reading-flags.js';
import { printNotice, printResult, withProgress } from './terminal.js';

interface ExportFlags extends PromiseFlags {
  out?: string;
  flowLabel?: string;
}

export function exportCommand(program: Command): void {
  const parent = program
    .command('export')
    .description('write Prometheus rules from a design, or histograms from a ledger');
  const subcommand = (name: string): Command =>
    parent
      .command(name)
      .addOption(budgetOption())
      .addOption(ttftOption())
      .addOption(designOption())
      .option('--out <file>', 'write this file instead of standard output');

  const rules = subcommand('rules')
    .summary('Prometheus recording and alerting rules from a design')
    .description('Write Prometheus rules that hold production to the budget.')
    .argument('[design]', 'the same as --design')
    .addOption(percentileOption())
    .addHelpText(
      'after',
      examples([
        ['Alert on the promises of budget.yaml', 'export rules --out budget.rules.yaml'],
        ['For a histogram of your own', 'export rules --budget 5s --metric chat_seconds --match job=agent'],
      ]),
    )
    .action(runRules);
  addSelectionFlags(rules);

  const histograms = subcommand('histograms')
    .summary('mergeable Prometheus histograms from a ledger')
    .description('Turn ledgers into Prometheus text, with the budget as a bucket boundary.')
    .addArgument(ledgersArgument())
    .addOption(flowLabelOption())
    .addOption(sinceOption())
    .addOption(untilOption())
    .addHelpText(
      'after',
      examples([
        ['On each machine', 'export histograms ledger.jsonl --budget 8s --out host-1.prom'],
        ['Then anywhere', 'fleet host-*.prom --budget 8s'],
      ]),
    )
    .action(runHistograms);
  addReadingFlags(histograms);
}

async function runRules(design: string | undefined, flags: ExportFlags & SelectionOptions): Promise<void> {
  if (design !== undefined && flags.design !== undefined) {
    throw new InputError('the design file is given twice', 'Leave out --design.');
  }
  const { exportRules } = await import('../api/export.js');
  const options = { ...flags, design: design ?? flags.design, ...promiseOptions(flags) };
  deliver(await exportRules(options), flags.out);
}

async function runHistograms(ledgers: string[], flags: ExportFlags & ReadingFlags & PeriodOptions): Promise<void> {
  const { exportHistograms } = await import('../api/export.js');
  const { design, flowLabel, since, until } = flags;
  const options = {
    ...readingOptions(flags),
    design,
    flowLabel,
    since,
    until,
    ...promiseOptions(flags),
  };
  deliver(await withProgress((onProgress) => exportHistograms(ledgers, { ...options, onProgress })), flags.out);
}

function deliver({ text, notes, inputs }: Exported, out: string | undefined): void {
  notes.forEach(printNotice);
  if (out === undefined || out === '-') {
    printResult(text);
    return;
  }
  refuseInput(out, inputs);
  writeWhole(out, text);
}
