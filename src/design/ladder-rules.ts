import type { Attempts, Rung, Step } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import { sumOf } from '../core/lists.js';

// The rules of a call, which the simulator, the cost sum, the replay and the runtime all follow.
//
// An attempt is one request. A try is an attempt with its hedge, if it gets one. A rung is tried once and then retried.
// A walk goes down the rungs until one answers. A call is one walk, or more if a step with a ladder has retries of its own.

/** How an attempt, a try or a call ends. A miss is a timely reply that holds no answer. */
export type Ending = 'answer' | 'miss' | 'error' | 'timeout';

/** The keys of a step or rung that bound or repeat its attempts. */
export type Limits = Pick<
  Attempts,
  | 'timeoutMs'
  | 'firstTokenTimeoutMs'
  | 'hedgeMs'
  | 'retries'
  | 'backoffMs'
  | 'backoffFactor'
  | 'backoffMaxMs'
  | 'backoffMinMs'
  | 'backoffJitterMs'
>;

/** The limits of one call of a step, each where it holds. */
export interface CallRules {
  /** In order. A step without a ladder is a single rung, named after the step. */
  rungs: Rung[];
  /** `timeoutMs` ends a whole walk, and `retries` start the walk again. Empty for a step without a ladder. */
  walk: Limits;
}

/**
 * Where a step has a ladder, the step's timeout, retries and backoff hold for the walk as a whole.
 * Its hedge and first-token timeout are about single attempts, so they go to each rung that has none of its own.
 */
export function rulesOf(step: Attempts & Pick<Step, 'name' | 'ladder'>): CallRules {
  const { ladder, name, timeoutMs, retries, backoffMs, backoffFactor, backoffMaxMs } = step;
  if (!ladder) return { rungs: [{ ...step, provider: name }], walk: {} };
  return {
    rungs: ladder.rungs.map((rung) => ({
      ...rung,
      hedgeMs: rung.hedgeMs ?? step.hedgeMs,
      firstTokenTimeoutMs: rung.firstTokenTimeoutMs ?? step.firstTokenTimeoutMs,
    })),
    walk: { timeoutMs, retries, backoffMs, backoffFactor, backoffMaxMs },
  };
}

/**
 * Whether a try, or a walk, is made again. An answer ends the call and a miss moves on at once; an error or a timeout
 * is retried while retries are left. A hedge uses up no retry.
 */
export function isRetried(ending: Ending, { retries = 0 }: Limits, retriesMade: number): boolean {
  return (ending === 'error' || ending === 'timeout') && retriesMade < retries;
}

/** The usual wait before a retry, with half of its jitter; the first retry is number 1. Nothing waits between one rung and the next. */
export function backoffBeforeMs(limits: Limits, retry: number): number {
  const { backoffMs = 0, backoffFactor = 1, backoffMaxMs = Number.POSITIVE_INFINITY } = limits;
  const grownMs = Math.max(backoffMs * backoffFactor ** (retry - 1), limits.backoffMinMs ?? 0);
  return Math.min(grownMs, backoffMaxMs) + (limits.backoffJitterMs ?? 0) / 2;
}

/** The longest that the waits before all the retries can be, with the other half of their jitter. */
export function allBackoffsMs(limits: Limits): number {
  const { retries = 0, backoffJitterMs = 0 } = limits;
  let totalMs = (retries * backoffJitterMs) / 2;
  for (let retry = 1; retry <= retries; retry++) totalMs += backoffBeforeMs(limits, retry);
  return totalMs;
}

/** How long an attempt may give nothing, neither a first token nor a reply, before it times out. */
export function longestSilenceMs({ timeoutMs, firstTokenTimeoutMs }: Limits): number {
  return Math.min(timeoutMs ?? Number.POSITIVE_INFINITY, firstTokenTimeoutMs ?? Number.POSITIVE_INFINITY);
}

/** When a silent attempt gets its hedge. Undefined if it has none, or would have timed out by then. */
export function hedgeDelayMs(limits: Limits): number | undefined {
  return limits.hedgeMs !== undefined && limits.hedgeMs < longestSilenceMs(limits) ? limits.hedgeMs : undefined;
}

/** The most attempts that a call can make, hedges included. */
export function mostAttempts({ rungs, walk }: CallRules): number {
  const onRung = (rung: Limits): number => ((rung.retries ?? 0) + 1) * (hedgeDelayMs(rung) === undefined ? 1 : 2);
  return ((walk.retries ?? 0) + 1) * sumOf(rungs, onRung);
}

/**
 * The longest that a rung can take with all its retries. A hedge has the whole timeout from its own start.
 * Null without a timeout: a first-token timeout does not end a stream that has begun.
 */
export function rungWorstCaseMs(limits: Attempts): number | null {
  if (limits.timeoutMs === undefined) return null;
  const tryMs = limits.timeoutMs + (hedgeDelayMs(limits) ?? 0);
  return roundMs(tryMs * ((limits.retries ?? 0) + 1) + allBackoffsMs(limits));
}

/** The longest that a call, or a bare ladder, can take. Null if nothing bounds it. */
export function worstCaseMs({ rungs, walk = {} }: { rungs: readonly Limits[]; walk?: Limits }): number | null {
  const rungsMs = rungs.reduce((ms: number, rung) => ms + (rungWorstCaseMs(rung) ?? Number.POSITIVE_INFINITY), 0);
  const walkMs = Math.min(rungsMs, walk.timeoutMs ?? Number.POSITIVE_INFINITY);
  return Number.isFinite(walkMs) ? rungWorstCaseMs({ ...walk, timeoutMs: walkMs }) : null;
}
