/** The chance that at least one of `count` independent draws is past its own p95. */
export function tailProbability(count: number): number {
  return 1 - 0.95 ** count;
}

/** The percentile that each of `count` draws must hold for all of them together to hold `percentile`. */
export function percentileForEach(count: number, percentile: number): number {
  return 100 * (percentile / 100) ** (1 / Math.max(1, count));
}
