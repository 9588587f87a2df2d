import { expect, test } from 'vitest';
import { burnPairs } from '../../src/checks/error-budget.js';
import { analyzed, refusal } from '../support/analyze.js';
import { call, iso, span, times } from '../support/ledgers.js';

const DAY_MS = 86_400_000;

/** A run ends every `everyMs` for `minutes`; `latencyOf` is given the minutes left and the run's number. */
const traffic = (minutes, everyMs, latencyOf, more = () => ({})) =>
  times((minutes * 60_000) / everyMs + 1, (i) => {
    const ms = latencyOf(minutes - (i * everyMs) / 60_000, i);
    return span(`r${i}`, 'x', i * everyMs - ms, i * everyMs, more(ms));
  });
const rate = ({ slo }, window) => slo.burn.find((burn) => burn.window === window).rate;

test("the factors are the SRE Workbook's at 30 days, scale with the window, and can always fire", () => {
  const factors = (percentile, days) => burnPairs(percentile, days * DAY_MS).map(({ factor }) => factor);
  expect(factors(99, 30)).toEqual([14.4, 6, 3, 1]);
  expect(factors(99, 28).slice(0, 3)).toEqual([13.44, 5.6, 2.8]);
  expect(factors(90, 30)[0]).toBeLessThan(10);
});

test('an incident in the last hour pages, and a window longer than the ledger has no rate', async () => {
  const flow = await analyzed(
    traffic(120, 10_000, (left) => (left < 54 ? 1500 : 500)),
    { budgetMs: 1000 },
  );
  expect([rate(flow, '5m'), rate(flow, '1h'), rate(flow, '6h')]).toEqual([20, expect.closeTo(18, 9), null]);
  expect(flow.finding('error-budget-burn').severity).toBe('error');
});

test('an incident that is over does not', async () => {
  const { ids } = await analyzed(
    traffic(120, 10_000, (left) => (left > 6 ? 1500 : 500)),
    { budgetMs: 1000 },
  );
  expect(ids).not.toContain('error-budget-burn');
});

test('a handful of late runs in a quiet hour raise nothing', async () => {
  const { ids } = await analyzed(
    traffic(6000, 1_200_000, (left) => (left < 60 ? 1500 : 500)),
    { budgetMs: 1000 },
  );
  expect(ids).toEqual([]);
});

test('the error budget counts only its window, and says when it runs out', async () => {
  const rows = traffic(4 * 1440, 60_000, (left) => (left > 2880 || left < 12 ? 1500 : 500));
  const { slo } = await analyzed(rows, {}, { 'budget.yaml': 'flows: { answer: { budget: 1s, window: 1d } }' });
  // 72 of a day's 1,440 runs may be late. 12 are, and 12 more come each hour while older ones leave at 0.5 an hour.
  expect(slo).toMatchObject({ runs: 1440, over: 12, budgetSpent: expect.closeTo(12 / 72, 9) });
  expect(slo.exhaustedInMs / 3_600_000).toBeCloseTo(60 / 11.5, 3);
});

test('drift compares the last five minutes with the hour before them', async () => {
  const { drift, ids } = await analyzed(traffic(90, 5000, (left) => (left < 5 ? 900 : 500)));
  expect([drift.ratio, ids]).toEqual([1.8, expect.arrayContaining(['percentile-drift'])]);
});

test('two slow runs are no drift', async () => {
  const { drift } = await analyzed(traffic(90, 60_000, (left) => (left < 2 ? 900 : 500)));
  expect(drift).toMatchObject({ ratio: 1.8, drifting: false });
});

test('the first token has an error budget of its own', async () => {
  const rows = traffic(
    120,
    10_000,
    (left) => (left < 54 ? 1500 : 500),
    (ms) => ({ ttft_ms: ms / 2 }),
  );
  expect((await analyzed(rows, { budgetMs: 5000, ttftMs: 400 })).finding('error-budget-burn').promise).toBe('ttft');
});

test('--since and --until cut by when a run ended', async () => {
  const rows = traffic(60, 60_000, () => 500);
  expect((await analyzed(rows, { since: iso(600_000), until: iso(1_200_000) })).runs.count).toBe(10);
  expect((await analyzed(rows, { since: '15m' })).runs.count).toBe(16);
  expect(await refusal(rows, { since: '2030-01-01' })).toContain('no run ended from 2030-01-01');
  expect(await refusal([call('r', 'x', 5)], { since: '1h' })).toContain('need a date');
});
