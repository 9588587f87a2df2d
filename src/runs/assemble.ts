import type { CallTable } from '../core/call-table.js';
import type { ReadingOptions } from '../core/reading.js';
import type { RunTable } from '../core/run-table.js';
import { settleHeldAttempts } from './rows/held-attempts.js';
import { groupRows, splitAtGaps } from './rows/run-groups.js';
import { settleTimestamps } from './rows/timestamps.js';
import { buildRuns } from './run-builder.js';
import { readSpanTrees } from './spans/nesting.js';
import { walkRuns } from './walk.js';

/** Builds the runs of a call table. The table is taken over: rather than copy its columns, this tidies them in place. */
export function assembleRuns(rows: CallTable, options: ReadingOptions): RunTable {
  settleHeldAttempts(rows);
  let groups = groupRows(rows, options);
  settleTimestamps(rows, groups);
  if (options.runGapMs !== undefined) groups = splitAtGaps(rows, groups, options.runGapMs);
  readSpanTrees(rows, groups);
  const runs = buildRuns(rows, groups);
  walkRuns(runs);
  return runs;
}
