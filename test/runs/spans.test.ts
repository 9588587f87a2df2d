import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Kind, Status } from '../../src/core/call-table.js';
import { attemptRowsOf, CallLayout, FrameRole } from '../../src/core/run-table.js';
import { analyzed } from '../support/analyze.js';
import { call, iso, span, times } from '../support/ledgers.js';
import { assembled, trace } from './support.js';

const ROOT = [1, 0, 'run', 'request', 0, 1000];
const ERROR = { status: 'error' };

/** Each call as `step: rung > rung`, in order of start. */
async function callsOf(rows) {
  const { calls, rows: table } = await assembled(rows);
  return times(calls.count, (call) => {
    const attempts = Array.from(calls.attemptRows.subarray(calls.firstAttempt[call], calls.firstAttempt[call + 1]));
    const rungs = attempts.map((row) => table.provider?.names.nameOf(table.provider.codes[row]) ?? '');
    return `${table.step.names.nameOf(calls.step[call])}: ${rungs.join(' > ')}`.trim();
  });
}

async function framesOf(rows) {
  const { frames } = await assembled(rows);
  const nameOf = (frame) => (frame < 0 ? null : frames.names.nameOf(frames.name[frame]));
  return {
    scopes: Array.from(frames.scopeOfCall, nameOf),
    frames: times(frames.count, (frame) => [
      [
        nameOf(frame),
        FrameRole[frames.role[frame]],
        nameOf(frames.parent[frame]),
        frames.startMs[frame],
        frames.latencyMs[frame],
        frames.idleMs[frame],
      ],
    ]),
  };
}

describe('a call on the wall clock', () => {
  const attempt = (from, to, provider, status, more) => span('r', 'x', from, to, { provider, status, ...more });
  const held = (attempts, more) => [{ run_id: 'r', step: 'x', attempts, ...more }];
  test.each([
    ['a wait between attempts', [attempt(0, 100, 'a', 'error'), attempt(700, 900, 'a', 'ok')], 900, 700],
    [
      'a hedge that wins',
      [attempt(0, 905, 'a', 'cancelled', { call_id: 1 }), attempt(500, 900, 'b', 'ok', { call_id: 1 })],
      905,
      500,
    ],
    ['a hedge that loses, without ids', [attempt(0, 900, 'a', 'ok'), attempt(500, 902, 'a', 'cancelled')], 902, 0],
    [
      'a hedge that wins by its first token',
      [attempt(0, 601, 'a', 'cancelled'), attempt(500, 900, 'b', 'ok', { ttft_ms: 100 })],
      900,
      500,
    ],
    [
      'an abort that a fallback follows',
      [attempt(0, 300, 'a', null, { error: 'AbortError' }), attempt(300, 400, 'b', 'ok')],
      400,
      300,
    ],
    ['no times', [call('r', 'x', 100, ERROR), call('r', 'x', 200)], 300, 100],
    [
      'a row shorter than its attempts',
      held([{ latency_ms: 900, ...ERROR }, { latency_ms: 100 }], { latency_ms: 100 }),
      1000,
      900,
    ],
    [
      'a row longer than its attempts',
      held([{ latency_ms: 100, ...ERROR }, { latency_ms: 100 }], { latency_ms: 500 }),
      500,
      100,
    ],
    [
      'held attempts that overlap',
      held([
        { start: iso(500), latency_ms: 400, status: 'ok' },
        { start: iso(0), latency_ms: 900, status: 'cancelled' },
      ]),
      900,
      500,
    ],
  ])('%s', async (_, rows, p50, fallThroughMs) => {
    const { step, runs, timeMs } = await analyzed(rows);
    expect(step('x')).toMatchObject({ calls: 1, latencyMs: { p50 }, fallThroughMs });
    expect(runs).toMatchObject({ count: 1, failed: 0, latencyMs: { p50 } });
    expect(timeMs.overhead).toBe(0);
  });

  test("held attempts become rows with their call's names, and its tokens count once", async () => {
    const runs = await assembled(
      held(
        [
          { provider: 'a', latency_ms: 70 },
          { provider: 'b', latency_ms: 30 },
        ],
        {
          kind: 'model',
          start: iso(0),
          output_tokens: 9,
        },
      ),
    );
    const { kind, status, startMs, outputTokens } = runs.rows;
    const attempts = Array.from(attemptRowsOf(runs, 0));
    expect(attempts.map((row) => [kind[row], status[row], startMs[row] - runs.startMs[0], outputTokens[row]])).toEqual([
      [Kind.Model, Status.Miss, 0, Number.NaN],
      [Kind.Model, Status.Unstated, 70, 9],
    ]);
  });
});

describe('ladders across names', () => {
  const named = (i, step, model, more) => call(`r${i}`, step, 100, { kind: 'model', model, ...more });
  test.each([
    [
      'another model',
      trace(0, [ROOT, [2, 1, 'model', 'a', 0, 300, ERROR], [3, 1, 'model', 'b', 300, 900]]),
      ['a: a > b'],
    ],
    [
      'a tool in between',
      trace(0, [
        ROOT,
        [2, 1, 'model', 'a', 0, 300, ERROR],
        [3, 1, 'tool', 't', 300, 400],
        [4, 1, 'model', 'b', 400, 900],
      ]),
      ['a: a', 't:', 'b: b'],
    ],
    [
      'a chat after an embedding',
      trace(0, [ROOT, [2, 1, 'model', 'embed-3', 0, 300, ERROR], [3, 1, 'model', 'b', 300, 900]]),
      ['embed-3: embed-3', 'b: b'],
    ],
    [
      'a step that runs only after a failure',
      [named(0, 'main', 'a'), named(1, 'main', 'a', ERROR), named(1, 'backup', 'b')],
      ['main: a', 'main: a > b'],
    ],
    [
      'a step that runs anyway',
      [named(0, 'plan', 'a'), named(0, 'write', 'b'), named(1, 'plan', 'a', ERROR), named(1, 'write', 'b')],
      ['plan: a', 'write: b', 'plan: a', 'write: b'],
    ],
  ])('%s', async (_, rows, calls) => {
    expect(await callsOf(rows)).toEqual(calls);
  });
});

describe('steps named by sub-agent', () => {
  test.each([
    ['the one agent below a request', [ROOT, [2, 1, 'agent', 'bot', 0, 900], [3, 2, 'model', 'm', 0, 800]], ['m: m']],
    [
      'an agent below the root agent',
      [
        [...ROOT, { scope: 'boss' }],
        [2, 1, 'agent', 'helper', 0, 900],
        [3, 2, 'model', 'm', 0, 800],
      ],
      ['helper: m'],
    ],
    [
      'an agent beside other calls',
      [ROOT, [2, 1, 'model', 'm', 0, 90], [3, 1, 'agent', 'helper', 100, 900], [4, 3, 'model', 'm', 100, 800]],
      ['m: m', 'helper: m'],
    ],
    [
      'a step that the user named',
      [
        ROOT,
        [2, 1, 'model', 'm', 0, 90],
        [3, 1, 'agent', 'helper', 100, 900],
        [4, 3, 'model', 'own', 100, 800, { step_named: true }],
      ],
      ['m: m', 'own: own'],
    ],
    [
      'a handoff',
      [
        [1, 0, 'run', 'x', 0, 400, { scope: 'triage' }],
        [2, 1, 'model', 'm', 0, 400],
        [3, 0, 'run', 'x', 400, 900, { scope: 'refunds' }],
        [4, 3, 'model', 'm', 400, 900],
      ],
      ['triage: m', 'refunds: m'],
    ],
    [
      'a tool that wraps an unnamed agent',
      [
        ROOT,
        [2, 1, 'model', 'm', 0, 90],
        [3, 1, 'tool', 'ask', 100, 900],
        [4, 3, 'agent', '', 100, 900],
        [5, 4, 'model', 'm', 100, 800],
      ],
      ['m: m', 'ask: m'],
    ],
  ])('%s', async (_, spans, calls) => {
    expect(await callsOf(trace(0, spans))).toEqual(calls);
  });

  test('a sub-agent keeps its name in a run where it works alone', async () => {
    const helper = [
      [3, 1, 'agent', 'helper', 100, 900],
      [4, 3, 'model', 'm', 100, 800],
    ];
    const rows = [...trace(0, [ROOT, ...helper]), ...trace(1, [ROOT, [2, 1, 'model', 'm', 0, 90], ...helper])];
    expect(await callsOf(rows)).toEqual(['helper: m', 'm: m', 'helper: m']);
  });
});

describe('scopes and idle time', () => {
  test('idle time goes to the innermost span', async () => {
    const spans = [
      ROOT,
      [2, 1, 'tool', 'ask', 100, 900],
      [3, 1, 'agent', 'helper', 110, 890],
      [4, 3, 'span', 'SELECT', 200, 500],
      [5, 3, 'model', 'm', 400, 800],
    ];
    expect(await framesOf(trace(0, spans))).toEqual({
      scopes: ['helper'],
      frames: [
        ['ask', 'Scope', null, 100, 800, 20],
        ['helper', 'Scope', 'ask', 110, 780, 180],
        ['SELECT', 'Span', 'helper', 200, 300, 200],
      ],
    });
  });

  test('a node in parallel with a tool is no sub-agent of it', async () => {
    const spans = [
      ROOT,
      [2, 1, 'agent', 'a', 0, 900],
      [3, 2, 'tool', 't', 0, 900],
      [4, 1, 'agent', 'b', 0, 800],
      [5, 4, 'model', 'm', 0, 800],
    ];
    expect(await callsOf(trace(0, spans))).toEqual(['b: m', 't:']);
  });

  test('plain rows are in the agent around them, or in the scope that they name', async () => {
    const rows = [
      span('r', 'helper', 0, 500, { kind: 'agent' }),
      span('r', 'a', 100, 400),
      span('r', 'b', 600, 700, { scope: 'writer' }),
      span('r', 'c', 750, 900, { scope: 'writer' }),
    ];
    expect(await framesOf(rows)).toEqual({
      scopes: ['helper', 'writer', 'writer'],
      frames: [
        ['helper', 'Scope', null, 0, 500, 200],
        ['writer', 'Scope', null, 600, 300, 50],
      ],
    });
  });
});

describe('one call in two spans', () => {
  const first = [2, 1, 'model', 'gpt-4o', 0, 900, { step: 'ChatOpenAI' }];
  const second = (more, model = 'gpt-4o') => [3, 1, 'model', model, 2, 898, more];
  test.each([
    ['two names', [first, second()], 1],
    ['two libraries', [second(), [...first.slice(0, 6), { instrumentation: 'other' }]], 1],
    ['a dated model', [first, second({}, 'openai/gpt-4o-2024-08-06')], 1],
    ['one name in one library', [first, second({ step: 'ChatOpenAI' })], 2],
    ['two models', [first, second({ instrumentation: 'other' }, 'gpt-4o-mini')], 2],
    ['two answers', [[...first.slice(0, 6), { step: 'x', output_tokens: 5 }], second({ output_tokens: 6 })], 2],
    [
      'two nodes',
      [[...first.slice(0, 6), { step: 'x', step_named: true }], second({ step: 'y', step_named: true })],
      2,
    ],
  ])('%s', async (_, spans, calls) => {
    expect(await callsOf(trace(0, [ROOT, ...spans]))).toHaveLength(calls);
  });

  const used = { output_tokens: 40, cost_usd: 2 };
  const half = { output_tokens: 20, cost_usd: 1 };
  test.each([
    [
      'twins',
      [
        [2, 1, 'model', 'm', 0, 900, { ...used, step: 'x' }],
        [3, 1, 'model', 'm', 1, 899, used],
      ],
    ],
    [
      'a wrapper',
      [
        [2, 1, 'model', 'm', 0, 900, used],
        [3, 2, 'span', 'POST', 0, 900],
        [4, 3, 'model', 'm', 9, 800],
      ],
    ],
    [
      'a wrapper of two',
      [
        [2, 1, 'model', 'm', 0, 900, used],
        [3, 2, 'model', 'm', 0, 400, half],
        [4, 2, 'model', 'm', 400, 900, half],
      ],
    ],
    [
      'a wrapper of a retry',
      [
        [2, 1, 'model', 'm', 0, 900, used],
        [3, 2, 'model', 'm', 0, 400, ERROR],
        [4, 2, 'model', 'm', 400, 900],
      ],
    ],
    [
      'an agent that adds them up',
      [
        [2, 1, 'agent', 'a', 0, 900, used],
        [3, 2, 'model', 'm', 0, 900, used],
      ],
    ],
  ])('tokens and cost count once with %s', async (_, spans) => {
    const runs = await assembled(trace(0, [ROOT, ...spans]));
    expect(attemptRowsOf(runs, 0).reduce((sum, row) => sum + (runs.rows.outputTokens[row] || 0), 0)).toBe(40);
    expect(runs.costUsd[0]).toBe(2);
  });
});

describe('a stream that stays open', () => {
  const stream = [2, 1, 'model', 'm', 0, 1000];
  test.each([
    ['until its tool ends', [[3, 2, 'tool', 't', 300, 1000]], 300, 700],
    ['past its tool', [[3, 2, 'tool', 't', 200, 700]], 500, 500],
    [
      'over parallel tools',
      [
        [3, 2, 'tool', 't', 200, 700],
        [4, 2, 'tool', 't', 300, 1000],
      ],
      200,
      800,
    ],
    [
      'over a tool that calls a model',
      [
        [3, 2, 'tool', 't', 300, 900],
        [4, 3, 'model', 'n', 300, 900],
      ],
      1000,
      0,
    ],
  ])('%s', async (_, spans, model, tool) => {
    const { timeMs, runs } = await analyzed(trace(0, [ROOT, stream, ...spans]));
    expect(timeMs).toEqual({ queue: 0, model, tool, overhead: 0 });
    expect(runs.latencyMs.p50).toBe(1000);
  });
});

describe('what is no latency', () => {
  const HOUR = 3_600_000;
  const wait = (from, to) => span('r', 'approve', from, to, { kind: 'human' });
  test.each([
    ['a wait between calls', [span('r', 'a', 0, 100), wait(100, HOUR), span('r', 'b', HOUR, HOUR + 200)], 300, 2],
    [
      'a wait inside a record',
      [span('r', 'all', 0, HOUR + 50, { kind: 'run' }), span('r', 'a', 0, 100), wait(100, HOUR)],
      150,
      1,
    ],
    ['a wait inside a tool', [span('r', 'shell', 0, HOUR + 200), wait(100, HOUR)], 300, 1],
    ['a wait while a call works', [span('r', 'a', 0, 500), wait(100, 900), span('r', 'b', 900, 1000)], 600, 2],
    [
      'a wait without times',
      [call('r', 'all', 9300, { kind: 'run' }), call('r', 'a', 200), call('r', 'ask', 9000, { kind: 'human' })],
      300,
      1,
    ],
    [
      'an evaluator inside the root',
      trace(0, [
        ROOT,
        [2, 1, 'model', 'm', 0, 300],
        [3, 1, 'evaluator', 'grade', 300, 1000],
        [4, 3, 'model', 'm', 300, 1000],
      ]),
      300,
      1,
    ],
    [
      'a trace that only grades',
      [
        ...trace(0, [ROOT, [2, 1, 'model', 'm', 0, 300]]),
        ...trace(1, [
          [1, 0, 'evaluator', 'grade', 0, 9],
          [2, 1, 'model', 'm', 0, 9],
        ]),
      ],
      1000,
      1,
    ],
  ])('%s', async (_, rows, p99, calls) => {
    const { runs, chain } = await analyzed(rows);
    expect(runs).toMatchObject({ count: 1, latencyMs: { p99 } });
    expect(chain.calls.p50).toBe(calls);
  });

  test('a wait of any length, put in where no call runs, changes no figure', async () => {
    const calls = fc.array(fc.tuple(fc.nat(50), fc.integer({ min: 1, max: 50 })), { minLength: 1, maxLength: 5 });
    await fc.assert(
      fc.asyncProperty(calls, calls, fc.integer({ min: 1, max: HOUR }), async (before, after, waitMs) => {
        const part = (list, atMs) => list.map(([from, ms]) => span('r', 'x', atMs + from, atMs + from + ms));
        const plain = await analyzed([...part(before, 0), ...part(after, 100)]);
        const paused = await analyzed([...part(before, 0), wait(100, 100 + waitMs), ...part(after, 100 + waitMs)]);
        expect([paused.runs.latencyMs, paused.timeMs, paused.chain]).toEqual([
          plain.runs.latencyMs,
          plain.timeMs,
          plain.chain,
        ]);
      }),
      { numRuns: 40 },
    );
  });
});

test('in any tree of spans, in any order, calls and named idle time add up to no more than the run', async () => {
  const node = fc.record({
    parent: fc.nat(8),
    kind: fc.constantFrom('model', 'model', 'tool', 'agent', 'span', 'human', 'evaluator'),
    name: fc.constantFrom('a', 'b', 'c'),
    from: fc.nat(900),
    length: fc.integer({ min: 1, max: 300 }),
    status: fc.constantFrom('ok', 'ok', 'error', 'cancelled'),
  });
  await fc.assert(
    fc.asyncProperty(fc.uniqueArray(node, { maxLength: 8, selector: ({ from }) => from }), async (nodes) => {
      const spans = nodes.map(({ parent, kind, name, from, length, status }, i) => [
        i + 2,
        parent + 1,
        kind,
        name,
        from,
        from + length,
        { status },
      ]);
      const rows = trace(0, [ROOT, ...spans]);
      const [runs, reversed] = [await assembled(rows), await assembled(rows.toReversed())];
      const { calls, frames, latencyMs, layout } = runs;
      const sum = (values) => values.reduce((total, ms) => total + ms, 0);
      const callsMs = sum(
        (layout[0] === CallLayout.Overlapping ? calls.awaitedMs : calls.latencyMs).subarray(0, calls.count),
      );
      expect(callsMs + sum(frames?.idleMs ?? [])).toBeLessThanOrEqual(latencyMs[0] + 0.01);
      expect([reversed.latencyMs[0], reversed.calls.count]).toEqual([latencyMs[0], calls.count]);
    }),
    { numRuns: 300 },
  );
});

test('a tree as deep as it is large is read without recursion', async () => {
  const depth = 20_000;
  const spans = times(depth, (i) => [[i + 1, i, i === depth - 1 ? 'model' : 'agent', `a${i % 2}`, i, 2 * depth - i]]);
  const { calls, frames } = await assembled(trace(0, spans).reverse());
  expect([calls.count, frames.count, frames.idleMs[0]]).toEqual([1, depth - 1, 2]);
});
