import type { TailPoint } from '../core/reports/common.js';

const CURVE_POINTS = 12;

/** The chance that at least one of `count` independent draws is past its own p95. */
export function tailProbability(count: number): number {
  return 1 - 0.95 ** count;
}

/** The percentile that each of `count` draws must hold for all of them together to hold `percentile`. */
export function percentileForEach(count: number, percentile: number): number {
  return 100 * (percentile / 100) ** (1 / Math.max(1, count));
}

/** That chance from no draws to well past `count`, closer together where the curve bends most. */
export function tailCurve(count: number): TailPoint[] {
  const counts = Array.from({ length: CURVE_POINTS + 1 }, (_, i) =>
    Math.round(Math.max(20, 1.5 * count) * (i / CURVE_POINTS) ** 2),
  );
  return [...new Set(counts)].map((calls) => ({ calls, chance: tailProbability(calls) }));
}
