import { expect, test } from 'vitest';
import { random } from '../bench/ledgers.js';
import { analyzed } from '../support/analyze.js';
import { call, times } from '../support/ledgers.js';

/** Calls of a model that takes 500 ms, 20 ms for each output token and 30 ms for 1,000 input tokens. */
function calls(count, vary = () => ({})) {
  const draws = random(7);
  return times(count, (i) => {
    const usual = { output: draws.around(200, 0.7), input: draws.around(20_000, 0.6), waitMs: 0, cached: 0 };
    const { output, input, waitMs, cached, ttft, more } = { ...usual, ...vary(i, usual, draws) };
    const firstMs = draws.around(500, 0.1) + 0.03 * (input - cached) + waitMs;
    const latencyMs = firstMs + (output * draws.around(20_000, 0.05)) / 1000;
    const tokens = { input_tokens: input, output_tokens: output, ...(cached && { cached_tokens: cached }) };
    return call(`r${i}`, 'write', latencyMs, { model: 'm', ...tokens, ttft_ms: ttft?.(firstMs, latencyMs), ...more });
  });
}

const modelOf = async (rows) => (await analyzed(rows)).models[0];
const near = (value, share) => expect.toSatisfy((found) => found !== null && Math.abs(found / value - 1) <= share);
const TRUTH = { baseMs: near(500, 0.2), outputTokensPerSecond: near(50, 0.03), msPer1kInputTokens: near(30, 0.15) };

test('the fit finds the base and both rates, and says that they explain nearly all', async () => {
  expect(await modelOf(calls(600))).toMatchObject({ name: 'm', calls: 600, ...TRUTH, explained: near(0.99, 0.02) });
});

test.each([10, 3])('a stall in every %i calls does not move the fit, and shows in what it explains', async (every) => {
  const model = await modelOf(calls(900, (i) => ({ waitMs: i % every === 0 ? 60_000 + 100 * i : 0 })));
  expect(model).toMatchObject({ ...TRUTH, stallShare: near(1 / every, 0.02) });
  expect(model.explained).toBeLessThan(0.1);
});

test('a few long answers among short ones are no outliers', async () => {
  const model = await modelOf(calls(200, (i) => ({ output: i % 25 === 0 ? 1600 : 100, input: 1000 })));
  expect(model).toMatchObject({ outputTokensPerSecond: near(50, 0.06), msPer1kInputTokens: null });
});

test('one huge count that took no time does not take the line', async () => {
  const rows = [...calls(300), call('odd', 'write', 40, { model: 'm', input_tokens: 9e6, output_tokens: 9e6 })];
  expect(await modelOf(rows)).toMatchObject(TRUTH);
});

test('answers of one length show no speed, unless their first token is known', async () => {
  const silent = { outputTokensPerSecond: null, baseMs: null, msPer1kInputTokens: TRUTH.msPer1kInputTokens };
  expect(await modelOf(calls(600, () => ({ output: 100 })))).toMatchObject(silent);
  expect(await modelOf(calls(600, () => ({ output: 100, ttft: (firstMs) => firstMs })))).toMatchObject(TRUTH);
  expect(await modelOf(calls(600, () => ({ output: 100, ttft: (_, endMs) => endMs })))).toMatchObject(silent);
});

test('input and output that move together cannot be told apart', async () => {
  const model = await modelOf(calls(300, (_, { output }) => ({ input: 100 * output })));
  expect(model).toMatchObject({ outputTokensPerSecond: null, msPer1kInputTokens: null, explained: near(0.99, 0.02) });
});

test('reasoning before the first token does not make the model look fast', async () => {
  const rows = calls(600, () => ({ ttft: (firstMs, endMs) => firstMs + 0.7 * (endMs - firstMs) }));
  expect(await modelOf(rows)).toMatchObject(TRUTH);
});

test('cached input that takes no time is left out of the rate', async () => {
  const rows = calls(900, (i, { input }) => ({ output: 20 + (i % 40), cached: i % 2 ? Math.round(0.9 * input) : 0 }));
  expect(await modelOf(rows)).toMatchObject({ isCacheFree: true, msPer1kInputTokens: near(30, 0.1) });
});

test('latency that has nothing to do with tokens, or too few calls, give no speed', async () => {
  const unrelated = calls(300, (_i, _usual, draws) => ({ more: { latency_ms: draws.around(2000, 0.5) } }));
  expect(await modelOf(unrelated)).toMatchObject({ outputTokensPerSecond: null, baseMs: null, explained: 0 });
  expect(await modelOf(calls(3))).toMatchObject({ calls: 3, outputTokensPerSecond: null, explained: null });
});

test('a sample of many calls sees both of two steps that take turns', async () => {
  const model = await modelOf(calls(16_384, (i) => ({ output: i % 2 ? 50 : 500 })));
  expect(model).toMatchObject({ calls: 16_384, ...TRUTH });
  expect(model.points.length).toBeLessThanOrEqual(151);
});

test('steps have the percentiles of their tokens, and a ledger without models lists none', async () => {
  const { step } = await analyzed(calls(100, (i) => ({ output: i + 1, input: 10 * (i + 1) })));
  expect(step('write')).toMatchObject({ outputTokens: { p50: 50, p95: 95 }, inputTokens: { p50: 500, p99: 990 } });
  expect(await analyzed([call('r', 'search', 5)])).toMatchObject({ models: [], steps: [{ outputTokens: null }] });
});
