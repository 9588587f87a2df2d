import { beforeEach, expect, test, vi } from 'vitest';
import { openBudget } from '../../src/runtime/index.js';
import { designOf, never, play, sleep, useFakeClock } from './support.js';

beforeEach(useFakeClock);

const DESIGN = designOf({ tool: 'search' });
const START_MS = Date.UTC(2026, 0, 1);
const oneCall = (run) => run.call('search', () => 'a');

test('rows hold the run, the attempt, its limits and what was noted', async () => {
  const design = designOf({ model: 'write', timeout: '1s', firstTokenTimeout: '90ms', cost: 0.5 }, { deadline: '2s' });
  async function write({ firstToken, note }) {
    await sleep(10).then(firstToken);
    note({ inputTokens: 100, outputTokens: 1, model: 'large' });
    await sleep(20).then(firstToken);
    note({ outputTokens: 7, cachedTokens: Number.NaN, reasoningTokens: -1, costUsd: 0.25, prompt: 'SECRET' });
    note(undefined);
  }
  const labels = { tenant: 'acme', big: 1n };
  const { rows } = await play(design, (run) => run.call('write', write), { id: 'r1', labels });
  const both = { run_id: 'r1', flow: 'answer', start_ms: START_MS, latency_ms: 30, status: 'ok' };
  const noted = { provider: 'write', model: 'large', ttft_ms: 10, input_tokens: 100, output_tokens: 7, cost_usd: 0.25 };
  expect(rows).toStrictEqual([
    { ...both, kind: 'model', step: 'write', call_id: 1, timeout_ms: 1000, first_token_timeout_ms: 90, ...noted },
    { ...both, kind: 'run', deadline_ms: 2000, labels: { tenant: 'acme' } },
  ]);
});

test("both attempts of a hedged pair are billed at the design's price", async () => {
  const design = designOf({ tool: 'search', hedge: '10ms', cost: 0.01 });
  const { attemptRows } = await play(design, (run) => run.call('search', () => sleep(30)));
  expect(attemptRows.map((row) => row.cost_usd)).toEqual([0.01, 0.01]);
});

test('a long run is on record before it ends', async () => {
  const { rows } = await play(DESIGN, () => sleep(5000));
  expect(rows.map(({ status, latency_ms }) => [status, latency_ms])).toEqual([
    ['running', undefined],
    ['ok', 5000],
  ]);
});

test('a ledger that stalls holds up no run, and the rows past the limit are counted', async () => {
  const [rows, stall] = [[], sleep(1000)];
  const budget = await openBudget({ design: DESIGN, ledger: (batch) => stall.then(() => rows.push(batch)) });
  for (let run = 0; run < 40_000; run++) await budget.run('answer', oneCall);
  await vi.advanceTimersByTimeAsync(1000);
  await budget.close();
  const { dropped_rows } = rows[1].pop();
  expect(rows[1].length).toBe(50_000);
  expect(rows[0].length + rows[1].length + dropped_rows).toBe(80_000);
});

test('a batch that fails is counted in the next, and no run fails', async () => {
  const [rows, failure, onLedgerError] = [[], new Error('full'), vi.fn(() => Promise.reject(new Error('again')))];
  const ledger = vi.fn((batch) => rows.push(...batch)).mockThrowOnce(failure);
  const budget = await openBudget({ design: DESIGN, ledger, onLedgerError });
  expect(await budget.run('answer', oneCall)).toBe('a');
  await budget.close();
  expect([rows, onLedgerError.mock.calls]).toEqual([[{ dropped_rows: 2 }], [[failure]]]);
});

test('close gives up on a ledger that hangs', async () => {
  const onLedgerError = vi.fn();
  const budget = await openBudget({ design: DESIGN, ledger: never, onLedgerError });
  await budget.run('answer', oneCall);
  await Promise.all([budget.close(), vi.advanceTimersByTimeAsync(5000)]);
  expect(onLedgerError.mock.calls[0][0].message).toContain('not finished after 5 seconds');
});
