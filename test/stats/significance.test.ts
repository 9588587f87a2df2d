import fc from 'fast-check';
import { expect, test } from 'vitest';
import { binomialAtMost } from '../../src/stats/binomial.js';
import { fisherAtLeast, rankSumZ } from '../../src/stats/two-samples.js';

test('the binomial tail matches adding the terms one trial at a time', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 150 }), fc.nat(150), fc.integer({ min: 1, max: 99 }), (n, k, percent) => {
      let chances = [1];
      for (let trial = 0; trial < n; trial++) {
        chances = [...chances, 0].map(
          (chance, i) => chance * (1 - percent / 100) + ((chances[i - 1] ?? 0) * percent) / 100,
        );
      }
      expect(binomialAtMost(k, n, percent / 100)).toBeCloseTo(
        chances.slice(0, k + 1).reduce((a, b) => a + b),
        8,
      );
    }),
  );
});

test("Fisher's lady tasting tea: 1 in 70 for four cups right, 17 in 70 for three", () => {
  expect(fisherAtLeast(4, 4, 0, 4)).toBeCloseTo(1 / 70, 9);
  expect(fisherAtLeast(3, 4, 1, 4)).toBeCloseTo(17 / 70, 9);
});

test('the rank sum of two samples that do not overlap', () => {
  const [low, high] = [Float64Array.of(1, 2, 3, 4), Float64Array.of(5, 6, 7, 8, 9)];
  const z = (20 - 10 - 0.5) / Math.sqrt((4 * 5 * 10) / 12);
  expect([rankSumZ(high, low), rankSumZ(low, high)]).toEqual([expect.closeTo(z, 9), expect.closeTo(-z, 9)]);
});

test('samples of one value do not differ', () => {
  expect(rankSumZ(Float64Array.of(5, 5, 5), Float64Array.of(5, 5))).toBe(0);
});
