import { type CallTable, Clock, Kind } from '../../core/call-table.js';
import { SECOND_MS } from '../../core/duration.js';
import { copyGroup, type Groups, largestGroup } from '../ordering.js';

const MOST_SAMPLED_CALLS = 20_000;
const NEIGHBOURS = 32;
/** Rows that a logger writes in one go are stamped within this of each other. */
const FLUSH_MS = 2;

/** When a row started; NaN without a time. */
export function startOf({ startMs, clock, latencyMs }: CallTable, row: number): number {
  if (startMs === null) return Number.NaN;
  return clock[row] & Clock.End ? startMs[row] - (latencyMs[row] || 0) : startMs[row];
}

/** When a row ended; NaN without a time or a latency. */
export function endOf(rows: CallTable, row: number): number {
  return startOf(rows, row) + rows.latencyMs[row];
}

/** Whether a row gives only the time at which something ended. */
export function isBareEnd({ latencyMs, clock }: CallTable, row: number): boolean {
  return (clock[row] & Clock.End) !== 0 && Number.isNaN(latencyMs[row]);
}

/** The flags of `Clock` that any row has. */
export function clockFlagsOf({ clock, startMs }: CallTable): number {
  let flags = 0;
  if (startMs !== null) for (let row = 0; row < clock.length; row++) flags |= clock[row];
  return flags;
}

/** Settles whether lone timestamps are starts or ends, then makes every precise `startMs` a start. */
export function settleTimestamps(rows: CallTable, groups: Groups): void {
  const { clock, startMs, latencyMs, count } = rows;
  if (startMs === null) return;
  let flags = 0;
  for (let row = 0; row < count; row++) if (clock[row] !== 0 && latencyMs[row] >= 0) flags |= clock[row];
  if ((flags & (Clock.Lone | Clock.End)) === 0) return;
  const hasLone = (flags & Clock.Lone) !== 0 && markTimesOfWriting(rows, startMs, groups);
  const reading = hasLone ? likelierReading(rows, startMs, groups) : null;
  for (let row = 0; row < count; row++) {
    if (Number.isNaN(latencyMs[row]) || clock[row] & Clock.Written) continue;
    if (clock[row] & Clock.Lone && reading === 'end') clock[row] |= Clock.End;
    // Whole seconds still give the order of the calls, which subtracting would lose.
    if ((clock[row] & (Clock.End | Clock.Coarse)) !== Clock.End) continue;
    startMs[row] -= latencyMs[row];
    clock[row] &= ~Clock.End;
  }
  if (reading === null) return;
  const other = reading === 'end' ? 'start' : 'end';
  rows.input.notes.push(`Each timestamp is taken as its call's ${reading}; if not, add --timestamp ${other}.`);
}

/**
 * Where all calls of a run bear one lone timestamp, that is when they were written, and no sign that they ran in
 * parallel. Tells whether the calls of any run are left with lone timestamps.
 */
function markTimesOfWriting({ clock, kind, latencyMs }: CallTable, stampMs: Float64Array, runs: Groups): boolean {
  const members = new Int32Array(largestGroup(runs.bounds));
  let hasOthers = false;
  for (let run = 0; run < runs.bounds.length - 1; run++) {
    const count = copyGroup(runs, run, members);
    let [calls, firstMs, lastMs] = [0, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
    let isAllLone = true;
    let busyMs = 0;
    let coarse = 0;
    for (let i = 0; i < count; i++) {
      const row = members[i];
      if (kind[row] > Kind.Queue || Number.isNaN(stampMs[row])) continue;
      calls++;
      isAllLone &&= (clock[row] & Clock.Lone) !== 0;
      if (clock[row] & Clock.Coarse) coarse++;
      busyMs += latencyMs[row] || 0;
      firstMs = Math.min(firstMs, stampMs[row]);
      lastMs = Math.max(lastMs, stampMs[row]);
    }
    // Short calls may well share a whole second.
    const resolutionMs = coarse === calls ? SECOND_MS : FLUSH_MS;
    const isWritten = calls > 1 && isAllLone && lastMs - firstMs <= FLUSH_MS && busyMs > resolutionMs;
    hasOthers ||= !isWritten;
    if (!isWritten) continue;
    for (let i = 0; i < count; i++) if (clock[members[i]] & Clock.Lone) clock[members[i]] |= Clock.Written | Clock.End;
  }
  return hasOthers;
}

/** The reading under which calls start nearer to another's end. */
function likelierReading(
  { clock, kind, latencyMs }: CallTable,
  stampMs: Float64Array,
  { order, bounds }: Groups,
): 'start' | 'end' {
  let [asStart, asEnd, sampled] = [0, 0, 0];
  for (let group = 0; group < bounds.length - 1 && sampled < MOST_SAMPLED_CALLS; group++) {
    for (let from = bounds[group]; from + 1 < bounds[group + 1] && sampled < MOST_SAMPLED_CALLS; from += NEIGHBOURS) {
      const calls: number[] = [];
      for (let i = from; i < Math.min(from + NEIGHBOURS, bounds[group + 1]); i++) {
        const row = order === null ? i : order[i];
        const isLone = (clock[row] & (Clock.Lone | Clock.Written)) === Clock.Lone;
        if (isLone && kind[row] <= Kind.Queue && latencyMs[row] >= 0) calls.push(row);
      }
      const stamps = calls.map((row) => stampMs[row]);
      asStart += looseness(
        stamps,
        calls.map((row) => stampMs[row] + latencyMs[row]),
      );
      asEnd += looseness(
        calls.map((row) => stampMs[row] - latencyMs[row]),
        stamps,
      );
      sampled += calls.length;
    }
  }
  return asStart < asEnd - 1e-6 ? 'start' : 'end';
}

/** How far calls start from the nearest end of another. The logarithm keeps one long pause from outvoting many close fits. */
function looseness(starts: number[], ends: number[]): number {
  const first = starts.indexOf(Math.min(...starts));
  let total = 0;
  for (let i = 0; i < starts.length; i++) {
    if (i === first) continue;
    let nearestMs = Number.POSITIVE_INFINITY;
    for (let j = 0; j < ends.length; j++) if (j !== i) nearestMs = Math.min(nearestMs, Math.abs(starts[i] - ends[j]));
    total += Math.log1p(nearestMs);
  }
  return total;
}
