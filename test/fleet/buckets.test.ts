import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bucketAt, bucketQuantile, bucketValues, fromRunningTotals } from '../../src/stats/buckets.js';
import { mergeHistograms } from '../../src/stats/merge-buckets.js';
import { naivePercentile } from '../support/ledgers.js';

const values = fc.array(fc.integer({ min: 1, max: 120 }), { minLength: 1, maxLength: 60 });
const bounds = fc.subarray([5, 10, 20, 40, 60, 80, 100]);

function exponential(some, scale) {
  const counts = new Map();
  for (const index of some.map((value) => Math.ceil(Math.log2(value) * 2 ** scale) - 1))
    counts.set(index, (counts.get(index) ?? 0) + 1);
  return { scale, unitMs: 1, counts, zeroCount: 0, zeroMs: 0 };
}

const part = fc.oneof(
  fc.tuple(values, bounds).map(([some, own]) => ({ some, histogram: bucketValues(Float64Array.from(some), own) })),
  fc
    .tuple(values, fc.integer({ min: -1, max: 5 }))
    .map(([some, scale]) => ({ some, histogram: exponential(some, scale) })),
);

test('whatever the layouts, merged totals are exact, and the brackets hold the truth', () => {
  fc.assert(
    fc.property(fc.array(part, { minLength: 1, maxLength: 4 }), fc.integer({ min: 1, max: 130 }), (parts, limit) => {
      const all = parts.flatMap(({ some }) => some);
      const { buckets, over } = mergeHistograms(parts.map(({ histogram }) => histogram));
      expect(buckets.totals).toEqual([
        ...buckets.boundsMs.map((ms) => all.filter((value) => value <= ms).length),
        all.length,
      ]);
      const [least, most] = over(limit);
      const late = all.filter((value) => value > limit).length;
      expect(least <= late && late <= most).toBe(true);
      const [{ fromMs, toMs }, p50] = [bucketAt(buckets, 50), naivePercentile(all, 50)];
      expect(fromMs < p50 && p50 <= (toMs ?? p50)).toBe(true);
    }),
    { numRuns: 500 },
  );
});

test('the quantile follows histogram_quantile at its edges', () => {
  const of = (...pairs) => fromRunningTotals(pairs);
  expect(bucketQuantile(of([10, 4], [Infinity, 4]), 50)).toBe(5);
  expect(bucketQuantile(of([10, 1], [Infinity, 4]), 50)).toBe(10);
  expect(bucketQuantile(of([0, 4], [5, 4], [Infinity, 4]), 50)).toBe(0);
  expect(bucketQuantile(of([Infinity, 4]), 50)).toBeNull();
  expect(bucketQuantile(of([10, 0], [Infinity, 0]), 50)).toBeNull();
  expect(of([20, 3], [10, 2], [Infinity, 6], [10, 2]).totals).toEqual([4, 4, 6]);
});
