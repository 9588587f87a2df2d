import { type CallTable, Clock, Kind } from '../../core/call-table.js';
import type { Groups } from '../ordering.js';

const MOST_SAMPLED_CALLS = 20_000;
const NEIGHBOURS = 32;

/** When a row started; NaN without a time. */
export function startOf({ startMs, clock, latencyMs }: CallTable, row: number): number {
  if (startMs === null) return Number.NaN;
  return clock[row] & Clock.End ? startMs[row] - (latencyMs[row] || 0) : startMs[row];
}

/** When a row ended; NaN without a time or a latency. */
export function endOf(rows: CallTable, row: number): number {
  return startOf(rows, row) + rows.latencyMs[row];
}

/** Settles whether lone timestamps are starts or ends, then makes every precise `startMs` a start. */
export function settleTimestamps(rows: CallTable, groups: Groups): void {
  const { clock, startMs, latencyMs, count } = rows;
  if (startMs === null) return;
  let flags = 0;
  for (let row = 0; row < count; row++) if (clock[row] !== 0 && latencyMs[row] >= 0) flags |= clock[row];
  if ((flags & (Clock.Lone | Clock.End)) === 0) return;
  const reading = flags & Clock.Lone ? likelierReading(rows, startMs, groups) : null;
  for (let row = 0; row < count; row++) {
    if (!(latencyMs[row] >= 0)) continue;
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
        if (clock[row] & Clock.Lone && kind[row] <= Kind.Queue && latencyMs[row] >= 0) calls.push(row);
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
