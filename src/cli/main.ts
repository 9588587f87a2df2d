import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { InputError } from '../core/input-error.js';
import { analyzeCommand } from './analyze.js';
import { exportCommand } from './export.js';
import { fleetCommand } from './fleet.js';
import { initCommand } from './init.js';
import { examples, refuseRepeatedFlags } from './options.js';
import { planCommand } from './plan.js';
import { recordCommand } from './record.js';
import { showCommand } from './show.js';
import { lostOutput, printError, printResult } from './terminal.js';
import { tuneCommand } from './tune.js';

const program = new Command('budget')
  .description(`${manifest.description}.`)
  .version(manifest.version)
  .exitOverride()
  .configureOutput({ writeOut: printResult })
  .showHelpAfterError('Add --help for options and examples.')
  .addHelpText(
    'after',
    `${examples([
      ['Can this design hold?', 'plan --budget 5s --tool-calls 14 --tool-p95 700ms'],
      ['Do real runs hold it?', 'analyze ledger.jsonl --budget 5s'],
      ['Which change buys the most?', 'tune ledger.jsonl --budget 5s'],
    ])}\nExit codes: 0 no error finding, 1 an error finding, 2 bad usage or input.`,
  );

for (const addCommand of [
  planCommand,
  recordCommand,
  analyzeCommand,
  showCommand,
  tuneCommand,
  initCommand,
  fleetCommand,
  exportCommand,
]) {
  addCommand(program);
}
refuseRepeatedFlags(program);

// A reader that leaves early, as `head` does, has what it wanted. The exit code still tells the verdict.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') fail(lostOutput(error));
});
// Notices that nobody can read do not change the verdict.
process.stderr.on('error', () => {});

program.parseAsync().catch(fail);

function fail(error: unknown): void {
  // Help and the version end in this way too, and must not undo the failure of their own output.
  if (error instanceof CommanderError && error.exitCode === 0) return;
  process.exitCode = 2;
  if (error instanceof InputError) printError(error);
  else if (!(error instanceof CommanderError)) console.error('budget hit a fault of its own; please report it.', error);
}
