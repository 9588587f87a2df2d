import { isFailure, Status } from '../core/call-table.js';
import type { RungFigures } from '../core/reports/analyze.js';
import type { Percentiles } from '../core/reports/common.js';

/** An attempt is well past its timeout at a quarter more, and 100 ms for a busy event loop. */
const [OVERRUN_FACTOR, OVERRUN_MS] = [1.25, 100];
/** Attempts within this share of the longest ended at one value. */
const CEILING_SHARE = 0.9;

/** What a flow's runs show of one provider in one step. */
export interface MeasuredRung extends RungFigures {
  /** In the call table's `provider` column; 0 where rows name none. */
  code: number;
  answers: number;
  /** Attempts after which the call went on to another provider, and attempts that were made after another's. */
  fellThrough: number;
  reachedByFallback: number;
  longestMs: number;
  /** Attempts that ran well past their own timeout, or else the design's, and the worst of them. */
  overruns: number;
  worstOverrun: { row: number; latencyMs: number; timeoutMs: number } | null;
  /** Whether its failed attempts pile up at its longest time, as they do under a timeout. */
  hasCeiling: boolean;
}

/** What is added up for one rung. */
export class RungTally {
  attempts = 0;
  fellThrough = 0;
  reachedByFallback = 0;
  /** Over its attempts, the other providers that were tried before it. */
  places = 0;
  private unanswered = 0;
  private costUsd = 0;
  private timeoutMs = 0;
  private longestMs = 0;
  private overruns = 0;
  private worstOverrun: MeasuredRung['worstOverrun'] = null;
  private readonly errorsMs: number[] = [];
  private readonly timeoutsMs: number[] = [];

  constructor(
    readonly code: number,
    /** In the selection: the calls that were just one answer of this rung, and its other attempts. */
    readonly sharedKey: number,
    readonly ownKey: number,
    /** The design's timeout with all its retries, since a row may hold those; Infinity without one. */
    private readonly plannedMs: number,
  ) {}

  add(row: number, latencyMs: number, costUsd: number, timeoutMs: number): void {
    this.attempts++;
    if (latencyMs > this.longestMs) this.longestMs = latencyMs;
    if (costUsd >= 0) this.costUsd += costUsd;
    if (timeoutMs > this.timeoutMs) this.timeoutMs = timeoutMs;
    const limitMs = timeoutMs > 0 ? timeoutMs : this.plannedMs;
    if (!(latencyMs > OVERRUN_FACTOR * limitMs + OVERRUN_MS)) return;
    this.overruns++;
    if (latencyMs > (this.worstOverrun?.latencyMs ?? 0)) this.worstOverrun = { row, latencyMs, timeoutMs: limitMs };
  }

  addUnanswered(status: number, latencyMs: number): void {
    this.unanswered++;
    if (isFailure(status)) (status === Status.Timeout ? this.timeoutsMs : this.errorsMs).push(latencyMs);
  }

  figures(provider: string, latencyMs: Percentiles | null, hasCosts: boolean): MeasuredRung {
    const { code, attempts, fellThrough, reachedByFallback, longestMs, overruns, worstOverrun, timeoutsMs } = this;
    const atCeiling = (timesMs: number[]): number => timesMs.filter((ms) => ms >= CEILING_SHARE * longestMs).length;
    const answers = attempts - this.unanswered;
    return {
      provider,
      attempts,
      hitRate: answers / attempts,
      latencyMs,
      timeoutMs: this.timeoutMs || null,
      timedOut: timeoutsMs.length,
      costUsd: hasCosts ? roundUsd(this.costUsd / attempts) : null,
      code,
      answers,
      fellThrough,
      reachedByFallback,
      longestMs,
      overruns,
      worstOverrun,
      hasCeiling: timeoutsMs.length > 0 ? 2 * atCeiling(timeoutsMs) > timeoutsMs.length : atCeiling(this.errorsMs) >= 3,
    };
  }
}

/** To a billionth of a dollar, so that the order in which costs were added does not show. */
export function roundUsd(usd: number): number {
  return Math.round(usd * 1e9) / 1e9;
}

/** The rungs that calls fall through or to: none unless the step is a ladder. */
export function ladderOf(rungs: readonly MeasuredRung[]): MeasuredRung[] {
  return rungs.filter(({ fellThrough, reachedByFallback }) => fellThrough + reachedByFallback > 0);
}

/** Per call: what sending every call straight to the last rung would cost, less what the ladder did cost. */
export function savedUsd(rungs: readonly MeasuredRung[], calls: number): number | null {
  const lastUsd = ladderOf(rungs).at(-1)?.costUsd;
  if (!lastUsd) return null;
  return roundUsd(lastUsd - rungs.reduce((usd, { costUsd, attempts }) => usd + (costUsd ?? 0) * attempts, 0) / calls);
}
