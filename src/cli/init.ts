import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { createFile } from '../api/write-file.js';
import { shellWord } from '../core/format.js';
import { aboutFile, InputError } from '../core/input-error.js';
import { DEFAULT_DESIGN_FILE } from '../design/load-design.js';
import {
  budgetOption,
  examples,
  ledgersArgument,
  type PromiseFlags,
  percentileOption,
  promiseOptions,
  ttftOption,
} from './options.js';
import { addReadingFlags, type ReadingFlags, readingOptions } from './reading-flags.js';
import { printNotice, printResult, withProgress } from './terminal.js';

interface InitFlags extends Omit<PromiseFlags, 'design'>, ReadingFlags {
  out: string;
}

export function initCommand(program: Command): void {
  const command = program
    .command('init')
    .summary('write a design file, from a ledger if you have one')
    .description('Write a commented design file, with the steps of a ledger if given. It never replaces a file.')
    .addArgument(ledgersArgument('[ledger...]'))
    .addOption(budgetOption())
    .addOption(percentileOption())
    .addOption(ttftOption())
    .option('--out <file>', 'the file to write, or - for standard output', DEFAULT_DESIGN_FILE)
    .addHelpText(
      'after',
      examples([
        ['Start from examples', 'init --budget 10s'],
        ['Start from what your agent really does', 'init ledger.jsonl --budget 10s'],
        ['Keep the reading flags in the file', 'init calls.csv --field run=job --unit s'],
      ]),
    )
    .action(run);
  addReadingFlags(command);
}

async function run(ledgers: string[], flags: InitFlags): Promise<void> {
  const { out, budget } = flags;
  if (out !== '-' && existsSync(out)) throw alreadyThere(out);
  const { init } = await import('../api/init.js');
  const text = await withProgress((onProgress) =>
    init(ledgers, { ...readingOptions(flags), ...promiseOptions(flags), onProgress }),
  );
  if (out === '-') {
    printResult(text);
    return;
  }
  create(out, text);
  const next = `budget plan${out === DEFAULT_DESIGN_FILE ? '' : ` ${shellWord(out)}`}`;
  printNotice(`Wrote ${out}. ${budget === undefined ? 'Set its `budget`, then run' : 'Next'}: ${next}`);
}

function create(file: string, text: string): void {
  try {
    // This refuses a file that appeared while the ledger was being read, and a link that leads nowhere.
    createFile(file, text);
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'EEXIST' ? alreadyThere(file) : aboutFile(error, file);
  }
}

function alreadyThere(file: string): InputError {
  return new InputError('already exists, and is left as it is', 'Move it away, or name another file with --out.', {
    file,
  });
}
