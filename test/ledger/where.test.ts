import { expect, test } from 'vitest';
import { analyzed, csv, refusal } from '../support/analyze.js';
import { budget, budgetJson } from '../support/cli.js';
import { call, jsonl, T0, times } from '../support/ledgers.js';

/** Twelve runs of 300 ms. Only the first call of each says what kind of run it is. */
const ROWS = times(12, (i) => [
  call(`r${i}`, 'plan', 100, { env: i < 4 ? 'Prod' : 'test', version: i % 2, meta: { tags: i < 3 ? ['new'] : [] } }),
  call(`r${i}`, i < 5 ? 'write' : 'answer', 200, { ok: i !== 7, model: i < 2 ? 'large' : 'small' }),
]);

test.each([
  [['env=prod'], 4],
  [['env!=prod'], 8],
  [['env=prod', 'version=1.0'], 2],
  [['env=test', 'step!=write'], 7],
  [['model=large'], 2],
  [['status=error'], 1],
  [['meta.tags=new'], 3],
  [['meta.tags.0!=new'], 9],
  [['run=r3'], 1],
])('%j chooses %i whole runs', async (where, count) => {
  const { runs, step } = await analyzed(ROWS, { where });
  expect(runs).toMatchObject({ count, latencyMs: { p50: 300 } });
  expect(step('plan').calls).toBe(count);
});

test('a run may be told by an event that is no call, by the record that holds it, or by an attribute of a span', async () => {
  const env = (i) => (i < 2 ? 'prod' : 'test');
  const span = (i) => ({
    traceId: `t${i}`,
    spanId: 's',
    name: 'search',
    startTimeUnixNano: `${T0}000000`,
    endTimeUnixNano: `${T0 + 5}000000`,
    attributes: [{ key: 'gen_ai.tool.name', value: { stringValue: 'search' } }],
  });
  const resource = (i) => ({ attributes: [{ key: 'env', value: { stringValue: env(i) } }] });
  for (const ledger of [
    times(5, (i) => [{ run_id: `r${i}`, event: 'tagged', env: env(i) }, call(`r${i}`, 'x', 5)]),
    times(5, (i) => ({ run_id: `r${i}`, env: env(i), calls: [{ latency_ms: 5 }] })),
    times(5, (i) => ({ resourceSpans: [{ resource: resource(i), scopeSpans: [{ spans: [span(i)] }] }] })),
  ])
    expect((await analyzed(ledger, { where: ['env=prod'] })).runs.count).toBe(2);
});

test('without run ids it chooses calls, and leaves no trace of the other flows', async () => {
  const { report, step } = await analyzed(
    csv(times(6, (i) => ({ step: 'x', latency_ms: 5, flow: i < 2 ? 'a' : 'b' }))),
    {
      where: ['flow=a'],
    },
  );
  expect([report.flows.length, step('x').calls]).toEqual([1, 2]);
});

test.each([
  ['env=staging', /no run of .* has env=staging/],
  ['evn!=prod', /no row has a field "evn".*"env"/],
  ['env', /not a condition/],
])('%s is refused', async (condition, message) => {
  expect(await refusal(ROWS, { where: [condition] })).toMatch(message);
});

test.each(['plan --budget 5s --ledger', 'tune --budget 5s', 'show', 'init --out -', 'export histograms'])(
  '%s takes it',
  (command) => {
    const { status, stderr } = budget(`${command} l.jsonl --where env=none`, { files: { 'l.jsonl': jsonl(ROWS) } });
    expect([status, stderr]).toEqual([2, expect.stringContaining('has env=none')]);
  },
);

test('the flag may be repeated', () => {
  const { report } = budgetJson('analyze l.jsonl --where env=prod --where version=0', {
    files: { 'l.jsonl': jsonl(ROWS) },
  });
  expect(report.flows[0].runs.count).toBe(2);
});
