import { longestSilenceMs } from '../../design/ladder-rules.js';
import { countAbove, percentileOf } from '../../stats/percentile.js';
import type { RecordedRung, RecordedStep } from '../replay/recorded-step.js';
import { type Change, type ChangeDefinition, changeOf, type Proposal } from './change.js';

// The values that the search tries, as far as several changes share them.

/** Fewer answers than this do not show how slow an answer can be. */
export const FEWEST_ANSWERS = 20;
/** Fewer stalls or runs than these show no pattern. */
const [FEWEST_STALLS, FEWEST_RUNS] = [2, 10];
/** Past this share of the attempts, repeating them needs plainer evidence of stalls. */
const MOST_REPEATED = 0.2;
/** Retries are added until only this share of the calls is left unanswered, or there are this many. */
const [RARE_LOSS, MOST_RETRIES_ADVISED] = [0.0002, 3];
const ROUND_STEPS = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10];
/** No timer is worth setting for less. */
export const SHORTEST_MS = 10;
/**
 * A timeout lies above the answers that it is to let through, since the next ones will differ: a little where a fallback
 * catches the rest, more where nothing does, and most where time is cheap.
 */
export const HEADROOM = { tight: 1.1, last: 1.5, generous: 2 } as const;

/** A limit is tried just above these percentiles of a rung's answers, and well above two, in the gap below any stalls. */
const LIMITS = [
  ...[100, 99, 95, 90, 80, 65, 50].map((percentile) => [percentile, HEADROOM.tight]),
  [90, HEADROOM.generous],
  [65, HEADROOM.generous],
];

const longestFirst = (limitsMs: number[]): number[] => [...new Set(limitsMs)].sort((a, b) => b - a);

/** The next time that a person would type, like 800ms or 1.5s. */
export function roundUpMs(ms: number): number {
  const decade = 10 ** Math.floor(Math.log10(Math.max(ms, SHORTEST_MS)));
  return Math.round(decade * (ROUND_STEPS.find((step) => step * decade >= ms) ?? 10));
}

/** A round timeout that lets through this percentile of a rung's answers, or of its replies if it has no answers. */
export function timeoutFor(rung: RecordedRung, percentile: number, headroom: number = HEADROOM.tight): number {
  const { answersMs, allMs } = rung.attemptTimes();
  // Past its present timeout the ledger knows nothing of a rung.
  const presentMs = Math.ceil(rung.limits.timeoutMs ?? Infinity);
  const doubt = headroom > HEADROOM.tight && answersMs.length < FEWEST_ANSWERS ? 2 : 1;
  return Math.min(limitAbove(answersMs.length > 0 ? answersMs : allMs, percentile, headroom * doubt), presentMs);
}

/** A timeout that cuts off no answer, for a rung with nothing behind it. */
export const safeTimeoutMs = (rung: RecordedRung): number => timeoutFor(rung, 100, HEADROOM.last);

function limitAbove(timesMs: Float64Array, percentile: number, headroom: number): number {
  return roundUpMs(timesMs.length > 0 ? headroom * percentileOf(timesMs, percentile) : 0);
}

/** The timeouts worth trying on a rung, longest first. Each would cut some recorded attempt short. */
export function timeoutsToTry(rung: RecordedRung): number[] {
  const timeoutsMs = LIMITS.map(([percentile, headroom]) => timeoutFor(rung, percentile, headroom));
  return longestFirst(timeoutsMs).filter((ms) => ms < Math.min(rung.longestMs, rung.limits.timeoutMs ?? Infinity));
}

/** The waits worth trying before a rung that has given nothing is given up or hedged, longest first. */
export function silencesToTry(rung: RecordedRung): number[] {
  const { answersMs, allMs } = rung.silences();
  const presentMs = Math.min(longestSilenceMs(rung.limits), rung.limits.hedgeMs ?? Infinity);
  const limitsMs = LIMITS.map(([percentile, headroom]) => limitAbove(answersMs, percentile, headroom));
  return longestFirst(limitsMs).filter((ms) => ms < presentMs && countAbove(allMs, ms) > 0);
}

/**
 * Whether the attempts that outlast a limit have stalled, so that a second attempt is worth its price: enough of them
 * take over twice as long. Unless tokens or first tokens tell, they may just be large requests, such as a long answer
 * or a test suite. Then they must stand well apart from the rest, in more than a few runs.
 */
export function showsStalls(step: RecordedStep, rung: RecordedRung, timesMs: Float64Array, limitMs: number): boolean {
  const farOut = countAbove(timesMs, 2 * limitMs);
  const isBlind = !step.outputTokens && !rung.isStreaming;
  if (farOut < FEWEST_STALLS || (isBlind && step.runs < FEWEST_RUNS)) return false;
  const repeated = countAbove(timesMs, limitMs);
  // Repeating a large share of the attempts is only for a provider that plainly stalls that often.
  if (repeated > MOST_REPEATED * timesMs.length) return farOut >= 0.9 * repeated && 2 * repeated <= timesMs.length;
  return farOut >= (isBlind ? 0.7 : 0.25) * repeated;
}

/** The retries that leave hardly a call unanswered if this share of the attempts fails. */
export function retriesFor(failingShare: number): number {
  return [1, 2].find((retries) => failingShare ** (retries + 1) <= RARE_LOSS) ?? MOST_RETRIES_ADVISED;
}

/** The search looks at this many rungs of a step. */
export const MOST_RUNGS_SEARCHED = 8;
/** Unasked, no calls are moved to a rung that was seen less often than this. */
const FEWEST_VISITS = 5;

const isWellSeen = ({ visits }: RecordedRung): boolean => visits >= FEWEST_VISITS;

/**
 * Whether a rung's calls may, unasked, go to another first. Another model gives other answers, which is not free, so a
 * model gives way only to another deployment of itself, or if it mostly fails anyway.
 */
export function mayGiveWay({ kind }: RecordedStep, rung: RecordedRung, other: RecordedRung): boolean {
  const modelOf = ({ provider }: RecordedRung): string => provider.split('@')[0];
  return isWellSeen(other) && (kind !== 'model' || rung.hitRate < 0.5 || modelOf(rung) === modelOf(other));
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
