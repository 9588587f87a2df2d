import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { budget, budgetJson, fixture, folderWith } from '../support/cli.js';
import { call, jsonl, span, times } from '../support/ledgers.js';

test('a chain that cannot fit exits with 1 and gives the three ways out', () => {
  const { status, stdout } = budget('plan --budget 3s --tool-calls 10 --tool-p95 600ms');
  expect(status).toBe(1);
  expect(stdout.replace(/\s+/g, ' ')).toMatch(/^INFEASIBLE.*at most 5 calls.*2 at a time.*promise 6s/);
});

test('the example that fits has no finding, planned or measured, and gives equal output twice', () => {
  const args = ['plan', fixture('fits.yaml')];
  const first = budgetJson(args);
  expect(first).toMatchObject({ status: 0, ids: [], stdout: budgetJson(args).stdout });
  expect(budgetJson(['analyze', fixture('healthy.jsonl'), '--design', fixture('fits.yaml')]).ids).toEqual([]);
});

test('budget.yaml is used when present, and a flag beats it', () => {
  const files = { 'budget.yaml': 'flows: { a: { budget: 1s, steps: [{ tool: t, p95: 2s }] } }' };
  expect(budgetJson('plan', { files }).report).toMatchObject({
    design: 'budget.yaml',
    flows: [{ verdict: 'infeasible' }],
  });
  expect(budgetJson('plan --budget 2s', { files }).report.flows[0].verdict).toBe('fits');
});

test('a step of unknown latency needs some time left', () => {
  const verdictAt = (limit) =>
    budgetJson(`plan --budget ${limit} --model-p95 2s --tool-calls 1`).report.flows[0].verdict;
  expect([verdictAt('2s'), verdictAt('2.1s')]).toEqual(['infeasible', 'open']);
});

test('a chain from flags takes all measured calls of a kind', () => {
  const files = {
    'l.jsonl': jsonl(times(5, (i) => [call(`r${i}`, 'think', 700, { kind: 'model' }), call(`r${i}`, 'look', 100)])),
  };
  const { report } = budgetJson('plan --budget 5s --model-calls 2 --tool-calls 5 --ledger l.jsonl', { files });
  expect(report.flows[0].predictedMs.p95).toBe(1900);
});

test('a plan without a budget passes, except in a gate', () => {
  expect(budgetJson('plan --tool-calls 2')).toMatchObject({ status: 0, ids: ['no-budget'] });
  expect(budget('plan --tool-calls 2 --fail-on error').status).toBe(1);
});

test.each([
  ['plan --budget 5s', 'nothing to plan'],
  ['plan --budget 5s --tool-calls 2.5', 'whole number'],
  ['plan --budget 5s --tool-calls 1000000000', '100,000'],
  ['plan --budget 5s --tool-p50 2s --tool-p95 1s', 'swap'],
  ['plan --budget 5s --ladder a:800,b', '800ms'],
  ['plan missing.yaml', 'no such file'],
])('%s is refused', (args, words) => {
  expect(budget(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
});

test.each([[[]], [['--budget', '10s']], [[fixture('healthy.jsonl')]], [[fixture('healthy.csv'), '--budget', '10s']]])(
  'what init writes with %j is accepted by plan and analyze',
  (args) => {
    const { cwd, status } = budget(['init', ...args]);
    expect([status, budget('plan', { cwd }).status]).toEqual([0, 0]);
    expect(budgetJson(['analyze', fixture('healthy.jsonl')], { cwd })).toMatchObject({
      status: 0,
      report: { flows: [{ budgetMs: args.includes('10s') ? 10_000 : null }] },
    });
  },
);

test('init keeps the reading flags', () => {
  const cwd = folderWith({ 'l.csv': 'job,what,secs,status\n1,a: b,0.5,so-so\n1,c,2,ok\n' });
  budget('init l.csv --field run=job --field step=what --field latency=secs --unit s --status so-so=ok', { cwd });
  expect(budgetJson('analyze l.csv', { cwd }).report.flows[0].runs.latencyMs.p95).toBe(2500);
  expect(budgetJson('plan --ledger l.csv', { cwd }).report.flows[0].predictedMs.p95).toBe(2500);
});

test('init finds parallel calls, loops and the time between calls', () => {
  const rows = times(20, (i) => [
    span(`r${i}`, 'a', 0, 300),
    span(`r${i}`, 'b', 0, 200),
    ...times(i < 15 ? 2 : 6, (turn) => span(`r${i}`, 'c', 400 + 100 * turn, 500 + 100 * turn)),
  ]);
  const { cwd } = budget('init l.jsonl', { files: { 'l.jsonl': jsonl(rows) } });
  expect(budgetJson('plan', { cwd }).report.flows[0]).toMatchObject({
    calls: 8,
    depth: 7,
    sumP95Ms: 900,
    overheadMs: 100,
  });
});

test('init never overwrites', () => {
  const { status, cwd } = budget('init', { files: { 'budget.yaml': 'mine' } });
  expect([status, readFileSync(join(cwd, 'budget.yaml'), 'utf8')]).toEqual([2, 'mine']);
});

test.each(['budget: 10s', 'budget: 9s, ttft: 1s, steps: [{ tool: t }]', 'budget: 9s, cost: 1, steps: [{ tool: t }]'])(
  'a gate does not pass what it could not check in { %s }',
  (flow) => {
    const files = { 'budget.yaml': `flows: { a: { ${flow} } }` };
    expect(budget('plan', { files }).status).toBe(0);
    expect(budgetJson('plan --fail-on error', { files })).toMatchObject({ status: 1, ids: ['no-data'] });
  },
);

test('line items fixed by hand must fit the budget', () => {
  const files = {
    'budget.yaml': 'flows: { a: { budget: 2s, steps: [{ tool: x, budget: 3s, p50: 100ms, p95: 200ms }] } }',
  };
  expect(budgetJson('plan', { files })).toMatchObject({ status: 1, ids: ['over-budget'] });
});

test('the advice for an infeasible chain holds for that chain', () => {
  const findingOf = (args, files?) => budgetJson(`plan --budget 5s ${args}`.trim(), { files }).report.findings[0];
  expect(findingOf('--model-calls 1 --model-p95 5s --tool-calls 2').fix).toContain('at most 1 call ');
  expect(findingOf('--tool-calls 14 --tool-p50 900ms').message).toContain('14 calls takes 12.6s');
  const tools = ['a', 'b', 'c'].map((name) => `{ tool: ${name}, p50: 1s, p95: 4.9s }`);
  const files = { 'budget.yaml': `flows: { a: { steps: [{ parallel: [${tools}] }] } }` };
  expect(findingOf('', files).fix).toContain('fewer calls side by side');
});

test('the first screen names the one slow step of 28, and the table counts those that it leaves out', () => {
  const steps = times(28, (i) => `{ tool: step${i}, p50: ${i === 27 ? 9000 : 50}ms, p95: ${i === 27 ? 9900 : 80}ms }`);
  const { stdout } = budget('plan', { files: { 'budget.yaml': `flows: { a: { budget: 5s, steps: [${steps}] } }` } });
  expect(stdout.split('\n').slice(0, 6).join(' ')).toMatch(/^INFEASIBLE.*Why +step27 takes the most time.*Change/);
  expect(stdout).toMatch(/^step27 +tool.*▲ 9.9s/m);
  expect(stdout).toContain('16 more steps');
});

test('a LiteLLM configuration is held to the budget as it stands, and its fix mends it', () => {
  const config = readFileSync(fixture('litellm.yaml'), 'utf8').replace('os.environ/OPENAI_API_KEY', 'sk-SECRET');
  const planOf = (text) => budgetJson('plan c.yaml --budget 5s', { files: { 'c.yaml': text } });
  const { status, stdout, report } = planOf(config);
  expect([status, stdout.includes('SECRET')]).toEqual([1, false]);
  expect(report.findings).toMatchObject([
    { id: 'rung-without-timeout', file: 'c.yaml', line: 2, fix: expect.stringContaining('`timeout: 2.5` for main') },
  ]);
  const mended = planOf(config.replace('timeout: 2', 'timeout: 2.5').replace('api_key', 'timeout: 2.5\n      api_key'));
  expect(mended).toMatchObject({
    status: 0,
    ids: [],
    report: { flows: [{ verdict: 'fits', worstCaseMs: 5000 }, { worstCaseMs: 2500 }] },
  });
});

test('where timeouts alone bring a run within its budget, they are the change on the first screen', () => {
  const design = (timeout) =>
    `flows: { a: { budget: 2s, steps: [{ tool: s, ladder: l }] } }\nladders: { l: { rungs: [{ provider: x, p50: 100ms, p95: 200ms, hangs: 0.1${timeout} }, { provider: y, p50: 300ms, p95: 400ms, timeout: 1.2s }] } }`;
  const before = budget('plan', { files: { 'budget.yaml': design('') } });
  expect(before.stdout.replace(/\s+/g, ' ')).toMatch(
    /^INFEASIBLE.*Change Set the timeouts to x 800ms and y 1.2s. Simulated, p95 is then 1.1s, within/,
  );
  expect(budgetJson('plan', { files: { 'budget.yaml': design(', timeout: 800ms') } })).toMatchObject({
    status: 0,
    ids: [],
  });
});
