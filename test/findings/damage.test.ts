import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { analyze } from '../../src/api/analyze.js';
import { plan } from '../../src/api/plan.js';
import { tune } from '../../src/api/tune.js';
import { folderWith } from '../support/cli.js';
import { iso, jsonl, times } from '../support/ledgers.js';

const STEPS = ['plan', 'search', 'write'];
const PROMISES = { budget: 'budget: 10s', ttft: 'ttft: 8s', cost: 'cost: 0.05' };

/**
 * A run of three calls of a second, a minute after the one before. In a slow run one call takes 30 s and the last costs a
 * dollar, so that it misses each promise. `hasRoot` makes it a trace.
 */
function runRows(i, slowStep, hasRoot) {
  const ids = (span, parent) =>
    hasRoot ? { trace_id: `t${i}`, span_id: `${i}-${span}`, parent_span_id: parent } : { run_id: `r${i}` };
  let nowMs = 60_000 * i;
  const calls = STEPS.map((step, k) => {
    const ms = k === slowStep ? 30_000 + 37 * i : 1000 + ((i * (k + 7)) % 50);
    const model =
      k === 1 ? { kind: 'tool' } : { kind: 'model', cost_usd: k === 2 && slowStep >= 0 ? 1 : 0.01, ttft_ms: ms - 500 };
    nowMs += ms;
    return { ...ids(step, `${i}-root`), step, start: iso(nowMs - ms), end: iso(nowMs), status: 'ok', ...model };
  });
  return hasRoot
    ? [...calls, { ...ids('root'), step: 'agent', kind: 'run', start: iso(60_000 * i), end: iso(nowMs), status: 'ok' }]
    : calls;
}

const without = (row, ...keys) => Object.fromEntries(Object.entries(row).filter(([key]) => !keys.includes(key)));
const isRoot = ({ kind }) => kind === 'run';
const onSlowCall = (edit) => (rows, slowStep) =>
  rows.filter((row) => !isRoot(row)).map((row, k) => (k === slowStep ? edit(row) : row));

/** What loggers do to slow runs. A string is written as it is. */
const DAMAGES = {
  none: (rows) => rows,
  'it never ends': (rows, slowStep) =>
    rows.flatMap((row, k) => {
      if (isRoot(row) || k === slowStep) return [without(row, 'end', 'status', 'ttft_ms', 'cost_usd')];
      return k < slowStep ? [row] : [];
    }),
  'its slow call has no end': onSlowCall((row) => without(row, 'end', 'status', 'ttft_ms', 'cost_usd')),
  'its slow call has no run id': onSlowCall((row) => without(row, 'run_id', 'trace_id')),
  'its slow call is invalid': onSlowCall((row) => JSON.stringify(row).slice(0, -9)),
  'its slow call is dropped, and counted': onSlowCall(() => ({ dropped_rows: 1 })),
  'no row has its id': (rows) => rows.map((row) => without(row, 'run_id', 'trace_id')),
  'it loses its root and its late spans': (rows, slowStep) =>
    rows.some(isRoot) ? rows.slice(0, Math.max(1, slowStep)) : rows,
  'it has no prices': (rows) => rows.map((row) => without(row, 'cost_usd')),
  'its last call has no price': (rows) => rows.map((row, k) => (k === 2 ? without(row, 'cost_usd') : row)),
  'it has no first tokens': (rows) => rows.map((row) => without(row, 'ttft_ms')),
  'its last call has no first token': (rows) => rows.map((row, k) => (k === 2 ? without(row, 'ttft_ms') : row)),
  'its spans have no length': (rows) =>
    rows.map((row) => ({ ...without(row, 'ttft_ms', 'cost_usd'), start: rows[0].start, end: rows[0].start })),
};

/** Cuts the lines into files that may overlap, as rotated logs do, and gives the errors of a command on them. */
async function errorsOf(command, rows, promises, { cut, overlap }) {
  const lines = rows.map((row) => (typeof row === 'string' ? `${row}\n` : jsonl([row])));
  const at = Math.floor(cut * lines.length);
  const folder = folderWith({
    'a.jsonl': lines.slice(0, at).join(''),
    'b.jsonl': lines.slice(Math.floor(at * (1 - overlap))).join(''),
    'budget.yaml': `flows:\n  answer: { ${promises} }\n`,
  });
  const ledger = [join(folder, 'a.jsonl'), join(folder, 'b.jsonl')];
  const options = { design: join(folder, 'budget.yaml'), skipInvalid: true };
  const commands = {
    analyze: () => analyze(ledger, options),
    tune: () => tune(ledger, options),
    plan: () => plan({ ...options, ledger }),
  };
  return (await commands[command]()).findings.filter(({ severity }) => severity === 'error').map(({ id }) => id);
}

const share = (min, max) => fc.integer({ min, max }).map((percent) => percent / 100);
const setting = {
  runs: fc.integer({ min: 60, max: 140 }),
  hasRoots: fc.boolean(),
  files: fc.record({ cut: share(10, 90), overlap: fc.oneof(fc.constant(0), share(1, 100)) }),
  command: fc.constantFrom('analyze', 'analyze', 'plan', 'tune'),
};

test('a ledger that misses its promise never passes, however its slow runs are damaged', async () => {
  const damaged = fc.record({
    ...setting,
    slowEvery: fc.integer({ min: 3, max: 10 }),
    slowStep: fc.nat(2),
    damages: fc.array(fc.constantFrom(...Object.keys(DAMAGES)), { minLength: 1, maxLength: 2 }),
    promise: fc.constantFrom(...Object.values(PROMISES)),
  });
  await fc.assert(
    fc.asyncProperty(damaged, async ({ runs, hasRoots, files, command, slowEvery, slowStep, damages, promise }) => {
      const rows = times(runs, (i) => {
        if (i % slowEvery !== 1) return runRows(i, -1, hasRoots);
        return DAMAGES[damages[Math.floor(i / slowEvery) % damages.length]](runRows(i, slowStep, hasRoots), slowStep);
      });
      // A refusal is no pass either.
      const errors = await errorsOf(command, rows, promise, files).catch((error) => {
        if (error.name !== 'InputError') throw error;
        return ['refused'];
      });
      expect(errors).not.toEqual([]);
    }),
    { numRuns: 150 },
  );
}, 120_000);

/** What a healthy ledger has in it. Each is given all rows, and the number of runs. */
const UNTIDINESS = {
  'runs in flight as it ends': (rows, runs, hasRoots) => [
    ...rows,
    ...times(8, (i) =>
      runRows(runs, -1, hasRoots)
        .slice(0, 1)
        .map((row) => ({
          ...without(row, 'end', 'status', 'ttft_ms', 'cost_usd'),
          [hasRoots ? 'trace_id' : 'run_id']: `open${i}`,
          ...(hasRoots && { span_id: `o${i}`, kind: 'run', parent_span_id: undefined }),
        })),
    ),
  ],
  'one run that never ended': (rows) =>
    rows.map((row, i) => (i < 4 && row.step !== 'plan' && i > 1 ? without(row, 'end', 'status') : row)),
  'one invalid row': (rows) => rows.with(20, '{"run_id": oops}'),
  'blank lines and log messages': (rows) =>
    rows.flatMap((row, i) => (i % 7 === 3 ? [row, '', { level: 'info', msg: 'ready', time: iso(i) }] : [row])),
  'rows out of order': (rows) => rows.toReversed(),
  'a warm-up call without a run': (rows) => [
    ...rows,
    { step: 'warm up', kind: 'tool', start: iso(-30_000), end: iso(-29_900), status: 'ok' },
  ],
  'a run with a wrong date': (rows, _, hasRoots) => [...rows, ...runRows(50_000_000, -1, hasRoots)],
  'some replies from a cache': (rows) =>
    rows.map((row, i) => (i % 5 === 0 && row.kind === 'model' ? { ...row, cache_hit: true } : row)),
};

test('ordinary untidiness in a healthy ledger fails nothing', async () => {
  const untidy = fc.record({ ...setting, faults: fc.subarray(Object.keys(UNTIDINESS)) });
  await fc.assert(
    fc.asyncProperty(untidy, async ({ runs, hasRoots, files, command, faults }) => {
      const tidy = times(runs + 40, (i) => runRows(i, -1, hasRoots));
      const rows = faults.reduce((some, fault) => UNTIDINESS[fault](some, runs + 40, hasRoots), tidy);
      expect(await errorsOf(command, rows, Object.values(PROMISES).join(', '), files)).toEqual([]);
    }),
    { numRuns: 40 },
  );
}, 120_000);
