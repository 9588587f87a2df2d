import { type CallTable, Kind, Mark, Status } from '../../core/call-table.js';
import { groupBy } from '../../core/lists.js';
import { once } from '../../core/once.js';
import { copyGroup, type Groups, largestGroup } from '../ordering.js';
import { discount, ignore } from './columns.js';
import { startOf } from './timestamps.js';

/** Calls that start this near to each other started together. */
const TOGETHER_MS = 50;

/**
 * Leaves the mark `Running` only on the calls and agents that a run was still waiting for when its rows stop. The row
 * of a start is skipped where another row gives the end, or where the run went on without it. A mere name that is
 * never timed, such as `feedback`, is an event after the run.
 */
export function settleOpenRows(rows: CallTable, runs: Groups): void {
  if (!(rows.anyMarks & Mark.Running)) return;
  const { kind, marks, status } = rows;
  const timedSteps = once(() => new Set(rows.step.codes.filter((_, row) => rows.latencyMs[row] >= 0)));
  const isEvent = (row: number): boolean =>
    (marks[row] & Mark.NameOnly) !== 0 && !timedSteps().has(rows.step.codes[row]);
  const members = new Int32Array(largestGroup(runs.bounds));
  for (let run = 0; run < runs.bounds.length - 1; run++) {
    const count = copyGroup(runs, run, members);
    const open: number[] = [];
    const ended: number[] = [];
    for (let i = 0; i < count; i++) {
      const row = members[i];
      if (status[row] >= Status.Error) marks[row] &= ~Mark.Running;
      if (kind[row] <= Kind.Queue || kind[row] === Kind.Agent) (marks[row] & Mark.Running ? open : ended).push(row);
    }
    if (open.length === 0) continue;
    const waitedFor = new Set(stillAwaited(rows, withoutEnded(rows, open, ended), ended));
    for (const row of open) {
      if (waitedFor.has(row)) {
        if (ended.length > 0 && isEvent(row)) ignore(rows, row, 'no-latency');
        continue;
      }
      // It is no call, but its start still shows that the run was going on by then.
      kind[row] = Kind.Other;
      discount(rows, 'no-latency');
    }
  }
}

/** Pairs starts with later ends of the same step and call id, one for one. Spans have been paired by their ids. */
function withoutEnded(rows: CallTable, open: number[], ended: number[]): number[] {
  const { step, call, span, latencyMs } = rows;
  const keyOf = (row: number): string => `${step.codes[row]} ${call?.codes[row]} ${span?.codes[row]}`;
  const isTimed = [open, ended].every((list) => list.every((row) => !Number.isNaN(startOf(rows, row))));
  const placeOf = (row: number): number => (isTimed ? startOf(rows, row) : row);
  const latestFirst = (a: number, b: number): number => placeOf(b) - placeOf(a);
  const endsByKey = groupBy(ended.toSorted(latestFirst), keyOf);
  // A row that is written at the end may be dated a little off, but its middle lies after its own start.
  const isBefore = (end: number, start: number): boolean =>
    isTimed ? placeOf(end) + (latencyMs[end] || 0) / 2 < placeOf(start) - 1 && end < start : end < start;
  return open
    .toSorted(latestFirst)
    .reverse()
    .filter((start) => {
      const ends = endsByKey.get(keyOf(start)) ?? [];
      while (ends.length > 0 && isBefore(ends[ends.length - 1], start)) ends.pop();
      return ends.pop() === undefined;
    });
}

/**
 * The open rows after which the run did not go on. A tool that starts later may be in parallel, or only tidy up, so
 * in a run with model calls it takes another of those. An open agent is waiting for all of its calls, and
 * without times nothing shows how long an open call held up its run.
 */
function stillAwaited(rows: CallTable, open: number[], ended: number[]): number[] {
  const isModel = (row: number): boolean => rows.kind[row] === Kind.Model;
  const later = open.some(isModel) || ended.some(isModel) ? ended.filter(isModel) : ended;
  const lastStartMs = later.reduce((ms, row) => Math.max(ms, startOf(rows, row) || 0), 0);
  return open.filter((row) => {
    if (rows.kind[row] === Kind.Agent) return true;
    const fromMs = startOf(rows, row);
    return Number.isNaN(fromMs) || lastStartMs <= fromMs + TOGETHER_MS;
  });
}
