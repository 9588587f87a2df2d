import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDuration, readDuration, writeDuration } from '../../src/core/duration.js';
import { formatMs, formatMsBeside, formatShare } from '../../src/core/format.js';

test.each([
  ['700ms', 700],
  ['0.7s', 700],
  ['2.5 s', 2500],
  ['1m30s', 90_000],
  ['30d', 2_592_000_000],
  ['1,5s', null],
  ['-1s', null],
  ['5', null],
  ['', null],
  ['5 parsecs', null],
])('%j is %j ms', (text, ms) => {
  expect(readDuration(text)).toBe(ms);
});

test('a bare number is refused with both ways to mend it', () => {
  expect(() => parseDuration('5', '--budget')).toThrow(expect.objectContaining({ fix: 'Write 5s or 5ms.' }));
});

test('a written duration reads back exactly, and a formatted one to within 1%', () => {
  fc.assert(
    fc.property(fc.integer({ min: 50, max: 6e8 }), (ms) => {
      expect(readDuration(writeDuration(ms))).toBe(ms);
      expect(Math.abs(readDuration(formatMs(ms)) / ms - 1)).toBeLessThan(0.011);
    }),
  );
});

test('rounding never hides a miss', () => {
  expect(formatMsBeside(5001, 5000)).toBe('5001ms');
  expect([formatShare(0.9999), formatShare(0.00001)]).toEqual(['99.9%', '<0.1%']);
});
