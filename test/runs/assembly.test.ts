import { describe, expect, test } from 'vitest';
import { analyzed, refusal } from '../support/analyze.js';
import { call, iso, span, T0 } from '../support/ledgers.js';

const rung = (provider, ms, status, more) => call('r', 'search', ms, { provider, status, ...more });

describe('logical calls', () => {
  test.each([
    ['a miss, then another provider', [rung('a', 529, 'miss'), rung('b', 954, 'ok')], 1, 529],
    ['a miss, then the same provider', [rung('a', 100, 'miss'), rung('a', 200, 'ok')], 2, 0],
    ['an error, then the same provider', [rung('a', 100, 'error'), rung('a', 200, 'ok')], 1, 100],
    [
      'a ladder that runs out, then its first rung',
      [rung('a', 100, 'miss'), rung('b', 200, 'error'), rung('a', 400, 'ok')],
      2,
      50,
    ],
    [
      'an error, another step, then a try again',
      [rung('a', 100, 'error'), call('r', 'think', 50), rung('a', 200, 'ok')],
      2,
      0,
    ],
    [
      'a shared call id around another step',
      [rung('a', 100, 'miss', { call_id: 1 }), call('r', 'x', 50), rung('a', 200, 'ok', { call_id: 1 })],
      1,
      100,
    ],
    [
      'a miss beside another provider in parallel',
      [rung('a', 100, 'miss', { start: iso(0) }), rung('b', 200, 'ok', { start: iso(10) })],
      2,
      0,
    ],
    [
      'two ladders in parallel',
      [
        rung('a', 100, 'miss', { start: iso(0) }),
        rung('a', 300, 'miss', { start: iso(0) }),
        rung('b', 500, 'ok', { start: iso(100) }),
        rung('b', 50, 'ok', { start: iso(300) }),
      ],
      2,
      200,
    ],
    [
      'attempts held in a row without a latency',
      [
        {
          run_id: 'r',
          step: 'search',
          attempts: [
            { provider: 'a', latency_ms: 70 },
            { provider: 'b', latency_ms: 30 },
          ],
        },
      ],
      1,
      70,
    ],
  ])('%s', async (_, rows, calls, fallThroughMs) => {
    expect((await analyzed(rows)).step('search')).toMatchObject({ calls, fallThroughMs });
  });

  test('a ladder shows what fall-through cost and what it saved', async () => {
    const rows = [
      rung('free', 100, 'ok', { cost_usd: 0 }),
      rung('free', 300, 'miss', { cost_usd: 0 }),
      rung('paid', 200, 'ok', { cost_usd: 0.01 }),
    ];
    expect((await analyzed(rows)).step('search')).toMatchObject({
      fallThroughMs: 150,
      savedUsd: 0.005,
      rungs: [
        { provider: 'free', hitRate: 0.5 },
        { provider: 'paid', hitRate: 1 },
      ],
    });
  });
});

describe('run latency', () => {
  const second = (ms) => iso(ms).replace('.000', '');
  test.each([
    ['a record', [call('r', 'all', 900, { kind: 'run' }), call('r', 'a', 600), call('r', 'b', 600)], 900, 'record'],
    [
      'a record that a stream outlives',
      [span('r', 'all', 0, 50, { kind: 'run' }), span('r', 'a', 10, 4000)],
      4000,
      'record',
    ],
    [
      'a record of a start and one of an end',
      [{ run_id: 'r', kind: 'run', start: iso(0) }, span('r', 'a', 10, 20), { run_id: 'r', kind: 'run', end: iso(70) }],
      70,
      'record',
    ],
    [
      'a record stamped a little after its end',
      [call('r', 'a', 500, { ts: iso(1500) }), call('r', 'all', 500, { kind: 'run', ts: iso(1507) })],
      500,
      'record',
    ],
    ['the clock', [span('r', 'a', 0, 100), span('r', 'b', 400, 500)], 500, 'clock'],
    ['an end later than start plus latency', [span('r', 'a', 0, 900, { latency_ms: 100 })], 900, 'clock'],
    [
      'lone timestamps at the end',
      [call('r', 'a', 3000, { ts: iso(3010) }), call('r', 'b', 200, { ts: iso(3260) })],
      3250,
      'clock',
    ],
    [
      'lone timestamps at the start',
      [call('r', 'a', 200, { ts: iso(10) }), call('r', 'b', 3000, { ts: iso(260) })],
      3250,
      'clock',
    ],
    [
      'whole seconds, which show no overlap',
      [call('r', 'a', 400, { ts: second(1000) }), call('r', 'b', 500, { ts: second(1000) })],
      900,
      'clock',
    ],
    [
      'whole epoch seconds',
      [call('r', 'a', 400, { ts: T0 / 1000 }), call('r', 'b', 500, { ts: T0 / 1000 })],
      900,
      'clock',
    ],
    [
      'whole seconds written with milliseconds',
      [call('r', 'a', 400, { ts: iso(1000) }), call('r', 'b', 500, { ts: iso(1000) })],
      900,
      'clock',
    ],
    ['an agent as a step', [call('r', 'planner', 900, { type: 'agent' }), call('r', 'b', 100)], 1000, 'sum'],
    ['a sum of fractions', [call('r', 'a', 0.1), call('r', 'b', 0.2)], 0.3, 'sum'],
  ])('from %s', async (_, rows, p50, basis) => {
    expect((await analyzed(rows)).runs).toMatchObject({ count: 1, basis, latencyMs: { p50 } });
  });

  test('one id in two flows is two runs', async () => {
    const { report } = await analyzed([
      call(1, 'x', 100, { flow: 'a' }),
      call(1, 'x', 700, { flow: 'b' }),
      call(1, 'x', 50, { flow: 'a' }),
    ]);
    expect(report.flows.map(({ runs }) => runs.latencyMs.p50)).toEqual([150, 700]);
  });

  test('--timestamp overrules the reading', async () => {
    const rows = [call('r', 'a', 3000, { ts: iso(3010) }), call('r', 'b', 200, { ts: iso(3260) })];
    expect((await analyzed(rows, { timestamp: 'start' })).runs.latencyMs.p50).toBe(3000);
  });

  test('idle time splits rows without a run id', async () => {
    const rows = [
      [0, 100],
      [60_000, 60_400],
      [5000, 5100],
    ].map(([from, to]) => span(undefined, 'x', from, to));
    expect((await analyzed(rows, { runGapMs: 30_000 })).runs).toMatchObject({
      count: 2,
      latencyMs: { p50: 400, p95: 5100 },
    });
    expect(await refusal(rows, { budgetMs: 1000 })).toMatch(/--field run=.*--run-gap 30s.*--run-per-row/);
  });
});

describe('how a run ended', () => {
  test.each([
    [
      'the last of two roots failed',
      [span('r', 'a', 0, 600, { kind: 'run' }), span('r', 'b', 600, 700, { kind: 'run', status: 'error' })],
      { failed: 1 },
    ],
    [
      'its agent failed and its root is missing',
      [span('r', 'a', 0, 600, { kind: 'agent', status: 'error' }), span('r', 'b', 10, 500)],
      { failed: 1 },
    ],
    [
      'a sub-agent failed and work went on',
      [span('r', 'a', 0, 300, { kind: 'agent', status: 'error' }), span('r', 'b', 300, 500)],
      { failed: 0 },
    ],
    [
      'its last call was cancelled',
      [call('r', 'a', 5), call('r', 'b', 5, { status: 'cancelled' })],
      { count: 0, cancelled: 1 },
    ],
    ['an earlier call failed', [call('r', 'a', 5, { status: 'error' }), call('r', 'b', 5)], { count: 1, failed: 0 }],
    [
      'its record says ok and its last call failed',
      [call('r', 'all', 9, { kind: 'run', status: 'ok' }), call('r', 'b', 5, { status: 'error' })],
      { failed: 0 },
    ],
    [
      'only a record without a latency says so',
      [call('r', 'b', 5), { run_id: 'r', kind: 'run', status: 'cancelled' }],
      { cancelled: 1 },
    ],
    [
      'the loser of a race was cancelled',
      [span('r', 'a', 0, 500), span('r', 'b', 0, 502, { status: 'cancelled' })],
      { count: 1, cancelled: 0 },
    ],
    [
      'it is unfinished and still in time',
      [{ run_id: 'r', kind: 'run', start: iso(0) }, span('r', 'a', 0, 900)],
      { count: 0, unfinished: 1 },
    ],
    [
      'it is unfinished and already late',
      [{ run_id: 'r', kind: 'run', start: iso(0) }, span('r', 'a', 500, 1500)],
      { count: 1, unfinished: 1, latencyMs: { p50: 1500 } },
    ],
  ])('%s', async (_, rows, runs) => {
    expect((await analyzed(rows, { budgetMs: 1000 })).runs).toMatchObject(runs);
  });
});

describe('nesting', () => {
  const node = (id, parent, kind, from, to, more) =>
    span('r', kind, from, to, { kind, span_id: id, parent_id: parent, ...more });
  test.each([
    ['a call inside a call', [node('1', null, 'model', 0, 900), node('2', '1', 'model', 10, 890)], 1],
    [
      'a tool that holds a whole agent',
      [
        node('1', null, 'run', 0, 900),
        node('2', '1', 'tool', 0, 800),
        node('3', '1', 'agent', 5, 795),
        node('4', '3', 'model', 10, 700),
      ],
      1,
    ],
    ['one call inside the time of another', [node('1', null, 'tool', 0, 900), node('2', null, 'tool', 10, 890)], 2],
    [
      'one call by two instrumentations',
      [
        node('1', null, 'model', 0, 900, { instrumentation: 'a' }),
        node('2', null, 'model', 3, 898, { instrumentation: 'b' }),
      ],
      1,
    ],
    ['orphans', [node('1', 'gone', 'tool', 0, 100), node('2', 'gone', 'tool', 100, 200)], 2],
    [
      'a cycle of parents',
      [node('1', '2', 'tool', 0, 100), node('2', '1', 'tool', 100, 200), node('3', '3', 'tool', 200, 300)],
      3,
    ],
    ['a span written twice', [node('1', null, 'tool', 0, 100), node('1', null, 'tool', 0, 100)], 1],
  ])('%s', async (_, rows, calls) => {
    expect((await analyzed(rows)).chain.calls.p50).toBe(calls);
  });

  test('span ids need only be unique within a run', async () => {
    const { input } = await analyzed([span('a', 'x', 0, 5, { span_id: 1 }), span('b', 'x', 0, 5, { span_id: 1 })]);
    expect(input.used).toBe(2);
  });

  test("a wrapper's cost and first token count once, for the call inside it", async () => {
    const { runs } = await analyzed([
      node('0', null, 'run', 0, 900),
      node('1', '0', 'model', 0, 900, { cost_usd: 0.5, ttft_ms: 300 }),
      node('2', '1', 'model', 20, 890),
    ]);
    expect(runs).toMatchObject({ costUsd: 0.5, ttftMs: { p50: 300 } });
  });
});
