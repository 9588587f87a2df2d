import { describe, expect, test } from 'vitest';
import { analyzed } from '../support/analyze.js';
import { budget, budgetJson, fixture } from '../support/cli.js';
import { call, jsonl, span, times } from '../support/ledgers.js';

const runsOf = (count, ms, more, prefix = `r${ms}`) => times(count, (i) => call(`${prefix}-${i}`, 'x', ms, more));
/** Users cancel at scattered times. */
const cancelledFrom = (count, ms) => times(count, (i) => call(`c${i}`, 'x', ms + 70 * i, { status: 'cancelled' }));
const design = (flow, rest = '') => ({ 'budget.yaml': `flows:\n  answer: ${flow}\n${rest}` });
const ladder = (count, first, second = {}) =>
  times(count, (i) => [
    call(`r${i}`, 'search', 400, { provider: 'a', status: 'miss', ...first(i) }),
    call(`r${i}`, 'search', 300, { provider: 'b', ...second }),
  ]);

describe('the verdict', () => {
  // 0.95^59 and 0.99^299 are the first powers under 5%; with one run over, 93 runs are.
  test.each([
    [58, 0, 95, 'unproven'],
    [59, 0, 95, 'within'],
    [298, 0, 99, 'unproven'],
    [299, 0, 99, 'within'],
    [91, 1, 95, 'unproven'],
    [92, 1, 95, 'within'],
    [95, 5, 95, 'unproven'],
    [94, 6, 95, 'over'],
  ])('of %i runs in time and %i late at p%i is %s', async (inTime, late, percentile, verdict) => {
    expect(
      (await analyzed([...runsOf(inTime, 1000), ...runsOf(late, 1001)], { budgetMs: 1000, percentile })).verdict,
    ).toBe(verdict);
  });

  test('says how many more runs would settle it', async () => {
    expect((await analyzed(runsOf(10, 100), { budgetMs: 1000 })).finding('too-few-runs').fix).toContain('49 more runs');
  });

  test('says when chance could explain a miss', async () => {
    const message = async (late) =>
      (await analyzed([...runsOf(100 - late, 100), ...runsOf(late, 2000)], { budgetMs: 1000 })).finding('over-budget')
        .message;
    expect(await message(6)).toContain('Chance alone');
    expect(await message(20)).not.toContain('Chance alone');
  });

  test('is not bought by health checks among the traces', async () => {
    const root = (run, ms) => span(run, 'GET', 0, ms, { kind: 'run', instrumentation: 'http' });
    const rows = [...times(200, (i) => root(`h${i}`, 2)), root('r', 9000), span('r', 'chat', 0, 9000)];
    expect((await analyzed(rows, { budgetMs: 1000 })).verdict).toBe('over');
  });

  test('is not proven by runs that hold a timeout of unknown length', async () => {
    const rows = ladder(100, () => ({ status: 'timeout', latency_ms: null }));
    expect((await analyzed(rows, { budgetMs: 1000 })).verdict).toBe('unproven');
  });

  test('is not bought by fast failures', async () => {
    const rows = [...runsOf(4, 5, { status: 'error' }), ...runsOf(91, 100), ...runsOf(5, 9000)];
    expect((await analyzed(rows, { budgetMs: 1000 })).promises.latency).toMatchObject({
      verdict: 'over',
      successfulOnly: true,
      measuredMs: 9000,
    });
  });
});

describe('findings', () => {
  const slow = (more) =>
    times(40, (i) => [
      span(`r${i}`, 'a', 0, 100),
      ...more(`r${i}`, i < 4 ? 5000 : 110),
      span(`r${i}`, 'b', i < 4 ? 5000 : 110, i < 4 ? 5100 : 210),
    ]);
  test.each([
    [
      'infeasible-chain',
      'error',
      times(20, (i) => times(14, () => call(`r${i}`, 'x', 700))),
      { budgetMs: 5000 },
      {},
      /14 calls in a row.*promise 9\.8s/,
    ],
    [
      'ttft-over-budget',
      'error',
      runsOf(20, 900, { ttft_ms: 600 }),
      { ttftMs: 500 },
      {},
      /600ms against a promise of 500ms/,
    ],
    [
      'cost-over-budget',
      'error',
      [call('a', 'x', 1, { cost_usd: 3 }), call('b', 'x', 1, { cost_usd: 0 })],
      {},
      design('{ cost: 1 }'),
      /\$1\.50 on average/,
    ],
    [
      'step-over-line-item',
      'error',
      runsOf(5, 900),
      {},
      design('{ budget: 5s, steps: [{ tool: x, budget: 500ms }] }'),
      /900ms against a line item of 500ms/,
    ],
    [
      'step-over-line-item',
      'warning',
      runsOf(5, 900),
      {},
      design('{ budget: 1s, steps: [{ tool: x }, { tool: y }] }'),
      /900ms against a line item of 500ms/,
    ],
    ['rung-without-timeout', 'error', ladder(5, () => ({}), { timeout_ms: 500 }), {}, {}, /^a has no timeout/],
    ['rung-without-timeout', 'warning', ladder(5, (i) => ({ latency_ms: 400 + 9000 * i })), {}, {}, /up to 36\.4s/],
    [
      'timeout-not-enforced',
      'error',
      ladder(5, (i) => ({ timeout_ms: 400, latency_ms: i ? 400 : 2000 }), { timeout_ms: 500 }),
      {},
      {},
      /1 of 5 attempts.*2s against 400ms/,
    ],
    [
      'timeout-not-enforced',
      'error',
      runsOf(5, 900),
      {},
      design('{ steps: [{ tool: x, timeout: 200ms }] }'),
      /900ms against 200ms/,
    ],
    [
      'rung-starves-fallback',
      'warning',
      ladder(5, () => ({ timeout_ms: 5000 }), { timeout_ms: 500 }),
      { budgetMs: 2000 },
      {},
      /leaves nothing for b/,
    ],
    [
      'no-data',
      'error',
      [call('r', 'x', 5, { flow: 'answers' })],
      {},
      design('{ budget: 1s }'),
      /Did you mean "answers"/,
    ],
    ['no-data', 'error', runsOf(5, 100), { ttftMs: 500 }, {}, /first token/],
    ['no-data', 'error', runsOf(5, 100), {}, design('{ cost: 1 }'), /cost/],
    ['no-data', 'error', cancelledFrom(5, 100), { budgetMs: 500 }, {}, /5 cancelled/],
    [
      'no-data',
      'error',
      [...runsOf(60, 100), call(undefined, 'x', 9000)],
      { budgetMs: 500 },
      {},
      /No run id is on 1 call/,
    ],
    ['summed-runs', 'warning', [...runsOf(60, 100), ...runsOf(60, 100)], { budgetMs: 500 }, {}, /60 runs/],
    [
      'late-cancels',
      'warning',
      [...runsOf(60, 100), ...cancelledFrom(9, 900)],
      { budgetMs: 500 },
      {},
      /9 runs had passed 500ms/,
    ],
    [
      'failed-runs',
      'error',
      [...runsOf(94, 100), ...runsOf(6, null, { status: 'error' })],
      { budgetMs: 500 },
      {},
      /6 of 100 runs/,
    ],
    [
      'queue-wait',
      'warning',
      slow((run, to) => [span(run, 'wait', 100, to, { kind: 'queue' })]),
      {},
      {},
      /4\.9s of their 5\.1s in the queue/,
    ],
    ['unexplained-time', 'warning', slow(() => []), {}, {}, /4\.9s of their 5\.1s with no call running/],
    ['too-few-runs', 'error', runsOf(5, 100), {}, design('{ budget: 1s }', 'rules: { too-few-runs: error }'), /5 runs/],
  ])('%s as an %s (%#)', async (id, severity, rows, options, files, words) => {
    const found = (await analyzed(rows, options, files)).finding(id);
    expect(found?.severity).toBe(severity);
    expect(`${found.message} ${found.fix}`).toMatch(words);
  });

  test('a ceiling of timed-out attempts is taken for a timeout', async () => {
    const { ids } = await analyzed(ladder(10, (i) => (i % 2 ? { status: 'timeout', latency_ms: 800 + i } : {})));
    expect(ids).not.toContain('rung-without-timeout');
  });

  test('slow runs are told apart by whether they make more calls or slower ones', async () => {
    const cause = async (calls, ms) =>
      (await analyzed([...runsOf(95, 100), ...times(calls, () => runsOf(5, ms, {}, 'slow'))])).slowRuns.causes;
    expect(await cause(10, 100)).toMatchObject([{ kind: 'more-calls', step: 'x', addedMs: 900, share: 1 }]);
    expect(await cause(1, 1000)).toMatchObject([{ kind: 'slower-step', step: 'x', addedMs: 900, share: 1 }]);
  });
});

test('with only a budget, line items come from the typical run and add up to it', async () => {
  const rows = times(9, (i) => [
    call(`r${i}`, 'plan', 2000, { kind: 'model' }),
    ...times(i < 7 ? 3 : 8, () => call(`r${i}`, 'fetch', 1500)),
  ]);
  const { step } = await analyzed(rows, { budgetMs: 5000 });
  expect([step('plan').lineItemMs, step('fetch').lineItemMs]).toEqual([2000, 1000]);
});

test('--by gives each value its own figures, slowest first', async () => {
  const { groups } = await analyzed([...runsOf(3, 100, { region: 'NA' }), ...runsOf(2, 900, { region: 'EU' })], {
    by: 'region',
    budgetMs: 500,
  });
  expect(groups).toMatchObject([
    { name: 'EU', runs: 2, verdict: 'over' },
    { name: 'NA', runs: 3, latencyMs: { p95: 100 } },
  ]);
});

describe('exit codes', () => {
  const files = { 'l.jsonl': jsonl(runsOf(5, 100)) };
  test.each([
    ['--budget 1s', 0],
    ['--budget 50ms', 1],
    ['--budget 50ms --fail-on never', 0],
    ['--budget 1s --fail-on warning', 1],
    ['--percentile 95', 0],
    ['--fail-on error', 1],
    ['--format github', 1],
    ['--out junit.xml', 1],
    ['--budget 5', 2],
    ['--budget 0s', 2],
    ['--budget 1s --percentile 0.95', 2],
    ['--bugdet 1s', 2],
    ['--design nowhere.yaml', 2],
    ['missing.csv', 2],
  ])('%s exits with %i', (flags, status) => {
    const run = budget(`analyze l.jsonl ${flags}`, { files });
    expect(run.status).toBe(status);
    expect(run.stderr).not.toMatch(/^\s+at /m);
  });

  test('a ledger that cannot be understood gets a command to paste', () => {
    const { stderr } = budget('analyze l.csv --budget 1s', { files: { 'l.csv': 'a_ms,b_ms\n1,2\n' } });
    expect(stderr).toContain('budget analyze l.csv --budget 1s --step-columns a_ms,b_ms');
  });

  test('./budget.yaml is used and named, and flags beat it', () => {
    const { report } = budgetJson('analyze l.jsonl --budget 2s', {
      files: { ...files, ...design('{ budget: 50ms, percentile: 99 }') },
    });
    expect(report).toMatchObject({
      design: 'budget.yaml',
      flows: [{ name: 'answer', budgetMs: 2000, percentile: 99 }],
    });
  });

  test.each(['jsonl', 'csv'])('the healthy fixture holds its design as %s, and the sick one does not', (extension) => {
    const run = (name) => budgetJson(['analyze', fixture(`${name}.${extension}`), '--design', fixture('fits.yaml')]);
    expect([run('healthy').status, run('healthy').ids, run('sick').status]).toEqual([0, [], 1]);
  });
});
