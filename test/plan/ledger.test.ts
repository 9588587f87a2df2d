import { expect, test } from 'vitest';
import { budget, budgetJson } from '../support/cli.js';
import { call, jsonl, span, times } from '../support/ledgers.js';
import { expectNear, planned } from './support.js';

const withGaps = times(200, (i) => {
  const gapMs = i % 8 === 0 ? 6000 : 0;
  return [span(`r${i}`, 'a', 0, 100), span(`r${i}`, 'b', 100 + gapMs, 300 + gapMs)];
});
const withRareSteps = times(200, (i) => [
  call(`r${i}`, 'a', 100),
  call(`r${i}`, 'b', 200),
  ...(i % 25 < 3 ? [call(`r${i}`, `rare${i % 25}`, 6000)] : []),
]);

test.each([
  ['gaps', withGaps],
  ['rare steps', withRareSteps],
])('%s in the ledger count, with no steps, the same steps or more calls', async (_, rows) => {
  const p95Of = async (steps) => (await planned(`budget: 5s${steps}`, { rows })).predictedMs.p95;
  expect(await p95Of('')).toBe(6300);
  expect(await p95Of(', steps: [{ tool: a }, { tool: b }]')).toBe(6300);
  expect(await p95Of(', steps: [{ tool: a }, { tool: b, times: 2 }]')).toBe(6500);
  expect(await p95Of(', steps: [{ tool: a }]')).toBe(100);
});

test('a stated overhead is not counted on top of the measured gaps', async () => {
  const p95Of = async (overhead, calls) =>
    (
      await planned(`budget: 5s, overhead: ${overhead}, steps: [{ tool: a }, { tool: b, times: ${calls} }]`, {
        rows: withGaps,
      })
    ).predictedMs.p95;
  expect([await p95Of('750ms', 1), await p95Of('750ms', 2), await p95Of('1s', 1)]).toEqual([6300, 6500, 6550]);
});

test('without steps, the calls, first token and cost are those of the runs', async () => {
  const rows = times(40, (i) => call(`r${i}`, `m${i % 4}`, 900, { kind: 'model', ttft_ms: 200, cost_usd: 0.01 }));
  expect(await planned('budget: 1s, ttft: 1s', { rows })).toMatchObject({
    calls: 1,
    depth: 1,
    ttftMs: 200,
    costUsd: 0.01,
    neededMs: 900,
  });
});

test('a budget with neither steps nor run ids is refused', () => {
  const files = { 'l.jsonl': jsonl([{ step: 'a', latency_ms: 5 }]) };
  expect(budget('plan --ledger l.jsonl --budget 5s', { files })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('run id'),
  });
});

test('init does not chain steps that never share a run', () => {
  const rows = times(40, (i) => [call(`r${i}`, 'first', 100), call(`r${i}`, i % 2 ? 'web' : 'db', 2000)]);
  const { cwd } = budget('init l.jsonl', { files: { 'l.jsonl': jsonl(rows) } });
  expect(budgetJson('plan', { cwd }).report.flows[0]).toMatchObject({ depth: 2, predictedMs: { p95: 2100 } });
});

test('init keeps the one long call of a step apart from its short ones', () => {
  const rows = times(40, (i) => [call(`r${i}`, 'm', 50_000), call(`r${i}`, 'm', 1000)]);
  const { cwd } = budget('init l.jsonl', { files: { 'l.jsonl': jsonl(rows) } });
  expect(budgetJson('plan', { cwd }).report.flows[0].predictedMs.p95).toBe(51_000);
});

test.each(['', ', steps: [{ tool: a, times: 2 }]'])('failed runs buy no pass with "%s"', async (steps) => {
  const rows = times(100, (i) => call(`r${i}`, 'a', 100, { status: i < 30 ? 'error' : 'ok' }));
  expect(await planned(`budget: 5s${steps}`, { rows })).toMatchObject({ failedShare: 0.3, ids: ['error failed-runs'] });
});

test('quick failures do not make room for slow runs', async () => {
  const rows = times(100, (i) => call(`r${i}`, 'a', i < 5 ? 5000 : 10, { status: i >= 96 ? 'error' : 'ok' }));
  expect(await planned('budget: 2s', { rows })).toMatchObject({ verdict: 'infeasible', neededMs: 5000 });
});

test('calls that time out are a warning, and an error once most runs have one', async () => {
  const cutAt = (limits) => planned(`budget: 1m, steps: [{ tool: x, p50: 5s, p95: 9s, ${limits} }]`);
  const retried = await cutAt('timeout: 5s, retries: 1');
  expectNear(retried.failedShare, 0.25);
  expect(retried.ids).toEqual(['warning failed-runs']);
  expect((await cutAt('timeout: 1s')).ids).toEqual(['error failed-runs']);
  expect((await cutAt('timeout: 9s')).ids).toEqual([]);
});

test('a mistyped rung is an error that names the nearest provider', async () => {
  const { findings } = await planned('budget: 5s, steps: [{ tool: s, ladder: w }]', {
    ladders: '{ w: { rungs: [{ provider: fre, timeout: 1s }] } }',
    rows: [call('r', 's', 10, { provider: 'free' })],
  });
  expect(findings.filter(({ severity }) => severity === 'error')).toMatchObject([
    { id: 'no-data', severity: 'error', fix: expect.stringContaining('"free"') },
  ]);
});

test('the depth of a ledger whose calls overlap is the most that ran in a row', async () => {
  const rows = times(200, (i) => [
    span(`r${i}`, 'a', 0, 100),
    span(`r${i}`, 'b', 100, 300),
    span(`r${i}`, 'c', 100, 200),
  ]);
  expect(await planned('budget: 5s', { rows })).toMatchObject({ calls: 3, depth: 2 });
});
