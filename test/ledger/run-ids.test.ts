import { expect, test } from 'vitest';
import { analyzed, refusal } from '../support/analyze.js';
import { times } from '../support/ledgers.js';

/** Forty runs of three steps of 100 ms, with the ids that `ids` gives for a run and a step. */
const ledger = (ids) =>
  times(40, (run) => ['plan', 'search', 'write'].map((step, i) => ({ ...ids(run, i), step, latency_ms: 100 })));

test.each([
  ['an empty run id', 'session_id', (run) => ({ run_id: '', session_id: `s${run}` })],
  ['a run id for each call', 'trace_id', (run, i) => ({ run_id: `c${run}-${i}`, trace_id: `t${run}` })],
  ['a kind of task', 'run', (run) => ({ task: run % 2 ? 'summarize' : 'classify', run })],
  ['a kind of task', 'session_id', (run) => ({ task: 'summarize', session_id: `s${run}` })],
  ['one run id for a whole experiment', 'trace_id', (run) => ({ run_id: 'exp-7', trace_id: `t${run}` })],
  ['a trace that holds several runs', 'run_id', (run) => ({ run_id: `r${run}`, trace_id: `t${run >> 1}` })],
  ['a trace for each call', 'run_id', (run, i) => ({ run_id: `r${run}`, trace_id: `t${run}-${i}` })],
  ['a row that has only its trace', 'run_id', (run, i) => ({ run_id: i ? `r${run}` : null, trace_id: `t${run}` })],
  ['a second logger', 'run_id', (run) => (run % 2 ? { run_id: `r${run}` } : { trace_id: `t${run}` })],
  ['no trace id', 'run_id', (run, i) => ({ run_id: `c${run}-${i}`, parent_run_id: `p${run}` })],
])('with %s, the runs are found by %s', async (_, column, ids) => {
  const { runs, input } = await analyzed(ledger(ids));
  expect(runs).toMatchObject({ count: 40, latencyMs: { p50: 300, p99: 300 } });
  expect(input.fields.filter(({ field }) => field === 'run').map((field) => field.column)).toContain(column);
});

test('a chain of parents leads to one run, whose root is no call', async () => {
  const rows = times(30, (run) => [
    { run_id: `a${run}`, step: 'agent', latency_ms: 500 },
    { run_id: `b${run}`, parent_run_id: `a${run}`, step: 'node', latency_ms: 400 },
    { run_id: `c${run}`, parent_run_id: `b${run}`, step: 'llm', latency_ms: 300 },
  ]);
  expect((await analyzed(rows)).runs).toMatchObject({ count: 30, latencyMs: { p50: 500 } });
});

test('a category is no run id, and the remedy works', async () => {
  const rows = ledger((run) => ({ task: run % 2 ? 'summarize' : 'classify' }));
  expect(await refusal(rows, { budgetMs: 1000 })).toMatch(
    /no row .* has a run id \| (?!.*--run-gap).*--field run=task/,
  );
  expect((await analyzed(rows)).input.notes.join()).toContain('--field run=task');
  expect((await analyzed(rows, { fields: { run: 'task' } })).runs.count).toBe(2);
});

test('ids for each call under a session cannot be told from runs, unless all calls are alike', async () => {
  const rows = ledger((run, i) => ({ trace_id: `t${run}-${i}`, session_id: `s${run}` }));
  expect(await refusal(rows)).toContain('--field run=session_id or --field run=trace_id');
  expect((await analyzed(rows, { fields: { run: 'session_id' } })).runs.count).toBe(40);
  expect((await analyzed(rows, { fields: { run: 'trace_id' } })).runs.count).toBe(120);
  expect((await analyzed(rows.map((row) => ({ ...row, step: 'chat' })))).runs.count).toBe(120);
});
