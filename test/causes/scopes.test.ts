import { expect, test } from 'vitest';
import { causeSentence } from '../../src/core/causes.js';
import { analyze, show } from '../../src/index.js';
import { span, times } from '../support/ledgers.js';

/** A sub-agent that thinks and searches, a node that calls nothing, and a last model call. */
function trace(i, { searchMs = 300, rerankMs = 50 } = {}) {
  const row = (id, parent, step, fromMs, toMs, more) =>
    span(`r${i}`, step, fromMs, toMs, { span_id: `${i}-${id}`, parent_id: parent && `${i}-${parent}`, ...more });
  const researchedMs = 500 + searchMs;
  const rankedMs = researchedMs + rerankMs;
  return [
    row('root', undefined, 'answer', 0, rankedMs + 1000, { kind: 'run' }),
    row('agent', 'root', 'researcher', 0, researchedMs, { kind: 'agent', scope: 'researcher' }),
    row('think', 'agent', 'researcher', 0, 500, { kind: 'model' }),
    row('search', 'agent', 'search', 500, researchedMs, { kind: 'tool' }),
    row('node', 'root', 'rerank', researchedMs, rankedMs, { kind: 'agent', scope: 'rerank' }),
    row('write', 'root', 'write', rankedMs, rankedMs + 1000, { kind: 'model' }),
  ];
}

const ledger = (slow) => ({ records: times(100, (i) => trace(i, i < 8 ? slow : {})) });
const measured = async (slow, design = false) => analyze(ledger(slow), { design });
const withSteps = (...steps) => ({ flows: { answer: { budget: '20s', steps } } });
const errorsOf = ({ findings }) =>
  findings.filter(({ severity }) => severity === 'error').map(({ id, step }) => `${id} ${step}`);

test('a scope has its own latency, calls and time with no call', async () => {
  expect((await measured({ searchMs: 4000 })).flows[0].scopes).toMatchObject([
    { name: 'researcher', count: 100, latencyMs: { p50: 800, p95: 4500 }, calls: 2, idleMs: 0 },
    { name: 'rerank', count: 100, latencyMs: { p95: 50 }, calls: 0, idleMs: 50 },
  ]);
});

test('a cause names the scope that it lies in', async () => {
  const { causes } = (await measured({ searchMs: 4000 })).flows[0].slowRuns;
  expect(causes).toMatchObject([{ kind: 'slower-step', step: 'search', scope: 'researcher', addedMs: 3700 }]);
});

test('a slow node that calls nothing is a gap of its name', async () => {
  const { causes } = (await measured({ rerankMs: 900 })).flows[0].slowRuns;
  expect(causes).toMatchObject([{ kind: 'gaps', scope: 'rerank', addedMs: 850 }]);
  expect(causeSentence(causes[0], 'slow runs')).toBe(
    'The slow runs spent 900ms in rerank with no call running, against the usual 50ms.',
  );
});

test.each([
  [{ scope: 'Researcher', budget: '2s' }, ['step-over-line-item researcher']],
  [{ scope: 'researcher', budget: '5s' }, []],
  [{ scope: 'researcher', budget: '2s', sequence: [{ tool: 'search' }] }, ['step-over-line-item researcher']],
  [{ tool: 'researcher', budget: '2s' }, ['step-over-line-item researcher']],
  [{ model: 'researcher', budget: '2s' }, []],
  [{ scope: 'write', budget: '2s' }, ['no-data write']],
  [{ scope: 'planner', budget: '2s', sequence: [{ tool: 'search' }] }, ['no-data planner']],
])('the line item of %j gives %j', async (step, errors) => {
  expect(errorsOf(await measured({ searchMs: 4000 }, withSteps(step)))).toEqual(errors);
});

test('a run is drawn scope by scope', async () => {
  const { run } = await show(ledger({ rerankMs: 900 }), { design: false });
  expect(run.lines.map(({ depth, type, name, latencyMs }) => `${depth} ${type} ${name} ${latencyMs}`)).toEqual([
    '0 scope researcher 800',
    '1 call researcher 500',
    '1 call search 300',
    '0 scope rerank 900',
    '1 gap rerank 900',
    '0 call write 1000',
  ]);
});

test('a wait for a person has a line, and takes up none of the run', async () => {
  const records = [
    span('r', 'think', 0, 1000, { kind: 'model' }),
    span('r', 'approve', 1000, 121_000, { kind: 'human' }),
    span('r', 'shell', 121_000, 123_000),
  ];
  expect((await show({ records }, { design: false })).run).toMatchObject({
    latencyMs: 3000,
    lines: [
      { name: 'think' },
      { type: 'pause', name: 'approve', latencyMs: 120_000 },
      { name: 'shell', startMs: 1000 },
    ],
  });
});
