import { gammaln } from 'simple-statistics';
import { leastWhole } from './bisect.js';

export function logChoose(n: number, k: number): number {
  return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1);
}

/** The chance of at most `k` successes in `n` trials. Only the smaller tail is summed, so `n` may be huge. */
export function binomialAtMost(k: number, n: number, chance: number): number {
  if (k < 0) return 0;
  if (k >= n || chance <= 0) return 1;
  if (chance >= 1) return 0;
  return k <= n * chance ? lowerTail(k, n, chance) : 1 - lowerTail(n - k - 1, n, 1 - chance);
}

function lowerTail(k: number, n: number, chance: number): number {
  let term = Math.exp(logChoose(n, k) + k * Math.log(chance) + (n - k) * Math.log1p(-chance));
  let total = term;
  for (let i = k; i > 0 && term > total * 1e-16; i--) {
    term *= (i * (1 - chance)) / ((n - i + 1) * chance);
    total += term;
  }
  return Math.min(1, total);
}

/** The chance of at least `k` successes in `n` trials. */
export function binomialAtLeast(k: number, n: number, chance: number): number {
  return binomialAtMost(n - k, n, 1 - chance);
}

/** The least count whose cumulative chance reaches `level`. */
export function binomialQuantile(level: number, n: number, chance: number): number {
  return leastWhole(0, n, (k) => binomialAtMost(k, n, chance) >= level);
}
