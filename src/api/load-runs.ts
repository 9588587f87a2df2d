import type { Design } from '../core/design.js';
import { listed } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { RunOutcome, type RunTable } from '../core/run-table.js';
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

/** Refuses a ledger in which no row belongs to a run. */
export function requireRuns({ count, outcome, rows }: RunTable, what: string): void {
  if (outcome.subarray(0, count).some((value) => value !== RunOutcome.Loose)) return;
  const passedOver = rows.input.notes.filter((note) => note.includes('--field run=')).map((note) => ` ${note}`);
  const gap = rows.startMs && !rows.startMs.some(Number.isNaN) ? ' let idle time split runs with --run-gap 30s,' : '';
  throw new InputError(
    `${what} needs runs, and no row of ${listed(rows.input.files, 3)} has a run id`,
    `Name its column with --field run=COLUMN,${gap} or add --run-per-row.${passedOver.join('')}`,
  );
}
