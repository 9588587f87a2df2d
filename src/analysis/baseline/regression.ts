import { sampleStandardDeviation } from 'simple-statistics';
import { HALF_MICROSECOND_MS } from '../../core/duration.js';
import { joined } from '../../core/lists.js';
import type { Comparison } from '../../core/reports/analyze.js';
import { countAbove, percentileOf } from '../../stats/percentile.js';
import { fisherAtLeast, rankSumZ } from '../../stats/two-samples.js';

/** A change smaller than this is no regression, however sure. */
const TOLERANCE = 1.05;
/** One-sided 0.8% for the whole and 0.2% for each of three tails, so all together raise under 2% false alarms. */
const Z_NOISE = 2.41;
const TAIL_DOUBT = 0.002;
const TAIL_PERCENTILES = [90, 95, 99];
/** The whole must also clear the tolerance by a standard error. Asking for all of `Z_NOISE` twice would cost detection. */
const Z_TOLERANCE = 1;
/** "Too few runs" means too few to catch this slowdown 95 times in 100. */
const LARGE_SLOWDOWN = 1.3;
const Z_POWER = 1.645;
/** With fewer on each side, the ranks cannot reach `Z_NOISE` with any room to spare. */
const FEWEST_RUNS = 8;

/** Which part of `after` is slower than `before`, beyond noise and the tolerance; null if none. Both are sorted. */
export function slowerPart(after: Float64Array, before: Float64Array): Comparison['where'] {
  const tolerated = before.map((ms) => ms * TOLERANCE);
  if (rankSumZ(after, before) > Z_NOISE && rankSumZ(after, tolerated) > Z_TOLERANCE) return 'whole';
  const pooled = joined([after, tolerated]);
  const isTailSlower = TAIL_PERCENTILES.some((percentile) => {
    const cutMs = percentileOf(pooled, percentile);
    // Runs that time out all take one value, and the cut may fall just on it.
    return [cutMs, cutMs - HALF_MICROSECOND_MS].some(
      (ms) => fisherAtLeast(countAbove(after, ms), after.length, countAbove(tolerated, ms), before.length) < TAIL_DOUBT,
    );
  });
  return isTailSlower ? 'tail' : null;
}

/** The runs on each side that would show a large slowdown, given how much these vary; null if there are enough. */
export function runsNeeded(after: Float64Array, before: Float64Array): number | null {
  const larger = after.length > before.length ? after : before;
  const spread = larger.length > 1 ? sampleStandardDeviation(Array.from(larger, Math.log1p)) : 0;
  // A rank test needs π/3 times the runs of a t test on normal data.
  const perSide = 2 * (Math.PI / 3) * (((Z_NOISE + Z_POWER) * spread) / Math.log(LARGE_SLOWDOWN)) ** 2;
  const needed = Math.max(FEWEST_RUNS, Math.ceil(perSide));
  const effective = 2 / (1 / after.length + 1 / before.length);
  return effective + 1e-9 < needed ? needed : null;
}
