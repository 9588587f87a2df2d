import { context, SpanStatusCode, trace } from '@opentelemetry/api';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { expect, test } from 'vitest';
import { analyzed, csv } from '../support/analyze.js';
import { iso, jsonl, T0 } from '../support/ledgers.js';

// One run of 3 s in every dialect: a model call of 1 s, a tool call of 0.5 s with an HTTP span inside, and one of 1.2 s.
const SPANS = [
  { id: '1', role: 'root', name: 'agent', from: 0, to: 3000 },
  { id: '2', parent: '1', role: 'model', name: 'chat m', from: 100, to: 1100 },
  { id: '3', parent: '1', role: 'tool', name: 'search', from: 1200, to: 1700 },
  { id: '4', parent: '3', role: 'other', name: 'GET /q', from: 1210, to: 1690 },
  { id: '5', parent: '1', role: 'model', name: 'chat m', from: 1800, to: 3000 },
];
const hex = (id) => id?.padStart(16, '0');
const GEN_AI = {
  model: { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'm' },
  tool: { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'search' },
};

function otlp(marks, envelope = (spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] })) {
  const spans = SPANS.map(({ id, parent, role, name, from, to }) => ({
    traceId: 'AB'.repeat(16),
    spanId: hex(id),
    parentSpanId: hex(parent),
    name,
    startTimeUnixNano: `${T0 + from}000000`,
    endTimeUnixNano: `${T0 + to}000000`,
    attributes: Object.entries(marks[role] ?? {}).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  }));
  return JSON.stringify(envelope(spans));
}

const langfuse = SPANS.map(({ id, parent, role, name, from, to }) => ({
  id,
  traceId: 't',
  parentObservationId: parent ?? null,
  name,
  type: { model: 'GENERATION', tool: 'TOOL' }[role] ?? 'SPAN',
  startTime: iso(from),
  endTime: iso(to),
  latency: 99,
}));
const zoneless = (ms) => iso(ms).slice(0, -1);

test.each([
  ['OTLP', otlp(GEN_AI)],
  [
    'OTLP',
    otlp({
      model: { 'gen_ai.system': 'openai', 'gen_ai.request.model': 'm' },
      tool: { 'traceloop.span.kind': 'tool' },
    }),
  ],
  [
    'OTLP',
    otlp({
      model: { 'openinference.span.kind': 'LLM' },
      tool: { 'openinference.span.kind': 'TOOL' },
      other: { 'openinference.span.kind': 'CHAIN' },
    }),
  ],
  [
    'OTLP',
    otlp({
      root: { 'ai.operationId': 'ai.streamText', 'ai.model.id': 'm' },
      model: { 'ai.operationId': 'ai.streamText.doStream' },
      tool: { 'ai.operationId': 'ai.toolCall', 'ai.toolCall.name': 'search' },
    }),
  ],
  ['OTLP', otlp(GEN_AI, (spans) => ({ batches: [{ instrumentationLibrarySpans: [{ spans }] }] }))],
  [
    'OpenTelemetry spans',
    SPANS.map(({ id, parent, role, name, from, to }) =>
      JSON.stringify(
        {
          name,
          context: { trace_id: '0xab', span_id: `0x${hex(id)}` },
          parent_id: parent ? `0x${hex(parent)}` : null,
          start_time: iso(from),
          end_time: iso(to),
          status: { status_code: 'UNSET' },
          attributes: GEN_AI[role] ?? {},
        },
        null,
        4,
      ),
    ).join('\n'),
  ],
  [
    'Jaeger',
    JSON.stringify({
      data: [
        {
          traceID: 't',
          spans: SPANS.map(({ id, parent, role, name, from, to }) => ({
            traceID: 't',
            spanID: id,
            operationName: name,
            references: parent ? [{ refType: 'CHILD_OF', spanID: parent }] : [],
            startTime: (T0 + from) * 1000,
            duration: (to - from) * 1000,
            tags: Object.entries(GEN_AI[role] ?? {}).map(([key, value]) => ({ key, value })),
          })),
        },
      ],
    }),
  ],
  [
    'Zipkin',
    JSON.stringify([
      SPANS.map(({ id, parent, role, name, from, to }) => ({
        traceId: 't',
        id,
        parentId: parent,
        name,
        timestamp: (T0 + from) * 1000,
        duration: (to - from) * 1000,
        localEndpoint: {},
        tags: GEN_AI[role],
      })),
    ]),
  ],
  ['Langfuse', JSON.stringify({ data: langfuse, meta: { page: 1 } })],
  ['Langfuse', JSON.stringify({ trace: { id: 't', observations: langfuse }, observations: langfuse })],
  ['Langfuse', csv(langfuse)],
  [
    'LangSmith',
    jsonl(
      SPANS.flatMap(({ id, parent = null, role, name, from, to }) => [
        { id, trace_id: '1', dotted_order: 'x', name, end_time: zoneless(to) },
        {
          id,
          trace_id: '1',
          dotted_order: 'x',
          name,
          parent_run_id: parent,
          session_id: 'project',
          run_type: { model: 'llm', tool: 'tool' }[role] ?? 'chain',
          start_time: zoneless(from),
        },
      ]),
    ),
  ],
  [
    'OpenAI Agents',
    jsonl([
      { object: 'trace', id: 't', workflow_name: 'w' },
      ...SPANS.map(({ id, parent, role, name, from, to }) => ({
        object: 'trace.span',
        id,
        trace_id: 't',
        parent_id: parent,
        started_at: iso(from),
        ended_at: iso(to),
        error: null,
        span_data: { name, type: { root: 'agent', model: 'response', tool: 'function' }[role] ?? 'custom' },
      })),
    ]),
  ],
])('%s (%#) is recognised and gives the known run', async (format, ledger) => {
  const { runs, chain, timeMs, step, input } = await analyzed(ledger);
  expect(input.formats).toContain(format);
  expect(runs).toMatchObject({ count: 1, basis: 'record', latencyMs: { p50: 3000 } });
  expect([chain.calls.p50, step('search').calls]).toEqual([3, 1]);
  expect(timeMs).toEqual({ queue: 0, model: 2200, tool: 500, overhead: 300 });
});

test('a trace with no model or tool span still gives its latency', async () => {
  expect(await analyzed(otlp({}))).toMatchObject({ runs: { latencyMs: { p50: 3000 } }, steps: [] });
});

test('--field and --by reach the attributes of spans', async () => {
  const { groups, name } = await analyzed(otlp({ ...GEN_AI, root: { 'app.route': 'chat', tier: 'gold' } }), {
    by: 'tier',
    fields: { flow: 'app.route' },
  });
  expect([name, groups]).toMatchObject(['chat', [{ name: 'gold', runs: 1, calls: 3 }]]);
});

test("LiteLLM's fallback is one call, timed by its start and end rather than response_time", async () => {
  const attempt = (model, from, to, status) => ({
    trace_id: 't',
    call_type: 'acompletion',
    model,
    model_group: model,
    status,
    startTime: (T0 + from) / 1000,
    endTime: (T0 + to) / 1000,
    completionStartTime: (T0 + from + 200) / 1000,
    response_time: 0.2,
    response_cost: 0.25,
  });
  const { step, runs } = await analyzed([attempt('a', 0, 500, 'failure'), attempt('b', 500, 2500, 'success')]);
  expect(step('completion')).toMatchObject({ calls: 1, fallThroughMs: 500, latencyMs: { p50: 2500 } });
  expect(runs).toMatchObject({ costUsd: 0.5, ttftMs: { p50: 700 }, failed: 0 });
});

test("Frugal's response times the whole ladder and gives its whole cost", async () => {
  const attempts = [
    { provider: 'a', outcome: 'empty', latency_ms: 529, cost_usd: 0.25 },
    { provider: 'b', outcome: 'won', latency_ms: 425, cost_usd: 0.5 },
  ];
  const { runs, steps } = await analyzed(
    [{ results: [{}], provider_used: 'b', latency_ms: 954, cost_usd: 0.5, total_cost_usd: 0.75, attempts }],
    { runPerRow: true },
  );
  expect([runs.latencyMs.p50, runs.costUsd, steps[0].fallThroughMs]).toEqual([954, 0.75, 529]);
});

test("Frugal's ledger, stamped in whole seconds at the end of each attempt, keeps its order", async () => {
  const attempt = (second, provider, latency_ms, won) => ({
    ts: iso(1000 * second).replace('.000', ''),
    tool: 'search',
    provider,
    latency_ms,
    ok: true,
    won,
  });
  const { step, runs } = await analyzed([
    attempt(1, 'a', 100, false),
    attempt(1, 'b', 900, true),
    attempt(5, 'a', 100, false),
    attempt(500, 'b', 300, true),
  ]);
  expect([runs, step('search').calls, step('search').latencyMs.p99]).toEqual([null, 3, 1000]);
});

test('an agent under the OpenTelemetry SDK, serialised by its own transformer, gives the known answer', async () => {
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer('agent');
  for (let run = 1; run <= 20; run++) {
    const at = (ms) => new Date(T0 + run * 60_000 + ms);
    const root = tracer.startSpan('invoke_agent helper', {
      startTime: at(0),
      attributes: { 'gen_ai.operation.name': 'invoke_agent' },
    });
    const child = (name, attributes, from, to) =>
      tracer.startSpan(name, { startTime: at(from), attributes }, trace.setSpan(context.active(), root)).end(at(to));
    child('execute_tool search', GEN_AI.tool, 0, 300);
    child('execute_tool search', GEN_AI.tool, 0, 400);
    child('chat m', { ...GEN_AI.model, 'gen_ai.response.time_to_first_chunk': 0.05 }, 400, 400 + 100 * run);
    if (run === 1) root.setStatus({ code: SpanStatusCode.ERROR });
    root.end(at(450 + 100 * run));
  }
  const { runs, chain, timeMs } = await analyzed(
    Buffer.from(JsonTraceSerializer.serializeRequest(exporter.getFinishedSpans())),
  );
  expect(runs).toMatchObject({ count: 20, failed: 1, latencyMs: { p50: 1450, p95: 2350 }, ttftMs: { p50: 450 } });
  expect([chain.calls.p50, chain.depth.p50]).toEqual([3, 2]);
  expect(timeMs).toEqual({ queue: 0, model: 1050, tool: 400, overhead: 50 });
});
