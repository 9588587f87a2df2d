import { locationOf } from '../core/call-table.js';
import { formatLocation } from '../core/input-error.js';
import { byText } from '../core/lists.js';
import type { RunTable } from '../core/run-table.js';

/** Empty unless it looks like an id: a `task` column may hold the user's own words, and those must not reach a report. */
export function shownId({ firstRow, rows }: RunTable, run: number): string {
  const id = rows.run?.names.nameOf(rows.run.codes[firstRow[run]]) ?? '';
  return /^[\w.:#/+=-]{1,64}$/.test(id) ? id : '';
}

/** Where a run starts in its ledger. Reports name it so where it has no id that is safe to show. */
export const placeOfRun = ({ rows, firstRow }: RunTable, run: number): string =>
  formatLocation(locationOf(rows, firstRow[run]));

/** Breaks ties between runs. With times and ids, it does so the same way whatever the order of the rows. */
export function compareRuns(runs: RunTable, a: number, b: number): number {
  const { startMs } = runs;
  return startMs[a] - startMs[b] || (!Number.isNaN(startMs[a]) && byText(shownId(runs, a), shownId(runs, b))) || a - b;
}
