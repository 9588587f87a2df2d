import { resolve } from 'node:path';
import type { Command } from 'commander';
import { checkWritable } from '../api/write-file.js';
import { InputError } from '../core/input-error.js';
import { type AnalyzeFlags, addAnalyzeFlags, analyzeAndEmit, analyzeOptions } from './analyze.js';
import { examples } from './options.js';
import { refuseInput } from './output.js';
import { retryCommand } from './retry-command.js';
import { printNotice } from './terminal.js';

interface RecordFlags extends AnalyzeFlags {
  ledger?: string;
}

export function recordCommand(program: Command): void {
  const command = program
    .command('record')
    .summary('run an agent that has OpenTelemetry, and measure it')
    .description('Run a command, write the spans that it exports to a new ledger, and analyze that ledger.')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the program that runs the agent, and its arguments')
    .option('--ledger <file>', 'the new ledger (default: a name with the date and time)')
    .addHelpText(
      'after',
      examples([
        ['Do 95% of these runs end within 10 s?', 'record --budget 10s -- node agent.js'],
        ['Did this change make it slower?', 'record --ledger new.jsonl --baseline main.jsonl -- python evals.py'],
      ]),
    )
    .showHelpAfterError('Put -- before a command that has flags of its own. Add --help for options and examples.')
    .action(run);
  addAnalyzeFlags(command);
}

async function run(command: string[], flags: RecordFlags): Promise<void> {
  const { record } = await import('../api/record.js');
  const clash = flags.out?.find((file) => flags.ledger !== undefined && resolve(file) === resolve(flags.ledger));
  if (clash) throw new InputError('--out would replace the ledger', 'Choose another name.', { file: clash });
  for (const file of [flags.ledger ?? [], flags.out ?? []].flat()) checkWritable(file);
  const ledger = await record(command, {
    ...analyzeOptions(flags),
    ledger: flags.ledger,
    onNotice: printNotice,
    checkInputs(files) {
      for (const file of flags.out ?? []) refuseInput(file, files);
    },
  });
  try {
    await analyzeAndEmit([ledger], flags, { complete: true });
  } catch (error) {
    if (!(error instanceof InputError && error.retryWith)) throw error;
    // Other flags need only another look at the ledger, and not another run of the agent.
    const typed = process.argv
      .slice(3, -command.length)
      .filter((word, i, words) => !/^--(ledger(=|$)|$)/.test(word) && words[i - 1] !== '--ledger');
    const retry = retryCommand(['analyze', ledger, ...typed], error.retryWith);
    throw new InputError(error.problem, `${error.fix} Try: ${retry}`, error.location);
  }
}
