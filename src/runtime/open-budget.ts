import { DEFAULT_DESIGN_FILE, loadDesign } from '../design/load-design.js';
import { type Destination, functionDestination, LedgerWriter } from './ledger-writer.js';
import { LiveRun, type RuledFlow } from './run.js';
import { misuse, stepsByName, unknownName } from './steps.js';
import type { Budget, BudgetOptions, LedgerRow, Run, RunOptions } from './types.js';

const DEFAULT_LEDGER_FILE = 'ledger.jsonl';
const BUDGET_OPTIONS: (keyof BudgetOptions)[] = ['design', 'ledger', 'onLedgerError'];
const RUN_OPTIONS: (keyof RunOptions)[] = ['signal', 'id', 'labels'];

/** Reads the design and opens the ledger. Call it once, when the program starts. */
export async function openBudget(options: BudgetOptions = {}): Promise<Budget> {
  checkKeys('openBudget', options, BUDGET_OPTIONS);
  const design = await loadDesign(options.design ?? DEFAULT_DESIGN_FILE);
  if (!design) throw misuse('the runtime needs a design', 'Give the path of a design file, or an object.');
  const flows = new Map<string, RuledFlow>(design.flows.map((flow) => [flow.name, { flow, steps: stepsByName(flow) }]));
  const destination = await destinationOf(options.ledger ?? DEFAULT_LEDGER_FILE);
  const ledger = destination && new LedgerWriter(destination, options.onLedgerError ?? warnOnce());
  const flush = async (): Promise<void> => ledger?.flush();
  let [idPrefix, runsMade] = ['', 0];

  return {
    run<Result>(name: string, work: (run: Run) => Result, runOptions: RunOptions = {}): Promise<Awaited<Result>> {
      try {
        const flow = flows.get(name);
        if (!flow) throw unknownName('the design', 'flow', name, flows.keys());
        if (typeof work !== 'function') throw misuse('the run has no function', 'Pass a function that does the work.');
        // The prefix tells processes apart. Some hosts give random numbers only while they serve a request.
        idPrefix ||= crypto.randomUUID().replaceAll('-', '').slice(-12);
        const id = String(runOptions.id || `${idPrefix}-${++runsMade}`);
        return new LiveRun(id, flow, ledger, checkedRunOptions(runOptions)).carryOut(work);
      } catch (error) {
        return Promise.reject(error);
      }
    },
    flush,
    close: flush,
  };
}

function checkKeys(owner: string, options: object, keys: string[]): void {
  if (typeof options !== 'object' || options === null)
    throw misuse(`the options of ${owner} are not an object`, `Write them as { ${keys.join(', ')} }.`);
  for (const key in options) if (!keys.includes(key)) throw unknownName(owner, 'option', key, keys);
}

function checkedRunOptions(options: RunOptions): RunOptions {
  if ('aborted' in options) throw misuse('a signal cannot stand in place of the options', 'Write { signal }.');
  checkKeys('run', options, RUN_OPTIONS);
  const { signal, labels } = options;
  if (signal && typeof signal.addEventListener !== 'function')
    throw misuse('the signal is not an AbortSignal', 'Of an AbortController, pass its `signal`.');
  if (!labels) return options;
  // The rows are written later, so they get a copy, and only of values that JSON can hold.
  const plain = Object.entries(labels).filter(([, value]) => ['string', 'number', 'boolean'].includes(typeof value));
  return { signal, labels: Object.fromEntries(plain) };
}

/** Under `budget record`, its ledger takes the place of any other file. A function gets the rows as well. */
async function destinationOf(ledger: NonNullable<BudgetOptions['ledger']>): Promise<Destination | undefined> {
  if (ledger !== false && typeof ledger !== 'function' && (typeof ledger !== 'string' || ledger === ''))
    throw misuse('the ledger is neither a path nor a function', 'Give one of those, or false for no ledger.');
  const path = globalThis.process?.env?.BUDGET_LEDGER || (typeof ledger === 'string' ? ledger : undefined);
  // Hosts with no files never load this module.
  const file = path === undefined ? undefined : await (await import('./ledger-file.js')).fileDestination(path);
  if (typeof ledger !== 'function') return file;
  const receiver = functionDestination(ledger);
  return file ? both(file, receiver) : receiver;
}

function both(file: Destination, receiver: Destination): Destination {
  return {
    async write(takeRows): Promise<void> {
      let rows: LedgerRow[] = [];
      await file.write(() => {
        rows = takeRows();
        return rows;
      });
      await receiver.write(() => rows);
    },
    writeAtExit(rows): void {
      file.writeAtExit(rows);
      receiver.writeAtExit(rows);
    },
  };
}

function warnOnce(): (error: unknown) => void {
  let hasWarned = false;
  return (error) => {
    const reason = error instanceof Error ? error.message : String(error);
    if (!hasWarned) console.warn(`agent-latency-budget: the ledger cannot be written (${reason}). Runs go on.`);
    hasWarned = true;
  };
}
