import type { Attempts, Spread, Writing } from '../core/design.js';
import { roundMs, SECOND_MS } from '../core/duration.js';
import { LogNormal, Z_AT_P95 } from '../stats/distribution.js';
import { normalQuantile, normalShare } from '../stats/normal.js';

/** The value that has a share, from 0 to less than 1, below it. */
export type Quantiles = (share: number) => number;

const Z_AT_P99 = 2.3263478740408408;

/**
 * A log-normal through the p50 and the p95. A p99 bends it above the p95. Past the p99 it goes on at the gentler of
 * its two slopes, since nothing says that a steep rise goes on.
 */
export function quantilesOf({ p50, p95, p99 }: Spread): Quantiles {
  const body = new LogNormal(p50, p95);
  if (p99 === undefined || p50 === 0) return (share) => body.quantile(share);
  const bentSlope = Math.log(p99 / p95) / (Z_AT_P99 - Z_AT_P95);
  const lastSlope = Math.min(bentSlope, Math.log(p95 / p50) / Z_AT_P95);
  return (share) => {
    if (share <= 0.95) return body.quantile(share);
    const z = normalQuantile(share);
    return z <= Z_AT_P99 ? p95 * Math.exp(bentSlope * (z - Z_AT_P95)) : p99 * Math.exp(lastSlope * (z - Z_AT_P99));
  };
}

/** The latency of an attempt that does not hang. A stated p50 and p95 beat tokens. Null if neither is there. */
export function usualQuantiles({ p50Ms, p95Ms, p99Ms, writing }: Attempts): Quantiles | null {
  if (p50Ms !== undefined && p95Ms !== undefined) return quantilesOf({ p50: p50Ms, p95: p95Ms, p99: p99Ms });
  if (!writing || p95Ms !== undefined) return null;
  // The base and the tokens are taken to be slow together, so that their p95s add up to the call's.
  const [baseMs, tokens] = [quantilesOf(writing.baseMs ?? { p50: 0, p95: 0 }), quantilesOf(writing.tokens)];
  return (share) => baseMs(share) + writingMs(writing, tokens(share));
}

export function writingMs({ tokensPerSecond }: Writing, tokens: number): number {
  return (SECOND_MS * tokens) / tokensPerSecond;
}

/** The p95 of an attempt that does not hang, as stated or from its tokens. */
export function usualP95Ms({ p95Ms, writing }: Attempts): number | undefined {
  return p95Ms ?? (writing && roundMs((writing.baseMs?.p95 ?? 0) + writingMs(writing, writing.tokens.p95)));
}

/** The share of values that are no greater than a limit. It bisects on the normal score, which is fine in the tails. */
export function shareWithin(quantiles: Quantiles, limit: number): number {
  let [low, high] = [-7, 7];
  while (high - low > 1e-9) {
    const middle = (low + high) / 2;
    if (quantiles(normalShare(middle)) <= limit) low = middle;
    else high = middle;
  }
  return Math.round(normalShare(low) * 1e8) / 1e8;
}
