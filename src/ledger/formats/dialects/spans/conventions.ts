import { type DialectRow, type JsonObject, kindOrRoot, type OwnFields, textOf } from '../dialect.js';

/** An OpenTelemetry span, whichever file format held it. */
export interface Span {
  traceId: unknown;
  spanId: unknown;
  parentId: unknown;
  name: unknown;
  times: Pick<OwnFields, 'start' | 'end' | 'start_us' | 'start_ns' | 'end_ns' | 'latency_us' | 'latency_ms'>;
  /** As OTLP, the SDKs and their console exporters write it: 1 or OK, 2 or ERROR. */
  statusCode: unknown;
  errorText?: unknown;
  attributes: JsonObject;
  resource?: JsonObject;
  scope?: unknown;
}

const kinds = (table: Record<string, string>): Map<string, OwnFields['kind']> =>
  new Map(
    Object.entries(table).flatMap(([kind, words]) =>
      words.split(' ').map((word) => [word, kind as OwnFields['kind']] as const),
    ),
  );

/** The attribute by which each convention marks a span, and what its values mean. The first that is there decides. */
const MARKS = Object.entries({
  'budget.kind': kinds({ model: 'model llm', tool: 'tool', queue: 'queue', run: 'run' }),
  'ai.operationId': kinds({
    model:
      'ai.generatetext.dogenerate ai.streamtext.dostream ai.generateobject.dogenerate ai.streamobject.dostream ai.embed.doembed ai.embedmany.doembed ai.rerank.dorerank',
    tool: 'ai.toolcall',
  }),
  'openinference.span.kind': kinds({ model: 'llm embedding reranker', tool: 'tool retriever', agent: 'agent' }),
  'gen_ai.operation.name': kinds({
    model: 'chat text_completion generate_content embeddings',
    tool: 'execute_tool retrieval search_memory',
    agent: 'invoke_agent invoke_workflow',
  }),
  'traceloop.span.kind': kinds({ tool: 'tool', agent: 'agent workflow' }),
  'llm.request.type': kinds({ model: 'chat completion embedding rerank unknown' }),
  'langfuse.observation.type': kinds({ model: 'generation embedding', tool: 'tool retriever', agent: 'agent' }),
  'mcp.method.name': kinds({ tool: 'tools/call' }),
});

const MODEL = [
  'gen_ai.request.model',
  'llm.model_name',
  'ai.model.id',
  'gen_ai.response.model',
  'embedding.model_name',
];
const TOOL = ['gen_ai.tool.name', 'tool.name', 'ai.toolCall.name', 'traceloop.entity.name'];
const PROVIDER = [
  'budget.provider',
  'gen_ai.provider.name',
  'gen_ai.system',
  'llm.provider',
  'llm.system',
  'ai.model.provider',
];
const COST = ['budget.cost_usd', 'llm.cost.total', 'gen_ai.usage.cost', 'gen_ai.cost.total_cost'];
const TTFT_SECONDS = [
  'gen_ai.response.time_to_first_chunk',
  'gen_ai.client.operation.time_to_first_chunk',
  'gen_ai.client.inference.time_to_first_chunk',
  'gen_ai.server.time_to_first_token',
];
/** A span that is named after the API says less than the model's name does. */
const API_NAME =
  /^(chat|text_completion|generate_content|embeddings?)( |$)|^(llm|call_llm|(chat)?completions?|messages?|responses?)$|\./i;

/** Maps a span onto a row by the GenAI, OpenInference, OpenLLMetry, Vercel AI SDK and MCP conventions. */
export function spanRow(span: Span): DialectRow {
  const { attributes, resource = {} } = span;
  const first = (keys: string[]): unknown => {
    for (const key of keys) if (attributes[key] !== undefined && textOf(attributes[key]) !== '') return attributes[key];
    return undefined;
  };
  const name = textOf(span.name);
  const model = first(MODEL);
  const [mark, meanings] = MARKS.find(([key]) => textOf(attributes[key]) !== '') ?? [];
  const kind = mark ? meanings?.get(textOf(attributes[mark]).toLowerCase()) : unmarkedKind(name, model, attributes);
  const parent = idOf(span.parentId);
  const ttftSeconds = first(TTFT_SECONDS);
  const isError = /^2$|error$/i.test(textOf(span.statusCode)) || textOf(attributes['error.type']) !== '';
  const ownName = kind === 'tool' ? (first(TOOL) ?? name.replace(/^(execute_tool|tools\/call) /, '')) : name;
  return {
    attributes: [attributes, resource],
    fields: {
      run_id: idOf(span.traceId),
      span_id: idOf(span.spanId),
      // The AI SDK runs tools inside the span of the stream that asked for them, which is a model call all the same.
      parent_id: attributes['ai.operationId'] === 'ai.toolCall' ? `beside ${parent}` : parent,
      kind: kindOrRoot(kind, parent === ''),
      step: attributes['budget.step'] ?? (kind === 'model' && API_NAME.test(name) ? (model ?? name) : ownName),
      provider: first(PROVIDER) ?? model,
      flow: attributes['budget.flow'] ?? resource['budget.flow'],
      ttft_ms: ttftSeconds === undefined ? attributes['ai.response.msToFirstChunk'] : Number(ttftSeconds) * 1000,
      timeout_ms: attributes['budget.timeout_ms'],
      cost_usd: first(COST),
      status: attributes['budget.status'] ?? (/^1$|ok$/i.test(textOf(span.statusCode)) ? 'ok' : null),
      error: isError ? failureOf(attributes['error.type'], span.errorText) : null,
      instrumentation: `${textOf(span.scope)} ${mark}`,
      ...span.times,
    },
  };
}

/** Instrumentations from before `gen_ai.operation.name` name only the model or the tool. */
function unmarkedKind(name: string, model: unknown, attributes: JsonObject): OwnFields['kind'] {
  if ('gen_ai.tool.name' in attributes || name.startsWith('tools/call ')) return 'tool';
  return model === undefined ? undefined : 'model';
}

/** Text that the binding reads as a failure, and as a timeout or a cancellation if it says so. */
export function failureOf(...texts: unknown[]): string {
  const [type, message = ''] = texts
    .map(textOf)
    .filter((text) => /\p{L}{3}/u.test(text) && !/^(ok|none|null|false|success)$/i.test(text));
  if (/^(408|499|504)$/.test(textOf(texts[0]))) return textOf(texts[0]);
  return /time[ _d-]*out|deadline/i.test(message) ? 'timeout' : (type?.slice(0, 200) ?? 'error');
}

/** Hex of either case, with or without `0x`, is one id, and all zeros is none. Base64 stays as it is. */
function idOf(value: unknown): string {
  const id = textOf(value);
  if (/^0*[1-9a-f][\da-f]*$/.test(id)) return id;
  const digits = /^(?:0x)?([\da-f]{16,64})$/i.exec(id)?.[1];
  return digits === undefined ? id : /^0+$/.test(digits) ? '' : digits.toLowerCase();
}
