import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadRuns } from '../../src/api/load-runs.js';
import { RunMark } from '../../src/core/run-table.js';
import { analyzed, csv, refusal } from '../support/analyze.js';
import { folderWith } from '../support/cli.js';
import { call, iso, jsonl, span, T0, times } from '../support/ledgers.js';
import { assembled, outcomesOf, trace } from './support.js';

const MINUTE = 60_000;
const isHit = (i) => i % 10 < 3;
/** A hundred runs of three one-second steps, a minute apart. `edit` gives the rows that are logged of each. */
const agent = (edit = (rows) => rows, apartMs = MINUTE) =>
  times(100, (i) =>
    edit(
      ['plan', 'search', 'write'].map((step, k) =>
        call(`r${i}`, step, 1000, { kind: k === 1 ? 'tool' : 'model', start: iso(apartMs * i + 1000 * k) }),
      ),
      i,
    ),
  );
const inSome = (edit, apartMs) => agent((rows, i) => (isHit(i) ? edit(rows, i) : rows), apartMs);
const lastWith = (fields) => (rows, i) => [rows[0], rows[1], { ...rows[2], ...fields(i) }];
const record = (i, more) => ({ run_id: `r${i}`, kind: 'run', start: iso(MINUTE * i), ...more });
const without = (key) => (row) => ({ ...row, [key]: undefined });

describe('runs that never ended', () => {
  test.each([
    ['a last call that is running', inSome(lastWith(() => ({ latency_ms: null, status: 'running' }))), 30],
    ['a last call with only a start', inSome(lastWith(() => ({ latency_ms: null }))), 30],
    ['a last call that is running, with its time so far', inSome(lastWith(() => ({ status: 'running' }))), 30],
    ['untimed', inSome(lastWith(() => ({ latency_ms: null, status: 'running' }))).map(without('start')), 30],
    ['one of two parallel calls', inSome((rows) => [...rows, { ...rows[2], step: 'cite', latency_ms: null }]), 30],
    [
      'a model call that only a tool follows',
      inSome((rows, i) => [
        rows[0],
        { ...rows[2], latency_ms: null },
        call(`r${i}`, 'log', 5, { start: iso(MINUTE * i + 5000) }),
      ]),
      30,
    ],
    [
      'a tool that never ends',
      inSome((rows) => [...rows, { ...rows[2], step: 'cite', kind: 'tool', latency_ms: null }]),
      30,
    ],
    ['a known step with only a start', inSome(lastWith(() => ({ latency_ms: null, kind: undefined }))), 30],
    [
      'an event after the run',
      agent((rows, i) => [...rows, { run_id: `r${i}`, step: 'feedback', start: iso(MINUTE * i + 40_000) }]),
      0,
    ],
    ['a record of a start', agent((rows, i) => [record(i, isHit(i) ? {} : { latency_ms: 3000 }), ...rows]), 30],
    [
      'a row at the start of every call, and one at its end',
      agent((rows) => rows.flatMap((row) => [{ ...row, latency_ms: null, status: 'started' }, row])),
      0,
    ],
    [
      'a running record that a whole one follows',
      agent((rows, i) => [record(i, { status: 'running' }), ...rows, record(i, { latency_ms: 3000 })]),
      0,
    ],
    [
      'a call left running after the record ended',
      agent((rows, i) => [record(i, { latency_ms: 2000 }), rows[0], { ...rows[2], latency_ms: null }]),
      0,
    ],
  ])('%s', async (_, rows, unfinished) => {
    expect(await outcomesOf(rows)).toEqual({ Done: 100 - unfinished, ...(unfinished && { Unfinished: unfinished }) });
  });

  test('a run that went on without a call began when that call did', async () => {
    const rows = [{ run_id: 'r', step: 'plan', start: iso(0) }, span('r', 'write', 30_000, 32_000)];
    expect((await analyzed(rows)).runs).toMatchObject({ count: 1, latencyMs: { p50: 32_000 } });
  });
});

describe('lost parts', () => {
  const traced = (edit) =>
    times(100, (i) =>
      edit(
        trace(i, [
          [1, 0, 'run', 'POST /chat', 0, 3000],
          [2, 1, 'agent', 'agent', 0, 2900],
          [3, 2, 'model', 'm', 0, 1000],
        ]),
        isHit(i),
      ),
    );
  test.each([
    ['roots', traced((rows, hit) => rows.slice(hit ? 1 : 0)), { Done: 70, Root: 30 }],
    ['most roots', traced((rows, hit) => rows.slice(hit ? 0 : 2)), { Done: 30, Root: 70 }],
    ['no roots at all', traced((rows) => rows.slice(1)), { Done: 100 }],
    [
      'roots whose parent is in the calling service',
      traced(([root, ...rest], hit) => [hit ? { ...root, kind: 'span', parent_id: 'remote' } : root, ...rest]),
      { Done: 100 },
    ],
    ['cut traces', traced((rows, hit) => rows.map((row) => ({ ...row, trace_cut: hit }))), { Done: 70, Spans: 30 }],
    [
      'records',
      agent((rows, i) => (isHit(i) ? rows : [...rows, record(i, { latency_ms: 3000 })])),
      { Done: 70, Root: 30 },
    ],
    ['a few records', inSome((rows, i) => [...rows, record(i, { latency_ms: 3000 })]), { Done: 100 }],
    ['the length of model calls', inSome((rows) => [{ ...rows[0], latency_ms: 0 }]), { Done: 70, Length: 30 }],
    [
      'that of spans at different instants',
      inSome((rows) => rows.map((row) => ({ ...row, latency_ms: 0 }))),
      { Done: 70, Length: 30 },
    ],
    ['that of the last reply', inSome(lastWith(() => ({ latency_ms: 0 }))), { Done: 70, Latency: 30 }],
    ['not that of a cached one', inSome(lastWith(() => ({ latency_ms: 0, provider: 'cache' }))), { Done: 100 }],
    ['not that of a quick tool', inSome((rows) => [{ ...rows[1], latency_ms: 0 }]), { Done: 100 }],
    ['all lengths', agent((rows) => rows.map((row) => ({ ...row, latency_ms: 0 }))), { Length: 100 }],
  ])('%s', async (_, rows, outcomes) => {
    expect(await outcomesOf(rows)).toEqual(outcomes);
  });
});

describe('calls whose latency is empty', () => {
  const untimed = (rows) => rows.map(without('start'));
  const blank = (row, more) => ({ ...row, latency_ms: null, status: 'ok', ...more });
  const blankAt = (k, more) => inSome((rows) => rows.with(k, blank(rows[k], more)));
  const withStarts = (isLost) =>
    untimed(
      agent((rows, i) => rows.flatMap((row, k) => [{ ...row, latency_ms: null }, ...(isLost(i, k) ? [] : [row])])),
    );
  test.each([
    ['the last', blankAt(2), 30],
    ['the last, in a general log', blankAt(2).map((row) => ({ ...row, level: 'info' })), 30],
    ['a line of that log about a timed call', inSome((rows) => [...rows, blank(rows[2], { level: 'debug' })]), 0],
    ['one that the clock covers', blankAt(1), 0],
    ['one that a sum lacks', untimed(blankAt(1)), 30],
    ['the first of two of one step', untimed(inSome((rows) => [blank(rows[0]), ...rows])), 30],
    ['all of a run', inSome((rows) => rows.map((row) => blank(row))), 30],
    ['a step that was skipped', blankAt(2, { status: 'skipped' }), 0],
    ['a step that a cache answered', blankAt(2, { cache_hit: true }), 0],
    [
      'an event that is never timed',
      agent((rows, i) => [...rows, blank(call(`r${i}`, 'seen')), blank(call(`x${i}`, 'seen'))]),
      0,
    ],
    ['a row at the start of every call', withStarts(() => false), 0],
    ['such a row that no end follows', withStarts((i, k) => isHit(i) && k === 2), 30],
  ])('%s', async (_, rows, lacking) => {
    expect(await outcomesOf(rows)).toEqual({ Done: 100 - lacking, ...(lacking && { Latency: lacking }) });
  });
});

describe('rows without their run id', () => {
  const lacksOne = (k, apartMs) => inSome((rows) => rows.with(k, without('run_id')(rows[k])), apartMs);
  const lacksAll = inSome((rows) => rows.map(without('run_id')));
  test.each([
    ['the first of a run', lacksOne(0), { Done: 70, RunId: 30 }],
    ['the middle one', lacksOne(1), { Done: 70, RunId: 30 }],
    ['the last, among runs that overlap', lacksOne(2, 170), { Done: 70, RunId: 30 }],
    ['the last, without times', lacksOne(2).map(without('start')), { Done: 70, RunId: 30 }],
    ['whole runs', lacksAll, { Done: 70, RunId: 30 }],
    [
      'work in the background',
      agent((rows, i) => [...rows, span(undefined, 'reindex', MINUTE * i + 30_000, MINUTE * i + 31_000)]),
      { Done: 100 },
    ],
    ...[
      [299, { Done: 100 }],
      [300, { RunId: 100 }],
    ].map(([ms, outcomes]) => [
      `another tool of ${ms} ms, beside runs of 3 s`,
      agent((rows, i) => [...rows, call(undefined, 'ping', ms, { start: iso(MINUTE * i + 5000) })]),
      outcomes,
    ]),
    [
      'work in a flow of its own',
      agent((rows) => [...rows.map((row) => ({ ...row, flow: 'a' })), { ...rows[0], run_id: undefined, flow: 'b' }]),
      { Done: 100 },
    ],
  ])('%s', async (_, rows, outcomes) => {
    expect(await outcomesOf(rows)).toEqual(outcomes);
  });

  test('whole runs without times count for as many', async () => {
    expect((await outcomesOf(lacksAll.map(without('start')))).RunId).toBeGreaterThanOrEqual(30);
  });
});

describe('cancellations', () => {
  const aborted = (ms) => lastWith((i) => ({ latency_ms: ms(i), error: 'AbortError' }));
  test.each([
    ['at scattered times', inSome(aborted((i) => 100 + 80 * i)), { Done: 70, Cancelled: 30 }],
    ['at one time', inSome(aborted((i) => 5000 + i / 10)), { Done: 70, Failed: 30 }],
    [
      'at one time of the last call',
      inSome((rows, i) => [{ ...rows[0], start: iso(MINUTE * i - 90 * i) }, ...aborted(() => 5000)(rows, i).slice(1)]),
      { Done: 70, Failed: 30 },
    ],
    [
      'a pile among scattered ones',
      inSome(aborted((i) => (i % 10 === 0 ? 20_000 : 100 + 80 * i))),
      { Done: 70, Cancelled: 20, Failed: 10 },
    ],
    ['two alike', agent((rows, i) => (i < 2 ? aborted(() => 500)(rows, i) : rows)), { Done: 98, Cancelled: 2 }],
  ])('%s', async (_, rows, outcomes) => {
    expect(await outcomesOf(rows)).toEqual(outcomes);
  });

  test('hundreds of users who give up after a few seconds make no pile', async () => {
    let state = 1;
    const uniform = () => {
      state = (state * 48_271) % 2_147_483_647;
      return state / 2_147_483_647;
    };
    const rows = times(2000, (i) => call(i, 'x', 3000 * Math.exp(uniform() + uniform() - 1), { status: 'cancelled' }));
    expect(await outcomesOf(rows)).toEqual({ Cancelled: 2000 });
  });

  test('a deadline makes timeouts of its calls', async () => {
    const { step } = await analyzed(inSome(aborted(() => 5000)).map((row) => ({ ...row, provider: 'a' })));
    expect(step('write').rungs[0].timedOut).toBe(30);
  });
});

describe('runs without an answer', () => {
  const finishing = (edit) =>
    agent((rows, i) => edit([rows[0], rows[1], { ...rows[2], finish_reason: isHit(i) ? null : 'stop' }], i));
  const thenSave = (status) =>
    inSome((rows, i) => [
      ...lastWith(() => ({ status }))(rows),
      call(`r${i}`, 'save', 5, { start: iso(MINUTE * i + 3000) }),
    ]);
  test.each([
    ['no finish reason', finishing((rows) => rows), 30],
    [
      'no finish reason or usage at first',
      agent(lastWith((i) => (i < 40 ? {} : { finish_reason: 'stop', output_tokens: 9 }))),
      40,
    ],
    [
      'a logger that came to give them',
      agent(lastWith((i) => ({ finish_reason: i < 40 ? null : 'stop', output_tokens: 9 }))),
      0,
    ],
    ['no finish reason, but a status', finishing((rows) => rows.map((row) => ({ ...row, status: 'ok' }))), 0],
    [
      'no finish reason, but a root that says OK',
      finishing((rows, i) => [...rows, record(i, { latency_ms: 3000, status: 'ok' })]),
      0,
    ],
    [
      'a last call that never gives one',
      agent((rows) => [{ ...rows[0], step: 'write', finish_reason: 'tool_calls' }, rows[2]]),
      0,
    ],
    ['a step that never gives one', agent((rows) => [{ ...rows[0], finish_reason: 'stop' }, rows[2]]), 0],
    [
      'a root without one',
      agent((rows, i) => [...rows, record(i, { latency_ms: 3000, finish_reason: isHit(i) ? null : 'stop' })]),
      30,
    ],
    ['a tool after the model failed', thenSave('error'), 30],
    ['a tool after an empty reply', thenSave('empty'), 30],
    ['a model call after one that failed', inSome((rows) => [{ ...rows[0], status: 'error' }, rows[1], rows[2]]), 0],
  ])('%s', async (_, rows, failed) => {
    expect(await outcomesOf(rows)).toEqual({ Done: 100 - failed, ...(failed && { Failed: failed }) });
  });
});

describe('marks', () => {
  const model = (more) => call('r', 'm', 10, { kind: 'model', ...more });
  test.each([
    ['most replies from a cache', [model({ cache_hit: true }), model({ cache_hit: true }), model()], RunMark.Cached],
    ['a provider that is a cache', [model({ provider: 'redis_cache' })], RunMark.Cached],
    ['a ladder of tools that starts with one', [call('r', 't', 1, { provider: 'cache' })], 0],
    ['half of them', [model({ cache_hit: true }), model()], 0],
    ['only its tools', [model(), call('r', 't', 1, { cache_hit: true }), call('r', 't', 1, { cache_hit: true })], 0],
    ['a model call without a price', [model({ cost_usd: 1 }), model()], RunMark.Unpriced],
    ['a tool without one', [model({ cost_usd: 1 }), call('r', 't', 1)], 0],
    ['a failed attempt without one', [model({ status: 'error' }), model({ cost_usd: 1 })], 0],
    [
      'a record that adds up no prices',
      [model(), call('r', 'all', 10, { kind: 'run', cost_usd: 0 })],
      RunMark.Unpriced,
    ],
    ['a price on the record', [model(), call('r', 'all', 10, { kind: 'run', cost_usd: 1 })], 0],
  ])('%s', async (_, rows, mark) => {
    expect((await assembled(rows)).marks[0] & (RunMark.Cached | RunMark.Unpriced)).toBe(mark);
  });
});

describe('rows that two files share', () => {
  const inFiles = async (lists, options = {}) => {
    const files = Object.fromEntries(lists.map((rows, i) => [`${i}.log`, i % 2 ? csv(rows) : jsonl(rows)]));
    const folder = folderWith(files);
    const paths = Object.keys(files).map((name) => join(folder, name));
    const { calls, count, rows } = await loadRuns(paths, options, null);
    return { calls: calls.count, runs: count, duplicates: rows.input.skipped.duplicate ?? 0 };
  };

  test('count once, however the files overlap', async () => {
    const rows = agent((list) => [...list, list[2]]).slice(0, 40);
    await fc.assert(
      fc.asyncProperty(fc.nat(9), fc.integer({ min: 1, max: 10 }), async (from, length) => {
        const to = Math.min(10, from + length);
        const lists = [rows.slice(0, 4 * to), rows.slice(4 * from)];
        expect(await inFiles(lists)).toEqual({ calls: 40, runs: 10, duplicates: 4 * (to - from) });
        expect(await inFiles(lists, { runPerRow: true })).toMatchObject({ calls: 40, runs: 40 });
      }),
      { numRuns: 15 },
    );
  });

  test('without times may be of two runs with one id, which a note says', async () => {
    const rows = agent().map(without('start'));
    const notesOn = async (...lists) => {
      const folder = folderWith({ 'a.jsonl': jsonl(lists[0]), 'b.jsonl': jsonl(lists[1]) });
      return (await loadRuns([folder], {}, null)).rows.input.notes.join();
    };
    expect(await notesOn(rows, rows)).toContain('if ids are reused');
    expect(await notesOn(...['model', 'tool'].map((kind) => rows.filter((row) => row.kind === kind)))).toBe('');
  });

  test('need a time or a call id to show it', async () => {
    const [bare, numbered] = [[call('r', 'x', 5)], [call('r', 'x', 5, { call_id: 1 })]];
    expect(await inFiles([bare, bare])).toMatchObject({ calls: 2, duplicates: 0 });
    expect(await inFiles([numbered, numbered])).toMatchObject({ calls: 1, duplicates: 1 });
  });
});

describe('times that mislead', () => {
  const local = (row, hours) => ({
    ...row,
    start: new Date(Date.parse(row.start) + 60 * MINUTE * hours).toISOString().slice(0, -1),
  });

  test.each(['start', 'end', 'ts'])('a %s that a model, a tool and a model share is that of their run', async (key) => {
    const rows = agent((list, i) =>
      list.map((row, k) => ({ ...without('start')(row), [key]: iso(MINUTE * i + 3 * k + 1) })),
    );
    expect((await analyzed(rows)).runs).toMatchObject({ basis: 'sum', latencyMs: { p50: 3000, p99: 3000 } });
  });

  test('calls of one kind may well start together', async () => {
    const rows = agent((list) => list.map((row) => ({ ...row, kind: 'model', start: list[0].start })));
    expect((await analyzed(rows)).runs.latencyMs.p50).toBe(1000);
  });

  test.each([0, 1, 345])('rows written in one go, %i ms past a second, are added up', async (ms) => {
    const rows = agent((list, i) => list.map((row) => ({ ...without('start')(row), ts: iso(MINUTE * i + ms) })));
    expect((await analyzed(rows)).runs).toMatchObject({ basis: 'sum', latencyMs: { p50: 3000, p99: 3000 } });
  });

  test.each([2, -8, 5.75])('a step that is logged in a zone %d hours off is moved', async (hours) => {
    const { runs, input } = await analyzed(agent((rows) => rows.with(1, local(rows[1], hours))));
    expect(runs.latencyMs).toMatchObject({ p50: 3000, p99: 3000 });
    expect(input.notes.join()).toContain('without a zone');
  });

  test('two zones that no row names are refused', async () => {
    const rows = agent((list) => list.map((row, k) => local(row, k === 1 ? 2 : 0)));
    expect(await refusal(rows)).toMatch(/time zones/);
  });

  test('so are a few runs that are a whole zone too long', async () => {
    const rows = agent((list, i) => list.map((row, k) => local(row, k === 1 && i < 2 ? 2 : 0)));
    expect(await refusal(rows)).toMatch(/2 runs.*time zones/);
  });

  test('two reused ids in a hundred are the slow runs of a p99, and not of a p95', async () => {
    const rows = agent((list, i) => (i < 2 ? [...list, span(`r${i}`, 'x', 1440 * MINUTE, 1441 * MINUTE)] : list));
    expect(await refusal(rows, { percentile: 99 })).toMatch(/--run-gap/);
    expect((await analyzed(rows)).runs.latencyMs.p95).toBe(3000);
  });

  test('ids that come back the next day are refused, and either remedy settles it', async () => {
    const rows = [...agent(), ...agent().map((row) => ({ ...row, start: `${local(row, 24).start}Z` }))];
    expect(await refusal(rows)).toMatch(/--run-gap 10m.*--run-gap 25h/);
    expect((await analyzed(rows, { runGapMs: 10 * MINUTE })).runs).toMatchObject({
      count: 200,
      latencyMs: { p99: 3000 },
    });
    expect((await analyzed(rows, { runGapMs: 25 * 60 * MINUTE })).runs.count).toBe(100);
  });

  test.each([
    ['in one run of many', agent((rows, i) => (i === 0 ? [...rows, span('r0', 'x', 20 * MINUTE, 21 * MINUTE)] : rows))],
    [
      'inside a record',
      [
        span('r', 'all', 0, 30 * MINUTE, { kind: 'run' }),
        span('r', 'a', 0, 5),
        span('r', 'b', 29 * MINUTE, 30 * MINUTE),
      ],
    ],
  ])('a long gap %s is latency', async (_, rows) => {
    expect((await analyzed(rows)).slowestRuns[0].latencyMs).toBeGreaterThan(20 * MINUTE);
  });
});

describe("LiteLLM's own trace ids", () => {
  const request = (i, fromS, more) => ({
    trace_id: `00000000-0000-4000-8000-${String(i).padStart(12, '0')}`,
    call_type: 'acompletion',
    model: 'm',
    status: 'success',
    startTime: T0 / 1000 + fromS + 0.25,
    endTime: T0 / 1000 + fromS + 1.25,
    ...more,
  });
  // Two runs of two requests, of which the second falls back.
  const rows = [0, 100].flatMap((at) => [
    request(at, at),
    request(at + 1, at + 1, { status: 'failure' }),
    request(at + 1, at + 2, { model: 'n' }),
  ]);

  test('are refused', async () => {
    expect(await refusal(rows)).toMatch(/litellm_trace_id.*--run-gap.*--run-per-row/);
  });

  test.each([
    [{ runPerRow: true }, { count: 4, failed: 0, latencyMs: { p95: 2000 } }],
    [{ runGapMs: 30_000 }, { count: 2, failed: 0, latencyMs: { p95: 3000 } }],
  ])('keep the attempts of a request together under %o', async (options, runs) => {
    expect((await analyzed(rows, options)).runs).toMatchObject(runs);
  });

  test("beside the caller's ids are rows that lack theirs", async () => {
    const own = [0, 1].map((at) => request(0, 500 + at, { trace_id: 'run-1' }));
    expect(await outcomesOf([...rows, ...own])).toEqual({ Done: 1, RunId: 2 });
  });

  test('are run ids once one of them holds two calls', async () => {
    expect((await analyzed([...rows, request(0, 1)])).runs.count).toBe(4);
  });
});

test('a run id for each call is noted, and the remedy finds the runs', async () => {
  const rows = agent().map((row, i) => ({ ...row, run_id: `c${i}` }));
  expect((await analyzed(rows)).input.notes.join()).toContain('--field run=none --run-gap 30s');
  const { runs } = await analyzed(rows, { fields: { run: 'none' }, runGapMs: 30_000 });
  expect(runs).toMatchObject({ count: 100, latencyMs: { p50: 3000 } });
});

test.each([
  [1999, { model: 1501, tool: 1499 }],
  [1500, { model: 3000, tool: 0 }],
])(
  'a tool beside a stream of 2 s, from 0.5 s to %i ms, holds it open only if they end together',
  async (toMs, timeMs) => {
    const rows = trace(0, [
      [1, 0, 'run', 'chat', 0, 3000],
      [2, 1, 'model', 'm', 0, 2000],
      [3, 1, 'tool', 'search', 500, toMs],
      [4, 1, 'model', 'm', 2000, 3000],
    ]);
    expect((await analyzed(rows)).timeMs).toMatchObject(timeMs);
  },
);
