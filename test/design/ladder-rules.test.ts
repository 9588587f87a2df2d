import fc from 'fast-check';
import { expect, test } from 'vitest';
import { backoffBeforeMs, mostAttempts, rulesOf, worstCaseMs } from '../../src/design/ladder-rules.js';
import { playCall } from '../../src/design/play-call.js';

const HANG = { ending: 'answer', ms: Infinity };
const answer = (ms, firstTokenMs) => ({ ending: 'answer', ms, firstTokenMs });
const error = (ms, firstTokenMs) => ({ ending: 'error', ms, firstTokenMs });
const miss = (ms) => ({ ending: 'miss', ms });
const over = (rungs, own = {}) => ({ ...own, ladder: { rungs } });

/** Each attempt as `rung start-end ending`, then the call's own ending and length. */
function story(step, replies, leftMs) {
  const { attempts, ending, ms } = playCall(rulesOf(step), () => replies.shift(), leftMs);
  return [...attempts.map((it) => `${it.rung} ${it.startMs}-${it.endMs} ${it.ending}`), `${ending} ${ms}`].join(', ');
}

test.each([
  ['an answer at the timeout is in time', { timeoutMs: 100 }, [answer(100)], '0 0-100 answer, answer 100'],
  [
    'an error and a timeout are retried after the backoff',
    { timeoutMs: 100, retries: 2, backoffMs: 10, backoffFactor: 3 },
    [error(5), HANG, answer(20)],
    '0 0-5 error, 0 15-115 timeout, 0 145-165 answer, answer 165',
  ],
  [
    'a miss goes to the next rung',
    over([{ retries: 2, backoffMs: 10 }, {}]),
    [miss(5), answer(20)],
    '0 0-5 miss, 1 5-25 answer, answer 25',
  ],
  [
    'a stream that has begun outlives its first-token timeout',
    { firstTokenTimeoutMs: 50, retries: 1 },
    [answer(200, 51), answer(200, 50)],
    '0 0-50 timeout, 0 50-250 answer, answer 250',
  ],
  ['a stream that has begun gets no hedge', { hedgeMs: 50 }, [answer(200, 40)], '0 0-200 answer, answer 200'],
  [
    'the first token wins a hedged pair, not the first end',
    { hedgeMs: 50 },
    [answer(100, 90), answer(200, 10)],
    '0 0-60 cancelled, 0 50-250 answer, answer 250',
  ],
  [
    'a hedge goes on alone, with a timeout of its own',
    { hedgeMs: 50, timeoutMs: 100 },
    [HANG, answer(90)],
    '0 0-100 timeout, 0 50-140 answer, answer 140',
  ],
  [
    'a failed pair uses up one try',
    { hedgeMs: 50, retries: 1 },
    [error(90), error(10), answer(5)],
    '0 0-90 error, 0 50-60 error, 0 90-95 answer, answer 95',
  ],
  [
    "a step's timeout holds over its ladder",
    over([{ timeoutMs: 80 }, {}, {}], { timeoutMs: 100 }),
    [HANG, answer(50)],
    '0 0-80 timeout, 1 80-100 timeout, timeout 100',
  ],
  [
    "a step's retries walk its ladder again",
    over([{}, {}], { retries: 1, backoffMs: 10 }),
    [miss(5), error(5), answer(5)],
    '0 0-5 miss, 1 5-10 error, 0 20-25 answer, answer 25',
  ],
  [
    "a step's first-token timeout goes to rungs without one",
    over([{}, { firstTokenTimeoutMs: 70 }], { firstTokenTimeoutMs: 30 }),
    [HANG, HANG],
    '0 0-30 timeout, 1 30-100 timeout, timeout 100',
  ],
])('%s', (_, step, replies, expected) => {
  expect(story(step, replies)).toBe(expected);
});

test('the deadline ends a call, even in a backoff', () => {
  expect(story({ retries: 3, backoffMs: 100 }, [error(10)], 60)).toBe('0 0-10 error, timeout 60');
});

test('a backoff grows up to its max', () => {
  const limits = { backoffMs: 1000, backoffFactor: 2, backoffMaxMs: 3000 };
  expect([1, 2, 3].map((retry) => backoffBeforeMs(limits, retry))).toEqual([1000, 2000, 3000]);
  expect(worstCaseMs(rulesOf({ ...limits, timeoutMs: 3000, retries: 3 }))).toBe(18_000);
});

test('no call passes its worst case or its most attempts, and without first-token timeouts hangs reach the worst case', () => {
  const ms = fc.integer({ min: 1, max: 200 });
  const shape = {
    timeoutMs: ms,
    firstTokenTimeoutMs: ms,
    hedgeMs: ms,
    retries: fc.nat(2),
    backoffMs: ms,
    backoffFactor: fc.constant(2),
  };
  const rung = fc.record(shape, { requiredKeys: ['timeoutMs'] });
  const reply = fc.oneof(
    fc.constant(HANG),
    ms.map(miss),
    fc.tuple(ms, ms).map(([a, b]) => error(a + b, a)),
    ms.map((it) => answer(it)),
  );
  fc.assert(
    fc.property(
      fc.array(rung, { minLength: 1, maxLength: 3 }),
      fc.record(shape, { requiredKeys: [] }),
      fc.infiniteStream(reply),
      (rungs, own, replies) => {
        const rules = rulesOf(over(rungs, own));
        const played = playCall(rules, () => replies.next().value);
        expect(played.ms).toBeLessThanOrEqual(worstCaseMs(rules));
        expect(played.attempts.length).toBeLessThanOrEqual(mostAttempts(rules));
        if (rules.rungs.every((it) => it.firstTokenTimeoutMs === undefined))
          expect(playCall(rules, () => HANG).ms).toBe(worstCaseMs(rules));
      },
    ),
    { numRuns: 500 },
  );
});

test('a call waits for half of its jitter, and its worst case for all of it', () => {
  const rules = {
    rungs: [{ provider: 'a', timeoutMs: 1000, retries: 2, backoffMs: 500, backoffJitterMs: 750 }],
    walk: {},
  };
  expect(playCall(rules, () => ({ ending: 'timeout', ms: Infinity })).ms).toBe(3 * 1000 + 2 * (500 + 375));
  expect(worstCaseMs(rules)).toBe(3 * 1000 + 2 * (500 + 750));
});
