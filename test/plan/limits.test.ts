import { expect, test } from 'vitest';
import { tune } from '../../src/api/tune.js';
import { call, times } from '../support/ledgers.js';
import { draws, expectNear, planned, truthOf } from './support.js';

const { uniform, logNormal } = draws();
const stepOf = (keys, flow = 'budget: 1m') => planned(`${flow}, steps: [{ ${keys} }]`);
const ladderOf = (...rungs) => `{ l: { rungs: [${rungs.map((keys, i) => `{ provider: ${'abc'[i]}, ${keys} }`)}] } }`;

test('the simulator, the cost sum and the replay agree with a plain walk down one ladder', async () => {
  const first = () => ({ ms: Math.round(logNormal(200, 900)), isHit: uniform() < 0.7 });
  const second = () => Math.round(logNormal(300, 400));
  let fellThrough = 0;
  const truth = truthOf(() => {
    const { ms, isHit } = first();
    if (ms <= 400 && isHit) return ms;
    fellThrough++;
    return Math.min(ms, 400) + second();
  });
  const rows = times(20_000, (i) => {
    const { ms, isHit } = first();
    const paid = isHit ? [] : [call(`r${i}`, 's', second(), { provider: 'b', cost_usd: 0.01 })];
    return [call(`r${i}`, 's', ms, { provider: 'a', status: isHit ? 'ok' : 'miss', cost_usd: 0 }), ...paid];
  });
  const ladders = ladderOf(
    'timeout: 400ms, p50: 200ms, p95: 900ms, hitRate: 0.7, cost: 0',
    'timeout: 9s, p50: 300ms, p95: 400ms, cost: 0.01',
  );
  const flow = 'budget: 1m, steps: [{ tool: s, ladder: l }]';
  const [stated, measured] = [await planned(flow, { ladders }), await planned(flow, { ladders, rows })];
  const { after } = (await tune({ records: rows }, { design: false, changes: ['timeout s/a 400ms'] })).flows[0];
  for (const ms of [stated.predictedMs, measured.predictedMs, after.latencyMs]) expectNear(ms.p95, truth.p95);
  for (const { costUsd } of [stated, measured, after]) expectNear(costUsd, (0.01 * fellThrough) / 500_000, 0.02);
});

test("a step's timeout holds over its ladder, in the prediction, the worst case and the cost", async () => {
  const ladders = ladderOf(
    'timeout: 2s, p50: 1s, p95: 1s, hitRate: 0.5, cost: 1',
    'timeout: 2s, p50: 1s, p95: 1s, hitRate: 0, cost: 1',
    'timeout: 2s, p50: 1s, p95: 1s, cost: 100',
  );
  const flow = await planned('budget: 1m, steps: [{ tool: s, ladder: l, timeout: 1500ms }]', { ladders });
  expect(flow).toMatchObject({ predictedMs: { p95: 1500 }, steps: [{ ladder: { worstCaseMs: 1500 } }] });
  expectNear(flow.failedShare, 0.5);
  expectNear(flow.costUsd, 1.5);
});

test('a hedge is predicted as the quicker of two attempts, and both are paid for', async () => {
  const truth = truthOf(() => {
    const ms = logNormal(1000, 6000);
    return ms <= 1000 ? ms : Math.min(ms, 1000 + logNormal(1000, 6000));
  });
  const flow = await stepOf('model: m, p50: 1s, p95: 6s, hedge: 1s, timeout: 5m, cost: 0.02');
  expectNear(flow.predictedMs.p95, truth.p95);
  expectNear(flow.costUsd, 0.03);
  expect(flow.steps[0].worstCaseMs).toBe(301_000);
});

test('a first-token timeout with a retry turns a stall into a short wait, for the first token too', async () => {
  const stalling = 'model: m, p50: 3s, p95: 3s, ttft: 500ms, hangs: { share: 0.1, p50: 20s }';
  const flow = 'budget: 1m, ttft: 1m';
  expect(await stepOf(stalling, flow)).toMatchObject({ predictedMs: { p95: 20_000 }, ttftMs: 17_500 });
  expect(
    await stepOf(`${stalling}, firstTokenTimeout: 1s, retries: 3, backoff: { initial: 100ms }`, flow),
  ).toMatchObject({
    predictedMs: { p50: 3000, p95: 4100 },
    ttftMs: 1600,
  });
});

test('a hedge does not help where the ledger shows that the provider stalls in spells', async () => {
  const p95Of = async (stalls) => {
    const rows = times(2000, (i) => call(`r${i}`, 'm', stalls(i) ? 9000 : 100));
    return (await planned('budget: 1m, steps: [{ model: m, hedge: 200ms }]', { rows })).predictedMs.p95;
  };
  expect([await p95Of(() => uniform() < 0.1), await p95Of((i) => i % 1000 < 100)]).toEqual([300, 9000]);
});

test('a deadline ends slow runs, and buys no pass', async () => {
  const flow = await stepOf('tool: t, p50: 1s, p95: 3s', 'budget: 5s, deadline: 2s');
  expect(flow).toMatchObject({ predictedMs: { p95: 2000 }, worstCaseMs: 2000, ids: ['error failed-runs'] });
  // 2 s is 1.038 standard deviations above the median, and 15% of a normal lies beyond that.
  expectNear(flow.failedShare, 0.1497);
  expect((await stepOf('tool: t, p50: 1s, p95: 3s', 'budget: 5s, deadline: 5s')).ids).toEqual([]);
});

test('a stated p99 is given back', async () => {
  const { predictedMs } = await stepOf('tool: t, p50: 100ms, p95: 1500ms, p99: 1700ms');
  for (const [key, ms] of Object.entries({ p50: 100, p95: 1500, p99: 1700 })) expectNear(predictedMs[key], ms);
});

test('a call in tokens takes its first token and its writing, and fewer tokens are a way out', async () => {
  const flowOf = (tokens) =>
    planned(
      `budget: 9s, steps: [{ tool: t, p50: 500ms, p95: 1s }, { model: m, ttft: 500ms, outputTokens: ${tokens}, tokensPerSecond: 60 }]`,
    );
  const { sumP95Ms, waysOut, findings } = await flowOf('{ p50: 300, p95: 600 }');
  expect(sumP95Ms).toBe(11_500);
  expect(waysOut).toMatchObject({ maxOutputTokens: 450, writingStep: 'm' });
  expect(findings[0].fix).toContain('at most 450 tokens');
  expect([(await flowOf(450)).verdict, (await flowOf(451)).verdict]).toEqual(['fits', 'infeasible']);
});

test('suggested timeouts leave each rung its p95, and give what the fix says', async () => {
  const flowOf = (budget, [a, b] = []) =>
    planned(`budget: ${budget}, steps: [{ model: m, ladder: l }]`, {
      ladders: ladderOf(`p50: 4s, p95: 6s${a ? `, timeout: ${a}ms` : ''}`, `p50: 3s, p95: 5s, timeout: ${b ?? 8000}ms`),
    });
  const { suggestedTimeoutsMs, advice } = (await flowOf('15s')).steps[0].ladder;
  expect(suggestedTimeoutsMs).toEqual([7500, 7500]);
  expect(await flowOf('15s', suggestedTimeoutsMs)).toMatchObject({
    ids: [],
    neededMs: expect.closeTo(advice.neededMs, -2),
    failedShare: advice.failedShare,
  });
  const tooShort = await flowOf('8s');
  expect(tooShort.steps[0].ladder.suggestedTimeoutsMs).toEqual([6000, 5000]);
  expect(tooShort.findings[0].fix).toMatch(/^No timeouts that leave each rung its p95 fit 8s.*can take 11s/);
});

test("a scope's steps divide its line item, and a scope that outgrows it is an error", async () => {
  const flowOf = (budget) =>
    planned(
      `budget: 10s, steps: [{ scope: research, budget: ${budget}, sequence: [{ tool: a, p95: 1s }, { tool: b, p95: 2s }] }, { model: m }]`,
    );
  const fitting = await flowOf('6s');
  expect([fitting.ids, fitting.steps.map(({ lineItemMs }) => lineItemMs)]).toEqual([[], [2000, 4000, 4000]]);
  expect((await flowOf('2s')).findings[0]).toMatchObject({
    id: 'step-over-line-item',
    severity: 'error',
    step: 'research',
  });
});
