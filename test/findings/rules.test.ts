import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { analyze } from '../../src/api/analyze.js';
import { fleet } from '../../src/api/fleet.js';
import { plan } from '../../src/api/plan.js';
import { tune } from '../../src/api/tune.js';
import { FINDING_IDS } from '../../src/core/finding.js';
import { RUN, scrape } from '../fleet/support.js';
import { folderWith } from '../support/cli.js';
import { call, jsonl, span, times } from '../support/ledgers.js';

/** Runs a command on a ledger (or a scrape) and one flow of a design, and gives its findings. */
async function findingsOf(command, { rows, flow, ladders, gateway, baseline, ...options }) {
  const folder = folderWith({
    input: Array.isArray(rows) ? jsonl(rows) : (rows ?? ''),
    baseline: jsonl(baseline ?? []),
    'config.yaml': JSON.stringify(gateway ?? {}),
    'budget.yaml': JSON.stringify({ flows: { answer: flow ?? {} }, ladders, import: gateway && ['config.yaml'] }),
  });
  const [input, design] = [[join(folder, 'input')], join(folder, 'budget.yaml')];
  const commands = {
    analyze: () => analyze(input, { design, ...(baseline && { baseline: [join(folder, 'baseline')] }), ...options }),
    plan: () => plan({ design, ...(rows && { ledger: input }), ...options }),
    tune: () => tune(input, { design, ...options }),
    fleet: () => fleet(input, { design, ...options }),
  };
  return (await commands[command]()).findings;
}

const runsOf = (count, ms, more, prefix = `r${ms}`) => times(count, (i) => call(`${prefix}-${i}`, 'x', ms, more));
const second = { budget: '1s' };
const ledger = (rows, flow = second) => ({ rows, flow });
const steps = (budget, ...list) => ({ flow: { budget, steps: list } });
const withLadder = (rungs, mode) => ({
  flow: { budget: '2s', steps: [{ tool: 'x', ladder: 'l' }] },
  ladders: { l: { mode, rungs: rungs.map((rung, i) => ({ provider: 'ab'[i], ...rung })) } },
});
/** Twenty runs of 700 ms that fall from `a` to `b`. */
const fallingThrough = (first, last, budget) =>
  ledger(
    times(20, (i) => [
      call(`r${i}`, 'x', 400, { provider: 'a', status: 'miss', timeout_ms: first }),
      call(`r${i}`, 'x', 300, { provider: 'b', timeout_ms: last }),
    ]),
    { budget },
  );
const fixed = ({ rows, flow }) => ({ rows, ...steps(flow.budget, { tool: 'x', budget: flow.budget }) });
/** Forty runs, four of which wait `waitMs` between their two calls. */
const waiting = (waitMs, isQueue) => ({
  rows: times(40, (i) => {
    const toMs = i < 4 ? waitMs : 110;
    const queue = isQueue ? [span(`r${i}`, 'wait', 100, toMs, { kind: 'queue' })] : [];
    return [span(`r${i}`, 'a', 0, 100), ...queue, span(`r${i}`, 'b', toMs, toMs + 100)];
  }),
});
/** Two hours with a run every five seconds. Those of the last `minutes` take 1.5 s, the others 0.5 s. */
const incident = (minutes) =>
  ledger(times(1441, (i) => span(`r${i}`, 'x', 5000 * i - (1440 - i < 12 * minutes ? 1500 : 500), 5000 * i)));
const varied = (ms) => times(60, (i) => call(`r${i}`, 'x', ms + i));
const buckets = (runs, budget = '800ms', more = '') => ({ rows: scrape(runs) + more, flow: { budget } });
/** A hundred runs a minute apart, the first of which never end. */
const hanging = (count) =>
  ledger(
    times(100, (i) => span(`r${i}`, 'x', 60_000 * i, 60_000 * i + 100, i < count ? { kind: 'run', end: null } : {})),
  );
const retrying = (retries) => ({
  rows: [call('r', 'x', 9, { status: 'error' }), call('r', 'x', 9)],
  ...steps('1s', { tool: 'x', retries }),
});
const imported = (settings) => ({
  ...steps('9s', { model: 'x', ladder: 'main' }),
  gateway: { model_list: [{ model_name: 'main', litellm_params: { timeout: 1, ...settings } }] },
});
const LEDGER_COMMANDS = 'analyze plan tune';

/** The id, the commands, an input that raises it as an error or a warning, and a near one that does not. */
const CASES = [
  ['over-budget', 'analyze tune', 'error', ledger(runsOf(20, 1001)), ledger(runsOf(20, 1000))],
  ['over-budget', 'fleet', 'error', buckets({ 0.3: 94, 3: 6 }), buckets({ 0.3: 95, 3: 5 })],
  [
    'over-budget',
    'plan',
    'error',
    steps('1s', { tool: 'x', p95: '100ms', budget: '1001ms' }),
    steps('1s', { tool: 'x', p95: '100ms', budget: '1s' }),
  ],
  [
    'infeasible-chain',
    'plan',
    'error',
    steps('1s', { tool: 'x', p95: '501ms', times: 2 }),
    steps('1s', { tool: 'x', p95: '500ms', times: 2 }),
  ],
  [
    'infeasible-chain',
    'analyze',
    'error',
    ledger(times(3, () => runsOf(20, 400))),
    ledger([...runsOf(18, 400), ...runsOf(2, 1200)]),
  ],
  [
    'tight-chain',
    'plan',
    'warning',
    steps('5s', { tool: 'x', p50: '300ms', p95: '700ms', times: 8 }),
    steps('6s', { tool: 'x', p50: '300ms', p95: '700ms', times: 8 }),
  ],
  [
    'ttft-over-budget',
    LEDGER_COMMANDS,
    'error',
    ledger(runsOf(20, 900, { kind: 'model', ttft_ms: 501 }), { ttft: '500ms' }),
    ledger(runsOf(20, 900, { kind: 'model', ttft_ms: 500 }), { ttft: '500ms' }),
  ],
  [
    'cost-over-budget',
    LEDGER_COMMANDS,
    'error',
    ledger(runsOf(20, 9, { cost_usd: 1.5 }), { cost: 1 }),
    ledger(runsOf(20, 9, { cost_usd: 1 }), { cost: 1 }),
  ],
  [
    'failed-runs',
    LEDGER_COMMANDS,
    'error',
    ledger([...runsOf(94, 100), ...runsOf(6, 9, { status: 'error' })]),
    ledger([...runsOf(95, 100), ...runsOf(5, 9, { status: 'error' })]),
  ],
  [
    'failed-runs',
    'fleet',
    'error',
    buckets({ 0.3: 94 }, '800ms', scrape({ 0.3: 6 }, { labels: 'error_type="500"' })),
    buckets({ 0.3: 95 }, '800ms', scrape({ 0.3: 5 }, { labels: 'error_type="500"' })),
  ],
  [
    'step-over-line-item',
    'plan',
    'error',
    steps('5s', { tool: 'x', p95: '501ms', budget: '500ms' }),
    steps('5s', { tool: 'x', p95: '500ms', budget: '500ms' }),
  ],
  [
    'step-over-line-item',
    'analyze plan',
    'error',
    { rows: runsOf(20, 501), ...steps('5s', { tool: 'X', budget: '500ms' }) },
    { rows: runsOf(20, 500), ...steps('5s', { tool: 'X', budget: '500ms' }) },
  ],
  [
    'rung-without-timeout',
    'plan',
    'error',
    withLadder([{}, { timeout: '1s' }]),
    withLadder([{ timeout: '1s' }, { timeout: '1s' }]),
  ],
  ['rung-without-timeout', 'analyze', 'error', fallingThrough(null, 500, '2s'), fallingThrough(500, 500, '2s')],
  [
    'timeout-not-enforced',
    'analyze',
    'error',
    ledger(runsOf(5, 601, { timeout_ms: 400 })),
    ledger(runsOf(5, 600, { timeout_ms: 400 })),
  ],
  [
    'rung-starves-fallback',
    'plan',
    'error',
    withLadder([{ timeout: '2s' }, { timeout: '1s' }]),
    withLadder([{ timeout: '1999ms' }, { timeout: '1s' }]),
  ],
  [
    'rung-starves-fallback',
    'analyze',
    'error',
    fixed(fallingThrough(600, 500, '600ms')),
    fixed(fallingThrough(599, 500, '600ms')),
  ],
  [
    'ladder-over-budget',
    'plan',
    'error',
    withLadder([{ timeout: '1s' }, { timeout: '1001ms' }]),
    withLadder([{ timeout: '1s' }, { timeout: '1s' }]),
  ],
  ['ladder-over-budget', 'analyze', 'warning', fallingThrough(1000, 1001, '2s'), fallingThrough(1000, 1000, '2s')],
  [
    'ladder-mode',
    'plan',
    'warning',
    withLadder([{ timeout: '1s', cost: 0 }, { timeout: '1s' }], 'hurried'),
    withLadder([{ timeout: '999ms', cost: 0 }, { timeout: '1s' }], 'hurried'),
  ],
  [
    'ladder-mode',
    'plan',
    'warning',
    withLadder(
      [
        { timeout: '500ms', cost: 0 },
        { timeout: '500ms', cost: 0 },
      ],
      'hurried',
    ),
    withLadder(
      [
        { timeout: '500ms', cost: 0 },
        { timeout: '500ms', cost: 0 },
      ],
      'patient',
    ),
  ],
  [
    'no-data',
    LEDGER_COMMANDS,
    'error',
    ledger(runsOf(20, 9), { cost: 1 }),
    ledger(runsOf(20, 9, { cost_usd: 1 }), { cost: 1 }),
  ],
  [
    'no-data',
    'analyze tune',
    'error',
    ledger(runsOf(20, 9, { flow: 'answers' })),
    ledger(runsOf(20, 9, { flow: 'Answer' })),
  ],
  ['no-data', 'fleet', 'error', { ...buckets({ 0.3: 99 }), ttftMs: 500 }, buckets({ 0.3: 99 })],
  [
    'no-budget',
    LEDGER_COMMANDS,
    'error',
    { ...ledger(runsOf(20, 9), {}), gate: true },
    { ...ledger(runsOf(20, 9)), gate: true },
  ],
  ['no-budget', 'fleet', 'warning', { rows: scrape({ 0.3: 99 }) }, buckets({ 0.3: 99 })],
  ['too-few-runs', LEDGER_COMMANDS, 'warning', ledger(runsOf(58, 100)), ledger(runsOf(59, 100))],
  [
    'too-few-runs',
    'plan',
    'warning',
    { rows: runsOf(10, 100), ...steps('1s', { tool: 'x', times: 2 }) },
    { rows: runsOf(59, 100), ...steps('1s', { tool: 'x', times: 2 }) },
  ],
  ['too-few-runs', 'fleet', 'warning', buckets({ 0.3: 58 }), buckets({ 0.3: 59 })],
  ['summed-runs', LEDGER_COMMANDS, 'warning', ledger(times(2, () => runsOf(60, 100))), ledger(runsOf(60, 100))],
  [
    'late-cancels',
    'analyze tune',
    'warning',
    ledger([...runsOf(60, 100), ...times(9, (i) => runsOf(1, 1001 + 300 * i, { status: 'cancelled' }, `c${i}`))]),
    ledger([...runsOf(60, 100), ...times(9, (i) => runsOf(1, 100 + 90 * i, { status: 'cancelled' }, `c${i}`))]),
  ],
  ['unmeasured-runs', LEDGER_COMMANDS, 'error', hanging(6), hanging(5)],
  ['retries-not-enforced', 'analyze', 'error', retrying(0), retrying(1)],
  ['queue-wait', 'analyze', 'warning', waiting(5000, true), waiting(5000, false)],
  ['unexplained-time', 'analyze', 'warning', waiting(5000, false), waiting(5000, true)],
  [
    'regression',
    'analyze',
    'error',
    { rows: varied(1300), baseline: varied(1000) },
    { rows: varied(1030), baseline: varied(1000) },
  ],
  ['error-budget-burn', 'analyze', 'error', incident(54), incident(4)],
  ['percentile-drift', 'analyze', 'warning', incident(4), incident(0)],
  [
    'high-cardinality',
    'analyze',
    'warning',
    ledger(times(300, (i) => call(`r${i}`, `fetch ${100_000 + i}`, 9))),
    ledger(runsOf(300, 9)),
  ],
  [
    'metric-overflow',
    'fleet',
    'warning',
    buckets({ 0.3: 99 }, '800ms', scrape({ 0.3: 1 }, { labels: 'otel_metric_overflow="true"' })),
    buckets({ 0.3: 99 }),
  ],
  [
    'summary-not-mergeable',
    'fleet',
    'error',
    buckets({ 0.3: 999 }, '800ms', `${RUN}{job="b",quantile="0.95"} 9\n${RUN}_count{job="b"} 1\n`),
    buckets({ 0.3: 999 }),
  ],
  ['unread-setting', 'plan', 'error', imported({ num_retries: 'a few' }), imported({ num_retries: 1 })],
  ['unread-setting', 'plan', 'warning', imported({ max_retries: 1 }), imported({ max_tokens: 1 })],
  ['coarse-buckets', 'fleet', 'error', buckets({ 0.5: 99 }, '600ms'), buckets({ 0.5: 99 })],
];

test('every rule has a case', () => {
  expect(new Set(CASES.map(([id]) => id))).toEqual(new Set(FINDING_IDS));
});

test.each(['analyze', 'plan'])('%s gives the new names of a step that a design names otherwise', async (command) => {
  const rows = times(60, (i) =>
    ['draft', 'review'].map((step) => call(`r${i}`, step, 9, { kind: 'model', provider: 'large' })),
  );
  const findings = await findingsOf(command, { rows, ...steps('1s', { model: 'ChatModel', p50: '9ms', p95: '9ms' }) });
  expect(findings.find(({ id }) => id === 'no-data')).toMatchObject({
    severity: 'warning',
    message: expect.stringContaining('"draft" and "review"'),
  });
});

describe.each(CASES.flatMap(([id, commands, ...rest]) => commands.split(' ').map((command) => [id, command, ...rest])))(
  '%s in %s',
  (id, command, severity, faulty, sound) => {
    const severities = async (input) =>
      (await findingsOf(command, input)).filter((finding) => finding.id === id).map((finding) => finding.severity);
    test('fires', async () => expect(await severities(faulty)).toEqual([severity]));
    test('stays silent', async () => expect(await severities(sound)).toEqual([]));
  },
);
