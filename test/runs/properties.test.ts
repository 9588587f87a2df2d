import fc from 'fast-check';
import { expect, test } from 'vitest';
import { analyzed, csv } from '../support/analyze.js';
import { jsonl, span, T0 } from '../support/ledgers.js';
import { assembled } from './support.js';

const piece = fc.record({
  kind: fc.constantFrom('model', 'tool', 'queue'),
  from: fc.nat(60),
  length: fc.integer({ min: 1, max: 30 }),
});
const pieces = fc.array(piece, { minLength: 1, maxLength: 12 });
const rowsOf = (run, list) => list.map(({ kind, from, length }) => span(run, kind, from, from + length, { kind }));

test('the parts add up to the run, and each has at least the time that only it ran and at most the time that it ran', async () => {
  await fc.assert(
    fc.asyncProperty(pieces, async (list) => {
      const { timeMs, runs } = await analyzed(rowsOf('r', list));
      const [first, last] = [
        Math.min(...list.map(({ from }) => from)),
        Math.max(...list.map(({ from, length }) => from + length)),
      ];
      const running = Array.from(
        { length: last - first },
        (_, i) =>
          new Set(
            list.filter(({ from, length }) => from <= first + i && first + i < from + length).map(({ kind }) => kind),
          ),
      );
      expect(runs.latencyMs.p50).toBe(last - first);
      expect(timeMs.queue + timeMs.model + timeMs.tool + timeMs.overhead).toBe(last - first);
      expect(timeMs.overhead).toBe(running.filter((kinds) => kinds.size === 0).length);
      for (const kind of ['queue', 'model', 'tool']) {
        expect(timeMs[kind]).toBeGreaterThanOrEqual(
          running.filter((kinds) => kinds.has(kind) && kinds.size === 1).length,
        );
        expect(timeMs[kind]).toBeLessThanOrEqual(running.filter((kinds) => kinds.has(kind)).length);
      }
    }),
  );
});

test('overlap goes to the call that the run waited for', async () => {
  const { timeMs } = await analyzed(
    rowsOf('r', [
      { kind: 'model', from: 0, length: 1000 },
      { kind: 'tool', from: 0, length: 1500 },
      { kind: 'model', from: 1100, length: 1900 },
    ]),
  );
  expect(timeMs).toEqual({ queue: 0, model: 2900, tool: 100, overhead: 0 });
});

test('depth is the longest chain that trying every chain finds', async () => {
  const longestFrom = (list, at) =>
    Math.max(
      0,
      ...list.filter(({ from }) => from >= at).map(({ from, length }) => 1 + longestFrom(list, from + length)),
    );
  await fc.assert(
    fc.asyncProperty(pieces, async (list) => {
      expect((await analyzed(rowsOf('r', list))).chain.depth.p50).toBe(
        longestFrom(
          list.filter(({ kind }) => kind !== 'queue'),
          0,
        ),
      );
    }),
  );
});

test('one set of runs gives the same figures as JSONL, CSV and OTLP, in any order of rows', async () => {
  const attempt = fc.record({
    kind: fc.constantFrom('model', 'tool'),
    provider: fc.constantFrom('a', 'b'),
    status: fc.constantFrom('ok', 'ok', 'miss', 'error'),
    from: fc.nat(3000),
    length: fc.integer({ min: 1, max: 900 }),
  });
  const ledger = fc.array(fc.uniqueArray(attempt, { minLength: 1, maxLength: 6, selector: ({ from }) => from }), {
    minLength: 1,
    maxLength: 8,
  });
  const rows = ledger.map((runs) =>
    runs.flatMap((list, run) =>
      list.map(({ kind, from, length, ...more }) =>
        span(`run-${run}`, kind, 10_000 * run + from, 10_000 * run + from + length, { kind, ...more }),
      ),
    ),
  );
  const otlp = (list) =>
    jsonl(
      list.map(({ run_id, step, kind, provider, status, start, end }, i) => {
        const attributes = {
          'gen_ai.operation.name': kind === 'model' ? 'chat' : 'execute_tool',
          'gen_ai.provider.name': provider,
          'budget.status': status,
        };
        const times = { startTimeUnixNano: `${Date.parse(start)}000000`, endTimeUnixNano: `${Date.parse(end)}000000` };
        const spans = [
          {
            traceId: run_id,
            spanId: `s${i}`,
            name: step,
            ...times,
            attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
          },
        ];
        return { resourceSpans: [{ scopeSpans: [{ spans }] }] };
      }),
    );
  const figures = async (text) => {
    const { report } = await analyzed(text, { budgetMs: 2000 });
    return [report.flows, report.findings];
  };
  await fc.assert(
    fc.asyncProperty(
      rows.chain((list) => fc.tuple(fc.constant(list), fc.shuffledSubarray(list, { minLength: list.length }))),
      async ([list, shuffled]) => {
        const expected = await figures(jsonl(list));
        for (const write of [jsonl, csv, otlp]) expect(await figures(write(shuffled))).toEqual(expected);
      },
    ),
    { numRuns: 60 },
  );
});

test('rows of any values give a report whose rows are all accounted for, or an input error', async () => {
  const KEYS =
    'run_id step kind latency_ms start end ts status error span_id parent_id call_id attempts calls cost_usd ttft_ms timeout_ms flow resourceSpans span_data trace_id traceID spans observations trace id dotted_order start_time attributes'.split(
      ' ',
    );
  const scalar = fc.constantFrom(
    null,
    0,
    1,
    5,
    800,
    T0,
    T0 + 900,
    '1',
    '2',
    'run',
    'agent',
    'model',
    'queue',
    'ok',
    'error',
    'miss',
    'cancelled',
    true,
  );
  const { record } = fc.letrec((tie) => ({
    record: fc.dictionary(
      fc.constantFrom(...KEYS),
      fc.oneof({ maxDepth: 2 }, scalar, scalar, scalar, fc.array(tie('record'), { maxLength: 2 }), tie('record')),
      { maxKeys: 8 },
    ),
  }));
  const options = fc.record(
    { budgetMs: fc.constant(500), runPerRow: fc.boolean(), by: fc.constant('step') },
    { requiredKeys: [] },
  );
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(record, scalar), { maxLength: 8 }), options, async (records, more) => {
      const list = records.map(([fields, latency_ms]) => ({ run_id: 'r', step: 'x', latency_ms, ...fields }));
      const result = await analyzed(list, { skipInvalid: true, ...more }).catch((error) => error);
      if (result instanceof Error) {
        expect(result.name, result.stack).toBe('InputError');
        return;
      }
      const { rows, used, skipped } = result.input;
      expect(Object.values(skipped).reduce((a, b) => a + b, used)).toBe(rows);
      expect(JSON.stringify(result.report, (_, value) => (Number.isNaN(value) ? 'NaN' : value))).not.toMatch(
        /NaN|undefined/,
      );
    }),
    { numRuns: 1000 },
  );
});

test('plain runs come out the same beside a row that makes every run take the general path', async () => {
  const row = fc.record({
    run_id: fc.constantFrom('a', 'a', 'a', 'b'),
    step: fc.constantFrom('x', 'x', 'y'),
    latency_ms: fc.nat(90),
    cost_usd: fc.option(fc.nat(3)),
    flow: fc.constantFrom('f', 'f', 'f', null),
    kind: fc.constantFrom('model', 'tool', 'tool', 'queue'),
    provider: fc.constantFrom('p', 'q'),
    status: fc.constantFrom('ok', 'ok', 'ok', 'ok', null, null, 'error', 'miss', 'miss', 'timeout', 'cancelled'),
    pause: fc.integer({ min: -20, max: 200 }),
  });
  const columns = ({ calls, rows, frames, count, isComplete, mostRows, ...ofRuns }, runs) => [
    Object.values(ofRuns).map((column) => Array.from(column.subarray(0, runs))),
    [calls.step, calls.kind, calls.status, calls.latencyMs, calls.fallThroughMs, calls.attemptRows].map((column) =>
      Array.from(column.subarray(0, ofRuns.firstCall[runs])),
    ),
  ];
  await fc.assert(
    fc.asyncProperty(fc.array(row, { minLength: 1, maxLength: 8 }), fc.boolean(), async (list, isTimed) => {
      let nowMs = T0 + 1;
      const rows = list.map(({ pause, ...fields }) => {
        nowMs += pause + 90;
        return isTimed ? { ...fields, start_ms: nowMs } : fields;
      });
      const last = { ...rows[0], run_id: 'last', latency_ms: 1 };
      const [plain, general] = [await assembled([...rows, last]), await assembled([...rows, { ...last, call_id: 1 }])];
      expect(columns(plain, plain.count)).toEqual(columns(general, plain.count));
    }),
    { numRuns: 1000 },
  );
});

test('a run that turns out not to be plain keeps no fall-through from the first look at it', async () => {
  const { calls } = await assembled([
    span('r', 'search', 101, 201, { provider: 'p', status: 'miss' }),
    span('r', 'search', 301, 401, { provider: 'q' }),
    span('r', 'plan', 1, 51),
  ]);
  expect(Array.from(calls.fallThroughMs.subarray(0, calls.count))).toEqual([0, 200]);
});
