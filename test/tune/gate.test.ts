import { describe, expect, it } from 'vitest';
import { budget, folderWith } from '../support/cli.js';
import { jsonl } from '../support/ledgers.js';
import { free, paid, sequence, tuneReport } from './support.js';

const runs = (rowsOf) => Array.from({ length: 200 }, (_, i) => sequence(i, ...rowsOf(i))).flat();
const design = (steps, budget = '10s') => `flows:\n  answer:\n    budget: ${budget}\n    steps: [${steps}]\n`;
const errorsOf = ({ findings }) => findings.filter(({ severity }) => severity === 'error');
const idsOf = (report) => errorsOf(report).map(({ id }) => id);

describe('a line item fixed by hand', () => {
  // One search in ten waits 3 s for nothing, and then takes 200 ms on the paid rung.
  const rows = runs((i) => [...(i % 10 === 0 ? [free(3000, 'miss'), paid(200)] : [free(100)]), ['write', 500]]);
  const options = { design: design('{ tool: search, budget: 1s }, { tool: write }') };

  it('fails the runs as recorded, with a fix that passes', async () => {
    const [error, ...others] = errorsOf(await tuneReport(rows, options));
    expect([error.id, others]).toEqual(['step-over-line-item', []]);
    expect(idsOf(await tuneReport(rows, { ...options, changes: error.changes }))).toEqual([]);
  });

  it.each([
    ['timeout search/free 800ms', 1000, []],
    ['timeout search/free 900ms', 1100, ['step-over-line-item']],
    ['speedup write 50%', 3200, ['step-over-line-item']],
  ])('is held to the p95 under %s', async (change, p95Ms, ids) => {
    const report = await tuneReport(rows, { ...options, changes: [change] });
    expect(report.checks.find(({ promise }) => promise === 'line-item').measured).toBe(p95Ms);
    expect(idsOf(report)).toEqual(ids);
  });

  it('opens the report, although the budget is kept', async () => {
    const cwd = folderWith({ 'l.jsonl': jsonl(rows), 'budget.yaml': options.design });
    const { stdout, status } = budget(['tune', 'l.jsonl'], { cwd });
    expect([status, stdout]).toEqual([1, expect.stringMatching(/^AT FAULT.*\n\nFault +search: Its p95 is 3.2s/)]);
  });

  it('gets no pass where its step was never measured', async () => {
    expect(idsOf(await tuneReport(rows, { design: design('{ tool: serch, budget: 1s }') }))).toEqual(['no-data']);
  });

  it('is not broken by the advice', async () => {
    // One call in ten fails after 400 ms, so a retry mends the runs and takes the p95 to 800 ms.
    const failing = runs((i) => [['fetch', 400, { status: i % 10 === 0 ? 'error' : 'ok' }]]);
    const adviceWith = async (lineItem) =>
      (await tuneReport(failing, { design: design(`{ tool: fetch, budget: ${lineItem} }`) })).flows[0].advised;
    expect((await adviceWith('800ms')).changes.join()).toContain('retry fetch');
    expect(await adviceWith('700ms')).toBeNull();
  });
});

describe('limits that the runs did not keep', () => {
  const rows = runs((i) => [
    ['fetch', i === 0 ? 4000 : 100],
    ['write', 500],
  ]);
  const options = { design: design('{ tool: fetch, timeout: 1s }, { tool: write }') };

  it.each([
    [[], ['timeout-not-enforced']],
    [['speedup write 10%'], ['timeout-not-enforced']],
    [['timeout fetch 5s'], []],
  ])('fail until a change sets them anew: %j', async (changes, ids) => {
    expect(idsOf(await tuneReport(rows, { ...options, changes }))).toEqual(ids);
  });
});

describe('a promise of the first token alone', () => {
  // One call in ten stalls for 6 s before its first token.
  const rows = runs((i) => [['write', i % 10 ? 2300 : 8000, { kind: 'model', ttft_ms: i % 10 ? 300 : 6000 }]]);
  const trying = (...changes) => tuneReport(rows, { ttftMs: 1500, changes });

  it.each(['first-token write 1s', 'timeout write 10ms'])('is not kept by giving calls up: %s', async (change) => {
    const report = await trying(change);
    expect(idsOf(report)).toContain('failed-runs');
    expect(report.flows[0].after.ttftVerdict).not.toBe('within');
  });

  it('is kept if they are tried again', async () => {
    const report = await trying('first-token write 1s', 'retry write 1');
    expect([idsOf(report), report.flows[0].after.ttftPercentileMs]).toEqual([[], 1000 + 300]);
  });
});

it('without prices, does not send every call to the last rung where a timeout will do', async () => {
  const unpriced = ([step, ms, { cost_usd: _, ...more }]) => [step, ms, more];
  const rows = runs((i) => (i % 5 ? [free(200)] : [free(5000, 'error'), paid(220)]).map(unpriced));
  const { advised } = (await tuneReport(rows, { budgetMs: 2000 })).flows[0];
  expect(advised.changes[0]).toMatch(/^timeout search\/free/);
});
