import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { causeFix, causeSentence } from '../../src/core/causes.js';
import { analyzed } from '../support/analyze.js';
import { jsonl, span, times } from '../support/ledgers.js';

/** A model call that takes 200 ms, 10 ms for each output token and 20 ms for 1,000 input tokens. */
const write = ({ output = 100, input = 1000, stallMs = 0, model = 'small', step = 'write', ...more } = {}) => ({
  step,
  ms: (200 + 10 * output + input / 50) * (model === 'large' ? 3 : 1) + stallMs,
  kind: 'model',
  model,
  input_tokens: input,
  output_tokens: output,
  ...more,
});
const search = (more) => ({ step: 'search', ms: 300, kind: 'tool', provider: 'free', ...more });

/** Rows that follow each other, but for a `gapMs` before one, which may be negative. */
function run(id, calls) {
  let nowMs = 0;
  return calls.map(({ step, ms, gapMs = 0, ...more }) => {
    const fromMs = Math.max(0, nowMs + gapMs);
    nowMs = fromMs + ms;
    return span(`r${id}`, step, fromMs, nowMs, more);
  });
}

const USUAL = [search(), write()];
const ledger = (count, changed, calls, usual = USUAL) => times(count, (i) => run(i, i < changed ? calls : usual));

// Each case: what the slower runs do, the step at fault, the time that this adds, and the sentence about it.
const CASES = {
  'more-calls': [[search(), search(), search(), write()], 'search', 600, 'made 3 calls of search, against the usual 1'],
  'more-output': [
    [search(), write({ output: 1600 })],
    'write',
    15_000,
    'wrote 1,600 tokens in write, against the usual 100',
  ],
  'more-input': [
    [search(), write({ input: 90_000 })],
    'write',
    1780,
    'read 90,000 input tokens in write, against the usual 1,000',
  ],
  'slower-step': [
    [search(), write({ stallMs: 8000 })],
    'write',
    8000,
    'took 9.22s in write for much the same 100 tokens, against the usual 1.22s',
  ],
  'other-model': [
    [search(), write({ model: 'large' })],
    'write',
    2440,
    'used large in write, at 3.66s a call, against the usual 1.22s with small',
  ],
  retries: [
    [search({ status: 429, ms: 700 }), search(), write()],
    'search',
    700,
    'lost 700ms to 1 retry of search after rate limits, against the usual 0ms',
  ],
  'fall-through': [
    [search({ status: 'miss', ms: 900 }), search({ provider: 'paid' }), write()],
    'search',
    900,
    'lost 900ms in search on providers that gave no answer, against the usual 0ms',
  ],
  queue: [
    [{ step: 'wait', kind: 'queue', ms: 500 }, ...USUAL],
    'wait',
    500,
    'waited 500ms in the queue, against the usual 0ms',
  ],
  gaps: [[search(), write({ gapMs: 400 })], null, 400, 'spent 400ms with no call running, against the usual 0ms'],
};

describe.each(Object.entries(CASES))('%s', (kind, [calls, step, addedMs, sentence]) => {
  test('is the one cause of slow runs', async () => {
    const { causes } = (await analyzed(ledger(200, 8, calls))).slowRuns;
    expect(causes).toMatchObject([{ kind, step, addedMs: expect.closeTo(addedMs, 1), share: 1 }]);
    expect(causeSentence(causes[0], 'slow runs')).toBe(`The slow runs ${sentence}.`);
  });

  test('is the one cause of a regression', async () => {
    const { baseline } = await analyzed(ledger(50, 50, calls), {}, { baseline: jsonl(ledger(50, 0, [])) });
    expect(baseline).toMatchObject({ addedMs, causes: [{ kind, step, addedMs: expect.closeTo(addedMs, 1) }] });
  });
});

test('the usual figure is that of usual runs, though long answers outnumber the slow runs', async () => {
  const rows = times(200, (i) => run(i, [write({ output: i < 30 ? 1600 : 100, stallMs: i })]));
  const [cause] = (await analyzed(rows)).slowRuns.causes;
  expect(cause).toMatchObject({ kind: 'more-output', before: { outputTokens: 100 }, after: { outputTokens: 1600 } });
});

test('longer answers and a slower provider are each given their own part', async () => {
  const answers = (extra, stallMs) => times(60, (i) => run(i, [write({ output: 50 + 5 * i + extra, stallMs })]));
  const { causes } = (await analyzed(answers(200, 700), {}, { baseline: jsonl(answers(0, 0)) })).baseline;
  expect(causes).toMatchObject([
    { kind: 'more-output', addedMs: expect.closeTo(2000, 1) },
    { kind: 'slower-step', addedMs: expect.closeTo(700, 1) },
  ]);
});

test('a step that goes by its model is one step across a swap of models', async () => {
  const named = (model) => [search(), write({ model, step: `chat ${model}` })];
  const before = jsonl(ledger(50, 50, named('small')));
  const { baseline } = await analyzed(ledger(50, 25, named('large'), named('small')), {}, { baseline: before });
  expect(baseline.causes).toMatchObject([{ kind: 'other-model', step: 'chat large', addedMs: 1220 }]);
  expect(causeFix(baseline.causes[0])).toBe('Send fewer calls to large, or go back to small.');
});

test('more calls side by side are not blamed for one that hangs', async () => {
  const wide = [...times(5, () => search({ gapMs: -300 })), search({ step: 'fetch', gapMs: -300, ms: 5000 })];
  const { slowRuns } = await analyzed(
    ledger(200, 8, wide, [search(), search({ step: 'fetch', gapMs: -300, ms: 400 })]),
  );
  expect(slowRuns.causes).toMatchObject([{ kind: 'slower-step', step: 'fetch', addedMs: 4600 }]);
});

test('a stall before the first token is named, and its fix is no shorter answer', async () => {
  const { slowRuns } = await analyzed(
    ledger(200, 8, [write({ stallMs: 8000, ttft_ms: 8220 })], [write({ ttft_ms: 220 })]),
  );
  expect(causeSentence(slowRuns.causes[0], 'slow runs')).toContain('waited 8.22s for the first token of write');
  expect(causeFix(slowRuns.causes[0])).toContain('first-token timeout');
});

test('a baseline that names no model, or a failed call that names none, is no other model', async () => {
  const bare = { step: 'write', ms: 600 };
  const { baseline } = await analyzed(ledger(50, 0, []), {}, { baseline: jsonl(ledger(50, 50, [search(), bare])) });
  expect(baseline.causes).toMatchObject([{ kind: 'slower-step', addedMs: 620 }]);
  expect(causeFix(baseline.causes[0])).not.toContain('Tokens');
  const { slowRuns } = await analyzed(ledger(200, 8, [search(), { ...bare, ms: 9220, status: 'timeout' }]));
  expect(slowRuns.causes).toMatchObject([{ kind: 'slower-step', addedMs: 8000 }]);
});

test('a slow fallback is put down to the model that failed before it', async () => {
  const { slowRuns } = await analyzed(
    ledger(200, 8, [search(), write({ status: 'error', ms: 50 }), write({ model: 'large' })]),
  );
  expect(causeFix(slowRuns.causes[0])).toBe(
    'large is a fallback: find why small gives no answer, or choose a faster one.',
  );
});

test('an attempt that lost to its hedge was slow, and no retry', async () => {
  const hedged = [search({ ms: 2300, status: 'cancelled', call_id: 1 }), search({ gapMs: -300, call_id: 1 }), write()];
  const { slowRuns } = await analyzed(ledger(200, 8, hedged));
  expect(slowRuns.causes).toMatchObject([{ kind: 'slower-step', step: 'search', addedMs: 2000 }]);
});

test('long reasoning before the first token is output, and no stall', async () => {
  const { slowRuns } = await analyzed(
    ledger(200, 8, [write({ output: 3000, ttft_ms: 29_220 })], [write({ ttft_ms: 220 })]),
  );
  expect(slowRuns.causes).toMatchObject([{ kind: 'more-output', addedMs: expect.closeTo(29_000, 1) }]);
});

test('a prompt that misses its cache is more input, though it is no longer', async () => {
  const cached = write({ input: 90_000, cached_tokens: 89_000, ms: 1220 });
  const [cause] = (await analyzed(ledger(200, 8, [write({ input: 90_000 })], [cached]))).slowRuns.causes;
  expect(causeSentence(cause, 'slow runs')).toContain(
    'read 90,000 uncached input tokens in write, against the usual 1,000',
  );
});

test('a tool that two sub-agents share is compared in each, but a renamed sub-agent is no cause', async () => {
  const [quick, deep] = [search({ scope: 'triage' }), search({ scope: 'research', ms: 2000 })];
  const { slowRuns } = await analyzed(ledger(200, 8, [quick, deep, deep, deep], [quick, deep]));
  expect(slowRuns.causes).toMatchObject([{ kind: 'more-calls', step: 'search', scope: 'research', addedMs: 4000 }]);
  const { baseline } = await analyzed(ledger(50, 50, [deep]), {}, { baseline: jsonl(ledger(50, 50, [quick])) });
  expect(baseline.causes).toMatchObject([{ kind: 'slower-step', scope: 'research', addedMs: 1700 }]);
});

test('a baseline has each step before and after, also one that has come or gone', async () => {
  const now = ledger(20, 20, [write({ output: 300 }), write({ output: 300 }), search({ step: 'check' })]);
  const { baseline } = await analyzed(now, {}, { baseline: jsonl(ledger(10, 0, [])) });
  expect(baseline.steps).toMatchObject([
    {
      name: 'write',
      beforeMs: { p95: 1220 },
      afterMs: { p95: 3220 },
      beforeCalls: 10,
      afterCalls: 40,
      afterCallsPerRun: 2,
      beforeOutputTokens: { p50: 100 },
      afterOutputTokens: { p50: 300 },
      addedMs: 5220,
    },
    { name: 'check', beforeMs: null, afterMs: { p50: 300 }, addedMs: 300 },
    { name: 'search', beforeMs: { p50: 300 }, afterMs: null, addedMs: -300 },
  ]);
});

const anyCall = fc.record(
  {
    step: fc.constantFrom('a', 'b', 'chat small', 'chat large'),
    ms: fc.integer({ min: 1, max: 5000 }),
    kind: fc.constantFrom('model', 'model', 'tool', 'queue'),
    gapMs: fc.integer({ min: -3000, max: 500 }),
    status: fc.constantFrom('ok', 'ok', 'miss', 'error'),
    model: fc.constantFrom('small', 'large'),
    scope: fc.constantFrom('planner', 'writer'),
    input_tokens: fc.nat(50_000),
    output_tokens: fc.nat(2000),
  },
  { requiredKeys: ['step', 'ms', 'kind'] },
);
const anyRuns = fc.array(fc.array(anyCall, { minLength: 1, maxLength: 5 }), { minLength: 12, maxLength: 30 });
const sumOf = (causes) => causes.reduce((total, { addedMs }) => total + addedMs, 0);

test('the causes add up to the extra time, of slow runs and against a baseline', async () => {
  let regressions = 0;
  await fc.assert(
    fc.asyncProperty(anyRuns, anyRuns, async (now, before) => {
      const rows = now.flatMap((calls, i) => run(i, [...calls, { step: 'last', ms: 30_000 + i }]));
      const files = { baseline: jsonl(before.flatMap((calls, i) => run(i, calls))) };
      const { slowRuns, baseline } = await analyzed(rows, { percentile: 80 }, files);
      expect(sumOf(slowRuns.causes)).toBeCloseTo(slowRuns.latencyMs - slowRuns.others.latencyMs, 1);
      if (baseline.verdict !== 'slower') return;
      regressions++;
      expect(sumOf(baseline.causes)).toBeCloseTo(baseline.addedMs, 1);
    }),
    { numRuns: 60 },
  );
  expect(regressions).toBeGreaterThan(50);
});
