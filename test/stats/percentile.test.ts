import fc from 'fast-check';
import { expect, test } from 'vitest';
import { binValues } from '../../src/stats/histogram.js';
import {
  estimatePercentiles,
  percentileOf,
  percentilesByKey,
  percentilesOfCounts,
} from '../../src/stats/percentile.js';
import { naivePercentile } from '../support/ledgers.js';

const percentileInterval = (values, percentile) => estimatePercentiles(values, [percentile])[0].interval;

const latency = fc.oneof(fc.nat(20), fc.double({ min: 0, max: 6e8, noNaN: true }).map(Math.abs));
const latencies = fc.array(latency, { minLength: 1, maxLength: 300 });

test('a percentile is the value at rank ⌈p·n⌉', () => {
  fc.assert(
    fc.property(latencies, fc.integer({ min: 2, max: 99 }), (values, percent) => {
      expect(percentileOf(Float64Array.from(values), percent)).toBe(naivePercentile(values, percent));
    }),
  );
});

test('it is the same where the values are many enough to be narrowed down first', () => {
  fc.assert(
    fc.property(latencies, fc.integer({ min: 2, max: 99 }), (few, percent) => {
      const values = Array.from({ length: 5000 }, (_, i) => few[i % few.length] * (1 + (i % 7) / 100));
      expect(percentileOf(Float64Array.from(values), percent)).toBe(naivePercentile(values, percent));
    }),
    { numRuns: 30 },
  );
});

test('each key gets the percentiles of its own values, however many keys there are', () => {
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.nat(3), latency), { maxLength: 200 }),
      fc.constantFrom(4, 3000),
      (pairs, keyCount) => {
        const found = percentilesByKey(
          Float64Array.from(pairs, ([, ms]) => ms),
          Int32Array.from(pairs, ([key]) => key),
          keyCount,
        );
        for (const key of [0, 1, 2, 3]) {
          const own = pairs.filter(([other]) => other === key).map(([, ms]) => ms);
          const [p50, p95, p99] = [50, 95, 99].map((percent) => naivePercentile(own, percent));
          expect(found[key]).toEqual({ count: own.length, percentiles: own.length > 0 ? { p50, p95, p99 } : null });
        }
      },
    ),
    { numRuns: 40 },
  );
});

test.each([10, 2000, 9000])('the order of %i values and of their keys is left alone', (count) => {
  const values = Float64Array.from({ length: count }, (_, i) => (i * 7919) % 1009);
  const keys = Int32Array.from(values, (_, i) => i % 3);
  const copies = [values.slice(), keys.slice()];
  percentileOf(values, 95);
  percentileInterval(values, 50);
  percentilesByKey(values, keys, 3);
  expect([values, keys]).toEqual(copies);
});

test('percentiles of counts', () => {
  expect(percentilesOfCounts(Int32Array.of(0, 50, 0, 45, 4, 1))).toEqual({ p50: 1, p95: 3, p99: 4 });
});

test('the interval of the median of 1 to 100 is the textbook ranks 40 and 61', () => {
  expect(
    percentileInterval(
      Float64Array.from({ length: 100 }, (_, i) => i + 1),
      50,
    ),
  ).toEqual([40, 61]);
});

test('a p95 has no upper bound until 0.95^n is under 2.5%, at 72 values', () => {
  const upper = (count) =>
    percentileInterval(
      Float64Array.from({ length: count }, (_, i) => i + 1),
      95,
    )[1];
  expect([upper(71), upper(72)]).toEqual([null, 72]);
});

test('histogram bins hold each value once, and none straddles the mark', () => {
  const rounded = latencies.map((values) => values.map((ms) => Math.round(ms * 1000) / 1000));
  fc.assert(
    fc.property(rounded, fc.constantFrom(7, 40), fc.integer({ min: 1, max: 1e6 }), (values, most, markMs) => {
      const bins = binValues(Float64Array.from(values), most, markMs);
      const expected = bins.map(
        ({ fromMs, toMs }, i) => values.filter((ms) => (i === 0 || ms > fromMs) && ms <= toMs).length,
      );
      expect(bins.map(({ count }) => count)).toEqual(expected);
      expect(expected.reduce((a, b) => a + b)).toBe(values.length);
      expect(bins.filter(({ fromMs, toMs }) => fromMs < markMs && markMs < toMs)).toEqual([]);
    }),
  );
});
