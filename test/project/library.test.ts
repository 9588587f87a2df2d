import { AssertionError } from 'node:assert';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  analyze,
  assertPasses,
  exportHistograms,
  fleet,
  InputError,
  init,
  plan,
  render,
  show,
  tune,
} from '../../src/index.js';
import { fixture, folderWith } from '../support/cli.js';
import { call, jsonl, times } from '../support/ledgers.js';

/** Runs of 1 to 100 ms, so the p95 is 95 ms. */
const rows = times(100, (i) => call(`r${i}`, 'search', i + 1));
const records = { records: rows };
const p95 = ({ flows }) => flows[0].runs.latencyMs.p95;

test('a ledger may be a path, records of any iterable, or a list of those', async () => {
  const path = join(folderWith({ 'l.jsonl': jsonl(rows.slice(0, 50)) }), 'l.jsonl');
  async function* later() {
    yield* rows;
  }
  for (const ledger of [records, { records: new Set(rows) }, { records: later() }, [path, { records: rows.slice(50) }]])
    expect(p95(await analyze(ledger))).toBe(95);
  expect(p95(await analyze(path))).toBe(48);
});

test('every function takes records, and so do a baseline and a plan', async () => {
  expect((await tune(records)).flows[0].before.latencyMs.p95).toBe(95);
  expect((await plan({ ledger: records, budgetMs: 1000 })).flows[0].steps[0].p95Ms).toBe(95);
  expect((await analyze(records, { baseline: records })).flows[0].baseline.changes.p95.changeMs).toBe(0);
  expect(await init(records)).toContain('search');
  expect((await exportHistograms(records)).text).toContain('le="+Inf"} 100');
  expect((await fleet(fixture('fleet'))).metrics[0].count).toBe(3003);
});

test('a design may be an object', async () => {
  const design = { flows: { answer: { budget: '90ms' } } };
  expect((await analyze(records, { design })).flows[0]).toMatchObject({ name: 'answer', verdict: 'over' });
  await expect(analyze(records, { design: { flows: { answer: { budget: 90 } } } })).rejects.toThrow(InputError);
});

test('assertPasses throws the text of a report that fails, or that checked nothing', async () => {
  const [kept, missed, unchecked] = await Promise.all(
    [1000, 90, undefined].map((budgetMs) => analyze(records, { budgetMs })),
  );
  expect(assertPasses(kept)).toBeUndefined();
  expect(() => assertPasses(missed)).toThrow(AssertionError);
  expect(() => assertPasses(missed)).toThrow(/OVER BUDGET.*95ms/);
  expect(() => assertPasses(unchecked)).toThrow('no-budget');
});

test('assertPasses takes no report of show or tune that checked no promise for a pass', async () => {
  for (const report of [await show(records, { budgetMs: 90 }), await tune(records)])
    expect(() => assertPasses(report)).toThrow('checked no promise');
  assertPasses(await tune(records, { budgetMs: 1000 }));
});

test('assertPasses fails on a warning only when asked to', async () => {
  const report = await analyze({ records: rows.slice(0, 10) }, { budgetMs: 1000 });
  assertPasses(report);
  expect(() => assertPasses(report, { failOn: 'warning' })).toThrow('too-few-runs');
});

test.each([
  ['rows for paths', () => analyze(rows), '{ records: rows }'],
  ['no ledger', () => tune(), 'the ledger must be'],
  ['text for records', () => analyze({ records: 'abc' }), 'the ledger must be'],
  ['options for the ledger', () => init({ budgetMs: 5 }), 'the ledger must be'],
  ['a path for options', () => plan('budget.yaml'), 'must be an object'],
  ["a flag's name", () => analyze(records, { budget: '800ms' }), 'Write budgetMs'],
  ['a misspelt option', () => analyze(records, { percentil: 99 }), 'percentile'],
  ["another function's option", () => analyze(records, { changes: [] }), '"changes"'],
  ['a time as text', () => analyze(records, { budgetMs: '800ms' }), 'a number of milliseconds'],
  ['an unknown unit', () => analyze(records, { unit: 'sec' }), 'ms, s, us and ns'],
  ['an unknown field', () => analyze(records, { fields: { latncy: 'x' } }), 'latency'],
  ['an unknown status', () => analyze(records, { status: { partial: 'fine' } }), '"fine"'],
  ['one change without a list', () => tune(records, { changes: 'skip a/b' }), 'a list of strings'],
  ['an address for a server', () => fleet([], { prometheus: 'localhost' }), 'prometheus must be an object'],
  ['a design that was not awaited', () => analyze(records, { design: Promise.resolve({}) }), 'design must be'],
  ['options in a Map', () => analyze(records, new Map([['budgetMs', 1]])), 'must be an object'],
  ['an empty path', () => analyze(''), 'must be a path'],
  ['a path that no file can have', () => fleet('a\0b'), 'must be a path'],
  ['half a column', async () => render(await analyze(records), 'text', { columns: 80.5 }), 'a whole number'],
  ['an unknown format', async () => render(await analyze(records), 'pdf'), 'markdown'],
  ['a report that was not awaited', async () => assertPasses(Promise.resolve()), 'awaited'],
])('%s is an InputError', async (_, attempt, words) => {
  const error = await attempt().catch((caught) => caught);
  expect(error).toBeInstanceOf(InputError);
  expect(`${error.message} ${error.fix}`).toContain(words);
});
