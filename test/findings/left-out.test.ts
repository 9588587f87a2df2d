// Ways in which slow or failed runs could drop out of a verdict.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { analyze } from '../../src/api/analyze.js';
import { exportHistograms } from '../../src/api/export.js';
import { fleet } from '../../src/api/fleet.js';
import { plan } from '../../src/api/plan.js';
import { tune } from '../../src/api/tune.js';
import { analyzed } from '../support/analyze.js';
import { folderWith } from '../support/cli.js';
import { call, iso, jsonl, span, times } from '../support/ledgers.js';

const MINUTE = 60_000;
const budgetMs = 10_000;
/** Three of every ten runs. */
const isHit = (i) => i % 10 < 3;
const chat = (i, ms, more = {}) => span(`r${i}`, 'chat', MINUTE * i, MINUTE * i + ms, { kind: 'model', ...more });
const errorsOf = ({ findings }) => findings.filter(({ severity }) => severity === 'error').map(({ id }) => id);

describe('a run without an end', () => {
  const record = (i, startMs, hasEnd) => ({
    run_id: `r${i}`,
    kind: 'run',
    start: iso(startMs),
    ...(hasEnd && { end: iso(startMs + 3000) }),
  });

  test('is not in flight where all runs started at once', async () => {
    const { runs, report } = await analyzed(
      times(100, (i) => record(i, i, !isHit(i))),
      { budgetMs },
    );
    expect([runs.inFlight, runs.unmeasured, errorsOf(report)]).toEqual([0, 30, ['unmeasured-runs']]);
  });

  test.each([
    [false, { inFlight: 30, unmeasured: 0 }],
    [true, { inFlight: 0, unmeasured: 30 }],
  ])('at the end of a busy ledger, with complete: %s', async (complete, account) => {
    const rows = times(300, (i) => record(i, 100 * i, i < 270));
    expect((await analyzed(rows, { budgetMs, complete })).runs).toMatchObject(account);
  });

  test('counts against a flow that only its missing record would have named, in every command', async () => {
    const records = times(100, (i) => [
      chat(i, 1000),
      ...(isHit(i) ? [] : [{ ...record(i, MINUTE * i, true), flow: 'answer' }]),
    ]);
    const [ledger, options] = [[{ records }], { design: { flows: { answer: { budget: '10s' } } } }];
    const reports = [await analyze(ledger, options), await plan({ ...options, ledger }), await tune(ledger, options)];
    expect(reports.map(errorsOf)).toEqual(times(3, () => [['unmeasured-runs']]));
    expect(reports[0].flows[0].runs.unmeasuredBy).toEqual({ 'no-flow': 30 });
  });
});

test.each([[{}], [{ runPerRow: true }]])(
  'an empty latency in a ledger without steps is unmeasured: %j',
  async (more) => {
    const rows = times(100, (i) => ({ run_id: `r${i}`, latency_ms: isHit(i) ? null : 900 }));
    expect((await analyzed(rows, { budgetMs, ...more })).runs).toMatchObject({ inTime: 70, unmeasured: 30 });
  },
);

test.each(['unknown', 'undefined', '0'.repeat(32)])('%s is no run id', async (run_id) => {
  const rows = times(100, (i) => [
    chat(i, 1000),
    span(isHit(i) ? run_id : `r${i}`, 'save', MINUTE * i + 1000, MINUTE * i + 2000),
  ]);
  expect((await analyzed(rows, { budgetMs })).runs.unmeasuredBy).toEqual({ 'no-run-id': 30 });
});

test('a first token of 0 is none', async () => {
  const rows = times(100, (i) => chat(i, 5000, { ttft_ms: isHit(i) ? 0 : 200 }));
  expect((await analyzed(rows, { ttftMs: 1000 })).finding('unmeasured-runs').message).toContain(
    '30 had no first token',
  );
});

test.each(['cache', 'cache_status'])('a %s of HIT is a reply from a cache', async (column) => {
  const rows = times(100, (i) => chat(i, i < 4 ? 12_000 : 5, { [column]: i < 4 ? 'MISS' : 'HIT' }));
  expect((await analyzed(rows, { budgetMs })).runs).toMatchObject({ late: 4, cached: 96 });
});

test.each(['error', 'abort'])('a finish reason of %s, always after 5 s, is a failure', async (reason) => {
  const rows = times(100, (i) => chat(i, isHit(i) ? 5000 : 1000, { finish_reason: isHit(i) ? reason : 'stop' }));
  expect((await analyzed(rows, { budgetMs })).runs.failed).toBe(30);
});

describe('the fix for failed runs', () => {
  const failing = (error) => [{ records: times(400, (i) => chat(i, 900 + i, i % 10 ? {} : { error })) }];
  const options = { design: false, budgetMs };

  test.each(['400', 'AuthenticationError', 'The context length of this model is exceeded'])(
    'retries no request that was refused with %s',
    async (error) => {
      for (const command of [analyze, tune]) {
        const [{ changes, fix }] = (await command(failing(error), options)).findings;
        expect([changes, fix]).toEqual([undefined, expect.stringContaining('No retry')]);
      }
    },
  );

  test('retries an error of the server, in analyze and in tune', async () => {
    for (const command of [analyze, tune])
      expect((await command(failing('503'), options)).findings[0].changes).toEqual([
        expect.stringMatching(/^retry chat/),
      ]);
  });
});

describe('an abort at scattered times', () => {
  const aborted = (more = {}) =>
    times(100, (i) =>
      isHit(i) ? chat(i, 4000 + 50 * i, { error: 'AbortError', ...more }) : chat(i, 1000, { ttft_ms: 200 }),
    );

  test('is unmeasured where it has no latency', async () => {
    const rows = aborted({ end: null });
    expect((await analyzed(rows, { budgetMs })).runs).toMatchObject({ cancelled: 0, unmeasured: 30 });
  });

  test.each([
    [{}, ['unmeasured-runs']],
    [{ ttft_ms: 3500 }, ['unmeasured-runs']],
    [{ ttft_ms: 200 }, []],
  ])('after a first token was due, with %j, gives %j', async (more, errors) => {
    expect(errorsOf((await analyzed(aborted(more), { budgetMs, ttftMs: 3000 })).report)).toEqual(errors);
  });

  test.each([
    [1000, ['unmeasured-runs']],
    [9000, []],
  ])('against a baseline of %i ms and no budget gives %j', async (ms, errors) => {
    const baseline = [{ records: times(100, (i) => chat(i, ms)) }];
    expect(errorsOf((await analyzed(aborted(), { baseline })).report)).toEqual(errors);
  });
});

test.each([
  ['ok', ['failed-runs']],
  ['timeout', []],
])('runs that time out, against a baseline in which they were %s, give %j', async (before, errors) => {
  const rowsWith = (status) => times(100, (i) => chat(i, 1000, { status: isHit(i) ? status : 'ok' }));
  const { report } = await analyzed(rowsWith('timeout'), { baseline: [{ records: rowsWith(before) }] });
  expect(errorsOf(report)).toEqual(errors);
});

test.each([
  ['paid', ['unmeasured-runs']],
  ['free', []],
])('calls without a price to the %s provider of a tool give %j', async (provider, errors) => {
  const rows = times(100, (i) => ({
    ...span(`r${i}`, 'search', MINUTE * i, MINUTE * i + 500, { kind: 'tool' }),
    ...(i < 5 ? { provider: 'paid', cost_usd: 0.01 } : { provider }),
  }));
  const design = { flows: { answer: { budget: '10s', cost: 0.02 } } };
  expect(errorsOf((await analyzed(rows, { design })).report)).toEqual(errors);
});

test('health checks do not dilute exported runs', async () => {
  const records = times(200, (i) => {
    const shared = {
      trace_id: `t${i}`,
      start: iso(MINUTE * i),
      latency_ms: i < 8 ? 12_000 : 3,
      instrumentation: 'app',
    };
    const root = { ...shared, span_id: `a${i}`, kind: 'run' };
    return i < 8 ? [root, { ...shared, span_id: `b${i}`, parent_id: `a${i}`, step: 'chat', kind: 'model' }] : [root];
  });
  const { text } = await exportHistograms([{ records }], { design: false, budgetMs });
  expect(/^gen_ai_invoke_agent_duration_seconds_count\S* (\d+)$/m.exec(text)?.[1]).toBe('8');
});

test.each([
  ['stop short', false, 60],
  ['are whole', true, 0],
])('most runs lack their record, and %s', async (_, isWhole, unmeasured) => {
  const rows = times(100, (i) => [
    chat(i, 1000),
    ...(isWhole || i % 10 >= 6 ? [span(`r${i}`, 'save', MINUTE * i + 1000, MINUTE * i + 2000)] : []),
    ...(i % 10 >= 6 ? [{ run_id: `r${i}`, kind: 'run', start: iso(MINUTE * i), latency_ms: 2000 }] : []),
  ]);
  expect((await analyzed(rows, { budgetMs })).runs.unmeasured).toBe(unmeasured);
});

test.each([
  [1, ['retries-not-enforced']],
  [2, []],
])('three attempts, where the design has %i retries, give %j in every command', async (retries, errors) => {
  const records = times(100, (i) =>
    times(i % 10 ? 1 : 3, (k) => ({
      ...span(`r${i}`, 'search', MINUTE * i + 200 * k, MINUTE * i + 200 * k + 200),
      status: i % 10 || k === 2 ? 'ok' : 'error',
    })),
  );
  const steps = [{ tool: 'search', timeout: '2s', retries }];
  const [ledger, options] = [[{ records }], { design: { flows: { answer: { budget: '10s', steps } } } }];
  const reports = [await analyze(ledger, options), await plan({ ...options, ledger }), await tune(ledger, options)];
  expect(reports.map(errorsOf)).toEqual([errors, errors, errors]);
});

test('fleet shows no query of a URL in a label', async () => {
  const [name, label] = ['gen_ai_invoke_agent_duration_seconds', 'url="https://example.com/find?q=private"'];
  const scrape = `${name}_bucket{${label},le="1"} 9\n${name}_bucket{${label},le="+Inf"} 9\n`;
  const report = await fleet([join(folderWith({ 'a.prom': scrape }), 'a.prom')], { design: false, by: 'url' });
  expect(JSON.stringify(report)).toContain('"https://example.com/find"');
  expect(JSON.stringify(report)).not.toContain('private');
});

test.each([
  ['late', 'chat', 11_000, 'ok', { 'no-flow': 30 }],
  ['failed', 'chat', 500, 'error', { 'no-flow': 30 }],
  ['in time', 'chat', 500, 'ok', {}],
  ['late, but begin as its runs never do', 'reindex', 11_000, 'ok', {}],
])('a promised flow, beside runs of no flow that are %s', async (_, step, ms, status, unmeasuredBy) => {
  const rows = times(100, (i) => (isHit(i) ? chat(i, ms, { step, status }) : chat(i, 1000, { flow: 'answer' })));
  const { runs } = await analyzed(rows, { design: { flows: { answer: { budget: '10s' } } } });
  expect(runs.unmeasuredBy).toEqual(unmeasuredBy);
});

test('a flow that only the baseline has is not passed over', async () => {
  const before = times(200, (i) => chat(i, 1000, { flow: i < 100 ? 'answer' : 'report' }));
  const { report } = await analyzed(before.slice(0, 100), {}, { baseline: jsonl(before) });
  expect(report.findings).toMatchObject([{ id: 'no-data', severity: 'error', flow: 'report' }]);
});

test.each([{ status: 'aborted' }, { error: 'java.util.concurrent.CancellationException' }, { error: 'ERR_CANCELED' }])(
  '%j is the user’s only within the budget',
  async (more) => {
    const rows = times(20, (i) => chat(i, 1000 * i + 500, more));
    expect((await analyzed(rows, { budgetMs })).runs).toMatchObject({ cancelled: 10, late: 10 });
  },
);

describe('JSON that leaves out the key of what was not measured', () => {
  const timed = (i, more) => (isHit(i) ? {} : more);
  const running = (i) => (isHit(i) ? { status: 'running' } : { status: 'ok', latency_ms: 100 });
  test.each([
    ['the only call', (i) => ({ run_id: i, step: 'a', ...timed(i, { latency_ms: 100 }) })],
    ['the last call', (i) => [call(i, 'a', 100), { run_id: i, step: 'b', ...timed(i, { latency_ms: 100 }) }]],
    [
      'the end, without steps',
      (i) => ({ run_id: i, start: iso(MINUTE * i), ...timed(i, { end: iso(MINUTE * i + 9) }) }),
    ],
    ['a running row, without steps', (i) => ({ run_id: i, ...running(i) })],
    ['a running row that is a run', (i) => ({ step: 'a', ...running(i) }), { runPerRow: true }],
    ['a running row between gaps', (i) => ({ step: 'a', start: iso(MINUTE * i), ...running(i) }), { runGapMs: 30_000 }],
  ])('%s', async (_, rowsOf, more) => {
    expect((await analyzed(times(100, rowsOf), { budgetMs, ...more })).runs).toMatchObject({
      inTime: 70,
      unmeasured: 30,
    });
  });

  test('is no loss in a row that says more of a timed call, or of the run', async () => {
    const details = (i) => [
      { run_id: i, step: 'a', output_tokens: 5 },
      { run_id: i, step: 'rated' },
      { run_id: i, status: 'started' },
    ];
    const rows = times(100, (i) => [call(i, 'a', 100), ...(isHit(i) ? details(i) : [])]);
    expect((await analyzed(rows, { budgetMs })).runs).toMatchObject({ total: 100, inTime: 100 });
  });
});

test.each([
  [null, { inTime: 70, unmeasured: 30 }],
  [11_000, { inTime: 70, late: 30 }],
])('a row whose step columns are all empty is a run, with a total of %j', async (totalMs, account) => {
  const rows = times(100, (i) =>
    isHit(i) ? { id: i, a_ms: null, total_ms: totalMs } : { id: i, a_ms: 5, total_ms: 9 },
  );
  expect((await analyzed(rows, { budgetMs, stepColumns: ['a_ms'] })).runs).toMatchObject(account);
});

test('the error of a run that holds its calls fails it', async () => {
  const rows = times(100, (i) => ({
    run_id: i,
    error: isHit(i) ? 'timeout' : null,
    calls: [{ step: 'a', latency_ms: 5 }],
  }));
  expect((await analyzed(rows, { budgetMs })).runs).toMatchObject({ inTime: 70, failed: 30 });
});
