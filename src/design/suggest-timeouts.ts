import type { Ladder } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import { leastWhole } from '../stats/bisect.js';
import { allBackoffsMs } from './ladder-rules.js';

/** The most that an early rung is given, unless its ladder is patient or its p95 is longer. */
export const EARLY_RUNG_MS = 800;

export interface SuggestedTimeouts {
  /** One for each rung. None is below its rung's p95. */
  timeoutsMs: number[];
  /** Whether the worst case then stays within the line item. */
  fits: boolean;
}

/**
 * A timeout for each rung, such that the worst case fills the line item. Early rungs get an equal share for each
 * attempt and the last gets the remainder. Null if the waits leave no time for a rung whose p95 is unknown.
 */
export function suggestTimeouts({ rungs, mode }: Ladder, lineItemMs: number): SuggestedTimeouts | null {
  const availableMs = rungs.reduce(
    (ms, rung) => ms - allBackoffsMs(rung) - (rung.hedgeMs ?? 0) * ((rung.retries ?? 0) + 1),
    lineItemMs,
  );
  const attempts = rungs.map(({ retries = 0 }) => retries + 1);
  const floorsMs = rungs.map(({ p95Ms = 0 }) => Math.ceil(p95Ms));
  // A provider that a ladder reaches twice has one timeout.
  const isLast = rungs.map(({ provider }) => provider === rungs.at(-1)?.provider);
  const at = (levelMs: number): number[] =>
    floorsMs.map((floorMs, i) =>
      Math.max(floorMs, mode === 'patient' || isLast[i] ? levelMs : Math.min(levelMs, EARLY_RUNG_MS)),
    );
  const spentMs = (timeoutsMs: number[]): number => timeoutsMs.reduce((total, ms, i) => total + ms * attempts[i], 0);
  const isOver = (timeoutsMs: number[]): boolean => spentMs(timeoutsMs) > roundMs(availableMs);
  if (isOver(at(1))) {
    const shareMs = Math.floor(availableMs / spentMs(rungs.map(() => 1)));
    const timeoutsMs = floorsMs.map((floorMs) => floorMs || shareMs);
    return timeoutsMs.every((ms) => ms >= 1) ? { timeoutsMs, fits: false } : null;
  }
  const levelled = at(leastWhole(1, Math.ceil(availableMs) + 1, (levelMs) => isOver(at(levelMs))) - 1);
  const extraMs = Math.floor(roundMs((availableMs - spentMs(levelled)) / spentMs(isLast.map(Number))));
  return { timeoutsMs: levelled.map((ms, i) => (isLast[i] ? ms + extraMs : ms)), fits: true };
}
