import { type CallTable, Clock, Kind } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';
import { sumOf } from '../../core/lists.js';
import { leastWhole } from '../../stats/bisect.js';
import { itemsOf } from '../ordering.js';
import { hasKind } from '../rows/columns.js';
import { type RunGroups, withoutSideRuns } from '../rows/run-groups.js';
import { endOf, startOf } from '../rows/timestamps.js';

interface TimeRange {
  fromMs: number;
  toMs: number;
}

/**
 * Waits for a person, and evaluators, are no latency. The time in which nothing else was going on is cut out of the
 * run's clock: the rows after it move up, and those around it get shorter. Gives the runs that hold anything else.
 */
export function cutPauses(rows: CallTable, groups: RunGroups): RunGroups {
  if (!hasKind(rows, Kind.Human) && !hasKind(rows, Kind.Evaluator)) return groups;
  const { kind } = rows;
  const runs = withoutSideRuns(rows, groups);
  for (let run = runs.looseGroups; run < runs.bounds.length - 1; run++) {
    const members = itemsOf(runs, run);
    const pauses = members.filter((row) => kind[row] === Kind.Human || kind[row] === Kind.Evaluator);
    if (pauses.length === 0) continue;
    const cuts = idlePauses(rows, members, pauses);
    takeOffUnplaced(rows, members, pauses);
    cutOut(rows, members, cuts);
  }
  return runs;
}

function intervalsOf(rows: CallTable, list: Int32Array): TimeRange[] {
  const intervals = Array.from(list, (row) => ({ fromMs: startOf(rows, row), toMs: endOf(rows, row) }));
  return intervals.filter(({ fromMs, toMs }) => fromMs < toMs).sort((a, b) => a.fromMs - b.fromMs);
}

/** Joins those of some intervals, in order of start, that overlap. */
function mergeOverlaps(intervals: TimeRange[]): TimeRange[] {
  const result: TimeRange[] = [];
  for (const { fromMs, toMs } of intervals) {
    const last = result.at(-1);
    if (last && fromMs <= last.toMs) last.toMs = Math.max(last.toMs, toMs);
    else result.push({ fromMs, toMs });
  }
  return result;
}

/** The parts of the pauses in which no call worked. A tool that lasts through a wait for a person is itself waiting. */
function idlePauses(rows: CallTable, members: Int32Array, pauses: Int32Array): TimeRange[] {
  const { kind } = rows;
  const waits = intervalsOf(
    rows,
    pauses.filter((row) => kind[row] === Kind.Human),
  );
  const isWaiting = (row: number): boolean => {
    const wait = waits[leastWhole(0, waits.length, (at) => waits[at].fromMs >= startOf(rows, row))];
    return kind[row] === Kind.Tool && wait !== undefined && wait.toMs <= endOf(rows, row);
  };
  const calls = members.filter((row) => kind[row] <= Kind.Queue && !isWaiting(row));
  const busy = mergeOverlaps(intervalsOf(rows, calls));
  const idle: TimeRange[] = [];
  let next = 0;
  for (const pause of mergeOverlaps(intervalsOf(rows, pauses))) {
    let { fromMs } = pause;
    for (; next < busy.length && busy[next].fromMs < pause.toMs; next++) {
      if (busy[next].fromMs > fromMs) idle.push({ fromMs, toMs: busy[next].fromMs });
      fromMs = Math.max(fromMs, busy[next].toMs);
      if (fromMs > pause.toMs) break;
    }
    if (fromMs < pause.toMs) idle.push({ fromMs, toMs: pause.toMs });
  }
  return idle;
}

function cutOut(rows: CallTable, members: Int32Array, cuts: TimeRange[]): void {
  const { kind, clock, startMs, endMs, latencyMs, ttftMs } = rows;
  if (startMs === null || cuts.length === 0) return;
  const cutBeforeMs = [0];
  for (const { fromMs, toMs } of cuts) cutBeforeMs.push(cutBeforeMs[cutBeforeMs.length - 1] + toMs - fromMs);
  const moved = (ms: number): number => {
    const passed = leastWhole(0, cuts.length, (at) => cuts[at].toMs > ms);
    return (passed < cuts.length ? Math.min(ms, cuts[passed].fromMs) : ms) - cutBeforeMs[passed];
  };
  for (const row of members) {
    const fromMs = startOf(rows, row);
    if (kind[row] === Kind.Attempt || Number.isNaN(fromMs) || clock[row] & Clock.Written) continue;
    const shortened = (lengthMs: number): number => roundMs(moved(fromMs + lengthMs) - moved(fromMs));
    if (ttftMs) ttftMs[row] = shortened(ttftMs[row]);
    if (endMs) endMs[row] = moved(endMs[row]);
    // A pause keeps its length, to be shown.
    if (kind[row] <= Kind.Other) latencyMs[row] = shortened(latencyMs[row]);
    startMs[row] = moved(fromMs) + (clock[row] & Clock.End ? latencyMs[row] || 0 : 0);
  }
}

/** Where a wait or the run's record has no time, the wait is taken to lie inside the record. */
function takeOffUnplaced(rows: CallTable, members: Int32Array, pauses: Int32Array): void {
  const { kind, clock, latencyMs } = rows;
  const isPlaced = (row: number): boolean => !Number.isNaN(startOf(rows, row)) && !(clock[row] & Clock.Written);
  const waits = pauses.filter((row) => kind[row] === Kind.Human && latencyMs[row] > 0);
  const allMs = sumOf(waits, (row) => latencyMs[row]);
  const unplacedMs = sumOf(waits, (row) => (isPlaced(row) ? 0 : latencyMs[row]));
  for (const record of members.filter((row) => kind[row] === Kind.Run)) {
    const waitedMs = isPlaced(record) ? unplacedMs : allMs;
    // A record that is shorter than the waits has left them out already.
    if (latencyMs[record] > waitedMs) latencyMs[record] = roundMs(latencyMs[record] - waitedMs);
  }
}
