import { percentileOf } from '../../stats/percentile.js';
import type { RecordedRung, RecordedStep } from '../replay/recorded-step.js';
import { type Change, type ChangeDefinition, changeOf, type Proposal } from './change.js';

// The values that the search tries, as far as several changes share them.

const ROUND_STEPS = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10];
/** No timer is worth setting for less. */
const SHORTEST_MS = 10;
/**
 * A timeout lies above the answers that it is to let through, since the next ones will differ: a little where a fallback
 * catches the rest, more where nothing does, and most where time is cheap.
 */
export const HEADROOM = { tight: 1.1, last: 1.5, generous: 2 } as const;

/** The next time that a person would type, like 800ms or 1.5s. */
function roundUpMs(ms: number): number {
  const decade = 10 ** Math.floor(Math.log10(Math.max(ms, SHORTEST_MS)));
  return Math.round(decade * (ROUND_STEPS.find((step) => step * decade >= ms) ?? 10));
}

/** A round timeout that lets through this percentile of a rung's answers, or of its replies if it has no answers. */
export function timeoutFor(
  { attemptTimes, ceilingMs }: RecordedRung,
  percentile: number,
  headroom: number = HEADROOM.tight,
): number {
  const { answersMs, allMs } = attemptTimes();
  const seenMs = answersMs.length > 0 ? answersMs : allMs;
  const roundedMs = roundUpMs(seenMs.length > 0 ? headroom * percentileOf(seenMs, percentile) : 0);
  // Past its present timeout the ledger knows nothing of a rung.
  return Math.min(roundedMs, Math.ceil(ceilingMs));
}

/** The timeouts worth trying on a rung, longest first. Each would cut some recorded attempt short. */
export function timeoutsToTry(rung: RecordedRung): number[] {
  const timeoutsMs = [100, 99, 95, 90, 80, 65, 50].map((percentile) => timeoutFor(rung, percentile));
  return [...new Set(timeoutsMs)].filter((ms) => ms < Math.min(rung.longestMs, rung.ceilingMs));
}

/** The search looks at this many rungs of a step. */
export const MOST_RUNGS_SEARCHED = 8;
/** Unasked, no calls are moved to a rung that was seen less often than this. */
const FEWEST_VISITS = 5;

export const isWellSeen = ({ visits }: RecordedRung): boolean => visits >= FEWEST_VISITS;

/** Whether a rung's failures go on to another rung. */
export function hasFallback({ ladder }: RecordedStep, rung: RecordedRung): boolean {
  return ladder.includes(rung) && rung !== ladder.at(-1);
}

/** A change to one rung. The only rung of a step goes by the step's name. */
export function rungChange(
  definition: ChangeDefinition,
  step: RecordedStep,
  { provider }: RecordedRung,
  amount: number,
): Change {
  return changeOf(definition, step.name, { provider: step.rungs.length === 1 ? null : provider, amount });
}

/** Taking from 5% to 90% off a step. */
export function shareProposal(definition: ChangeDefinition, { name }: RecordedStep): Proposal {
  const less = (amount: number): Change[] => [changeOf(definition, name, { amount })];
  return { choices: Array.from({ length: 18 }, (_, i) => less(5 * (i + 1))), example: less(30) };
}
