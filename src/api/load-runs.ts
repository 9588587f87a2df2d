import type { Design } from '../core/design.js';
import type { RunTable } from '../core/run-table.js';
import { readLedgers } from '../ledger/read-ledgers.js';
import { assembleRuns } from '../runs/assemble.js';
import { type LedgerOptions, type Ledgers, ledgerList, mergeReading } from './options.js';

/** Reads ledgers and assembles their runs, by the reading options given over those of the design file. */
export async function loadRuns(
  ledgers: Ledgers,
  options: LedgerOptions & { by?: string; percentile?: number },
  design: Design | null,
): Promise<RunTable> {
  const { onProgress, ...reading } = mergeReading(design?.reading, options);
  const percentiles = options.percentile ? [options.percentile] : design?.flows.map(({ percentile }) => percentile);
  return assembleRuns(await readLedgers(ledgerList(ledgers), reading, onProgress), reading, percentiles);
}
