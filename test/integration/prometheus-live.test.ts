import { once } from 'node:events';
import { createServer } from 'node:http';
import { PrometheusExporter } from '@opentelemetry/exporter-prometheus';
import { JsonMetricsSerializer } from '@opentelemetry/otlp-transformer';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { MeterProvider } from '@opentelemetry/sdk-metrics';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BOUNDS, budgetAsync, RUN, scrape } from '../fleet/support.js';
import { iso, T0, times } from '../support/ledgers.js';
import { startPrometheus } from './support/prometheus.js';

async function fleet(args, files) {
  const { status, stdout, stderr } = await budgetAsync(['fleet', ...args, '--json'], { files });
  if (status === 2) throw new Error(stderr);
  const report = JSON.parse(stdout);
  return { status, report, run: report.metrics[0], ids: report.findings.map(({ id }) => id) };
}

/** A process with the real SDK, whose 200 runs are evenly spread up to `slowestSeconds`. */
async function replica(id, slowestSeconds) {
  const exporter = new PrometheusExporter({ preventServerStart: true });
  const provider = new MeterProvider({
    resource: resourceFromAttributes({ 'service.instance.id': id }),
    readers: [exporter],
  });
  const histogram = provider
    .getMeter('agent')
    .createHistogram('gen_ai.invoke_agent.duration', { unit: 's', advice: { explicitBucketBoundaries: BOUNDS } });
  for (let i = 1; i <= 200; i++) histogram.record((slowestSeconds * i) / 200, { 'gen_ai.agent.name': 'helper' });
  for (let i = 0; i < 30; i++) histogram.record(300, { 'gen_ai.agent.name': 'helper', 'error.type': 'cancelled' });
  const server = createServer((request, response) => exporter.getMetricsRequestHandler(request, response)).listen(
    0,
    '127.0.0.1',
  );
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const target = `127.0.0.1:${server.address().port}`;
  const text = await (await fetch(`http://${target}/metrics`)).text();
  return { target, text, otlp: JsonMetricsSerializer.serializeRequest((await exporter.collect()).resourceMetrics) };
}

test('three SDK replicas give one p95 from scrapes, from OTLP, from the server and by histogram_quantile', async () => {
  const replicas = await Promise.all([2, 5, 20].map((seconds, i) => replica(`replica-${i}`, seconds)));
  const { url, query } = await startPrometheus({ targets: replicas.map(({ target }) => target) });
  const buckets = '{__name__=~"gen_ai_invoke_agent_duration(_seconds)?_bucket", error_type=""}';
  await vi.waitUntil(async () => (await query(`max(sum by (le) (${buckets}))`)) === 600, {
    timeout: 60_000,
    interval: 250,
  });
  const p95Ms = 1000 * (await query(`histogram_quantile(0.95, sum by (le) (${buckets}))`));
  // 528 runs are within 12.8 s, and rank 570 is the 42nd of the 72 in the next bucket.
  expect(p95Ms).toBeCloseTo(12_800 + (12_800 * 42) / 72, 6);
  const files = Object.fromEntries(
    replicas.flatMap(({ text, otlp }, i) => [
      [`text/${i}.prom`, text],
      [`otlp/${i}.json`, otlp],
    ]),
  );
  for (const source of [['text'], ['otlp'], ['--prometheus', url]]) {
    const { run, status } = await fleet([...source, '--budget', '12.8s'], files);
    expect(run).toMatchObject({ count: 600, cancelled: 90, verdict: 'over', promise: { over: 72 } });
    expect(run.latencyMs.p95).toBeCloseTo(p95Ms, 2);
    expect(status).toBe(1);
  }
});

/** Three hours of a series, scraped each minute. `at` gives its runs so far, and other options, for a minute. */
const history = (labels, at) =>
  times(181, (minute) => {
    const { runs, ...options } = at(minute);
    return scrape(runs, { labels, time: String(T0 / 1000 + 60 * minute), ...options });
  }).join('');
const END = iso(180 * 60_000);
const healthy = (minute) => ({ runs: { 1: 100 * minute } });

test('the server shows burn and drift, flow by flow', async () => {
  const late = (minute, from) => ({ runs: { 1: 100 * Math.min(minute, from), 20: 100 * Math.max(0, minute - from) } });
  const odd = 'a"b\\c}';
  const { url, query } = await startPrometheus({
    history:
      history('flow="burning"', (minute) => late(minute, 120)) +
      history('flow="drifting"', (minute) => late(minute, 176)) +
      history(`flow="well",team=${JSON.stringify(odd)}`, healthy) +
      history('flow="well",status="gone"', (minute) => late(minute, 0)),
  });
  const args = ['--prometheus', url, '--at', END, '--budget', '6.4s', '--cancelled', 'status=gone'];
  const { report } = await fleet(args);
  const idsOf = (flow) => report.findings.filter((finding) => finding.flow === flow).map(({ id }) => id);
  const [burning, , well] = report.metrics;
  const rates = Object.fromEntries(burning.slo.burn.map(({ window, rate }) => [window, rate]));
  expect(rates).toMatchObject({ '5m': 20, '1h': 20, '6h': null, '3d': null });
  expect(rates['2h']).toBeCloseTo(10, 0);
  expect(burning.slo).toMatchObject({ runs: 18_000, over: 6000 });
  expect(idsOf('burning')).toEqual(['over-budget', 'error-budget-burn']);
  expect(idsOf('drifting')).toEqual(['percentile-drift']);
  expect(well).toMatchObject({ verdict: 'within', count: 18_000, cancelled: 18_000 });

  const hour = await fleet([...args, '--window', '90m', '--match', 'flow=burning']);
  const own = await query(`histogram_quantile(0.95, sum by (le) (increase(${RUN}_bucket{flow="burning"}[90m])))`, END);
  expect(hour.run.latencyMs.p95).toBeCloseTo(1000 * own, 2);
  expect((await fleet([...args, '--match', `team=${odd}`])).report.metrics.map(({ flow }) => flow)).toEqual(['well']);
  await expect(fleet([...args, '--match', 'team=none'])).rejects.toThrow('no data');
});

test('a boundary that only some series have, or only lately, and a change in its spelling, make no run late or early', async () => {
  const bounds = [1, 2, 16];
  const { url } = await startPrometheus({
    history:
      history('flow="mixed",instance="a"', (minute) => ({ ...healthy(minute), bounds })) +
      history('flow="mixed",instance="b"', (minute) => ({ ...healthy(minute), bounds: [1, 2, 8, 16] })) +
      history('flow="redeployed"', (minute) =>
        minute < 120 ? { ...healthy(minute), bounds } : { ...healthy(minute - 120), bounds: [1, 2, 8, 16] },
      ) +
      history('flow="upgraded"', (minute) => ({
        runs: { 1: 80 * minute, 20: 20 * minute },
        bounds: minute < 120 ? ['1', '8'] : ['1.0', '8.0'],
      })) +
      history('otel_metric_overflow="true"', healthy),
  });
  const args = ['--prometheus', url, '--at', END, '--budget', '8s', '--match', 'flow!=""'];
  const { report, ids } = await fleet(args);
  const [mixed, redeployed, upgraded] = report.metrics;
  for (const metric of [mixed, redeployed]) expect(metric.promise).toMatchObject({ verdict: 'within', overAtMost: 0 });
  expect(upgraded.promise.over / upgraded.count).toBeCloseTo(0.2, 1);
  expect(ids).toContain('metric-overflow');
});

test('the server keeps nested agents, and histograms of runs, apart', async () => {
  const late = (minute) => ({ runs: { 20: minute } });
  const name = 'gen_ai_client_invoke_agent_duration_seconds';
  const { url } = await startPrometheus({
    history:
      history('flow="nested",gen_ai_agent_name="inner"', healthy) +
      history('flow="nested",gen_ai_agent_name="outer"', late) +
      history('flow="renamed"', healthy) +
      history('flow="renamed"', (minute) => ({ ...late(minute), name })),
  });
  const { report } = await fleet(['--prometheus', url, '--at', END, '--budget', '6.4s']);
  expect(report.metrics).toMatchObject([
    { flow: 'nested', verdict: 'over', promise: { agent: 'outer', over: 180 } },
    { flow: 'renamed', verdict: 'within' },
    { flow: 'renamed', verdict: 'over', name },
  ]);
});

test('the server counts failures without a latency', async () => {
  const failures = times(
    181,
    (minute) => `budget_unmeasured_failed_runs_total{error_type="_OTHER"} ${50 * minute} ${T0 / 1000 + 60 * minute}\n`,
  );
  const { url } = await startPrometheus({ history: history('job="a"', healthy) + failures.join('') });
  const { run, ids } = await fleet(['--prometheus', url, '--at', END, '--budget', '6.4s']);
  expect([run.count, run.failedUnmeasured, ids]).toEqual([18_000, 9000, ['failed-runs']]);
});
