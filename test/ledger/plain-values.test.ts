import fc from 'fast-check';
import { expect, test } from 'vitest';
import { writtenInstant } from '../../src/ledger/fields/values/dates.js';
import { cells } from '../../src/ledger/scan/cells.js';
import { NamePool } from '../../src/ledger/scan/name-pool.js';
import { Decoding, decodingOfInstants, plainValueOf } from '../../src/ledger/scan/plain.js';
import { parsedRow } from '../../src/ledger/scan/row.js';

/** The value that is decoded straight from the bytes; null if the text is left to the slow way. */
function decoded(text, decoding, mark = '.') {
  cells.fill([text], new Set([0]));
  cells.useNotation(mark === '.' ? { point: 'decimal' } : { comma: 'decimal' });
  const value = plainValueOf(decoding, 0);
  return Number.isNaN(value) ? null : value;
}

const instant = (text, unitMs = 0) => decoded(text, decodingOfInstants(unitMs));
const dateMs = fc.integer({ min: Date.UTC(2000, 0, 1), max: Date.UTC(2099, 11, 31) });
const isLeapDay = (text) => text.slice(5, 10) === '02-29';
const zone = fc
  .tuple(fc.constantFrom('+', '-'), fc.nat(14), fc.constantFrom('00', '30', '45'))
  .map(([sign, hours, minutes]) => `${sign}${String(hours).padStart(2, '0')}:${minutes}`);

test('an ISO date is what Date.parse makes of it, with any decimals and zone', () => {
  const decimals = fc.stringMatching(/^(\.\d{1,9})?$/);
  fc.assert(
    fc.property(
      dateMs,
      fc.constantFrom('T', ' '),
      decimals,
      fc.oneof(fc.constantFrom('Z', '', ' UTC'), zone),
      (ms, mark, fraction, suffix) => {
        const whole = new Date(ms).toISOString().slice(0, 19);
        fc.pre(!isLeapDay(whole));
        const expected = Date.parse(whole + suffix.trim().replace(/^(UTC)?$/, 'Z')) + 1000 * Number(`0${fraction}`);
        for (const spelling of [suffix, suffix.replace(':', ''), suffix.replace(':00', '')])
          expect(instant(whole.replace('T', mark) + fraction + spelling)).toBeCloseTo(expected, 2);
      },
    ),
    { numRuns: 1000 },
  );
});

test('with one byte changed, a date is decoded only if it still is one', () => {
  fc.assert(
    fc.property(dateMs, fc.nat(23), fc.constantFrom(...'0123456789-:./;TZa\u007f'), (ms, at, put) => {
      const text = [...new Date(ms).toISOString()].with(at, put).join('');
      fc.pre(!isLeapDay(text) && /^2.{18}\..{3}Z$/.test(text));
      const isDate = text.startsWith('20') && new Date(text).toJSON() === text;
      expect(instant(text)).toBe(isDate ? Date.parse(text) : null);
    }),
    { numRuns: 3000 },
  );
});

test('an epoch number gives the same instant in each unit, named or not', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1e12, max: 4e12 }), fc.nat(999), (ms, micros) => {
      const [whole, us] = [String(ms), String(micros).padStart(3, '0')];
      const spellings = [
        [`${whole.slice(0, 10)}.${whole.slice(10)}${us}`, 1000],
        [`${whole}.${us}`, 1],
        [whole + us, 1e-3],
        [`${whole}${us}000`, 1e-6],
      ];
      for (const [text, unitMs] of spellings) {
        expect(instant(text)).toBeCloseTo(ms + micros / 1000, 2);
        expect(instant(text, unitMs)).toBe(instant(text));
      }
    }),
  );
});

test('a plain number is what Number makes of it, with either decimal mark', () => {
  fc.assert(
    fc.property(fc.stringMatching(/^\d{1,8}(\.\d{1,6})?$/), (text) => {
      expect(decoded(text, Decoding.Number)).toBe(Number(text));
      expect(decoded(text.replace('.', ','), Decoding.Number, ',')).toBe(Number(text));
    }),
  );
});

test.each(['2e-7', '2.5e-05', '1.25E-12'])('%s is a plain number', (text) => {
  expect(decoded(text, Decoding.Number) / Number(text)).toBeCloseTo(1, 14);
});

test.each(['-1', '2e-', '2e-123', '1e3', '1.2.3', '1,5', '.5', '12ms', '1234567890123456'])(
  '%s is no plain number',
  (text) => {
    expect(decoded(text, Decoding.Number)).toBeNull();
  },
);

test('a pool gives each name one code, by whichever way it is asked, as a Map does', () => {
  // Long names that differ only in the middle look alike to the pool's guesses.
  const name = fc.stringMatching(/^[ab]{1,3}$|^(x{14})[ab]{1,4}(x{14})?$/);
  const way = fc.constantFrom('intern', 'internCommon', 'internRepeated');
  fc.assert(
    fc.property(fc.array(fc.tuple(name, way), { maxLength: 400, size: 'max' }), (asked) => {
      const [pool, codes] = [new NamePool(), new Map()];
      for (const [text, method] of asked) {
        if (!codes.has(text)) codes.set(text, codes.size + 1);
        cells.fill([text], new Set([0]));
        expect(pool[method](0)).toBe(codes.get(text));
      }
      expect([...codes.values()].map((code) => pool.nameOf(code))).toEqual([...codes.keys()]);
    }),
    { numRuns: 50 },
  );
});

test('dates in other spellings keep their own seconds, though their minute is worked out once', () => {
  const spellings = [
    (time) => `June 1, 2026 ${time}`,
    (time) => `01/Jun/2026:${time} +0000`,
    (time) => `01.06.2026 ${time.replace('.', ',')} UTC`,
    (time) => `Mon Jun  1 ${time} 2026`,
  ];
  fc.assert(
    fc.property(
      fc.nat(179_999),
      fc.constantFrom(5, 8, 12),
      fc.constantFrom(...spellings),
      (offsetMs, length, spell) => {
        const time = new Date(Date.UTC(2026, 5, 1, 14) + offsetMs).toISOString().slice(11, 11 + length);
        fc.pre(length > 5 || spell !== spellings[3]);
        const row = parsedRow([spell(time)], { wanted: new Set([0]) }, {});
        expect(row.instant(0, () => writtenInstant(row.text(0), undefined))).toBeCloseTo(
          Date.parse(`2026-06-01T${time}Z`),
          2,
        );
      },
    ),
    { numRuns: 500 },
  );
});
