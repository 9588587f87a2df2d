import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { runInNewContext } from 'node:vm';
import { build } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { budgetJson, folderWith, ROOT } from '../support/cli.js';

const DESIGN = `flows:
  answer:
    budget: 20s
    steps:
      - { tool: search, ladder: web }
      - { model: write, hedge: 20ms, retries: 1 }
ladders:
  web:
    rungs:
      - { provider: free, cost: 0, timeout: 30ms }
      - { provider: paid, cost: 0.01, timeout: 10s }
`;
const PRELUDE = `import { appendFileSync, renameSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { openBudget } from 'agent-latency-budget/runtime';
const never = () => new Promise(() => {});
const oneRun = (budget) => budget.run('answer', (run) => run.call('search', () => 'a'));
`;

function projectWith(code, files) {
  const cwd = folderWith({ 'budget.yaml': DESIGN, 'a.mjs': PRELUDE + code, 'node_modules/.keep': '', ...files });
  symlinkSync(ROOT, join(cwd, 'node_modules/agent-latency-budget'));
  return cwd;
}

function runProgram(code, { files, env } = {}) {
  const cwd = projectWith(code, files);
  return { cwd, ...spawnSync(process.execPath, ['a.mjs'], { cwd, env, encoding: 'utf8' }) };
}

const rowsIn = (cwd, file = 'ledger.jsonl') =>
  readFileSync(join(cwd, file), 'utf8').trimEnd().split('\n').map(JSON.parse);
const endedRowsIn = (cwd, file) => rowsIn(cwd, file).filter(({ status }) => status === 'ok');

describe('rows are written without a call of close', () => {
  test.each([
    ['when the work runs out', ''],
    ['at process.exit', 'process.exit();'],
    ['at an uncaught error', 'throw new Error("crash");'],
    ['at process.exit in the middle of a write', 'void budget.flush(); await sleep(1); process.exit();'],
  ])('%s', (_, ending) => {
    const { cwd } = runProgram(`const budget = await openBudget();
      for (let i = 0; i < 3000; i++) await oneRun(budget);
      ${ending}`);
    expect(endedRowsIn(cwd).length).toBe(6000);
  });

  test('to a function that takes its time', () => {
    const { stdout } = runProgram(`const ledger = async (rows) => console.log(await sleep(20, JSON.stringify(rows)));
      await oneRun(await openBudget({ ledger }));`);
    expect(stdout.match(/"ok"/g).length).toBe(2);
  });
});

test('several processes append to one ledger, and a tight loop loses no row', async () => {
  const cwd = projectWith(`const budget = await openBudget();
    for (let i = 0; i < 26000; i++) await oneRun(budget);`);
  await Promise.all([1, 2, 3].map(() => promisify(execFile)(process.execPath, ['a.mjs'], { cwd })));
  const { report } = budgetJson('analyze ledger.jsonl', { cwd });
  expect(report.flows[0].runs).toMatchObject({ count: 78_000, failed: 0, basis: 'record' });
});

test('a ledger may be in a new folder, and be rotated', () => {
  const { cwd } = runProgram(`const budget = await openBudget({ ledger: 'logs/new.jsonl' });
    await oneRun(budget).then(budget.flush);
    renameSync('logs/new.jsonl', 'old.jsonl');
    await oneRun(budget);`);
  expect([endedRowsIn(cwd, 'old.jsonl').length, endedRowsIn(cwd, 'logs/new.jsonl').length]).toEqual([2, 2]);
});

test('a last line without its line break is left whole', () => {
  const { cwd } = runProgram('await oneRun(await openBudget());', { files: { 'ledger.jsonl': '{"status":"ok"}' } });
  expect(endedRowsIn(cwd).length).toBe(3);
});

test('a ledger that cannot be written gives one warning, and the process still ends', () => {
  const { status, stderr } = runProgram(`const budget = await openBudget({ ledger: 'budget.yaml/ledger.jsonl' });
    await oneRun(budget).then(budget.flush);
    void budget.run('answer', never);`);
  expect([status, stderr.match(/the ledger cannot be written/g).length]).toEqual([0, 1]);
});

test('BUDGET_LEDGER takes the place of a path, and a function still gets its rows', () => {
  const code = `await oneRun(await openBudget({ ledger: 'own.jsonl' }));
    await oneRun(await openBudget({ ledger: (rows) => console.log(JSON.stringify(rows)) }));`;
  const { cwd, stdout } = runProgram(code, { env: { BUDGET_LEDGER: 'recorded.jsonl' } });
  expect([endedRowsIn(cwd, 'recorded.jsonl').length, stdout.match(/"ok"/g).length]).toEqual([4, 2]);
  expect(existsSync(join(cwd, 'own.jsonl'))).toBe(false);
});

test('analyze and tune read back what happened', () => {
  const { cwd } = runProgram(`const budget = await openBudget();
    await Promise.allSettled(Array.from({ length: 20 }, (_, i) => {
      const caller = new AbortController();
      let writes = 0;
      return budget.run('answer', async (run) => {
        await run.call('search', { free: ({ miss }) => [never, miss][i % 4]?.() ?? 'a', paid: () => 'b' });
        return run.call('write', ({ note }) => {
          if (i === 0) return caller.abort();
          if (i < 3) throw new DOMException('not asked for', 'AbortError');
          if (i < 8 && ++writes === 1) return never();
          note({ model: 'large', inputTokens: 100, outputTokens: 7 });
        });
      }, { signal: caller.signal, labels: { half: i < 10 ? 'first' : 'second' } });
    }));`);
  const { report, ids } = budgetJson('analyze ledger.jsonl', { cwd });
  const [{ runs, steps }] = report.flows;
  const [search, write] = ['search', 'write'].map((name) => steps.find((step) => step.name === name));
  expect(runs).toMatchObject({ count: 19, failed: 2, cancelled: 1, basis: 'record' });
  expect(search.rungs).toMatchObject([
    { provider: 'free', attempts: 19, timedOut: 4, timeoutMs: 30 },
    { provider: 'paid', attempts: 9 },
  ]);
  expect(write).toMatchObject({ calls: 19, outputTokens: { p50: 7 } });
  expect(write.rungs.length).toBeLessThan(2);
  expect(ids).not.toContain('retries-not-enforced');
  expect(budgetJson('tune ledger.jsonl', { cwd }).report.flows[0].before.latencyMs).toEqual(runs.latencyMs);
  const [{ groups }] = budgetJson('analyze ledger.jsonl --by labels.half', { cwd }).report.flows;
  expect(Object.fromEntries(groups.map(({ name, runs }) => [name, runs]))).toEqual({ first: 9, second: 10 });
});

test.each([
  ['exits', 'process.exit()'],
  ['is killed', 'await oneRun(budget).then(budget.flush); process.kill(process.pid, "SIGKILL")'],
])('runs that hang until the process %s buy no pass', (_, ending) => {
  const { cwd } =
    runProgram(`const budget = await openBudget({ design: { flows: { answer: { steps: [{ tool: 'search' }] } } } });
    for (let i = 0; i < 60; i++) await oneRun(budget);
    for (let i = 0; i < 10; i++) void budget.run('answer', (run) => run.call('search', never));
    await sleep(700);
    ${ending}`);
  for (const command of ['analyze', 'tune']) {
    const { status, ids } = budgetJson(`${command} ledger.jsonl --budget 500ms`, { cwd });
    expect([status, ids.some((id) => /^(over-budget|unmeasured-runs)$/.test(id))], command).toEqual([1, true]);
  }
});

test('a bundle runs on a host with no files and no process, and holds nothing of the analysis', async () => {
  const contents = `import { openBudget } from 'agent-latency-budget/runtime';
    globalThis.done = openBudget({ design: { flows: { answer: { steps: [{ tool: 'search', timeout: '9s' }] } } }, ledger })
      .then((budget) => budget.run('answer', (run) => run.call('search', () => 'a')).finally(budget.close));`;
  const stdin = { contents, resolveDir: projectWith('') };
  const [{ text }] = (await build({ stdin, bundle: true, platform: 'browser', write: false })).outputFiles;
  const rows = [];
  const host = { ledger: (batch) => rows.push(...batch), setTimeout: (...args) => Number(setTimeout(...args)) };
  const standard = { clearTimeout, queueMicrotask, performance, crypto, AbortController, TextDecoder, TextEncoder };
  expect(await runInNewContext(`${text}; done`, { ...host, ...standard, structuredClone })).toBe('a');
  expect(rows.filter(({ status }) => status === 'ok').length).toBe(2);
  expect(text).not.toMatch(/csv-parse|simple-statistics/);
});

test('the types give what the functions return, without the miss', () => {
  const code = `import { openBudget, type Work } from 'agent-latency-budget/runtime';
    type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
    declare const find: (signal: AbortSignal) => Promise<string[] | null>;
    const budget = await openBudget({ design: { flows: { answer: { deadline: '5s' } } }, ledger: (rows) => rows.length });
    const result = await budget.run('answer', async ({ call }) => {
      const hits = await call('search', {
        free: async ({ signal, miss }) => (await find(signal)) ?? miss(),
        paid: ({ rung }) => [rung],
      });
      const count = await call('count', ({ miss }) => (hits.length > 0 ? hits.length : miss()));
      // @ts-expect-error A call takes a function, not its promise.
      await call('search', find(AbortSignal.abort()));
      // @ts-expect-error There is no such note.
      await call('write', ({ note }) => note({ tokens: 1 }));
      return { hits, count };
    });
    export const isRight: Same<typeof result, { hits: string[]; count: number }> = true;
    export const shared: Work = ({ signal }) => find(signal);`;
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2023', '--skipLibCheck', 'a.mts'];
  const cwd = projectWith('', { 'a.mts': code });
  expect(spawnSync(join(ROOT, 'node_modules/.bin/tsc'), flags, { cwd, encoding: 'utf8' })).toMatchObject({
    stdout: '',
    status: 0,
  });
});
