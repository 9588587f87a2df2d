import { type CallTable, isAnswer, isFailure, Status } from '../core/call-table.js';
import { roundUsd } from '../core/format.js';
import type { RungFigures } from '../core/reports/analyze.js';
import type { Percentiles } from '../core/reports/common.js';
import type { Ending } from '../design/ladder-rules.js';

/** An attempt is well past its timeout at a quarter more, and 100 ms for a busy event loop. */
const [OVERRUN_FACTOR, OVERRUN_MS] = [1.25, 100];
/** Attempts within this share of the longest ended at one value. */
const CEILING_SHARE = 0.9;

/** How long a rung's measured attempts took, in no order. */
export interface AttemptTimes {
  allMs: Float64Array;
  answersMs: Float64Array;
  /** Those of Ok, Miss, Error and Timeout, in that order, where there are any. */
  endings: { status: Status; latenciesMs: Float64Array }[];
}

/** What a flow's runs show of one provider in one step. */
export interface MeasuredRung extends RungFigures {
  /** In the call table's `provider` column; 0 where rows name none. */
  code: number;
  answers: number;
  /** The calls that tried it. A retry is no new visit. */
  visits: number;
  /** How often a failed attempt is tried again, and the mean wait before that; null if no retry was seen. */
  retries: number;
  backoffMs: number | null;
  /** The most retries that any call made, even if few did. */
  mostRetries: number;
  /** Attempts after which the call went on to another provider, and attempts that were made after another's. */
  fellThrough: number;
  reachedByFallback: number;
  longestMs: number;
  /** Its present timeout, past which the ledger knows nothing. Infinite if no attempt timed out. */
  ceilingMs: number;
  /** Attempts that ran well past their own timeout, or else the design's, and the worst of them. */
  overruns: number;
  worstOverrun: { row: number; latencyMs: number; timeoutMs: number } | null;
  /** Whether its failed attempts pile up at its longest time, as they do under a timeout. */
  hasCeiling: boolean;
  /** Gathered when first asked for. */
  attemptTimes(): AttemptTimes;
}

/** A rung's attempts that failed in one way. */
class Failures {
  readonly latenciesMs: number[] = [];
  /** Those that were a call's first on this rung, and how many of them were tried again. */
  firstTries = 0;
  retried = 0;
}

/** What is added up for one rung. */
export class RungTally {
  attempts = 0;
  spentUsd = 0;
  fellThrough = 0;
  reachedByFallback = 0;
  /** Over its attempts, the other providers that were tried before it. */
  places = 0;
  private unanswered = 0;
  private timeoutMs = 0;
  private longestMs = 0;
  private overruns = 0;
  private worstOverrun: MeasuredRung['worstOverrun'] = null;
  private retryCount = 0;
  private mostRetries = 0;
  private retryWaitsMs = 0;
  private readonly errors = new Failures();
  private readonly timeouts = new Failures();

  constructor(
    readonly code: number,
    /** Keys of the rank finder: for calls that were just one answer of this rung, and for its other attempts. */
    readonly sharedKey: number,
    readonly ownKey: number,
    /** The design's timeout with all its retries, since a row may hold those. */
    private readonly plannedMs: number | null,
  ) {}

  add({ latencyMs, costUsd, timeoutMs }: CallTable, row: number): void {
    this.attempts++;
    if (latencyMs[row] > this.longestMs) this.longestMs = latencyMs[row];
    if (costUsd !== null && costUsd[row] >= 0) this.spentUsd += costUsd[row];
    if (timeoutMs !== null && timeoutMs[row] > 0) {
      this.timeoutMs = Math.max(this.timeoutMs, timeoutMs[row]);
      this.holdTo(timeoutMs[row], row, latencyMs[row]);
    } else if (this.plannedMs !== null) this.holdTo(this.plannedMs, row, latencyMs[row]);
  }

  private holdTo(timeoutMs: number, row: number, latencyMs: number): void {
    if (!(latencyMs > OVERRUN_FACTOR * timeoutMs + OVERRUN_MS)) return;
    this.overruns++;
    if (latencyMs > (this.worstOverrun?.latencyMs ?? 0)) this.worstOverrun = { row, latencyMs, timeoutMs };
  }

  /** Notes how an attempt ended. `retry` is 0 for a call's first try of this rung. */
  addEnding(status: number, latencyMs: number, retry: number): void {
    if (!isAnswer(status)) this.unanswered++;
    if (!isFailure(status)) return;
    const failures = this.failuresOf(status);
    failures.latenciesMs.push(latencyMs);
    if (retry === 0) failures.firstTries++;
  }

  addRetry(retry: number, waitMs: number, earlierStatus: number): void {
    this.retryCount++;
    this.retryWaitsMs += waitMs;
    this.mostRetries = Math.max(this.mostRetries, retry);
    if (retry === 1 && isFailure(earlierStatus)) this.failuresOf(earlierStatus).retried++;
  }

  private failuresOf(status: number): Failures {
    return status === Status.Timeout ? this.timeouts : this.errors;
  }

  figures(provider: string, latencyMs: Percentiles | null, hasCosts: boolean): Omit<MeasuredRung, 'attemptTimes'> {
    const { code, attempts, fellThrough, reachedByFallback, longestMs, overruns, worstOverrun, errors, timeouts } =
      this;
    const atCeiling = ({ latenciesMs }: Failures): number =>
      latenciesMs.filter((ms) => ms >= CEILING_SHARE * longestMs).length;
    const answers = attempts - this.unanswered;
    const timedOut = timeouts.latenciesMs.length;
    const longestTimeoutMs = timeouts.latenciesMs.reduce((most, ms) => Math.max(most, ms || 0), 0);
    // A rung is taken to retry if most of its timeouts were retried; where it had none, if most of its errors were.
    const telling = timeouts.firstTries > 0 ? timeouts : errors;
    return {
      provider,
      attempts,
      hitRate: answers / attempts,
      latencyMs,
      timeoutMs: this.timeoutMs || null,
      timedOut,
      costUsd: hasCosts ? roundUsd(this.spentUsd / attempts) : null,
      code,
      answers,
      visits: attempts - this.retryCount,
      retries: 2 * telling.retried > telling.firstTries ? this.mostRetries : 0,
      mostRetries: this.mostRetries,
      backoffMs: this.retryCount > 0 ? Math.round(this.retryWaitsMs / this.retryCount) : null,
      fellThrough,
      reachedByFallback,
      longestMs,
      ceilingMs: longestTimeoutMs > 0 ? Math.min(longestTimeoutMs, this.timeoutMs || Infinity) : Infinity,
      overruns,
      worstOverrun,
      hasCeiling: timedOut > 0 ? 2 * atCeiling(timeouts) > timedOut : atCeiling(errors) >= 3,
    };
  }
}

/** The rungs that calls fall through or to: none unless the step is a ladder. */
export function ladderOf<Rung extends MeasuredRung>(rungs: readonly Rung[]): Rung[] {
  return rungs.filter(({ fellThrough, reachedByFallback }) => fellThrough + reachedByFallback > 0);
}

/** How the rules of a call see each status. A call that its user cancelled is not retried, like a miss. */
export const ENDINGS: Record<Status, Ending> = {
  [Status.Unstated]: 'answer',
  [Status.Ok]: 'answer',
  [Status.Miss]: 'miss',
  [Status.Error]: 'error',
  [Status.Cancelled]: 'miss',
  [Status.Timeout]: 'timeout',
};
