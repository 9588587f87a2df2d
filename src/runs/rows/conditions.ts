import { type CallTable, Kind } from '../../core/call-table.js';
import { parseConditions } from '../../core/conditions.js';
import { listed } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { sumOf } from '../../core/lists.js';
import { itemsOf } from '../ordering.js';
import type { RunGroups } from './run-groups.js';

/**
 * Keeps the runs that meet every condition of `--where`, and takes the rows of the others out of the table. Where no
 * row has a run, single calls are chosen. Else a call without one stays unless it is excluded, as it may be a chosen run's.
 */
export function keepChosenRuns(rows: CallTable, groups: RunGroups, where: readonly string[]): RunGroups {
  const { kind, conditionsMet } = rows;
  const conditions = parseConditions(where);
  const wanted = sumOf(conditions, ({ bit, isNegated }) => (isNegated ? 0 : bit));
  const excluded = sumOf(conditions, ({ bit, isNegated }) => (isNegated ? bit : 0));
  const bitsOf = (row: number): number => conditionsMet?.[row] || 0;
  const hasRuns = groups.bounds.length - 1 > groups.looseGroups;
  const order = new Int32Array(rows.count);
  const bounds = [0];
  let [kept, looseGroups] = [0, 0];
  for (let group = 0; group < groups.bounds.length - 1; group++) {
    const members = itemsOf(groups, group);
    const isLoose = group < groups.looseGroups;
    const ofRun = members.reduce((bits, row) => bits | bitsOf(row), 0);
    for (const row of members) {
      const has = isLoose ? bitsOf(row) : ofRun;
      const isWanted = (has & wanted) === wanted || (isLoose && hasRuns);
      if (isWanted && (has & excluded) === 0) order[kept++] = row;
      else kind[row] = Kind.Ignored;
    }
    if (kept === bounds.at(-1)) continue;
    bounds.push(kept);
    if (isLoose) looseGroups++;
  }
  if (kept === 0 || (hasRuns && bounds.length - 1 === looseGroups)) {
    const problem = `no ${hasRuns ? 'run' : 'call'} of ${listed(rows.input.files, 3)} has ${listed(where)}`;
    const fix =
      'Check the value; `--by FIELD` shows those that there are. With several conditions, a run has to meet them all.';
    throw new InputError(problem, fix);
  }
  return { order: order.subarray(0, kept), bounds: Int32Array.from(bounds), looseGroups };
}
