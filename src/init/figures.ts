import type { Attempts, Spread, Writing } from '../core/design.js';
import { SECOND_MS } from '../core/duration.js';
import { toDigits } from '../core/format.js';
import { quantilesOf } from '../design/stated-latency.js';
import { percentilesAt } from '../stats/percentile.js';

/** With fewer calls the p99 is only the slowest of them, which may shorten a log-normal's tail but not lengthen it. */
const FEWEST_FOR_P99 = 100;
/** A figure is worth writing if the design would be off by more than this share without it. */
const NOTABLE_ERROR = 0.05;
/** Hangs are at most this share of the calls, and the quickest takes this many times the slowest of the rest. */
const [MOST_HANGS, HANG_GAP] = [0.4, 2];
/** With fewer calls even the p95 is the slowest, and they show no tail. */
const FEWEST_FOR_TAIL = 20;

/** One call or attempt of a ledger. An unknown number is NaN. */
export interface Observation {
  ms: number;
  ttftMs: number;
  outputTokens: number;
}

/**
 * The keys with which a design gives back some measured calls. One log-normal through the p50 and p95 is far off where a
 * few calls hang, so those are told apart. `tokensPerSecond` is the speed of their model, if that is known.
 */
export function figuresOf(observed: readonly Observation[], tokensPerSecond: number | null): Attempts {
  if (observed.length === 0) return {};
  const sorted = observed.toSorted((a, b) => a.ms - b.ms);
  const usual = sorted.slice(0, countUsual(sorted));
  const hung = sorted.slice(usual.length);
  const [latency, ttftMs, tokens] = (['ms', 'ttftMs', 'outputTokens'] as const).map((key) => spreadOf(usual, key));
  const hangMs = spreadOf(hung, 'ms');
  const shared = {
    hangs: hangMs && { share: hung.length / sorted.length, ms: { p50: hangMs.p50, p95: hangMs.p95 } },
    ttftMs: ttftMs?.p95 ? ttftMs : undefined,
  };
  if (latency && tokens?.p95 && tokensPerSecond)
    return { ...shared, writing: writingOf(latency, tokens, tokensPerSecond, usual.length) };
  return { ...shared, p50Ms: latency?.p50, p95Ms: latency?.p95, p99Ms: latency?.p99 };
}

/** The calls below the widest gap among the slow ones, if that gap is wide enough. */
function countUsual(sorted: readonly Observation[]): number {
  const { length } = sorted;
  if (length < FEWEST_FOR_TAIL) return length;
  let [count, widest] = [length, HANG_GAP];
  // A few stragglers beyond the p99 are no kind of their own, and would hide a gap lower down.
  for (let i = Math.ceil((1 - MOST_HANGS) * length); i <= Math.min(length - 1, 0.995 * length); i++) {
    const gap = sorted[i].ms / Math.max(1, sorted[i - 1].ms);
    if (gap >= widest) [count, widest] = [i, gap];
  }
  return count;
}

/** Undefined unless most calls have the figure. The p99 is there only where a log-normal would miss it. */
function spreadOf(observed: readonly Observation[], key: keyof Observation): Spread | undefined {
  const values = Float64Array.from(observed, (one) => one[key]).filter((value) => value >= 0);
  if (2 * values.length <= observed.length) return undefined;
  const [p50, p95, p99] = percentilesAt(values, [50, 95, 99]);
  // A log-normal cannot have a median of zero.
  return withTail({ p50: p50 || Math.min(1, p95), p95 }, p99, values.length);
}

function withTail(spread: Spread, p99: number, count: number): Spread {
  const excess = spread.p50 > 0 && count >= FEWEST_FOR_TAIL ? quantilesOf(spread)(0.99) - p99 : 0;
  const isOff = (count >= FEWEST_FOR_P99 ? Math.abs(excess) : excess) > NOTABLE_ERROR * Math.abs(p99);
  return isOff ? { ...spread, p99: Math.max(p99, spread.p95) } : spread;
}

/** The base is what the writing leaves of each percentile, so that the design gives back the measured latency. */
function writingOf(latency: Spread, tokens: Spread, fittedPerSecond: number, calls: number): Writing {
  // Where the writing alone would outlast the calls, or vary more than they do, the model is taken to be that much faster.
  const spreadMs = (latency.p95 - latency.p50) / (tokens.p95 - tokens.p50);
  const msPerToken = Math.min(
    SECOND_MS / fittedPerSecond,
    (latency.p50 - 1) / tokens.p50,
    spreadMs > 0 ? spreadMs : Number.POSITIVE_INFINITY,
  );
  const tokensPerSecond = toDigits(SECOND_MS / Math.max(msPerToken, 1e-3), 3);
  const left = (ms: number, count: number): number => ms - (SECOND_MS * count) / tokensPerSecond;
  const p50 = Math.max(1, left(latency.p50, tokens.p50));
  const baseMs = { p50, p95: Math.max(p50, left(latency.p95, tokens.p95)) };
  const p99 = left(quantilesOf(latency)(0.99), quantilesOf(tokens)(0.99));
  return { tokens, tokensPerSecond, baseMs: withTail(baseMs, p99, calls) };
}
