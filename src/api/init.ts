import { bareFlow } from '../core/design.js';
import { InputError } from '../core/input-error.js';
import type { ReadingOptions } from '../core/reading.js';
import { checkSteps } from '../design/limits.js';
import { DEFAULT_DESIGN_FILE } from '../design/load-design.js';
import { readDesign } from '../design/reading/read-design.js';
import { flowOfLedger } from '../init/flow-of-ledger.js';
import { writeDesign } from '../init/write-design.js';
import { loadFlows } from './load-flows.js';
import {
  checkPromises,
  type LedgerOptions,
  type Ledgers,
  ledgerList,
  type PromiseOptions,
  withPromises,
} from './options.js';

export type InitOptions = LedgerOptions & PromiseOptions;

/** The text of a design file: with the steps of some ledgers, or else with examples. Promises come from the options alone. */
export async function init(ledgers: Ledgers = [], options: InitOptions = {}): Promise<string> {
  checkPromises(options);
  const isBlank = ledgerList(ledgers).length === 0;
  const flows = isBlank
    ? [withPromises(bareFlow('answer'), options)]
    : (await loadFlows(ledgers, options, null)).flows.map(flowOfLedger);
  try {
    checkSteps(flows);
    const text = writeDesign(flows, readingOf(options), isBlank);
    readDesign(text, DEFAULT_DESIGN_FILE);
    return text;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      `no design can be written: ${error.problem}`,
      'Run `budget init` without a ledger, and list the main steps.',
    );
  }
}

function readingOf(options: InitOptions): ReadingOptions {
  const { fields, unit, status, timestamp, stepColumns, runGapMs, runPerRow, skipInvalid, decimal, dateOrder } =
    options;
  return { fields, unit, status, timestamp, stepColumns, runGapMs, runPerRow, skipInvalid, decimal, dateOrder };
}
