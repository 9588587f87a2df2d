import { logChoose } from './binomial.js';

/** Fisher's exact test: the chance that `hits` or more of all the hits fall in a sample of `size`, beside another sample. */
export function fisherAtLeast(hits: number, size: number, otherHits: number, otherSize: number): number {
  const allHits = hits + otherHits;
  if (hits * otherSize <= otherHits * size) return 1;
  let term = Math.exp(logChoose(size, hits) + logChoose(otherSize, otherHits) - logChoose(size + otherSize, allHits));
  let total = term;
  for (let k = hits; k < Math.min(size, allHits) && term > total * 1e-16; k++) {
    term *= ((size - k) * (allHits - k)) / ((k + 1) * (otherSize - allHits + k + 1));
    total += term;
  }
  return Math.min(1, total);
}

/**
 * The Mann-Whitney z score that `a` tends to be larger than `b`, corrected for ties and continuity. Both are sorted.
 * simple-statistics' rank sum makes an object for each value and gives no variance.
 */
export function rankSumZ(a: Float64Array, b: Float64Array): number {
  let [wins, ties] = [0, 0];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const value = j >= b.length || a[i] < b[j] ? a[i] : b[j];
    const [fromA, fromB] = [i, j];
    while (i < a.length && a[i] === value) i++;
    while (j < b.length && b[j] === value) j++;
    wins += (i - fromA) * (fromB + (j - fromB) / 2);
    const tied = i - fromA + j - fromB;
    ties += tied ** 3 - tied;
  }
  const [pairs, count] = [a.length * b.length, a.length + b.length];
  const variance = (pairs / 12) * (count + 1 - ties / (count * (count - 1)));
  const excess = wins - pairs / 2;
  return variance > 1e-9 ? (excess - Math.sign(excess) / 2) / Math.sqrt(variance) : 0;
}
