import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { analyze } from '../../src/api/analyze.js';
import { init } from '../../src/api/init.js';
import { plan } from '../../src/api/plan.js';
import { call, naivePercentile, span, times } from '../support/ledgers.js';
import { draws, expectNear } from './support.js';

const { uniform, logNormal } = draws();
const designOf = async (records) => parse(await init({ records }, { budgetMs: 600_000 }));
const predicted = async (design) => (await plan({ design })).flows[0].predictedMs;

test.each([0.02, 0.06, 0.15])(
  'init and then plan give back the tail of a tool that hangs in %f of its calls',
  async (share) => {
    const rows = times(3000, (i) => [
      call(`r${i}`, 'think', logNormal(200, 300)),
      call(`r${i}`, 'search', uniform() < share ? logNormal(1500, 1550) : logNormal(40, 90)),
    ]);
    const runsMs = times(3000, (i) => rows[2 * i].latency_ms + rows[2 * i + 1].latency_ms);
    const { p50, p99 } = await predicted(await designOf(rows));
    expectNear(p50, naivePercentile(runsMs, 50), 0.03);
    expectNear(p99, naivePercentile(runsMs, 99), 0.03);
  },
);

test('init writes a model call in tokens, which then decide its time', async () => {
  const rows = times(2000, (i) => {
    const tokens = Math.round(logNormal(300, 700));
    return call(`r${i}`, 'write', 500 + 20 * tokens, { kind: 'model', model: 'm', output_tokens: tokens });
  });
  const design = await designOf(rows);
  const [step] = design.flows.all.steps;
  expect(step.tokensPerSecond).toBe(50);
  expectNear(
    (await predicted(design)).p95,
    naivePercentile(
      rows.map((row) => row.latency_ms),
      95,
    ),
  );
  step.outputTokens = 100;
  expectNear((await predicted(design)).p95, 2500);
});

test('a ladder is written with the retries that it made, so its own ledger passes', async () => {
  const attempt = (i, provider, status) => call(`r${i}`, 's', 100, { provider, status, timeout_ms: 200 });
  const records = times(100, (i) => [
    ...(i === 7 ? [attempt(i, 'a', 'error')] : []),
    ...(i % 4 === 0 ? [attempt(i, 'a', 'miss'), attempt(i, 'b', 'ok')] : [attempt(i, 'a', 'ok')]),
  ]);
  const design = await designOf(records);
  expect(design.ladders.s.rungs.map(({ retries }) => retries)).toEqual([1, undefined]);
  expect((await analyze({ records }, { design })).findings).toEqual([]);
});

test('one run of more parallel calls than a design may have is planned in brief, and refused by init', async () => {
  const records = times(20_000, (i) => span('r', 'fetch', 0, 100 + (i % 900)));
  const [flow] = (await plan({ design: false, ledger: { records }, budgetMs: 500 })).flows;
  expect(flow).toMatchObject({ verdict: 'infeasible', neededMs: 999, calls: 20_000, depth: 1 });
  expect(flow.steps.length).toBeLessThan(100);
  await expect(init({ records })).rejects.toThrow('20,000 steps');
});

test('a scope of the ledger is held to its line item, and timed as a whole where it stands for its calls', async () => {
  const records = times(100, (i) => [
    span(`r${i}`, 'run', 0, 1000, { kind: 'run', span_id: `${i}r` }),
    span(`r${i}`, 'research', 0, 700, { kind: 'agent', span_id: `${i}s`, parent_id: `${i}r` }),
    span(`r${i}`, 'search', 0, 300, { kind: 'tool', span_id: `${i}a`, parent_id: `${i}s` }),
    span(`r${i}`, 'write', 700, 1000, { kind: 'tool', span_id: `${i}b`, parent_id: `${i}r` }),
  ]);
  const scope = { scope: 'research', budget: '500ms' };
  for (const steps of [[scope], [scope, { tool: 'write' }], [scope, { tool: 'search' }, { tool: 'write' }]]) {
    const { flows, findings } = await plan({ design: { flows: { f: { budget: '5s', steps } } }, ledger: { records } });
    expect(flows[0].neededMs).toBe(1000);
    expect(findings).toMatchObject([{ id: 'step-over-line-item', step: 'research', severity: 'error' }]);
  }
});
