import { addTo } from '../../../../core/lists.js';
import { firstOf, type JsonObject, type KindWord, kindsByWord } from '../dialect.js';

/**
 * The attribute by which each convention says what a span is, and the values that it is known to have. The first
 * known value decides. `span` is for wrappers, which name a model without calling it themselves.
 */
export const KIND_ATTRIBUTES: [key: string, kinds: ReadonlyMap<string, KindWord>][] = Object.entries({
  'budget.kind': kindsByWord({
    model: 'model llm',
    tool: 'tool',
    queue: 'queue',
    human: 'human',
    evaluator: 'evaluator',
    agent: 'agent',
    run: 'run',
    span: 'span',
  }),
  'ai.operationId': kindsByWord({
    model: `ai.generatetext.dogenerate ai.streamtext.dostream ai.generateobject.dogenerate ai.streamobject.dostream
      ai.embed.doembed ai.embedmany.doembed ai.rerank.dorerank`,
    tool: 'ai.toolcall',
    agent: 'ai.generatetext ai.streamtext ai.generateobject ai.streamobject',
    span: 'ai.embed ai.embedmany ai.rerank',
  }),
  'openinference.span.kind': kindsByWord({
    model: 'llm embedding reranker',
    tool: 'tool retriever',
    agent: 'agent',
    evaluator: 'evaluator',
  }),
  'gen_ai.operation.name': kindsByWord({
    model: 'chat text_completion generate_content embeddings rerank',
    tool: 'execute_tool retrieval search_memory',
    agent: 'invoke_agent invoke_workflow',
    evaluator: 'evaluate evaluation',
    span: 'agent_step create_agent',
  }),
  'traceloop.span.kind': kindsByWord({ tool: 'tool', agent: 'agent workflow' }),
  'llm.request.type': kindsByWord({ model: 'chat completion embedding rerank unknown' }),
  'langfuse.observation.type': kindsByWord({
    model: 'generation embedding',
    tool: 'tool retriever',
    agent: 'agent',
    evaluator: 'evaluator',
  }),
  'langsmith.span.kind': kindsByWord({ model: 'llm embedding', tool: 'tool retriever' }),
  'mlflow.spanType': kindsByWord({
    model: 'llm chat_model embedding reranker',
    tool: 'tool retriever memory',
    agent: 'agent workflow',
    evaluator: 'evaluator',
  }),
  'genkit:metadata:subtype': kindsByWord({
    model: 'model embedder reranker',
    tool: 'tool tool.v2 retriever',
    agent: 'flow',
    evaluator: 'evaluator',
  }),
  'mcp.method.name': kindsByWord({ tool: 'tools/call' }),
});

const NODE_PREFIXES = [
  'metadata.',
  'traceloop.association.properties.',
  'langsmith.metadata.',
  'langfuse.observation.metadata.',
];

/** Every other attribute that is read: for each fact, the names that it goes by, best first. */
const NAMES = {
  step: ['budget.step'],
  operation: ['gen_ai.operation.name'],
  flow: ['budget.flow'],
  rung: ['budget.provider'],
  status: ['budget.status'],
  timeoutMs: ['budget.timeout_ms'],
  cacheHit: ['budget.cache_hit', 'cache_hit', 'litellm.cache_hit'],
  model: [
    'gen_ai.request.model',
    'llm.model_name',
    'ai.model.id',
    'langfuse.observation.model.name',
    'mlflow.llm.model',
    'gen_ai.response.model',
    'embedding.model_name',
    'reranker.model_name',
    'langfuse.observation.model',
    'llm.request.model',
    'llm.model',
  ],
  /** These may as well name a database's model or a device's. */
  bareModel: ['model', 'model_name', 'model.name'],
  genkitName: ['genkit:name'],
  genkitOutput: ['genkit:output'],
  requestParameters: ['llm.invocation_parameters', 'invocation_params'],
  provider: ['gen_ai.provider.name', 'gen_ai.system', 'llm.provider', 'llm.system', 'ai.model.provider'],
  server: ['server.address', 'gen_ai.openai.api_base'],
  tool: ['gen_ai.tool.name', 'tool.name', 'ai.toolCall.name', 'traceloop.entity.name', 'haystack.tool.name'],
  component: ['haystack.component.name'],
  componentType: ['haystack.component.type'],
  agent: [
    'gen_ai.agent.name',
    'agent.name',
    'gen_ai.workflow.name',
    'traceloop.entity.name',
    'ai.telemetry.functionId',
  ],
  metadata: ['metadata', 'langfuse.observation.metadata'],
  node: [...NODE_PREFIXES.map((prefix) => `${prefix}langgraph_node`), 'graph.node.name'],
  nodeNamespace: NODE_PREFIXES.map((prefix) => `${prefix}langgraph_checkpoint_ns`),
  ownCostUsd: ['budget.cost_usd'],
  costUsd: ['llm.cost.total', 'gen_ai.usage.cost', 'gen_ai.cost.total_cost', 'operation.cost'],
  costDetails: ['langfuse.observation.cost_details', 'mlflow.llm.cost'],
  ttftSeconds: [
    'gen_ai.response.time_to_first_chunk',
    'gen_ai.client.operation.time_to_first_chunk',
    'gen_ai.client.inference.time_to_first_chunk',
    'gen_ai.server.time_to_first_token',
  ],
  ttftMs: ['ai.response.msToFirstChunk', 'ai.stream.msToFirstChunk', 'ttft_ms'],
  firstTokenTime: ['langfuse.observation.completion_start_time', 'mastra.completion_start_time'],
  finishReason: [
    'gen_ai.response.finish_reasons',
    'ai.response.finishReason',
    'llm.finish_reason',
    'llm.response.finish_reason',
    'gen_ai.completion.0.finish_reason',
  ],
  errorType: ['error.type'],
  errorMessage: ['langfuse.observation.status_message', 'error.message'],
  level: ['langfuse.observation.level'],
  inputTokens: [
    'gen_ai.usage.input_tokens',
    'gen_ai.usage.prompt_tokens',
    'llm.token_count.prompt',
    'ai.usage.inputTokens',
    'ai.usage.promptTokens',
    'ai.usage.tokens',
    'llm.usage.prompt_tokens',
    'llm.usage.input_tokens',
    'gen_ai.response.prompt_tokens',
    'input_tokens',
    'prompt_tokens',
  ],
  outputTokens: [
    'gen_ai.usage.output_tokens',
    'gen_ai.usage.completion_tokens',
    'llm.token_count.completion',
    'ai.usage.outputTokens',
    'ai.usage.completionTokens',
    'llm.usage.completion_tokens',
    'llm.usage.output_tokens',
    'gen_ai.response.completion_tokens',
    'output_tokens',
    'completion_tokens',
  ],
  cacheReadTokens: [
    'gen_ai.usage.cache_read.input_tokens',
    'gen_ai.usage.cache_read_input_tokens',
    'llm.token_count.prompt_details.cache_read',
    'llm.token_count.prompt_details.cache_input',
    'ai.usage.inputTokenDetails.cacheReadTokens',
    'ai.usage.cachedInputTokens',
    'gen_ai.usage.details.cache_read_tokens',
    'cache_read_tokens',
    'cached_tokens',
  ],
  cacheWriteTokens: [
    'gen_ai.usage.cache_write.input_tokens',
    'gen_ai.usage.cache_creation.input_tokens',
    'gen_ai.usage.cache_creation_input_tokens',
    'llm.token_count.prompt_details.cache_write',
    'ai.usage.inputTokenDetails.cacheWriteTokens',
    'cache_creation_tokens',
  ],
  reasoningTokens: [
    'gen_ai.usage.reasoning.output_tokens',
    'gen_ai.usage.reasoning_tokens',
    'llm.usage.reasoning_tokens',
    'llm.token_count.completion_details.reasoning',
    'ai.usage.outputTokenDetails.reasoningTokens',
    'ai.usage.reasoningTokens',
    'gen_ai.usage.details.reasoning_tokens',
    'reasoning_tokens',
  ],
  usage: ['mlflow.chat.tokenUsage'],
  langfuseUsage: ['langfuse.observation.usage_details'],
};

type SpanFactName = keyof typeof NAMES;
export type SpanFacts = Record<SpanFactName, unknown>;

const FACTS = Object.keys(NAMES) as SpanFactName[];
const NO_FACTS = Object.fromEntries(FACTS.map((fact) => [fact, undefined])) as SpanFacts;
const FACTS_BY_NAME = new Map<string, SpanFactName[]>();
for (const fact of FACTS) for (const name of NAMES[fact]) addTo(FACTS_BY_NAME, name, fact);

/** What a span's attributes say. It goes through the few that the span has, rather than the many that it might. */
export function factsOf(attributes: JsonObject): SpanFacts {
  const facts = { ...NO_FACTS };
  for (const name in attributes) {
    for (const fact of FACTS_BY_NAME.get(name) ?? []) facts[fact] ??= firstOf(attributes, NAMES[fact]);
  }
  return facts;
}

/** The attributes of the span that LiteLLM writes for each answer, which have the provider in their names. */
export const RAW_REQUEST_ATTRIBUTE: RegExp = /^llm\.\w+\.(model|usage)$/;

export const READ_ATTRIBUTES: ReadonlySet<string> = new Set([
  ...KIND_ATTRIBUTES.map(([key]) => key),
  ...Object.values(NAMES).flat(),
]);

export const isReadAttribute = (key: string): boolean => READ_ATTRIBUTES.has(key) || RAW_REQUEST_ATTRIBUTE.test(key);

export const isExceptionAttribute = (key: string): boolean => key === 'exception.type' || key === 'exception.message';

/** Jaeger and Zipkin keep a span's status and library among its tags. */
export const isReadTag = (key: string): boolean => isReadAttribute(key) || key === 'error' || key.startsWith('otel.');
