import { describe, expect, test } from 'vitest';
import { analyzed } from '../support/analyze.js';
import { iso } from '../support/ledgers.js';
import { chat, otlp, otlpAttributes, rowsOf } from './support.js';

const rowOf = async (span) => (await rowsOf([otlp(span)]))[0];
const LLM = { 'openinference.span.kind': 'LLM' };
const GENERATION = { 'langfuse.observation.type': 'generation' };
const node = (name, namespace = `${name}:1`) => ({
  metadata: JSON.stringify({ langgraph_node: name, langgraph_checkpoint_ns: namespace }),
});

test.each([
  ['a bare model with tokens', { model: 'm', prompt_tokens: 100, completion_tokens: 20 }],
  ['llm.model', { 'llm.model': 'm', 'llm.usage.input_tokens': 100, 'llm.usage.output_tokens': 20 }],
  [
    'Genkit',
    {
      'genkit:metadata:subtype': 'model',
      'genkit:name': 'm',
      'genkit:output': JSON.stringify({
        text: '"usage":{"inputTokens":1}',
        usage: { inputTokens: 100, outputTokens: 20 },
      }),
    },
  ],
])('%s makes a model call', async (_, attributes) => {
  expect(await rowOf({ attributes })).toMatchObject({
    kind: 'Model',
    model: 'm',
    tokens: [100, 20, undefined, undefined],
  });
});

test('a bare model makes a model call only of a span that seems one, and tool.name makes a tool call', async () => {
  const spans = [
    ['llm_request', { model: 'm' }],
    ['save', { model: 'User' }],
    ['x', { 'tool.name': 'search' }],
  ];
  const rows = await rowsOf([otlp(...spans.map(([name, attributes]) => ({ name, attributes })))]);
  expect(rows.map(({ kind }) => kind)).toEqual(['Model', 'Other', 'Tool']);
});

describe('a call of 100 input tokens, 60 of them cached, and 20 output tokens, 5 of them reasoning', () => {
  test.each([
    [
      'GenAI',
      chat('m', {
        'gen_ai.usage.input_tokens': 100,
        'gen_ai.usage.output_tokens': 20,
        'gen_ai.usage.cache_read.input_tokens': 60,
        'gen_ai.usage.reasoning.output_tokens': 5,
      }),
    ],
    [
      'OpenLLMetry, with the cache counted apart',
      chat('m', {
        'gen_ai.usage.prompt_tokens': 10,
        'gen_ai.usage.completion_tokens': 20,
        'gen_ai.usage.cache_read_input_tokens': 60,
        'gen_ai.usage.cache_creation_input_tokens': 30,
        'gen_ai.usage.reasoning_tokens': 5,
      }),
    ],
    [
      'OpenInference',
      {
        ...LLM,
        'llm.token_count.prompt': 100,
        'llm.token_count.completion': 20,
        'llm.token_count.prompt_details.cache_read': 60,
        'llm.token_count.completion_details.reasoning': 5,
      },
    ],
    [
      'the AI SDK',
      {
        'ai.operationId': 'ai.streamText.doStream',
        'ai.usage.inputTokens': 100,
        'ai.usage.outputTokens': 20,
        'ai.usage.cachedInputTokens': 60,
        'ai.usage.reasoningTokens': 5,
      },
    ],
    [
      'Langfuse, with each token under one key',
      {
        ...GENERATION,
        'langfuse.observation.usage_details':
          '{"input":30,"input_cached_tokens":60,"input_cache_creation":10,"output":15,"output_reasoning_tokens":5,"total":120}',
      },
    ],
    [
      'Langfuse, with details inside the counts',
      {
        ...GENERATION,
        'langfuse.observation.usage_details':
          '{"input":100,"input_cache_read":60,"output":20,"output_reasoning":5,"total":120}',
      },
    ],
  ])('is read from %s', async (_, attributes) => {
    expect((await rowOf({ attributes })).tokens).toEqual([100, 20, 60, 5]);
  });

  test('is not counted again on the agent that adds up its calls', async () => {
    const attributes = chat('m', { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.usage.input_tokens': 100 });
    expect(await rowOf({ attributes })).toMatchObject({ kind: 'Agent', tokens: Array(4).fill(undefined) });
  });
});

test.each([
  ['ask m', chat('m', { 'gen_ai.operation.name': 'ask' }), { kind: 'Model', step: 'm', model: 'm', provider: 'm' }],
  ['rerank r', chat('r', { 'gen_ai.operation.name': 'rerank' }), { kind: 'Model', step: 'r' }],
  ['draft', chat('m', { 'gen_ai.provider.name': 'openai' }), { step: 'draft', provider: 'm' }],
  ['chat m', chat('m', { 'budget.provider': 'cheap' }), { model: 'm', provider: 'cheap' }],
  ['ChatOpenAI', { ...LLM, ...node('write') }, { step: 'write', scope: 'write', marks: ['StepNamed'] }],
  ['ChatOpenAI', { ...LLM, ...node('write'), 'budget.step': 'mine' }, { step: 'mine', scope: 'write' }],
  ['ChatOpenAI', { ...LLM, ...node('agent', 'researcher:1|agent:2') }, { step: 'researcher' }],
  ['search', { 'openinference.span.kind': 'TOOL', ...node('tools') }, { kind: 'Tool', step: 'search', scope: 'tools' }],
  ['rerank', { 'openinference.span.kind': 'CHAIN', ...node('rerank') }, { kind: 'Agent', scope: 'rerank' }],
  ['__start__', { 'openinference.span.kind': 'CHAIN', ...node('__start__') }, { kind: 'Other', scope: undefined }],
  ['invoke_agent critic', { 'gen_ai.operation.name': 'invoke_agent' }, { kind: 'Agent', scope: 'critic' }],
  ['invoke_agent m', chat('m', { 'gen_ai.operation.name': 'invoke_agent' }), { kind: 'Agent', scope: undefined }],
  ['ai.generateText', { 'ai.operationId': 'ai.generateText', 'ai.model.id': 'm' }, { kind: 'Other' }],
  ['ai.generateText', { 'ai.operationId': 'ai.generateText', 'ai.telemetry.functionId': 'sum' }, { scope: 'sum' }],
  ['grade', { 'openinference.span.kind': 'EVALUATOR' }, { kind: 'Evaluator' }],
  ['approve', { 'budget.kind': 'human' }, { kind: 'Human' }],
  ['x', { ...LLM, 'llm.invocation_parameters': '{"model": "m"}' }, { provider: 'm' }],
])('the span %s (%#) is named as its framework means it', async (name, attributes, expected) => {
  expect(await rowOf({ name, attributes })).toMatchObject(expected);
});

const thrown = (type, message = '') => [
  { name: 'exception', attributes: otlpAttributes({ 'exception.type': type, 'exception.message': message }) },
];
const failed = (message) => ({ code: 2, message });

test.each([
  ['an abort in an event', { status: failed(), events: thrown('AbortError') }, 'Cancelled', 'Aborted'],
  ['an abort by its DOM code', { events: thrown('20', 'This operation was aborted') }, 'Cancelled', 'Aborted'],
  ['an abort by a timer', { status: failed('The operation was aborted due to timeout') }, 'Timeout'],
  ['an exception that was overcome', { events: thrown('RateLimitError') }, 'Unstated'],
  ['a rate limit', { status: failed('Error code: 429 - slow down') }, 'Error', 'RateLimited'],
  ['a stack that mentions a timeout', { status: failed('ValueError: no\n  call(timeout=5)') }, 'Error', 'ErrorReason'],
  ['OK beside an error type', { status: { code: 1 }, attributes: { 'error.type': 'RateLimitError' } }, 'Ok'],
  ['an interrupt', { status: failed('GraphInterrupt(approve?)') }, 'Ok'],
  ['an interrupt in an event', { status: failed('[]'), events: thrown('langgraph.errors.GraphInterrupt') }, 'Ok'],
  ['a finish reason', { attributes: { 'gen_ai.response.finish_reasons': ['stop'] } }, 'Unstated', 'Finished'],
  ['the finish reason error', { attributes: { 'ai.response.finishReason': 'error' } }, 'Error'],
])('%s', async (_, span, status, mark) => {
  const row = await rowOf(span);
  expect(row.status).toBe(status);
  if (mark) expect(row.marks).toContain(mark);
});

test('an interrupt is no failure in a plain ledger either', async () => {
  const row = (error) => ({ step: 'refund', latency_ms: 5, status: 'error', error });
  const rows = await rowsOf([row('GraphInterrupt(approve?)'), row('KeyboardInterrupt')]);
  expect(rows.map(({ status }) => status)).toEqual(['Ok', 'Error']);
});

test("Langfuse's attributes give the level, the model, the cost and the first token", async () => {
  const own = (name, value) => ({ ...GENERATION, [`langfuse.observation.${name}`]: value });
  const rows = await rowsOf([
    otlp(
      { attributes: { ...own('level', 'ERROR'), ...own('status_message', 'Request timed out') } },
      { attributes: { ...own('model.name', 'm'), ...own('cost_details', '{"input":0.25,"output":0.5}') } },
      { attributes: own('completion_start_time', JSON.stringify(iso(300))) },
    ),
  ]);
  expect(rows).toMatchObject([{ status: 'Timeout' }, { model: 'm', costUsd: 0.75 }, { ttftMs: 300 }]);
});

test("a price of 0 is believed only if it is the user's own", async () => {
  const priced = (key) => ({ attributes: chat('m', { 'gen_ai.usage.output_tokens': 5, [key]: 0 }) });
  const rows = await rowsOf([otlp(priced('gen_ai.cost.total_cost'), priced('budget.cost_usd'))]);
  expect(rows.map(({ costUsd }) => costUsd)).toEqual([undefined, 0]);
});

test('a trace that Tempo cut is marked, and a whole one is not', async () => {
  const marksOf = async (status) => (await rowsOf([{ trace: otlp({}), status }]))[0].marks;
  expect([await marksOf('PARTIAL'), await marksOf('COMPLETE')]).toEqual([['Cut'], []]);
});

test('attempts that failed, and so lack the date of the model that answers, are of that model', async () => {
  const attempt = (model, more) => ({ name: 'llm', attributes: { ...LLM, 'llm.model_name': model }, ...more });
  const names = async (...spans) => (await rowsOf([otlp(...spans)])).map(({ step, provider }) => `${step} ${provider}`);
  const dated = 'm-2026-01-31 m-2026-01-31';
  expect(await names(attempt('m', { status: failed() }), attempt('m-2026-01-31'))).toEqual([dated, dated]);
  expect(await names(attempt('m'), attempt('m-2026-01-31'))).toEqual(['m m', dated]);
  expect(await names(attempt('m', { status: failed() }), attempt('m-mini'))).toEqual(['m m', 'm-mini m-mini']);
});

test('one model on two servers is two rungs, but not because two libraries have two words for one', async () => {
  const on = (address) => ({ attributes: chat('m', { 'server.address': address }) });
  const rungs = async (...records) => (await rowsOf(records)).map(({ provider }) => provider);
  expect(await rungs(otlp(on('east'), on('west')))).toEqual(['m@east', 'm@west']);
  const unplaced = { attributes: chat('m', { 'gen_ai.provider.name': 'openai' }) };
  expect(await rungs(otlp(on('east'), unplaced))).toEqual(['m', 'm']);
  const other = { attributes: { ...LLM, 'llm.model_name': 'm', 'llm.provider': 'openai' } };
  expect(await rungs(otlp(on('east'), other))).toEqual(['m', 'm']);
});

test('the raw spans of LiteLLM are the calls of a span that it wrote all its requests onto', async () => {
  const raw = (from, to) => ({
    name: 'raw_gen_ai_request',
    parentSpanId: '1'.padStart(16, '0'),
    from,
    to,
    attributes: { 'llm.openai.model': 'm', 'llm.openai.usage': "{'completion_tokens': 20, 'prompt_tokens': 100}" },
  });
  const root = { parentSpanId: '', attributes: chat('m', { 'gen_ai.operation.name': 'acompletion' }) };
  const ledger = [otlp(root, raw(0, 300), raw(400, 1000))];
  expect(await analyzed(ledger)).toMatchObject({ chain: { calls: { p50: 2 } }, timeMs: { model: 900 } });
  expect((await rowsOf(ledger))[1].tokens.slice(0, 2)).toEqual([100, 20]);
});

test('--field takes an item of an attribute that is a list', async () => {
  const ledger = [otlp({ attributes: chat('m', { 'tag.tags': ['plan', 'v2'] }) })];
  expect(await rowsOf(ledger, { fields: { step: 'tag.tags.0' } })).toMatchObject([{ step: 'plan' }]);
});

test('the components of Haystack are calls by their class, under their own names', async () => {
  const component = (name, type) => ({
    name: 'haystack.component.run',
    attributes: { 'haystack.component.name': name, 'haystack.component.type': type },
  });
  const spans = [
    component('find', 'InMemoryBM25Retriever'),
    component('prompt', 'PromptBuilder'),
    component('write', 'OpenAIChatGenerator'),
    { name: 'haystack.agent.step.tool', attributes: { 'haystack.tool.name': 'weather' } },
  ];
  const rows = await rowsOf([otlp(...spans)]);
  expect(rows.map(({ kind }) => kind)).toEqual(['Tool', 'Other', 'Model', 'Tool']);
  expect([rows[0].step, rows[2].step, rows[3].step]).toEqual(['find', 'write', 'weather']);
});
