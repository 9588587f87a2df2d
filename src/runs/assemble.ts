import type { CallTable } from '../core/call-table.js';
import type { ReadingOptions } from '../core/reading.js';
import type { RunTable } from '../core/run-table.js';
import { failCutOffRuns } from './outcomes/cut-off.js';
import { failAtDeadlines } from './outcomes/deadlines.js';
import { noteDoubtfulIds } from './outcomes/doubtful-ids.js';
import { refuseIdleGaps } from './outcomes/idle-gaps.js';
import { accountForLooseRows } from './outcomes/loose-rows.js';
import { findLostParts } from './outcomes/lost-parts.js';
import { markRuns } from './outcomes/run-marks.js';
import { keepChosenRuns } from './rows/conditions.js';
import { dropDuplicates } from './rows/duplicates.js';
import { settleHeldAttempts } from './rows/held-attempts.js';
import { settleOpenRows } from './rows/open-rows.js';
import { groupById, groupIntoRuns } from './rows/run-groups.js';
import { buildRuns } from './run-builder.js';
import { listFrames } from './spans/frames.js';
import { cutPauses } from './spans/pauses.js';
import { readSpans } from './spans/read-spans.js';
import { walkRuns } from './walk.js';

/**
 * Builds the runs of a call table. The table is taken over: rather than copy its columns, this tidies them in place.
 * The promised `percentiles` say which runs are slow.
 */
export function assembleRuns(rows: CallTable, options: ReadingOptions, percentiles: readonly number[] = []): RunTable {
  settleHeldAttempts(rows);
  const byId = groupById(rows);
  dropDuplicates(rows, byId);
  let groups = groupIntoRuns(rows, byId, options);
  const nesting = readSpans(rows, groups);
  if (options.where?.length) groups = keepChosenRuns(rows, groups, options.where);
  settleOpenRows(rows, groups);
  groups = cutPauses(rows, groups);

  const runs = buildRuns(rows, groups);
  walkRuns(runs);
  if (options.runGapMs === undefined) refuseIdleGaps(runs, groups, percentiles);
  markRuns(runs);
  failAtDeadlines(runs, failCutOffRuns(runs));
  findLostParts(runs, groups);
  accountForLooseRows(runs, groups);
  noteDoubtfulIds(runs, options);
  runs.frames = listFrames(runs, groups, nesting);
  return runs;
}
