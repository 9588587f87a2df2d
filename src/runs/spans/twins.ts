import { type CallTable, Kind, type TextColumn } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';

const LOOK_AHEAD = 32;
/** How much longer the outer of two records of one call may be: a tenth, or 20 ms. */
const [SLACK_SHARE, SLACK_MS] = [0.1, 20];
/** How far the two libraries' clocks may disagree. */
const SKEW_MS = 2;

/** Fills in a call's cost and first token from another record of the same call. */
export function inherit({ costUsd, ttftMs, startMs }: CallTable, call: number, other: number): void {
  if (costUsd && !(costUsd[call] > 0) && costUsd[other] >= 0) costUsd[call] = costUsd[other];
  if (ttftMs && Number.isNaN(ttftMs[call])) {
    const laterMs = (startMs && startMs[call] - startMs[other]) || 0;
    ttftMs[call] = Math.max(0, roundMs(ttftMs[other] - laterMs));
  }
}

/**
 * Drops the outer of two spans that different instrumentations wrote for one call. Two spans of one instrumentation
 * are parallel calls, however alike. `calls` are in order of start; gives how many are left.
 */
export function dropTwins(rows: CallTable, calls: Int32Array, count: number): number {
  const { source, startMs, latencyMs, kind, step, provider } = rows;
  if (source === null || startMs === null || source.names.size < 3) return count;
  let paired: Set<number> | undefined;
  let kept = 0;
  for (let i = 0; i < count; i++) {
    const a = calls[i];
    for (let j = i + 1; j < Math.min(count, i + LOOK_AHEAD) && kind[a] <= Kind.Tool && !paired?.has(a); j++) {
      const b = calls[j];
      if (startMs[b] > startMs[a] + latencyMs[a]) break;
      if (kind[a] !== kind[b] || source.codes[a] === source.codes[b] || paired?.has(b)) continue;
      const [outer, inner] = latencyMs[a] >= latencyMs[b] ? [a, b] : [b, a];
      const slackMs = latencyMs[outer] - latencyMs[inner];
      const leadMs = startMs[inner] - startMs[outer];
      const fits =
        slackMs <= Math.max(SLACK_MS, SLACK_SHARE * latencyMs[outer]) &&
        leadMs >= -SKEW_MS &&
        leadMs <= slackMs + SKEW_MS;
      const isSame =
        kind[a] === Kind.Tool ? step.codes[a] === step.codes[b] : areAkin(step, a, b) || areAkin(provider, a, b);
      if (!fits || !isSame) continue;
      inherit(rows, inner, outer);
      kind[outer] = Kind.Other;
      paired = (paired ?? new Set<number>()).add(inner);
    }
    if (kind[a] !== Kind.Other) calls[kept++] = a;
  }
  return kept;
}

/** One library says `gpt-4o` where another says `gpt-4o-2024-08-06`. */
function areAkin(column: TextColumn | null, a: number, b: number): boolean {
  if (column === null || column.codes[a] === 0 || column.codes[b] === 0) return false;
  const [first, second] = [a, b].map((row) => column.names.nameOf(column.codes[row]).toLowerCase());
  return first.startsWith(second) || second.startsWith(first);
}
