import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { plan } from '../../src/api/plan.js';
import { tune } from '../../src/api/tune.js';
import { analyzed } from '../support/analyze.js';
import { budget, folderWith } from '../support/cli.js';
import { call, iso, jsonl, span, times } from '../support/ledgers.js';

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
/** `count` runs of one model call, a minute apart from minute `from`. */
const runsOf = (count, ms, more = {}, from = 0) =>
  times(count, (i) =>
    span(`r${from + i}`, 'chat', MINUTE * (from + i), MINUTE * (from + i) + ms, { kind: 'model', ...more }),
  );
const neverEnded = (count, startMs, more = {}) =>
  times(count, (i) => ({ run_id: `open${startMs}-${i}`, kind: 'run', start: iso(startMs), ...more }));
const design = (flow) => ({ 'budget.yaml': `flows:\n  answer: ${flow}\n` });
const budgetMs = 10_000;

describe('the account of all runs', () => {
  const rows = [
    ...runsOf(60, 1000),
    ...runsOf(2, 11_000, {}, 60),
    ...runsOf(3, 500, { status: 'error' }, 62),
    ...times(4, (i) => runsOf(1, 300 + 2000 * i, { status: 'cancelled' }, 65 + i)),
    ...neverEnded(5, 69 * MINUTE),
    ...neverEnded(6, 0),
  ];

  test('has each run once', async () => {
    expect((await analyzed(rows, { budgetMs })).runs).toMatchObject({
      total: 80,
      inTime: 60,
      late: 2,
      failed: 3,
      cancelled: 4,
      inFlight: 5,
      unmeasured: 6,
      unmeasuredBy: { 'no-end': 6 },
    });
  });

  test('is in the text, with what is missing and how to log it', () => {
    const { stdout, status } = budget('analyze l.jsonl --budget 10s', { files: { 'l.jsonl': jsonl(rows) } });
    const text = stdout.replace(/\s+/g, ' ');
    expect(status).toBe(1);
    expect(text).toContain('60 in time, 2 late, 3 failed, 4 cancelled and left out, 5 still in flight, 6 unmeasured');
    expect(text).toMatch(/6 started and never ended.*Log an end/);
  });
});

describe('unmeasured runs', () => {
  test.each([
    [95, 0, 5, false],
    [94, 0, 6, true],
    [95, 2, 3, false],
    [94, 3, 3, true],
  ])('beside %i in time and %i late, %i are too many: %s', async (inTime, late, unmeasured, fails) => {
    const rows = [...runsOf(inTime, 1000), ...runsOf(late, 11_000, {}, 100), ...neverEnded(unmeasured, 0)];
    const { ids, verdict } = await analyzed(rows, { budgetMs });
    expect([ids.includes('unmeasured-runs'), verdict]).toEqual([fails, 'unproven']);
  });

  test('begin one budget before the end of the ledger', async () => {
    const endMs = 99 * MINUTE + 1000;
    const rows = [...runsOf(100, 1000), ...neverEnded(2, endMs - budgetMs), ...neverEnded(1, endMs - budgetMs - 1)];
    expect((await analyzed(rows, { budgetMs })).runs).toMatchObject({ inFlight: 2, unmeasured: 1 });
  });

  test('are not hidden among health checks', async () => {
    const root = (run, ms, at) => span(run, 'GET', at, at + ms, { kind: 'run', instrumentation: 'http' });
    const rows = [...times(1000, (i) => root(`h${i}`, 2, 1000 * i)), ...runsOf(70, 1000), ...neverEnded(30, 0)];
    expect((await analyzed(rows, { budgetMs })).ids).toContain('unmeasured-runs');
  });

  const damaged = [
    ...runsOf(70, 1000, { region: 'EU' }),
    ...runsOf(70, 1000, { region: 'NA' }, 70),
    ...neverEnded(30, 0, { region: 'NA' }),
  ];

  test('fail plan --ledger and tune as they fail analyze', async () => {
    const folder = folderWith({
      'l.jsonl': jsonl(damaged),
      ...design('{ budget: 10s, steps: [{ model: chat, times: 2 }] }'),
    });
    const ledger = [join(folder, 'l.jsonl')];
    const reports = [
      await plan({ design: false, budgetMs, ledger }),
      await plan({ design: join(folder, 'budget.yaml'), ledger }),
      await tune(ledger, { design: false, budgetMs }),
      await tune(ledger, { design: false, budgetMs, changes: ['timeout chat 5s'] }),
    ];
    for (const { findings } of reports) expect(findings[0]).toMatchObject({ id: 'unmeasured-runs', severity: 'error' });
  });

  test('count against their own group', async () => {
    const { groups } = await analyzed(damaged, { budgetMs, by: 'region' });
    expect(Object.fromEntries(groups.map(({ name, verdict }) => [name, verdict]))).toEqual({
      EU: 'within',
      NA: 'unproven',
    });
  });

  test('spoil a comparison on either side, and a line item', async () => {
    const whole = runsOf(140, 1000);
    expect((await analyzed(damaged, {}, { baseline: jsonl(whole) })).finding('unmeasured-runs').message).toMatch(
      /^30 of 170 runs \(18%\) could/,
    );
    expect((await analyzed(whole, {}, { baseline: jsonl(damaged) })).finding('unmeasured-runs').message).toContain(
      'of the baseline',
    );
    expect((await analyzed(damaged, {}, design('{ steps: [{ model: chat, budget: 2s }] }'))).ids).toContain(
      'unmeasured-runs',
    );
  });

  test('include rows that a logger dropped, which may be part of the measured runs', async () => {
    const fails = async (dropped_rows) =>
      (await analyzed([...runsOf(1000, 1000), { dropped_rows }], { budgetMs })).ids.includes('unmeasured-runs');
    expect([await fails(50), await fails(51)]).toEqual([false, true]);
  });

  test('include those without a first token, only under that promise', async () => {
    const rows = [...runsOf(90, 1000, { ttft_ms: 100 }), ...runsOf(10, 1000, {}, 90)];
    expect((await analyzed(rows, { budgetMs })).ids).toEqual([]);
    expect((await analyzed(rows, { ttftMs: 500 })).finding('unmeasured-runs')).toMatchObject({
      promise: 'ttft',
      fix: expect.stringContaining('ttft_ms'),
    });
  });

  test('include those with a model call and no price, which do not lower the mean; a tool may be free', async () => {
    const withUnpriced = (kind) =>
      analyzed([...runsOf(50, 1000, { cost_usd: 1 }), ...runsOf(50, 1000, { kind }, 50)], {}, design('{ cost: 2 }'));
    const [model, tool] = [await withUnpriced('model'), await withUnpriced('tool')];
    expect([model.ids, model.promises.cost.measuredUsd]).toEqual([['unmeasured-runs'], 1]);
    expect([tool.ids, tool.promises.cost.measuredUsd]).toEqual([[], 0.5]);
  });
});

test('an abort is the user’s within the budget, and a late run after it', async () => {
  const aborts = (fromMs) => times(10, (i) => runsOf(1, fromMs + 900 * i, { error: 'AbortError' }, 90 + i));
  const accountOf = async (fromMs) => (await analyzed([...runsOf(90, 1000), ...aborts(fromMs)], { budgetMs })).runs;
  expect(await accountOf(1000)).toMatchObject({ cancelled: 10, late: 0 });
  expect(await accountOf(10_001)).toMatchObject({ cancelled: 0, late: 10 });
});

test('replies from a cache count while they are the lesser part, and prove nothing alone', async () => {
  const withHits = (hits) =>
    analyzed([...runsOf(hits, 5, { cache_hit: true }), ...runsOf(100 - hits, 1000, {}, hits)], { budgetMs });
  expect((await withHits(50)).runs).toMatchObject({ count: 100, cached: 0 });
  expect((await withHits(51)).runs).toMatchObject({ count: 49, cached: 51 });
  expect((await withHits(100)).finding('no-data').message).toContain('100 answered from a cache');
});

test('failures are not hidden among health checks', async () => {
  const root = (run, at) => span(run, 'GET', at, at + 2, { kind: 'run', instrumentation: 'http' });
  const rows = [
    ...times(1000, (i) => root(`h${i}`, 1000 * i)),
    ...runsOf(70, 1000),
    ...runsOf(30, 9, { status: 'error' }, 70),
  ];
  expect((await analyzed(rows, { budgetMs })).ids).toContain('failed-runs');
});

describe('dates', () => {
  test.each([
    ['far in the future', 1, 36_500 * DAY],
    ['in the future, among many', 20, 36_500 * DAY],
    ['months after all others', 1, 60 * DAY],
  ])('a run dated %s moves no window', async (_, count, atMs) => {
    const rows = [...runsOf(100, 11_000), ...times(count, (i) => span(`f${i}`, 'chat', atMs, atMs + 1000))];
    const { runs, slo } = await analyzed(rows, { budgetMs, since: '24h' });
    expect([runs.late, slo.over, slo.runs]).toEqual([100, 100, 100]);
  });

  test('a test run of a few seconds has no error budget', async () => {
    const rows = times(100, (i) => span(`r${i}`, 'x', 50 * i, 50 * i + (i < 7 ? 2000 : 100)));
    expect((await analyzed(rows, { budgetMs: 1000 })).slo).toBeNull();
  });
});

describe('retries-not-enforced', () => {
  const attempts = (count) =>
    times(count, (k) => call('r', 'x', 10, { provider: 'a', status: k === count - 1 ? 'ok' : 'error' }));
  test.each([
    ['retries: 1', 2, false],
    ['retries: 1', 3, true],
    ['timeout: 1s', 2, true],
    ['timeout: 1s, hedge: 500ms', 2, false],
    ['p95: 1s', 5, false],
  ])('with %s and %i attempts: %s', async (limits, count, fires) => {
    const { ids } = await analyzed(attempts(count), {}, design(`{ steps: [{ tool: X, ${limits} }] }`));
    expect(ids.includes('retries-not-enforced')).toBe(fires);
  });
});
