import { HOUR_MS, MINUTE_MS } from '../core/duration.js';
import type { Drift } from '../core/reports/slo.js';
import { nearestRank } from '../stats/percentile.js';
import { fisherAtLeast } from '../stats/two-samples.js';

/** The p95 of the last `recentMs` drifts when it is above `ratio` × that of the `earlierMs` before them. */
export const DRIFT = { recentMs: 5 * MINUTE_MS, earlierMs: HOUR_MS, ratio: 1.3 } as const;

const DOUBT = 0.01;
/** Fewer slow runs than this are a handful. */
const FEWEST_SLOW = 5;

export interface DriftEvidence {
  recent: { p95Ms: number; runs: number } | null;
  earlier: { p95Ms: number; runs: number } | null;
  /** How many recent runs took longer than this. */
  recentAbove: (ms: number) => number;
}

/** Beyond noise means: more recent runs are past the raised p95 than earlier runs, by definition, were past their own. */
export function driftOf({ recent, earlier, recentAbove }: DriftEvidence): Drift {
  const figures = { recentMs: recent?.p95Ms ?? null, earlierMs: earlier?.p95Ms ?? null };
  if (!recent || !earlier || earlier.p95Ms === 0) return { ratio: null, ...figures, drifting: false };
  const ratio = recent.p95Ms / earlier.p95Ms;
  const slow = recentAbove(DRIFT.ratio * earlier.p95Ms);
  const earlierSlow = earlier.runs - nearestRank(earlier.runs, 95);
  const isBeyondNoise = slow >= FEWEST_SLOW && fisherAtLeast(slow, recent.runs, earlierSlow, earlier.runs) < DOUBT;
  return { ratio, ...figures, drifting: ratio > DRIFT.ratio && isBeyondNoise };
}
