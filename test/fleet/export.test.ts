import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { budget, budgetJson } from '../support/cli.js';
import { call, jsonl, span, times } from '../support/ledgers.js';
import { RUN } from './support.js';

const exported = (rows, flags = '--budget 8s', files = {}) =>
  budget(`export histograms - ${flags}`.trim(), { stdin: jsonl(rows), files }).stdout;
const merged = (texts, flags = '--budget 8s', files = {}) =>
  budgetJson(`fleet - ${flags}`.trim(), { stdin: texts.join(''), files });

test('shards exported apart and merged equal the whole', () => {
  const runs = Array.from({ length: 300 }, (_, i) => [
    span(`r${i}`, 'plan', 0, 20 * i, { kind: 'model', ttft_ms: 5 * i }),
    span(`r${i}`, i % 7 ? 'se"ar\\ch' : 'fetch', 20 * i, 40 * i || 1),
  ]);
  const shards = [0, 100, 200].map((from) => exported(runs.slice(from, from + 100).flat()));
  const { metrics } = merged(shards).report;
  expect(metrics).toEqual(merged([exported(runs.flat())]).report.metrics);
  // Run 200 takes exactly the budget, and is not over it.
  expect(metrics[0]).toMatchObject({ name: RUN, count: 300, promise: { over: 99, overAtMost: 99 } });
  expect(
    metrics
      .at(-1)
      .groups.map(({ value }) => value)
      .sort(),
  ).toEqual(['fetch', 'se"ar\\ch']);
});

test('flows keep their own budgets through the export', () => {
  const files = { 'budget.yaml': 'flows:\n  chat: { budget: 2s }\n  batch: { budget: 9s }\n' };
  const rows = times(100, (i) => ['Chat', 'batch'].map((flow) => call(`${flow}${i}`, 'a', 2100, { flow })));
  const { metrics } = merged([exported(rows, '', files)], '', files).report;
  expect(metrics.slice(0, 2)).toMatchObject([
    { flow: 'chat', verdict: 'over' },
    { flow: 'batch', verdict: 'within' },
  ]);
});

test('cancelled, failed and summed runs are treated as analyze treats them', () => {
  const summed = times(100, (i) => [call(`r${i}`, 'a', 100), call(`r${i}`, 'b', 100)]);
  expect(merged([exported(summed)]).ids).toEqual(['summed-runs']);
  const mixed = times(120, (i) => call(`r${i}`, 'a', 100 + 20 * i, { status: ['ok', 'error', 'cancelled'][i % 3] }));
  expect(merged([exported(mixed)]).report.metrics[0]).toMatchObject({ count: 80, failed: 40 });
});

test('rules say when the budget is no boundary, and only then', () => {
  const { stdout, stderr } = budget('export rules --budget 8s');
  for (const text of [stdout, stderr]) expect(text).toContain('Add the boundary 8');
  expect(budget('export rules --budget 6.4s').stderr).toBe('');
});

test('rules follow the metric, its unit, the flow label and what the design turns off', () => {
  const files = {
    'budget.yaml': 'flows:\n  a: { budget: 2s }\n  b: { budget: 9s }\nrules: { percentile-drift: off }\n',
  };
  const { stdout } = budget('export rules --metric chat_ms --flow-label agent --cancelled none', { files });
  const { rules } = parse(stdout).groups[0];
  expect(rules[1].expr).toBe(
    'histogram_quantile(0.95, sum by (le, gen_ai_operation_name, gen_ai_agent_name) (rate(chat_ms_bucket{agent="a"}[5m]))) * 0.001',
  );
  expect(stdout).toContain('le=~"2000|2000\\\\.0"');
  expect(stdout).not.toContain('BudgetPercentileDrift');
});

test('there are no rules without a budget, and an export never replaces its input', () => {
  expect(budget('export rules').status).toBe(2);
  const files = { 'a.jsonl': jsonl([call('r', 'a', 5)]) };
  expect(budget('export histograms a.jsonl --out a.jsonl', { files }).stderr).toContain('would replace');
});

test('failures without a latency survive the export, also for a flow that has nothing else', () => {
  const ok = exported(times(100, (i) => call(`r${i}`, 'a', 100)));
  const failed = (more) =>
    exported(times(10, (i) => call(`f${i}`, 'a', undefined, { status: 'error', ...more })).concat(call('z', 'a', 100)));
  const { status, ids, report } = merged([ok, failed(), failed()]);
  expect([status, ids]).toEqual([1, ['failed-runs']]);
  expect(report.metrics[0]).toMatchObject({ count: 102, failedUnmeasured: 20 });
  expect(report.findings[0].message).toContain('20 of 122 runs');
  expect(merged([ok, failed({ flow: 'down' })]).report.findings).toContainEqual(
    expect.objectContaining({ id: 'failed-runs', flow: 'down' }),
  );
});

test('runs that name no flow keep to their own flow through the export', () => {
  const rows = times(200, (i) => (i % 2 ? call(`r${i}`, 'a', 100, { flow: 'chat' }) : call(`r${i}`, 'a', 9000)));
  const both = { 'budget.yaml': 'flows: { chat: { budget: 3.2s }, (no flow): { budget: 3.2s } }' };
  for (const files of [both, {}]) {
    expect(merged([exported(rows, '', files)], '', both).report.findings).toMatchObject([
      { id: 'over-budget', flow: '(no flow)' },
    ]);
  }
  const lone = { 'budget.yaml': 'flows: { chat: { budget: 3.2s } }' };
  expect(merged([exported(rows, '', lone)], '', lone).report.metrics[0]).toMatchObject({ flow: 'chat', count: 100 });
  expect(budget('export rules', { files: both }).stdout).toContain(String.raw`flow=~"\\(no flow\\)|"`);
});
