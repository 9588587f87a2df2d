import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bucketValues, countOverBySum } from '../../src/stats/buckets.js';
import { budget, budgetJson } from '../support/cli.js';
import { call, iso, jsonl, times } from '../support/ledgers.js';
import { RUN, scrape } from './support.js';

const totals = (sum, count) => `${RUN}_sum ${sum}\n${RUN}_count ${count}\n`;
const fleet = (text, flags = '--budget 10s') => budgetJson(`fleet a.prom ${flags}`, { files: { 'a.prom': text } });

test('the bounds that a sum gives always hold the true count', () => {
  const values = fc.array(fc.integer({ min: 0, max: 120 }), { minLength: 1, maxLength: 30 });
  fc.assert(
    fc.property(values, fc.integer({ min: 1, max: 110 }), (valuesMs, limitMs) => {
      const sumMs = valuesMs.reduce((a, b) => a + b);
      const [least, most] = countOverBySum(
        { ...bucketValues(Float64Array.from(valuesMs), [10, 40, 100]), sumMs },
        limitMs,
      );
      const over = valuesMs.filter((ms) => ms > limitMs).length;
      return least <= over && over <= most;
    }),
    { numRuns: 3000 },
  );
});

test('a sum can prove a miss', () => {
  // Runs in time add at most 10 s each and late ones 12.8 s, so 1,200 s takes 200 / 2.8 late ones.
  const { status, report } = fleet(scrape({ 12: 100 }) + totals(1200, 100));
  expect([status, report.metrics[0].promise]).toMatchObject([1, { over: 72, overAtMost: 100, verdict: 'over' }]);
});

test('a sum can prove a pass', () => {
  // Each run takes over 6.4 s, and a late one 3.6 s more, for which 6,410 s has room twice.
  const { status, report } = fleet(scrape({ 6.41: 1000 }) + totals(6410, 1000));
  expect([status, report.metrics[0].promise]).toMatchObject([0, { overAtMost: 2, verdict: 'within' }]);
});

test.each([
  ['that the buckets contradict', totals(5, 100)],
  ['of fewer values', totals(641, 50)],
])('a sum %s proves nothing', (_, text) => {
  expect(fleet(scrape({ 12: 100 }) + text).report.metrics[0].promise).toMatchObject({ over: 0, overAtMost: 100 });
});

test('workflows and their inner agents are reported apart', () => {
  const of = (operation) => ({ labels: `gen_ai_operation_name="${operation}"` });
  const { report } = fleet(scrape({ 1: 80, 20: 20 }, of('invoke_workflow')) + scrape({ 1: 1000 }, of('invoke_agent')));
  expect(report.metrics).toMatchObject([
    { count: 100, verdict: 'over' },
    { count: 1000, verdict: 'within' },
  ]);
});

test('a quoted name may stand anywhere in its braces', () => {
  const name = '"gen_ai.invoke_agent.duration_bucket"';
  const text = `{le="1",${name},"a.b"="x,\\"y\\""} 7\n{"a.b"="x,\\"y\\"", le="+Inf", ${name}} 9\n`;
  expect(fleet(text, '--budget 1s').report.metrics[0]).toMatchObject({ count: 9, promise: { over: 2 } });
});

test("Python's console exporter is read", () => {
  const point = { attributes: { flow: 'chat' }, count: 9, sum: 13, bucket_counts: [7, 2], explicit_bounds: [1] };
  const data = { data_points: [point], aggregation_temporality: 2 };
  const metrics = [{ name: 'gen_ai.invoke_agent.duration', unit: 's', data }];
  const text = JSON.stringify(
    { resource_metrics: [{ resource: { attributes: {} }, scope_metrics: [{ metrics }] }] },
    null,
    2,
  );
  expect(fleet(text, '--budget 1s').report.metrics[0]).toMatchObject({ flow: 'chat', count: 9, promise: { over: 2 } });
});

test('a metric that times only the answering attempt is not offered', () => {
  const files = { 'a.prom': scrape({ 1: 100 }, { name: 'litellm_request_total_latency_metric' }) };
  const { status, stderr } = budget('fleet a.prom --budget 5s', { files });
  expect([status, stderr]).toEqual([2, expect.stringContaining('only the attempt that answered')]);
  expect(stderr).not.toContain('litellm_request');
});

test('an empty scrape among others is no pass', () => {
  const files = { 'a.prom': scrape({ 1: 100 }), 'b.prom': '' };
  expect(budget('fleet a.prom b.prom --budget 6.4s', { files })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('b.prom'),
  });
});

const withError = (runs, error) => scrape(runs, { labels: `error_type="${error}"` });

test('aborts past the budget are late runs, and those within it are left out', () => {
  const { status, report } = fleet(
    scrape({ 1: 100 }) + withError({ 0.5: 5, 2: 5, 20: 4, 60: 4 }, 'AbortError'),
    '--budget 6.4s',
  );
  expect([status, report.metrics[0]]).toMatchObject([
    1,
    { count: 108, cancelled: 10, failed: 0, promise: { over: 8 } },
  ]);
});

test("aborts that pile up in one bucket are the agent's own deadline", () => {
  const { ids, report } = fleet(scrape({ 0.5: 143 }) + withError({ 0.9: 57 }, 'CancelledError'), '--budget 6.4s');
  expect([ids, report.metrics[0].failed]).toEqual([['failed-runs'], 57]);
});

test('late values in the overflow series count against a flow that they may belong to', () => {
  const own = scrape({ 1: 100 }, { labels: 'team="a"' });
  const overflow = (seconds) => scrape({ [seconds]: 30 }, { labels: 'otel_metric_overflow="true"' });
  expect(fleet(own + overflow(20), '--budget 6.4s --match team=a').ids).toContain('unmeasured-runs');
  expect(fleet(own + overflow(1), '--budget 6.4s --match team=a').status).toBe(0);
});

test('unmeasured runs survive an export', () => {
  const record = (i, end) => ({
    run_id: `r${i}`,
    kind: 'run',
    start: iso(60_000 * i),
    end: end && iso(60_000 * i + end),
  });
  const exported = (rows, flags) => budget(`export histograms - ${flags}`, { stdin: jsonl(rows) }).stdout;
  const hanging = exported(
    times(100, (i) => record(i, i < 30 ? null : 1000)),
    '--budget 5s',
  );
  const { status, ids, report } = fleet(hanging, '--budget 5s');
  expect([status, ids, report.metrics[0].promise.unmeasuredBy['no-end']]).toEqual([1, ['unmeasured-runs'], 30]);

  const silent = exported(
    times(100, (i) => call(`r${i}`, 'a', 900, { kind: 'model', ttft_ms: i < 30 ? null : 100 })),
    '--budget 5s --ttft 1s',
  );
  expect(fleet(silent, '--ttft 1s').ids).toContain('unmeasured-runs');
  expect(fleet(silent, '--budget 5s').status).toBe(0);
});

test('a replica that gives a count and no buckets, or a blank page, buys no pass', () => {
  const beside = (text) =>
    budget('fleet a.prom b.prom --budget 12.8s', { files: { 'a.prom': scrape({ 1: 1000 }), 'b.prom': text } });
  expect(beside(totals(9000, 500))).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('summary-not-mergeable'),
  });
  expect([beside('\n').status, beside(totals(0, 0)).status]).toEqual([2, 0]);
});

test("the name of a flow or agent loses its address's query", () => {
  const named = (label) => scrape({ 20: 100 }, { labels: `${label}="https://example.com/ask?key=hidden"` });
  const { stdout, report } = fleet(scrape({ 1: 100 }) + named('flow') + named('gen_ai_agent_name'));
  expect(report.metrics.map(({ flow, count }) => [flow, count])).toEqual([
    ['all', 200],
    ['https://example.com/ask', 100],
  ]);
  expect(stdout).not.toContain('hidden');
});

test('an exported name holds no character that a terminal obeys', () => {
  const files = { 'l.jsonl': jsonl([{ ...call('a', 's', 5), flow: 'a\u001b[2Jb\rc' }]) };
  const { stdout } = budget('export histograms l.jsonl', { files });
  expect(stdout).toContain(String.raw`flow="a\\u001b[2Jb\\u000dc"`);
});
