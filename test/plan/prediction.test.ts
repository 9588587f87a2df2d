import { expect, test } from 'vitest';
import { call, naivePercentile, times } from '../support/ledgers.js';
import { draws, expectNear, planned, repeat, truthOf } from './support.js';

const { uniform, normal, logNormal } = draws();
const WEB =
  '{ web: { rungs: [{ provider: a, timeout: 400ms, hitRate: 0.6, p50: 250ms, p95: 700ms }, { provider: b, timeout: 9s, p50: 300ms, p95: 900ms }] } }';

function retried() {
  const first = logNormal(300, 900);
  return first <= 500 ? first : 600 + Math.min(500, logNormal(300, 900));
}

function walked() {
  const first = logNormal(250, 700);
  return first <= 400 && uniform() < 0.6 ? first : Math.min(first, 400) + logNormal(300, 900);
}

test.each([
  ['a sequence', '{ tool: a, times: 6, p50: 100ms, p95: 400ms }', () => repeat(6, () => logNormal(100, 400))],
  [
    'a parallel group',
    '{ parallel: [{ tool: a, p50: 1s, p95: 2s }, { tool: b, times: 2, p50: 400ms, p95: 1s }] }',
    () => Math.max(logNormal(1000, 2000), logNormal(400, 1000) + logNormal(400, 1000)),
  ],
  [
    'a loop of varying length',
    '{ tool: a, times: { p50: 3, p95: 8 }, p50: 100ms, p95: 200ms }',
    () => repeat(Math.max(1, Math.round(logNormal(3, 8))), () => logNormal(100, 200)),
  ],
  [
    'retries',
    '{ tool: a, times: 3, p50: 300ms, p95: 900ms, timeout: 500ms, retries: 1, backoff: 100ms }',
    () => repeat(3, retried),
  ],
  ['a ladder', '{ tool: a, times: 3, ladder: web }', () => repeat(3, walked)],
])('the prediction for %s is within one percent of plain simulation', async (_, steps, run) => {
  const { predictedMs } = await planned(`budget: 1m, steps: [${steps}]`, { ladders: WEB });
  for (const [name, ms] of Object.entries(truthOf(run))) expectNear(predictedMs[name], ms);
});

test('a lone long-tailed step gives back its percentiles, and fits a budget of its p95', async () => {
  const flow = await planned('budget: 5s, steps: [{ tool: a, p50: 100ms, p95: 5s }]');
  expect(flow.verdict).toBe('fits');
  expectNear(flow.predictedMs.p99, logNormal(100, 5000, 2.326348), 0.003);
  expect(flow.withinBudget).toBeCloseTo(0.95, 3);
});

test('the ways out of an infeasible chain each fit, and are the least that do', async () => {
  const verdictOf = async (budget, steps) => (await planned(`budget: ${budget}, steps: [${steps}]`)).verdict;
  const tool = (count) => `{ tool: a, times: ${count}, p50: 500ms, p95: 1s }`;
  const wide = (width) => `{ times: ${Math.ceil(12 / width)}, parallel: [${times(width, () => tool(1))}] }`;
  const { count, parallelWidth, budgetMs } = (await planned(`budget: 3.3s, steps: [${tool(12)}]`)).waysOut;
  for (const [budget, steps] of [
    ['3.3s', tool(count)],
    ['3.3s', wide(parallelWidth)],
    [`${budgetMs}ms`, tool(12)],
  ])
    expect(await verdictOf(budget, steps)).not.toBe('infeasible');
  for (const [budget, steps] of [
    ['3.3s', tool(count + 1)],
    ['3.3s', wide(parallelWidth - 1)],
    [`${budgetMs - 20}ms`, tool(12)],
  ])
    expect(await verdictOf(budget, steps)).toBe('infeasible');
});

test('a loop far longer than the design follows the central limit theorem', async () => {
  const { loop } = await planned('budget: 100s, steps: [{ tool: a, times: 2, p50: 100ms, p95: 200ms }]');
  // A call has a mean of 109.3 ms and a deviation of 48.2 ms, and 109.3 n + 1.645 × 48.2 √n = 100,000 at n = 893.
  expectNear(loop.maxTurns, 893, 0.005);
});

test('a tight design whose steps slow down to what they hold up to just meets its budget', async () => {
  const flowAt = (p95Ms) =>
    planned(`budget: 6s, steps: [{ tool: a, times: 10, p50: ${p95Ms / 2}ms, p95: ${p95Ms}ms }]`);
  const tight = await flowAt(700);
  expect(tight.ids).toEqual(['warning tight-chain']);
  expectNear((await flowAt(tight.steps[0].holdsUpToMs)).predictedMs.p95, 6000);
});

test('cost counts the rungs that calls reach', async () => {
  const ladders =
    '{ web: { rungs: [{ provider: a, timeout: 1s, hitRate: 0.75, cost: 0 }, { provider: b, timeout: 1s, cost: 0.02 }] } }';
  const flow = await planned(
    'budget: 20s, cost: 0.025, steps: [{ model: m, cost: 0.01 }, { tool: t, times: 4, ladder: web }]',
    { ladders },
  );
  expect(flow).toMatchObject({ costUsd: 0.03, ids: ['error cost-over-budget'] });
});

test('the first token comes in the last model call', async () => {
  const steps = (ttft) =>
    `steps: [{ model: a, p95: 1s }, { tool: b, times: 2, p95: 500ms }, { model: c, p95: 4s${ttft} }, { tool: d, p95: 1s }]`;
  expect(await planned(`budget: 9s, ttft: 2.2s, ${steps(', ttft: 300ms')}`)).toMatchObject({
    ttftMs: 2300,
    ids: ['error ttft-over-budget'],
  });
  expect(await planned(`budget: 9s, ttft: 2.2s, ${steps('')}`)).toMatchObject({
    ttftMs: null,
    ids: ['warning no-data'],
  });
  expect((await planned(`budget: 9s, ttft: 1s, ${steps('')}`)).ids).toEqual(['error ttft-over-budget']);
});

test('a rare slow tail in the ledger makes a chain infeasible although its p95s fit', async () => {
  const rows = times(500, (i) => call(`r${i}`, 'a', i % 25 === 0 ? 3000 : 50));
  const flow = await planned('budget: 1s, steps: [{ tool: a, times: 3 }]', { rows });
  expect(flow).toMatchObject({ verdict: 'infeasible', sumP95Ms: 150, predictedMs: { p95: 3100 } });
  expect(flow.withinBudget).toBeCloseTo(0.96 ** 3, 2);
});

test('a design of the very runs in the ledger gives back their percentiles', async () => {
  const runs = times(400, (i) => [
    times(i % 10 < 6 ? 2 : 5, () => Math.round(logNormal(100, 400)) * (i % 17 === 0 ? 5 : 1)),
  ]);
  const rows = runs.flatMap((calls, i) => calls.map((ms, j) => call(`r${i}`, j === 0 ? 'a' : 'b', ms)));
  const { predictedMs } = await planned('budget: 1m, steps: [{ tool: a }, { tool: b, times: { p50: 1, p95: 4 } }]', {
    rows,
  });
  const totals = runs.map((calls) => calls.reduce((a, b) => a + b));
  expect(predictedMs).toEqual({
    p50: naivePercentile(totals, 50),
    p95: naivePercentile(totals, 95),
    p99: naivePercentile(totals, 99),
  });
});

test('calls that are slow together stay so in a longer chain than was measured', async () => {
  const callIn = (slowness) => logNormal(100, 300, 0.8 * slowness + 0.6 * normal());
  const rows = times(8000, (i) => {
    const slowness = normal();
    return times(3, () => call(`r${i}`, 'a', callIn(slowness)));
  });
  const truth = truthOf(() => {
    const slowness = normal();
    return repeat(12, () => callIn(slowness));
  }, 100_000);
  expectNear((await planned('budget: 1m, steps: [{ tool: a, times: 12 }]', { rows })).predictedMs.p95, truth.p95, 0.03);
});

test("the design's timeout cuts the ledger's slow rung, and sends those calls to the paid one", async () => {
  const rows = times(200, (i) => [
    call(`r${i}`, 's', i % 5 === 0 ? 4000 : 100, { provider: 'a', status: i % 5 === 1 ? 'miss' : 'ok', cost_usd: 0 }),
    ...(i % 5 === 1 ? [call(`r${i}`, 's', 300, { provider: 'b', cost_usd: 0.01 })] : []),
  ]);
  const ladders = '{ web: { rungs: [{ provider: a, timeout: 500ms }, { provider: b, timeout: 500ms }] } }';
  const flow = await planned('budget: 1s, steps: [{ tool: s, ladder: web }]', { ladders, rows });
  expect(flow).toMatchObject({ predictedMs: { p50: 100, p95: 800 }, costUsd: 0.004, ids: [] });
});

test('a step with neither measurements nor a latency is an error that names the nearest step', async () => {
  const { findings } = await planned('budget: 1s, steps: [{ tool: serach }]', { rows: [call('r', 'search', 10)] });
  expect(findings).toMatchObject([{ id: 'no-data', severity: 'error', fix: expect.stringContaining('"search"') }]);
});

test('steps lie on the timeline by their line items', async () => {
  const { steps } = await planned(
    'budget: 7s, steps: [{ model: m, p95: 1s }, { times: 2, sequence: [{ tool: a, p95: 1s }, { parallel: [{ tool: b, p95: 2s }, { tool: c, p95: 1s }] }] }]',
  );
  expect(steps.map(({ startMs, endMs }) => [startMs, endMs])).toEqual([
    [0, 1000],
    [1000, 5000],
    [2000, 7000],
    [2000, 6000],
  ]);
});
