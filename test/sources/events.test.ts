import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { analyze } from '../../src/api/analyze.js';
import { analyzed, csv } from '../support/analyze.js';
import { budgetJson } from '../support/cli.js';
import { iso, jsonl, T0, times } from '../support/ledgers.js';
import { rowsOf } from './support.js';

// A model call of 900 ms, a search of 500 ms and a model call of 1 s, in a run of 2,420 ms.
const CALLS = [
  [true, 0, 900],
  [false, 910, 1410],
  [true, 1420, 2420],
];
/** The events of that run. `spell` gives the fields that say what an event is. */
const logOf = (spell, stamp = (ms) => ({ time: iso(ms) })) =>
  CALLS.flatMap(([isModel, ...instants], call) =>
    instants.map((ms, isEnd) => ({ ...stamp(ms), run_id: 'r', ...spell(isModel, isEnd, call) })),
  );
const named =
  (key, ...words) =>
  (isModel, isEnd) => ({
    [key]: words[(isModel ? 0 : 2) + isEnd],
    tool: isModel ? undefined : 'search',
  });
const PLAIN = named('event', 'llm_start', 'llm_end', 'tool_start', 'tool_end');
const typed =
  (key, ...words) =>
  (isModel, isEnd) => ({
    type: isModel ? 'llm_call' : 'tool_call',
    name: isModel ? 'think' : 'search',
    [key]: words[isEnd],
  });
const event = (ms, name, more) => ({ ts: iso(ms), run_id: 'r', event: name, ...more });

test.each([
  ['suffixes', logOf(PLAIN)],
  ['callbacks', logOf(named('event', 'on_chat_model_start', 'on_llm_end', 'on_tool_start', 'on_tool_end'))],
  ['requests and responses', logOf(named('type', 'llm.request', 'llm.response', 'tool.call', 'tool.result'))],
  ['hooks', logOf(named('hook_event_name', 'BeforeModel', 'AfterModel', 'PreToolUse', 'PostToolUse'))],
  ['constants', logOf(named('eventType', 'LLM_CALL_STARTED', 'LLM_CALL_COMPLETED', 'TOOL_BEGIN', 'TOOL_DONE'))],
  ['messages', logOf(named('msg', 'Calling LLM', 'LLM call finished in 1s', 'Starting tool', 'Finished tool'))],
  ['words without a break', logOf(named('event', 'llmstart', 'llmend', 'toolstart', 'toolend'))],
  ['sending and closing', logOf(named('event', 'llm_prompt_sent', 'llm_received', 'tool:open', 'tool:close'))],
  ['a column of any name', logOf(named('what', 'llm_start', 'llm_end', 'tool_start', 'tool_end'))],
  ['a column of any name, in CSV', csv(logOf(typed('lifecycle', 'start', 'complete')))],
  ['a time of any name', logOf(PLAIN, (ms) => ({ occurred_at: iso(ms) }))],
  ['the time since the run began', logOf(PLAIN, (ms) => ({ elapsed_ms: ms }))],
  ['that time beside a date', logOf(PLAIN, (ms) => ({ ts: iso(ms), elapsed_s: ms / 1000 }))],
  [
    "a logger's name",
    logOf((isModel, isEnd) => ({
      levelname: 'INFO',
      name: 'app',
      message: `${isEnd ? 'Finished' : 'Starting'} ${isModel ? 'LLM' : 'search'}`,
    })),
  ],
  [
    'each call told twice',
    [...logOf(PLAIN), ...logOf(named('event', 'llm_request', 'llm_response', 'tool_call', 'tool_result'))],
  ],
  ['a call that is asked for and then starts', [event(905, 'tool_call', { tool: 'search' }), ...logOf(PLAIN)]],
  ['a column for the phase', logOf(typed('phase', 'begin', 'end'))],
  ['a status', logOf(typed('status', 'started', 'success'))],
  [
    'the name of the tool',
    logOf((isModel, isEnd) => ({ event: `${isModel ? 'llm' : 'search'}:${isEnd ? 'end' : 'start'}` })),
  ],
  [
    'a name on the start alone',
    logOf((isModel, isEnd) => ({ ...PLAIN(isModel, isEnd), ...(isEnd && { tool: undefined }) })),
  ],
  ['an id for each event', logOf((isModel, isEnd, call) => ({ ...PLAIN(isModel, isEnd), id: `e${2 * call + isEnd}` }))],
  ['a wrapper', logOf((...args) => ({ extra: PLAIN(...args) }))],
  ['epoch seconds', logOf(PLAIN, (ms) => ({ t: (T0 + ms) / 1000 }))],
  ['offsets', logOf(PLAIN, (ms) => ({ timestamp_ms: ms }))],
  ['the newest first', logOf(PLAIN).reverse()],
  ['CSV', csv(logOf(PLAIN))],
  ['an indented list', JSON.stringify(logOf(PLAIN), null, 2)],
  ['a list inside its run', JSON.stringify({ run_id: 'r', events: logOf(PLAIN).map(({ run_id, ...rest }) => rest) })],
  ['other lines between', [event(-9000, 'server_started'), ...logOf(PLAIN), event(5, 'llm_token'), event(6, 'note')]],
])('events with %s give the known run', async (_, ledger) => {
  const { runs, timeMs, step, input } = await analyzed(ledger);
  expect([runs.count, runs.latencyMs.p50, timeMs.model, timeMs.tool]).toEqual([1, 2420, 1900, 500]);
  expect([step('search').calls, input.used]).toEqual([1, 3]);
});

test('a tool_call that never has a result is no call that hangs, but its run lasts until then', async () => {
  const ledger = logOf(named('event', 'llm_start', 'llm_end', 'tool_call', 'tool_call'));
  const { runs, chain } = await analyzed([...ledger, event(3000, 'tool_call')]);
  expect([runs.count, runs.latencyMs.p50, chain.calls.p50]).toEqual([1, 3000, 2]);
});

test('a clock that --field names gives the times', async () => {
  const ledger = logOf(PLAIN, (ms) => ({ monotonic: 50 + ms / 1000 }));
  const { runs } = await analyzed(ledger, { fields: { timestamp: 'monotonic' }, unit: 's' });
  expect(runs.latencyMs.p50).toBe(2420);
});

test('a failure counts though its start was not logged', async () => {
  const rows = await rowsOf([...logOf(PLAIN), event(2500, 'failed', { step: 'save' }), event(2600, 'run_failed')]);
  expect(rows.slice(3)).toMatchObject([
    { step: 'save', status: 'Error' },
    { kind: 'Run', status: 'Error' },
  ]);
});

test.each(['start', 'ts'])(
  'a ledger with a %s, of which a few rows are also logged as running, stays a ledger',
  async (key) => {
    const row = (i, more) => ({ run_id: `r${i}`, step: 'search', [key]: iso(1000 * i), ...more });
    const ledger = [row(0, { status: 'running' }), ...times(5, (i) => row(i, { status: 'ok', latency_ms: 100 }))];
    expect((await analyzed(ledger)).input.formats).toEqual(['JSONL']);
  },
);

test('a node frames the calls inside it, but steps that overlap run in parallel', async () => {
  const pair = (word, from, to, more) => [event(from, `${word}_start`, more), event(to, `${word}_end`, more)];
  const rows = await rowsOf([
    ...pair('swarm', 0, 900),
    ...[...pair('node', 10, 400, { node: 'plan' }), ...pair('llm', 20, 390)],
    ...[...pair('step', 400, 800, { step: 'fetch' }), ...pair('step', 410, 500, { step: 'look_up' })],
  ]);
  expect(rows).toMatchObject([
    { kind: 'Run' },
    { kind: 'Agent', scope: 'plan' },
    { kind: 'Model' },
    { kind: 'Tool', step: 'fetch' },
    { kind: 'Tool', step: 'look_up' },
  ]);
});

test('starts are found behind a long first record that has its own latency', () => {
  const event = (run_id, name, ms, more) => ({ time: iso(ms), run_id, event: name, tool: 'search', ...more });
  const ended = (id, ms, more) => event(id, 'tool_end', ms, { latency_ms: 100, ...more });
  // The first 30 of 100 runs never end.
  const runs = times(100, (i) => [
    event(`r${i}`, 'tool_start', 10_000 * (i + 1)),
    ...(i < 30 ? [] : [ended(`r${i}`, 10_000 * (i + 1) + 100)]),
  ]);
  const log = jsonl([ended('earlier', 0, { output: 'x'.repeat(20_000) }), ...runs.flat()]);
  const { status, report } = budgetJson(['analyze', 'log.jsonl', '--budget', '1s'], { files: { 'log.jsonl': log } });
  expect([status, report.flows[0].runs.unmeasured]).toEqual([1, 30]);
});

test('records in memory pair up too', async () => {
  const { flows } = await analyze({ records: logOf(PLAIN) }, { design: false });
  expect(flows[0].runs.latencyMs.p50).toBe(2420);
});

test('parallel calls of interleaved runs get their own ends by id, in any order of lines', async () => {
  const call = fc.record({ run: fc.nat(2), from: fc.nat(500), ms: fc.integer({ min: 1, max: 500 }) });
  const property = fc.asyncProperty(fc.array(call, { minLength: 1, maxLength: 12 }), fc.nat(), async (calls, turn) => {
    const events = calls.flatMap(({ run, from, ms }, i) => {
      const ids = { run_id: `r${run}`, user_id: 'u', tool_call_id: `c${i}`, tool: 'fetch' };
      return [event(from, 'tool_start', ids), event(from + ms, 'tool_end', ids)];
    });
    const cut = turn % events.length;
    const rows = await rowsOf([...events.slice(cut), ...events.slice(0, cut)]);
    expect(rows.map(({ run, latencyMs }) => `${run} ${latencyMs}`).sort()).toEqual(
      calls.map(({ run, ms }) => `r${run} ${ms}`).sort(),
    );
  });
  await fc.assert(property, { numRuns: 40 });
});

test('without ids, parallel calls get their ends by name', async () => {
  const tool = (ms, phase, name) => event(ms, `tool_${phase}`, { tool: name });
  const rows = await rowsOf([
    tool(0, 'start', 'a'),
    tool(10, 'start', 'b'),
    tool(30, 'end', 'b'),
    tool(90, 'end', 'a'),
  ]);
  expect(rows).toMatchObject([
    { step: 'a', latencyMs: 90 },
    { step: 'b', latencyMs: 20 },
  ]);
});

test('an end gives its status and tokens, and a bare error ends the call that was running', async () => {
  const rows = await rowsOf([
    ...[event(0, 'llm_start'), event(100, 'llm_timeout'), event(200, 'llm_start'), event(400, 'error')],
    ...[event(500, 'llm_start', { model: 'm' }), event(800, 'llm_end', { usage: { completion_tokens: 7 } })],
  ]);
  expect(rows).toMatchObject([
    { status: 'Timeout', latencyMs: 100 },
    { status: 'Error', latencyMs: 200 },
    { model: 'm', latencyMs: 300, tokens: [undefined, 7, undefined, undefined] },
  ]);
});

test.each([
  ['start and never end', 0, -1],
  ['end and never started', 1, undefined],
])('calls that %s keep the gate from passing', async (_, from, to) => {
  const ledger = times(60, (i) => {
    const events = logOf(PLAIN, (ms) => ({ time: iso(60_000 * i + ms) })).map((one) => ({ ...one, run_id: `r${i}` }));
    return i % 3 ? events : events.slice(from, to);
  });
  expect((await analyzed(ledger, { budgetMs: 5000 })).ids).toContain('unmeasured-runs');
});

test('a call that starts in one file and ends in the next is whole', () => {
  const log = logOf(PLAIN);
  const files = { 'a.log': jsonl(log.slice(0, 3)), 'b.log': jsonl(log.slice(3)) };
  expect(budgetJson('analyze a.log b.log', { files }).report.flows[0].timeMs).toMatchObject({ model: 1900, tool: 500 });
});

test('the start and end of a run frame it, and mark the runs of a log without ids', async () => {
  const ledger = times(3, (i) => {
    const stamp = (ms) => ({ time: iso(10_000 * i + ms) });
    const calls = logOf(PLAIN, stamp).map(({ run_id, ...rest }) => rest);
    return [{ ...stamp(-80), event: 'run_start' }, ...calls, { ...stamp(2920), event: 'run_end' }];
  });
  const { runs, chain } = await analyzed(ledger);
  expect([runs.count, runs.latencyMs.p50, chain.calls.p50]).toEqual([3, 3000, 3]);
});

test("LangChain's callbacks, with a run id for each call, are one run under their chain", async () => {
  const calls = logOf((isModel, isEnd, call) => ({
    ...PLAIN(isModel, isEnd),
    run_id: `c${call}`,
    parent_run_id: 'node',
  }));
  const chain = (from, to, more) => [event(from, 'chain_start', more), event(to, 'chain_end', more)];
  const node = chain(0, 2420, { run_id: 'node', parent_run_id: 'r', name: 'research' });
  const { runs, chain: measured } = await analyzed([...chain(-80, 2920, { name: 'graph' }), ...node, ...calls]);
  expect([runs.count, runs.latencyMs.p50, measured.calls.p50]).toEqual([1, 3000, 3]);
});

describe('a Claude Code transcript', () => {
  const line = (ms, type, message, more) => ({
    parentUuid: null,
    uuid: `u${ms}`,
    timestamp: iso(ms),
    type,
    message,
    ...more,
  });
  const user = (ms, content, more) => line(ms, 'user', { content }, more);
  const usage = { input_tokens: 10, cache_read_input_tokens: 60, cache_creation_input_tokens: 30, output_tokens: 2 };
  const reply = (ms, id, block, more) =>
    line(ms, 'assistant', { id, model: 'm', content: [block], usage, stop_reason: null, ...more });
  const TEXT = { type: 'text', text: 'x' };
  const use = (id, name) => ({ type: 'tool_use', id, name });
  const result = (ms, tool_use_id) => user(ms, [{ type: 'tool_result', tool_use_id }]);
  const TURN = [
    { type: 'summary', summary: 'x' },
    user(0, 'x'),
    reply(1000, 'a', TEXT),
    reply(1500, 'a', use('t', 'Task')),
    user(1600, 'x', { isSidechain: true }),
    result(4000, 't'),
    reply(6000, 'b', TEXT, { stop_reason: 'end_turn', usage: { ...usage, output_tokens: 20 } }),
  ];

  test('has a call for each reply and each tool, and no output count from early in a stream', async () => {
    expect(await rowsOf(TURN)).toMatchObject([
      { kind: 'Run', latencyMs: 6000 },
      { kind: 'Model', step: 'm', latencyMs: 1500, tokens: [100, undefined, 60, undefined] },
      { kind: 'Tool', step: 'Task', latencyMs: 2500 },
      { kind: 'Model', latencyMs: 2000, tokens: [100, 20, 60, undefined] },
    ]);
  });

  test("is read from a folder that also has a sub-agent's file and a resumed copy", () => {
    const own = TURN.map((one) => ({ ...one, isSidechain: true, toolUseResult: { durationMs: 5 } }));
    const files = { 'p/a.jsonl': jsonl(TURN), 'p/b.jsonl': jsonl(TURN), 'p/a/subagents/agent-1.jsonl': jsonl(own) };
    const { runs, chain } = budgetJson('analyze p', { files }).report.flows[0];
    expect([runs.count, chain.calls.p50]).toEqual([1, 3]);
  });

  test('is known by its replies where the links between lines were removed', async () => {
    const trimmed = TURN.map(({ parentUuid, uuid, ...rest }) => ({ ...rest, sessionId: 's' }));
    expect((await rowsOf(trimmed)).map(({ latencyMs }) => latencyMs)).toEqual([6000, 1500, 2500, 2000]);
  });

  describe('with sub-agents', () => {
    const task = (id, subagent_type, prompt) => ({ ...use(id, 'Task'), input: { subagent_type, prompt } });
    /** Its prompt, a reply, a search of 500 ms and a last reply, each of which follows the one before. */
    const subAgent = (from, prompt) =>
      [
        user(from, prompt),
        reply(from + 300, `a${from}`, use(`grep${from}`, 'Grep')),
        result(from + 800, `grep${from}`),
        reply(from + 1500, `b${from}`, TEXT),
      ].map((one, i, all) => ({ ...one, isSidechain: true, parentUuid: all[i - 1]?.uuid ?? null }));
    const callsOf = ({ steps }) => Object.fromEntries(steps.map(({ name, calls }) => [name, calls]));

    test('gives parallel ones among its own lines their calls, by their prompts', async () => {
      const mixed = [...subAgent(1010, 'second'), ...subAgent(1020, 'first')];
      const rows = await rowsOf([
        ...[
          user(0, 'x'),
          reply(900, 'a', task('t', 'Explore', 'first')),
          reply(1000, 'a', task('u', 'Plan', 'second')),
        ],
        ...mixed.sort((a, b) => a.timestamp.localeCompare(b.timestamp)),
        ...[result(2600, 't'), result(2600, 'u'), reply(3000, 'b', TEXT)],
      ]);
      const calls = (step) => [
        { kind: 'Agent', scope: step, latencyMs: 1500 },
        { kind: 'Model', step, latencyMs: 300 },
        { step: 'Grep', latencyMs: 500 },
        { kind: 'Model', step, latencyMs: 700 },
      ];
      expect(rows.slice(5)).toMatchObject([...calls('Explore'), ...calls('Plan')]);
      expect(rows[4]).toMatchObject({ kind: 'Model', latencyMs: 400 });
    });

    test.each([
      ['p/s/subagents/agent-7.jsonl', 2600, { m: 2, Explore: 2, Grep: 1 }],
      ['p/agent-7.jsonl', 2600, { m: 2, Explore: 2, Grep: 1 }],
      ['p/agent-7.jsonl', 1020, { m: 2, Task: 1 }],
    ])('reads %s once, if it ran while its tool call waited (until %i)', (path, endMs, calls) => {
      const ended = { ...result(endMs, 't'), sessionId: 's', toolUseResult: { agentId: '7' } };
      const main = [user(0, 'x'), reply(1000, 'a', task('t', 'Explore')), ended, reply(3000, 'b', TEXT)];
      const files = { 'p/s.jsonl': jsonl(main), [path]: jsonl(subAgent(1010, 'x')) };
      const [flow] = budgetJson('analyze p', { files }).report.flows;
      expect([flow.runs.count, flow.runs.latencyMs.p50, callsOf(flow)]).toEqual([1, 3000, calls]);
    });
  });

  test('has a run for each turn, without the time between turns or the commands that ask the model nothing', async () => {
    const rows = await rowsOf([
      ...TURN,
      user(50_000, '<command-name>/cost</command-name>'),
      ...[user(60_000, [TEXT]), user(60_001, 'x', { isMeta: true }), reply(61_000, 'c', use('q', 'AskUserQuestion'))],
      ...[result(90_000, 'q'), user(92_000, [{ type: 'text', text: '[Request interrupted by user]' }])],
      ...[user(100_000, 'x'), { ...reply(103_000, 'd', TEXT, { model: '<synthetic>' }), isApiErrorMessage: true }],
      ...[user(200_000, 'x'), reply(201_000, 'e', use('open', 'Bash'))],
    ]);
    expect(rows.filter(({ kind }) => kind === 'Run')).toMatchObject([
      { latencyMs: 6000, status: 'Ok' },
      { latencyMs: 32_000, status: 'Cancelled' },
      { latencyMs: 3000, status: 'Error' },
      { latencyMs: undefined, marks: ['Running'] },
    ]);
    expect(rows.filter(({ kind }) => kind === 'Human')).toMatchObject([{ latencyMs: 29_000 }]);
  });
});
