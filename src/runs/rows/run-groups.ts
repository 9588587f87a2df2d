import { type CallTable, Clock, Kind, locationOf, Mark, type TextColumn } from '../../core/call-table.js';
import { InputError } from '../../core/input-error.js';
import type { ReadingOptions } from '../../core/reading.js';
import { type Groups, groupByKey, itemsOf, sortItems } from '../ordering.js';
import { findBlankCalls, isPartOfRun } from './blank-rows.js';
import { findRequestIds, noRunIdsError, useAsCallIds } from './request-ids.js';
import { alignTimeZones } from './time-zones.js';
import { clockFlagsOf, settleTimestamps, startOf } from './timestamps.js';

/** Rows by run, none of them empty. The first `looseGroups` groups hold the rows that have no run, a group for each flow. */
export interface RunGroups extends Groups {
  looseGroups: number;
}

/** What loggers write where they have no id. An id of all zeros is OpenTelemetry's, and the nil UUID. */
const PLACEHOLDER_ID = /^<?(unknown|undefined|unset|missing|nil|(0x)?[0-]{16,})>?$/i;

/** Rows by their run ids. A placeholder, which would gather the rows of many runs into one, is no id. */
export function groupById(rows: CallTable): RunGroups {
  const groups = groupByCode(rows);
  const { bounds, looseGroups } = groups;
  if (rows.run === null || looseGroups === bounds.length - 1) return groups;
  let largest = looseGroups;
  for (let group = largest + 1; group < bounds.length - 1; group++)
    if (bounds[group + 1] - bounds[group] > bounds[largest + 1] - bounds[largest]) largest = group;
  const { codes, names } = rows.run;
  const code = codes[groups.order?.[bounds[largest]] ?? bounds[largest]];
  if (!PLACEHOLDER_ID.test(names.nameOf(code))) return groups;
  for (let row = 0; row < rows.count; row++) if (codes[row] === code) codes[row] = 0;
  return groupById(rows);
}

function groupByCode({ run, flow, span, count }: CallTable): RunGroups {
  const ids = run?.codes ?? new Int32Array(count);
  const idCount = run?.names.size ?? 1;
  if (flow === null) return withoutEmpty(groupByKey(ids, idCount), 1);
  const { keys, keyCount } = keysByFlow(ids, idCount, flow, span === null);
  return withoutEmpty(groupByKey(keys, keyCount), flow.names.size);
}

function withoutEmpty({ order, bounds }: Groups, looseKeys: number): RunGroups {
  let [groups, looseGroups] = [0, 0];
  for (let key = 0; key < bounds.length - 1; key++) {
    if (bounds[key + 1] > bounds[groups]) bounds[++groups] = bounds[key + 1];
    if (key < looseKeys) looseGroups = groups;
  }
  return { order, bounds: bounds.subarray(0, groups + 1), looseGroups };
}

/** Drops the groups that hold nothing but events, waits for a person or evaluators. */
export function withoutSideRuns(rows: CallTable, groups: RunGroups): RunGroups {
  const order = new Int32Array(groups.bounds[groups.bounds.length - 1]);
  const bounds = new Int32Array(groups.bounds.length);
  for (let group = 0; group < bounds.length - 1; group++) {
    const members = itemsOf(groups, group);
    const isKept = members.some((row) => isPartOfRun(rows, row));
    if (isKept) order.set(members, bounds[group]);
    bounds[group + 1] = bounds[group] + (isKept ? members.length : 0);
  }
  return withoutEmpty({ order, bounds }, groups.looseGroups);
}

/** The runs that the reading options make of the rows. It also settles what their timestamps mean. */
export function groupIntoRuns(rows: CallTable, byId: RunGroups, options: ReadingOptions): RunGroups {
  const { stepColumns, runPerRow, runGapMs } = options;
  const isRequestId = findRequestIds(rows, options);
  findBlankCalls(rows);
  let groups = byId;
  if (stepColumns) groups = cutBefore(rows, (row) => rows.kind[row] === Kind.Run);
  else if (runPerRow) {
    // Where a row is an attempt of LiteLLM's, its request is the run.
    const isPerRequest = isRequestId !== null && !isRequestId.includes(0, 1);
    if (!isPerRequest) groups = cutBefore(rows, (row) => isPartOfRun(rows, row));
  } else if (isRequestId !== null) {
    if (!isRequestId.includes(0, 1) && runGapMs === undefined) throw noRunIdsError(rows);
    useAsCallIds(rows, isRequestId);
    groups = groupById(rows);
  }
  const clockFlags = clockFlagsOf(rows);
  if (clockFlags & (Clock.Lone | Clock.End)) settleTimestamps(rows, groups);
  if (clockFlags & Clock.Zoneless) alignTimeZones(rows, groups);
  if (runGapMs !== undefined) groups = splitAtGaps(rows, groups, runGapMs);
  return rows.anyMarks & Mark.Blank ? withoutSideRuns(rows, groups) : groups;
}

/**
 * A key for each flow's rows without a run, then one for each run. Flows often number their runs alike, so where
 * `splits`, one id in two flows is two runs. A trace, though, may pass through several.
 */
function keysByFlow(
  ids: Int32Array,
  idCount: number,
  flow: TextColumn,
  splits: boolean,
): { keys: Int32Array; keyCount: number } {
  const { codes, names } = flow;
  const keys = new Int32Array(ids.length);
  // By key: its flow, and the next key with the same id.
  const [flowOfKey, nextKey] = [0, 1].map(() => new Int32Array(names.size + ids.length + idCount));
  let keyCount = names.size + idCount;
  for (let row = 0; row < ids.length; row++) {
    let key = ids[row] === 0 ? codes[row] : names.size + ids[row];
    if (splits && ids[row] !== 0 && codes[row] !== 0) {
      while (flowOfKey[key] !== 0 && flowOfKey[key] !== codes[row]) {
        nextKey[key] ||= keyCount++;
        key = nextKey[key];
      }
      flowOfKey[key] = codes[row];
    }
    keys[row] = key;
  }
  return { keys, keyCount };
}

function cutBefore({ count }: CallTable, startsRun: (row: number) => boolean): RunGroups {
  const bounds = new Int32Array(count + 1);
  let runs = 0;
  for (let row = 0; row < count; row++) if (startsRun(row)) bounds[runs++] = row;
  bounds[runs] = count;
  return { order: null, bounds: bounds.subarray(0, runs + 1), looseGroups: 0 };
}

/** Splits each group wherever nothing ran for `gapMs`. A row without a time stays with the row before it. */
function splitAtGaps(rows: CallTable, groups: RunGroups, gapMs: number): RunGroups {
  const { kind, latencyMs, count } = rows;
  const runOfRow = new Int32Array(count);
  const isTimed = (row: number): boolean =>
    kind[row] !== Kind.Attempt && kind[row] !== Kind.Ignored && !Number.isNaN(startOf(rows, row));
  let runs = 0;
  for (let group = 0; group < groups.bounds.length - 1; group++) {
    const members = itemsOf(groups, group);
    const timed = members.filter(isTimed);
    if (group < groups.looseGroups || rows.startMs === null) requireTimes(rows, members);
    sortItems(timed, timed.length, (a, b) => startOf(rows, a) - startOf(rows, b));
    let run = runs++;
    let busyUntilMs = timed.length > 0 ? startOf(rows, timed[0]) : 0;
    for (const row of timed) {
      if (row !== timed[0] && startOf(rows, row) - busyUntilMs >= gapMs) runs++;
      busyUntilMs = Math.max(busyUntilMs, startOf(rows, row) + (latencyMs[row] || 0));
      runOfRow[row] = runs - 1;
    }
    for (const row of members) {
      if (isTimed(row)) run = runOfRow[row];
      else runOfRow[row] = run;
    }
  }
  return { ...groupByKey(runOfRow, runs), looseGroups: 0 };
}

function requireTimes(rows: CallTable, members: Int32Array): void {
  const untimed = members.find((row) => rows.kind[row] <= Kind.Other && Number.isNaN(startOf(rows, row)));
  if (untimed === undefined) return;
  throw new InputError(
    '--run-gap needs a time on every row, and this one has none',
    'Name the time with --field timestamp=COLUMN, or use --field run=COLUMN or --run-per-row.',
    locationOf(rows, untimed),
  );
}
