import type { Ladder } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import { allBackoffsMs } from './ladder-rules.js';

export { rungWorstCaseMs, worstCaseMs } from './ladder-rules.js';

/** The most that an early rung is given, unless its ladder is patient. */
export const EARLY_RUNG_MS = 800;

/**
 * A timeout for each rung, such that the worst case fills the line item. Early rungs get an equal share for each
 * attempt and the last gets the remainder. Null if the backoffs alone leave no time.
 */
export function suggestedTimeoutsMs({ rungs, mode }: Ladder, lineItemMs: number): number[] | null {
  const attempts = rungs.map(({ retries = 0 }) => retries + 1);
  const allAttempts = attempts.reduce((total, count) => total + count, 0);
  const availableMs = rungs.reduce((ms, rung) => ms - allBackoffsMs(rung), lineItemMs);
  const shareMs = Math.floor(availableMs / allAttempts);
  if (shareMs < 1) return null;
  const earlyMs = mode === 'patient' ? shareMs : Math.min(shareMs, EARLY_RUNG_MS);
  const lastAttempts = attempts[attempts.length - 1];
  const lastMs = Math.floor(roundMs((availableMs - earlyMs * (allAttempts - lastAttempts)) / lastAttempts));
  return [...rungs.slice(1).map(() => earlyMs), lastMs];
}
