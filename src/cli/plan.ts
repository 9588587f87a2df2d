import { type Command, Option } from 'commander';
import { quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import {
  budgetOption,
  designOption,
  durationOption,
  examples,
  type PromiseFlags,
  percentileOption,
  promiseOptions,
  repeatedOption,
  ttftOption,
} from './options.js';
import { addOutputFlags, emit, isGate, type OutputFlags } from './output.js';
import { addReadingFlags, type ReadingFlags, readingOptions } from './reading-flags.js';
import { withProgress } from './terminal.js';

interface PlanFlags extends PromiseFlags, ReadingFlags, OutputFlags {
  ledger?: string[];
  modelCalls?: number;
  modelP50?: number;
  modelP95?: number;
  toolCalls?: number;
  toolP50?: number;
  toolP95?: number;
  ladder?: string;
}

export function planCommand(program: Command): void {
  const command = program
    .command('plan')
    .summary('divide a budget, and predict whether a design holds it')
    .description('Divide the budget into line items, predict the run, and check the ladders.')
    .argument('[design]', 'the design file (default: ./budget.yaml, if there)')
    .addOption(budgetOption())
    .addOption(percentileOption())
    .addOption(ttftOption())
    .addOption(repeatedOption('--ledger <file>', 'take the latencies of steps from measurements'))
    .addOption(designOption().hideHelp())
    .optionsGroup('A chain without a design file:');
  for (const kind of ['model', 'tool']) {
    command
      .addOption(countOption(`--${kind}-calls`, `${kind} calls in a run, one after another`))
      .addOption(durationOption(`--${kind}-p50`, `the median of a ${kind} call`))
      .addOption(durationOption(`--${kind}-p95`, `the p95 of a ${kind} call`));
  }
  command
    .option('--ladder <rungs>', 'what each tool call walks, like a:800ms,b,c:1s')
    .addHelpText(
      'after',
      examples([
        ['How long may each tool call take?', 'plan --budget 10s --model-calls 2 --model-p95 2.9s --tool-calls 6'],
        ['What p95 will 14 calls have?', 'plan --budget 8s --tool-calls 14 --tool-p50 300ms --tool-p95 700ms'],
        ['Which timeouts fit a ladder?', 'plan --budget 2s --tool-calls 1 --ladder free,cheap,paid'],
        ['Would this design hold, with the steps as measured?', 'plan budget.yaml --ledger ledger.jsonl'],
      ]),
    )
    .action(run);
  addOutputFlags(addReadingFlags(command));
}

function countOption(flag: string, description: string): Option {
  return new Option(`${flag} <count>`, description).argParser((text) => {
    if (/^\d+$/.test(text.trim())) return Number(text);
    throw new InputError(`${flag} ${quote(text)} is not a whole number`, `Write it like ${flag} 6.`);
  });
}

async function run(file: string | undefined, flags: PlanFlags): Promise<void> {
  if (file !== undefined && flags.design !== undefined)
    throw new InputError('two design files were given', 'Keep one.');
  const { plan } = await import('../api/plan.js');
  const { ledger = [], modelCalls, toolCalls, ladder } = flags;
  const options = {
    design: file ?? flags.design,
    ...promiseOptions(flags),
    modelP50Ms: flags.modelP50,
    modelP95Ms: flags.modelP95,
    toolP50Ms: flags.toolP50,
    toolP95Ms: flags.toolP95,
    ledger,
    modelCalls,
    toolCalls,
    ladder,
    gate: isGate(flags),
  };
  const report = await withProgress((onProgress) => plan({ ...readingOptions(flags), ...options, onProgress }));
  await emit(report, flags, [...ledger, ...(report.input?.files ?? []), report.design]);
}
