import { describe, expect, test } from 'vitest';
import { analyzed, csv } from '../support/analyze.js';
import { iso, T0 } from '../support/ledgers.js';
import { rowsOf } from './support.js';

const OPENAI_USAGE = {
  prompt_tokens: 100,
  completion_tokens: 20,
  prompt_tokens_details: { cached_tokens: 60 },
  completion_tokens_details: { reasoning_tokens: 5 },
};
const TOKENS = [100, 20, 60, 5];

describe('LiteLLM', () => {
  const request = (more) => ({
    trace_id: 't',
    call_type: 'acompletion',
    model: 'm',
    status: 'success',
    startTime: T0 / 1000,
    endTime: T0 / 1000 + 2,
    completionStartTime: T0 / 1000 + 2,
    ...more,
  });
  const rungsOf = async (...rows) => (await rowsOf(rows.map(request))).map(({ provider }) => provider);

  test('gives tokens, cache hits and rate limits, and no first token without streaming', async () => {
    const rows = await rowsOf([
      request({ prompt_tokens: 100, completion_tokens: 20, metadata: { usage_object: OPENAI_USAGE } }),
      request({ cache_hit: 'True', completionStartTime: T0 / 1000 + 0.5 }),
      request({ status: 'failure', prompt_tokens: 0, error_information: { error_class: 'RateLimitError' } }),
    ]);
    expect(rows).toMatchObject([
      { tokens: TOKENS, model: 'm', ttftMs: undefined, marks: [] },
      { marks: ['CacheHit'], ttftMs: 500 },
      { status: 'Error', marks: expect.arrayContaining(['RateLimited']), tokens: Array(4).fill(undefined) },
    ]);
  });

  test('gives no price for the 0 that it writes for a model that it does not know', async () => {
    const free = (more) => request({ response_cost: 0, prompt_tokens: 100, ...more });
    const rows = await rowsOf([free(), free({ cache_hit: true }), free({ status: 'failure', prompt_tokens: 0 })]);
    expect(rows.map(({ costUsd }) => costUsd)).toEqual([undefined, 0, 0]);
  });

  test('names a deployment only where its model has several', async () => {
    const rungs = await rungsOf({ model_id: 'east' }, { model_id: 'west' }, { model: 'n', model_id: 'x' });
    expect(rungs).toEqual(['m@east', 'm@west', 'n']);
  });

  test('names a deployment with a hashed id by its address, without secrets', async () => {
    const at = (digit, api_base) => ({ model_id: digit.repeat(64), api_base });
    const rungs = await rungsOf(
      at('a', 'https://me:SECRET@east.example/v1?key=SECRET'),
      at('a', ''),
      at('b', 'https://gateway.example/west/SECRET'),
      at('c', 'https://one.example/sk-SECRETSECRETSECRETSECRET'),
      at('d', 'https://one.example'),
    );
    expect(rungs).toEqual([
      'm@east.example',
      'm@east.example',
      'm@gateway.example/west',
      'm@one.example-cccccc',
      'm@one.example-dddddd',
    ]);
  });

  test('measures no run from the spend log, however many calls its session has', async () => {
    const rows = [0, 1].map((i) => request({ request_id: `r${i}`, session_id: 's', spend: 0.1, model: `m${i}` }));
    expect((await analyzed(rows)).runs).toMatchObject({ total: 1, unmeasured: 1 });
  });

  test('marks the rows of the spend log, which has only the attempts that answered', async () => {
    expect((await rowsOf([request({ request_id: 'r', spend: 0.1 })]))[0].marks).toEqual(['AnswerOnly']);
  });
});

test("Langfuse's CSV has its dates quoted twice and its usage as JSON text", async () => {
  const observation = {
    id: '1',
    traceId: 't',
    parentObservationId: 'p',
    type: 'GENERATION',
    name: 'ChatOpenAI',
    model: 'm',
    startTime: JSON.stringify(iso(0)),
    endTime: JSON.stringify(iso(900)),
    completionStartTime: JSON.stringify(iso(200)),
    metadata: '{"langgraph_node":"write"}',
    usageDetails: '{"input":40,"input_cached_tokens":60,"output":15,"output_reasoning_tokens":5}',
  };
  expect(await rowsOf(csv([observation]))).toMatchObject([
    { step: 'write', provider: 'm', latencyMs: 900, ttftMs: 200, tokens: TOKENS },
  ]);
});

test('LangSmith gives the node and the tokens of a model run, and takes an interrupt for no failure', async () => {
  const run = (more) => ({ trace_id: 't', parent_run_id: 'p', start_time: iso(0), end_time: iso(900), ...more });
  const usage_metadata = {
    input_tokens: 100,
    output_tokens: 20,
    input_token_details: { cache_read: 60 },
    output_token_details: { reasoning: 5 },
  };
  const metadata = { langgraph_node: 'write', ls_model_name: 'm', usage_metadata };
  const rows = await rowsOf([
    run({ id: '1', run_type: 'llm', name: 'ChatOpenAI', extra: { metadata } }),
    run({ id: '2', run_type: 'chain', name: 'write', extra: { metadata }, error: 'GraphInterrupt(())' }),
  ]);
  expect(rows).toMatchObject([
    { kind: 'Model', step: 'write', model: 'm', tokens: TOKENS },
    { kind: 'Agent', scope: 'write', status: 'Ok', tokens: Array(4).fill(undefined) },
  ]);
});

test('the OpenAI Agents SDK gives the names of agents, and tokens as Python and JavaScript write them', async () => {
  const span = (id, span_data) => ({
    id,
    trace_id: 't',
    parent_id: 'p',
    started_at: iso(0),
    ended_at: iso(9),
    span_data,
  });
  const counts = { input_tokens: 100, output_tokens: 20 };
  const details = { input_tokens_details: { cached_tokens: 60 }, output_tokens_details: { reasoning_tokens: 5 } };
  const rows = await rowsOf([
    span('1', { type: 'agent', name: 'critic' }),
    span('2', { type: 'response', usage: { ...counts, ...details } }),
    span('3', { type: 'generation', model: 'm', usage: { ...counts, details } }),
  ]);
  expect(rows).toMatchObject([{ scope: 'critic' }, { tokens: TOKENS }, { tokens: TOKENS, model: 'm' }]);
});

test("Frugal's responses are one step, whichever provider won", async () => {
  const response = (provider_used) => ({ results: [{}], provider_used, cost_usd: 0, latency_ms: 400 });
  const { steps } = await analyzed([response('a'), response('b')]);
  expect(steps).toMatchObject([{ name: 'search', calls: 2 }]);
});

describe('MLflow', () => {
  const span = (span_id, parent_span_id, name, from, to, attributes) => ({
    trace_id: 'AAAA',
    span_id,
    parent_span_id,
    name,
    start_time_unix_nano: (T0 + from) * 1e6,
    end_time_unix_nano: (T0 + to) * 1e6,
    status: { code: 'STATUS_CODE_OK' },
    attributes: Object.fromEntries(Object.entries(attributes).map(([key, value]) => [key, JSON.stringify(value)])),
  });
  const trace = {
    info: { trace_id: 'tr-1', request_time: iso(0), state: 'OK' },
    data: {
      spans: [
        span('a', null, 'agent', 0, 3000, { 'mlflow.spanType': 'AGENT' }),
        span('b', 'a', 'draft', 0, 2000, {
          'mlflow.spanType': 'CHAT_MODEL',
          'mlflow.llm.model': 'm',
          'mlflow.chat.tokenUsage': { input_tokens: 100, output_tokens: 20, total_tokens: 120 },
        }),
        span('c', 'a', 'search', 2000, 2500, { 'mlflow.spanType': 'TOOL' }),
      ],
    },
  };
  const listing = { trace_id: 'tr-1', state: 'TraceState.ERROR', request_time: T0, execution_duration: 3000 };

  test.each([
    ['JSON', [trace]],
    ['CSV', csv([{ ...listing, trace: JSON.stringify(trace) }])],
  ])('gives its spans from %s', async (_, ledger) => {
    expect((await rowsOf(ledger)).slice(1)).toMatchObject([
      { run: 'tr-1', kind: 'Model', step: 'draft', model: 'm', tokens: [100, 20, undefined, undefined] },
      { run: 'tr-1', kind: 'Tool', step: 'search', latencyMs: expect.closeTo(500, 1) },
    ]);
  });

  test('gives the spans of a CSV that has them only as Python prints them', async () => {
    const spans = `[{'span_id': 'a', 'parent_span_id': None, 'name': 'search', 'start_time_unix_nano': ${T0}000000,
      'end_time_unix_nano': ${T0 + 500}000000, 'attributes': {'mlflow.spanType': '"TOOL"'}}]`;
    expect(await rowsOf(csv([{ ...listing, spans }]))).toMatchObject([{ kind: 'Tool', step: 'search' }]);
  });

  test('gives the runs of a CSV without spans', async () => {
    expect(await rowsOf(csv([listing]))).toMatchObject([{ kind: 'Run', latencyMs: 3000, status: 'Error' }]);
  });
});

test('a CSV cell that holds a whole usage object gives its counts', async () => {
  const rows = await rowsOf(csv([{ run_id: 'r', latency_ms: 5, model: 'm', usage: JSON.stringify(OPENAI_USAGE) }]));
  expect(rows[0].tokens).toEqual(TOKENS);
});

test("each row of Langfuse's table of traces is a run, though they share a session", async () => {
  const traces = ['a', 'b'].map((id) => ({
    id,
    timestamp: `"${iso(0)}"`,
    sessionId: 's',
    bookmarked: false,
    latency: 1.5,
  }));
  expect((await analyzed(csv(traces), { unit: 's' })).runs).toMatchObject({ count: 2, latencyMs: { p50: 1500 } });
});
