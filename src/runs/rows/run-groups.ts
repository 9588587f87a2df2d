import { type CallTable, Clock, Kind, locationOf, type TextColumn } from '../../core/call-table.js';
import { InputError } from '../../core/input-error.js';
import type { ReadingOptions } from '../../core/reading.js';
import { copyGroup, type Groups, groupByKey, largestGroup, sortItems } from '../ordering.js';

/** Rows by run. The first `looseGroups` groups hold the rows that have no run, a group for each flow. */
export interface RunGroups extends Groups {
  looseGroups: number;
}

export function groupRows(rows: CallTable, { runPerRow, stepColumns }: ReadingOptions): RunGroups {
  if (stepColumns) return cutBefore(rows, (kind) => kind === Kind.Run);
  if (runPerRow) return cutBefore(rows, (kind) => kind !== Kind.Attempt);
  const { run, flow, count } = rows;
  const ids = run?.codes ?? new Int32Array(count);
  const idCount = run?.names.size ?? 1;
  if (flow === null) return { ...groupByKey(ids, idCount), looseGroups: 1 };
  const { keys, keyCount } = keysByFlow(ids, idCount, flow, rows.span === null);
  return { ...groupByKey(keys, keyCount), looseGroups: flow.names.size };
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

function cutBefore({ count, kind }: CallTable, startsRun: (kind: number) => boolean): RunGroups {
  const bounds = new Int32Array(count + 1);
  let runs = 0;
  for (let row = 0; row < count; row++) if (startsRun(kind[row])) bounds[runs++] = row;
  bounds[runs] = count;
  return { order: null, bounds: bounds.subarray(0, runs + 1), looseGroups: 0 };
}

/** Splits each group wherever nothing ran for `gapMs`. */
export function splitAtGaps(rows: CallTable, groups: RunGroups, gapMs: number): RunGroups {
  const { kind, clock, latencyMs, count } = rows;
  const stampMs = rows.startMs ?? new Float64Array(count).fill(Number.NaN);
  const lengthOf = (row: number): number => latencyMs[row] || 0;
  const startOf = (row: number): number => stampMs[row] - (clock[row] & Clock.End ? lengthOf(row) : 0);
  const order = new Int32Array(count);
  const bounds = new Int32Array(count + 1);
  const members = new Int32Array(largestGroup(groups.bounds));
  let [placed, runs] = [0, 0];
  for (let group = 0; group < groups.bounds.length - 1; group++) {
    const timed = members.subarray(0, copyGroup(groups, group, members)).filter((row) => kind[row] !== Kind.Attempt);
    const untimed = timed.find((row) => Number.isNaN(stampMs[row]));
    if (untimed !== undefined) {
      const fix = 'Name the time with --field timestamp=COLUMN, or use --field run=COLUMN or --run-per-row.';
      throw new InputError(
        '--run-gap needs a time on every row, and this one has none',
        fix,
        locationOf(rows, untimed),
      );
    }
    sortItems(timed, timed.length, (a, b) => startOf(a) - startOf(b));
    let busyUntilMs = Number.NEGATIVE_INFINITY;
    for (const row of timed) {
      if (startOf(row) - busyUntilMs >= gapMs) bounds[runs++] = placed;
      busyUntilMs = Math.max(busyUntilMs, startOf(row) + lengthOf(row));
      order[placed++] = row;
      for (let held = row + 1; kind[held] === Kind.Attempt; held++) order[placed++] = held;
    }
  }
  bounds[runs] = placed;
  // Within a run, file order is all that is known of rows with the same whole second.
  for (let run = 0; run < runs; run++) order.subarray(bounds[run], bounds[run + 1]).sort();
  return { order, bounds: bounds.subarray(0, runs + 1), looseGroups: 0 };
}
