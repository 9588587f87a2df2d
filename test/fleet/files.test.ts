import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { writeScrapes } from '../bench/scrapes.js';
import { budget, budgetJson, folderWith } from '../support/cli.js';
import { jsonl, times } from '../support/ledgers.js';
import { RUN, scrape } from './support.js';

function fleet(texts, flags = '', design = undefined) {
  const files = Object.fromEntries(texts.map((text, i) => [`in/${i}.prom`, text]));
  if (design) files['budget.yaml'] = JSON.stringify({ flows: design });
  const run = budgetJson(`fleet in ${flags}`.trim(), { files });
  return { ...run, run: run.report.metrics[0] };
}

const otlp = (kind, aggregationTemporality, point, instance = 'a') => ({
  resourceMetrics: [
    {
      resource: { attributes: [{ key: 'service.instance.id', value: { stringValue: instance } }] },
      scopeMetrics: [
        {
          metrics: [
            {
              name: 'gen_ai.invoke_agent.duration',
              unit: 's',
              [kind]: { aggregationTemporality, dataPoints: [point] },
            },
          ],
        },
      ],
    },
  ],
});
const point = (start, time, count) => ({
  startTimeUnixNano: `${start}`,
  timeUnixNano: `${time}`,
  explicitBounds: [1, 2],
  bucketCounts: [0, `${count}`, 0],
});
const summary = `# TYPE ${RUN} summary\n${RUN}{quantile="0.95"} 9\n${RUN}_count 100\n`;

test('buckets are added before the quantile is taken', () => {
  const { run, ids, status } = fleet([scrape({ 0.3: 900 }), gzipSync(scrape({ 30: 100 }))], '--budget 6.4s');
  expect(run).toMatchObject({
    count: 1000,
    latencyMs: { p95: 38_400 },
    p95BoundsMs: [25_600, 51_200],
    slo: { budgetSpent: 2 },
  });
  expect([ids, status]).toEqual([['over-budget'], 1]);
});

test.each([
  [{ 6.5: 1000 }, '8s', 'unproven', ['coarse-buckets']],
  [{ 900: 1000 }, '20m', 'unproven', ['coarse-buckets']],
  [{ 1: 990, 7: 10 }, '8s', 'within', []],
  [{ 1: 58 }, '8s', 'unproven', ['too-few-runs']],
  [{ 1: 59 }, '8s', 'within', []],
  [{ 1: 94, 13: 6 }, '8s', 'over', ['over-budget']],
])('runs of %j against %s are %s', (runs, limit, verdict, ids) => {
  expect(fleet([scrape(runs)], `--budget ${limit}`)).toMatchObject({ run: { verdict }, ids });
});

test('snapshots of one process count once, restarts and other replicas each', () => {
  const at = (count, created) => scrape({ 1: count }, { created });
  expect(fleet([at(25, '1.5e3'), at(10, 1500), at(7, 1600)]).run.count).toBe(32);
  expect(fleet([at(25), at(25) + at(25)]).run.count).toBe(75);
  expect(fleet([[10, 20, 3, 5].map((count, i) => scrape({ 1: count }, { time: `${i + 1}` })).join('')]).run.count).toBe(
    25,
  );
});

test('OTLP points count by their temporality, start and resource', () => {
  const cumulative = [point(1, 30, 25), point(1, 15, 10), point(40, 45, 3), { ...point(40, 60, 99), flags: 1 }];
  const records = [...cumulative.map((one) => otlp('histogram', 2, one)), otlp('histogram', 2, point(1, 30, 100), 'b')];
  expect(fleet([jsonl(records)]).run.count).toBe(128);
  expect(fleet([jsonl(times(100, (i) => otlp('histogram', 1, point(i, i + 1, 2))))]).run.count).toBe(200);
});

test('exponential buckets meet at the coarser scale, and interpolate geometrically', () => {
  const parts = [
    { scale: 0, positive: { offset: 1, bucketCounts: [10] } },
    { scale: 1, positive: { offset: 2, bucketCounts: [4, 6] } },
  ];
  const { run } = fleet([jsonl(parts.map((part) => otlp('exponentialHistogram', 1, part)))]);
  expect(run).toMatchObject({ count: 20, p95BoundsMs: [2000, 4000] });
  expect(run.latencyMs.p50).toBeCloseTo(2000 * Math.SQRT2, 2);
});

test('differing boundaries and units merge at those that all share', () => {
  const inMs = scrape({ 3000: 50 }, { name: 'gen_ai_invoke_agent_duration_milliseconds', bounds: [700, 3000, 4000] });
  expect(fleet([scrape({ 1.5: 50 }, { bounds: [0.7, 2, 4] }), inMs]).run).toMatchObject({
    count: 100,
    p95BoundsMs: [700, 4000],
  });
});

test('text is read with quoted names, escapes, exemplars, CRLF and a byte order mark', () => {
  const line = (le, n) =>
    `{"gen_ai.invoke_agent.duration_bucket","a.b"="x\\"}, #\\\\",le="${le}",} ${n} # {trace_id="1"} 0.5\r\n`;
  const { run } = fleet([`\ufeff${line('1.0', '4e0')}${line('+Inf', 4)}# EOF\r\n`], '--by a.b');
  expect(run.groups).toMatchObject([{ value: 'x"}, #\\', count: 4, latencyMs: { p50: 500 } }]);
});

test('cancelled runs are left out, and fast failures buy no pass', () => {
  const of = (runs, type) => scrape(runs, { labels: `error_type="${type}"` });
  const cancelled = fleet([scrape({ 1: 100 }), of({ 30: 50 }, 'user_cancelled')], '--budget 6.4s');
  expect(cancelled).toMatchObject({ run: { count: 100, cancelled: 50, verdict: 'within' }, ids: ['late-cancels'] });
  const failing = fleet([scrape({ 1: 90, 30: 10 }), of({ 0.1: 900 }, 'ECONNABORTED')], '--budget 6.4s');
  expect(failing).toMatchObject({
    run: { failed: 900, promise: { successfulOnly: true } },
    ids: ['over-budget', 'failed-runs'],
  });
});

test('each promise is held against its own metric, and one without a metric is no data', () => {
  const calls = (operation, runs) =>
    scrape(runs, { name: 'gen_ai_client_operation_duration_seconds', labels: `gen_ai_operation_name="${operation}"` });
  const chunks = scrape({ 3: 100 }, { name: 'gen_ai_client_inference_time_to_first_chunk_seconds' });
  expect(fleet([calls('chat', { 1: 100 })], '--budget 8s --ttft 1s')).toMatchObject({
    ids: ['no-data', 'no-data'],
    status: 1,
  });
  const { report, ids } = fleet(
    [calls('chat', { 30: 500 }), calls('invoke_agent', { 1: 100 }), chunks],
    '--budget 8s --ttft 1s',
  );
  expect(report.metrics.map(({ role, count }) => [role, count])).toEqual([
    ['run', 100],
    ['first-token', 100],
    ['operation', 500],
  ]);
  expect(ids).toEqual(['ttft-over-budget']);
});

test('flows and line items of a design are found by their labels', () => {
  const design = {
    chat: { budget: '3.2s', steps: [{ tool: 'search', budget: '400ms' }] },
    batch: { budget: '1m' },
    reprot: { budget: '1m' },
  };
  const texts = ['chat', 'batch', 'report'].map((flow) => scrape({ 5: 100 }, { labels: `flow="${flow}"` }));
  const tool = scrape(
    { 1: 100 },
    { name: 'gen_ai_execute_tool_duration_seconds', labels: 'gen_ai_tool_name="search"' },
  );
  const { findings } = fleet([...texts, tool], '', design).report;
  expect(findings.map(({ id, flow }) => `${id} ${flow}`)).toEqual([
    'over-budget chat',
    'step-over-line-item chat',
    'no-data reprot',
    'no-budget report',
  ]);
  expect(findings[2].fix).toContain('"report"');
});

test('a replica with a summary keeps the verdict open', () => {
  expect(fleet([scrape({ 1: 100 }), summary], '--budget 8s')).toMatchObject({
    run: { verdict: 'unproven' },
    ids: ['summary-not-mergeable'],
  });
});

test('overflow is reported even where a filter hides it, and so are series near the limit in one process', () => {
  const users = (from, count) =>
    times(count, (i) => scrape({ 1: 1 }, { labels: `user="${from + i}"`, bounds: [2] })).join('');
  const overflow = scrape({ 1: 5 }, { labels: 'otel_metric_overflow="true"', bounds: [2] });
  expect(fleet([users(0, 1900) + overflow], '--budget 2s --match user=~1.*').ids).toEqual([
    'metric-overflow',
    'high-cardinality',
  ]);
  expect(fleet([users(0, 1000), users(1000, 1000)], '--budget 2s').ids).toEqual([]);
});

test('many replicas add up', () => {
  const folder = folderWith();
  writeScrapes(folder, 50);
  expect(budgetJson(['fleet', folder]).report.metrics[0].count).toBe(50 * 1000 + (49 * 50) / 2);
});

test.each([
  ['summaries alone', summary, '', 'cannot be averaged'],
  ['an empty histogram', scrape({}), '', 'has no values'],
  ['a scrape cut short', scrape({ 1: 5 }).split('\n').slice(0, 5).join('\n'), '', 'a.prom:1: '],
  ['a count that is NaN', `${RUN}_bucket{le="+Inf"} NaN\n`, '', '"NaN"'],
  ['an error page', '\n<html>502</html>', '', 'a.prom:2: '],
  ['a ledger', '{"latency_ms": 5}\n', '', 'budget analyze'],
  [
    'a point with too few counts',
    jsonl([otlp('histogram', 1, { explicitBounds: [1], bucketCounts: [1] })]),
    '',
    'a.prom:1: ',
  ],
  [
    'no shared boundary',
    scrape({ 1: 5 }, { bounds: [1] }) + scrape({ 1: 5 }, { bounds: [2], labels: 'a="b"' }),
    '',
    'share no',
  ],
  ['a metric without a unit', scrape({ 1: 5 }, { name: 'wait' }), '--metric wait', '--unit'],
  [
    'a misspelt metric',
    scrape({ 1: 5 }, { name: 'wait_seconds' }),
    '--metric wiat_seconds',
    'Did you mean "wait_seconds"',
  ],
  ['a misspelt label', scrape({ 1: 5 }, { labels: 'model="a"' }), '--by modle', 'Did you mean "model"'],
  ['a broken pattern', scrape({ 1: 5 }), '--match a=~x)|(y', 'regular expression'],
])('%s is refused', (_, text, flags, words) => {
  const { status, stderr } = budget(`fleet a.prom --budget 8s ${flags}`.trim(), { files: { 'a.prom': text } });
  expect([status, stderr]).toEqual([2, expect.stringContaining(words)]);
});

test.each([
  ['gen_ai_client_invoke_agent_duration_seconds', ''],
  ['gen_ai_client_operation_duration_seconds', 'gen_ai_operation_name="invoke_agent"'],
  ['gen_ai_workflow_duration_seconds', ''],
])('late runs in %s are not hidden by another histogram of runs', (name, labels) => {
  for (const [fast, slow] of [
    [{}, { name, labels }],
    [{ name, labels }, {}],
  ]) {
    const texts = [scrape({ 1: 10_000 }, fast), scrape({ 30: 100 }, slow)];
    const { report, ids, status } = fleet(texts, '--budget 3.2s');
    expect([status, ids]).toEqual([1, ['over-budget']]);
    expect(report.findings[0].message).toContain(`${slow.name ?? RUN}: 100 of 100 runs`);
    expect(budget('fleet - --budget 3.2s', { stdin: texts.join('') }).stdout).toMatch(/^OVER BUDGET/);
  }
});

test('many fast runs of an inner agent hide neither the lateness nor the failures of the outer one', () => {
  const inner = scrape({ 1: 5000 }, { labels: 'gen_ai_agent_name="inner"' });
  const outer = (runs, more = '') => scrape(runs, { labels: `gen_ai_agent_name="outer"${more}` });
  const { run, report, status } = fleet([inner, outer({ 30: 100 })], '--budget 3.2s');
  expect([status, run.count, run.promise]).toMatchObject([1, 5100, { agent: 'outer', over: 100, runs: 100 }]);
  expect(report.findings).toMatchObject([
    { id: 'over-budget', message: expect.stringContaining('"outer"'), fix: expect.stringContaining('--match') },
  ]);
  expect(fleet([inner, outer({ 30: 100 })], '--budget 3.2s --match gen_ai_agent_name=inner').ids).toEqual([]);
  expect(fleet([inner, outer({ 3: 100 })], '--budget 2s').ids).toEqual(['coarse-buckets']);
  expect(fleet([inner, outer({ 1: 100 }, ',error_type="x"')], '--budget 3.2s').ids).toEqual(['failed-runs']);
});
