import { isCancellation } from '../../../fields/values/errors.js';
import {
  type DialectRow,
  decoded,
  hasAny,
  type JsonObject,
  type KindWord,
  type OwnFields,
  objectOf,
  textOf,
} from '../dialect.js';
import { addFailure } from '../facts/failure.js';
import { addNames, addressOf, graphNode, graphNodeIn } from '../facts/names.js';
import { addTokens, dropUnknownPrice, langfuseCounts, type TokenCounts, usageCounts } from '../facts/tokens.js';
import { factsOf, KIND_ATTRIBUTES, RAW_REQUEST_ATTRIBUTE, type SpanFacts } from './attributes.js';

/** An OpenTelemetry span, whichever file format held it. */
interface Span {
  traceId: unknown;
  spanId: unknown;
  parentId: unknown;
  name: unknown;
  times: Pick<OwnFields, 'start' | 'end' | 'start_us' | 'start_ns' | 'end_ns' | 'latency_us' | 'latency_ms'>;
  /** As OTLP, the SDKs and their console exporters write it: 1 or OK, 2 or ERROR. */
  statusCode: unknown;
  errorText?: unknown;
  attributes: JsonObject;
  /** The attributes of the last exception that was recorded as an event. */
  exception?: JsonObject;
  resource?: JsonObject;
  /** The name of the library that wrote the span. */
  library?: unknown;
}

/** A span that is named after the API says less than the model's name does. */
const API_NAME =
  /^(chat|text_completion|generate_content|embeddings?|rerank)( |$)|^(llm|call_llm|generation|(chat)?completions?|messages?|responses?|(litellm|raw_gen_ai)_request)$|\./i;

const MODEL_CALL_NAME = /llm|chat|completion|generat|inference|openai|anthropic/i;

/** Maps a span onto a row by the conventions that `attributes.ts` lists. */
export function spanRow(span: Span): DialectRow {
  const { resource = {} } = span;
  const attributes = plainAttributes(textOf(span.name), span.attributes);
  const facts = factsOf(attributes);
  // Haystack gives the spans of all components one name.
  const name = textOf(facts.component ?? span.name);
  const { kind, convention } = kindOf(name, facts, attributes);
  if (kind === 'model') facts.model ??= facts.genkitName ?? facts.bareModel ?? requestedModel(facts);
  const parent = idOf(span.parentId);
  const fields: OwnFields = {
    run_id: idOf(span.traceId),
    span_id: idOf(span.spanId),
    parent_id: parent,
    flow: facts.flow ?? resource['budget.flow'],
    timeout_ms: facts.timeoutMs,
    cost_usd: facts.ownCostUsd ?? facts.costUsd ?? totalCostOf(facts),
    instrumentation: `${textOf(span.library)} ${convention}`.trim(),
    ...span.times,
  };
  addNames(fields, {
    kind,
    isRoot: parent === '',
    name: stepOf(kind, name, facts),
    chosenStep: facts.step,
    node: nodeOf(facts),
    agent: kind === 'agent' ? agentOf(name, facts) : undefined,
    model: facts.model,
  });
  fields.provider = facts.rung ?? fields.model ?? facts.provider;
  addFirstToken(fields, facts);
  addOutcome(fields, facts, span);
  if (kind === 'model') addModelCall(fields, facts);
  return { fields, attributes: [attributes, resource] };
}

function kindOf(name: string, facts: SpanFacts, attributes: JsonObject): { kind?: KindWord; convention: string } {
  for (const [convention, kinds] of KIND_ATTRIBUTES) {
    const word = attributes[convention];
    const kind = typeof word === 'string' ? kinds.get(word.toLowerCase()) : undefined;
    // The AI SDK wraps every request in a span, which is an agent only if the user gave it a name.
    const isUnnamed = kind === 'agent' && convention === 'ai.operationId' && !facts.agent;
    if (kind) return { kind: isUnnamed ? 'span' : kind, convention };
  }
  const haystackKind = kindInHaystack(name, facts);
  if (haystackKind) return { kind: haystackKind, convention: 'haystack' };
  if (hasAny(attributes, 'gen_ai.tool.name', 'tool.name', 'haystack.tool.name') || name.startsWith('tools/call '))
    return { kind: 'tool', convention: '' };
  const seemsModelCall = (): boolean =>
    (facts.inputTokens ?? facts.outputTokens) !== undefined || MODEL_CALL_NAME.test(name);
  const namesModel = facts.model !== undefined || (facts.bareModel !== undefined && seemsModelCall());
  return { kind: namesModel ? 'model' : undefined, convention: '' };
}

/** Haystack tells what a component does only by the name of its class. */
function kindInHaystack(name: string, { componentType }: SpanFacts): KindWord | undefined {
  if (componentType === undefined) return name === 'haystack.agent.step.llm' ? 'model' : undefined;
  if (/(Generator|Embedder)$/.test(textOf(componentType))) return 'model';
  return /(Retriever|Ranker|WebSearch|Fetcher|ToolInvoker)$/.test(textOf(componentType)) ? 'tool' : undefined;
}

function stepOf(kind: KindWord | undefined, name: string, facts: SpanFacts): unknown {
  const { model } = facts;
  if (kind === 'tool') return facts.tool ?? name.replace(/^(execute_tool|tools\/call) /, '');
  if (kind !== 'model' || model === undefined) return name;
  return API_NAME.test(name) || name === `${facts.operation} ${model}` ? model : name;
}

/** An agent without a name has a span that is named after the operation and the model. */
function agentOf(spanName: string, facts: SpanFacts): unknown {
  const name = facts.agent ?? spanName.replace(/^invoke_(agent|workflow)( |$)/, '');
  return name === '' || name === facts.model ? undefined : name;
}

function nodeOf({ metadata, node, nodeNamespace }: SpanFacts): string | undefined {
  const named = metadata === undefined ? undefined : graphNodeIn(metadata);
  return named ?? graphNode(node, nodeNamespace);
}

/** A call that failed may name its model only in its request. That is searched and not parsed, as it holds all tools. */
function requestedModel({ requestParameters }: SpanFacts): string | undefined {
  return /"model(?:_name)?":\s*"([^"\\]+)"/.exec(textOf(requestParameters))?.[1];
}

function totalCostOf(facts: SpanFacts): unknown {
  const details = facts.costDetails;
  if (details === undefined) return undefined;
  const { total, total_cost, totalCost, ...parts } = objectOf(details);
  const amounts = Object.values(parts).filter((part) => typeof part === 'number');
  return (
    total ?? total_cost ?? totalCost ?? (amounts.length > 0 ? amounts.reduce((sum, part) => sum + part) : undefined)
  );
}

function addFirstToken(fields: OwnFields, facts: SpanFacts): void {
  const seconds = facts.ttftSeconds;
  const ms = seconds === undefined ? facts.ttftMs : Number(seconds) * 1000;
  const time = facts.firstTokenTime;
  if (ms !== undefined) fields.ttft_ms = ms;
  else if (time !== undefined) fields.first_token_time = decoded(time);
}

function addOutcome(fields: OwnFields, facts: SpanFacts, { statusCode, errorText, exception }: Span): void {
  const code = textOf(statusCode);
  const isOk = /^1$|ok$/i.test(code);
  const reasons = decoded(facts.finishReason);
  const finishReason = Array.isArray(reasons) ? reasons[0] : reasons;
  const { errorType } = facts;
  const type = errorType === '_OTHER' ? undefined : errorType;
  // An exception that was caught and overcome is an event too, so by itself only an abort counts.
  const isAborted =
    !finishReason &&
    exception &&
    [exception['exception.type'], exception['exception.message']].map(textOf).some(isCancellation);
  // OK is final. LiteLLM leaves `error.type` on a span whose retry answered.
  const isError =
    /^2$|error$/i.test(code) ||
    facts.level === 'ERROR' ||
    (!isOk && (errorType !== undefined || finishReason === 'error' || isAborted));
  fields.status = facts.status ?? (isOk && !isError ? 'ok' : null);
  if (finishReason) fields.finish_reason = finishReason;
  if (!isError) return;
  const message = errorText || (exception?.['exception.message'] ?? facts.errorMessage);
  addFailure(fields, type ?? exception?.['exception.type'], message);
}

function addModelCall(fields: OwnFields, facts: SpanFacts): void {
  // The AI SDK adds the API to the provider's name, as in `openai.chat`.
  const provider = textOf(facts.provider).replace(/\.(chat|responses|messages)$/, '');
  fields.deployment = addressOf(facts.server) || (provider && `#${provider.toLowerCase()}`);
  fields.cache_hit = facts.cacheHit;
  addTokens(fields, tokenCountsOf(facts));
  if (facts.ownCostUsd === undefined) dropUnknownPrice(fields);
}

/** Genkit has its counts only in the answer, which is searched and not parsed. */
const GENKIT_USAGE = /"usage":(\{[^{}]*"inputTokens"[^{}]*\})/;

function tokenCountsOf(facts: SpanFacts): TokenCounts {
  if (facts.langfuseUsage !== undefined) return langfuseCounts(objectOf(facts.langfuseUsage));
  const usage = facts.usage ?? GENKIT_USAGE.exec(textOf(facts.genkitOutput))?.[1];
  if (usage !== undefined) return usageCounts(objectOf(usage));
  return {
    input: facts.inputTokens,
    output: facts.outputTokens,
    cacheRead: facts.cacheReadTokens,
    cacheWrite: facts.cacheWriteTokens,
    reasoning: facts.reasoningTokens,
  };
}

/** Undoes the habits of single tools, so that the rest can read every span alike. */
function plainAttributes(name: string, attributes: JsonObject): JsonObject {
  if (name === 'raw_gen_ai_request') return withRawRequest(attributes);
  if (!textOf(attributes['mlflow.spanType']).startsWith('"')) return attributes;
  // MLflow writes every value as JSON text. Objects stay text until they are needed, since most are payloads.
  const entries = Object.entries(attributes).filter(([, value]) => value !== 'null');
  return Object.fromEntries(
    entries.map(([key, value]) => [key, textOf(value).startsWith('"') ? decoded(value) : value]),
  );
}

/**
 * LiteLLM writes its usual attributes onto the caller's span, where each request replaces those of the one before.
 * Only its raw spans then show the single requests. Their usage is a dictionary as Python prints it.
 */
function withRawRequest(attributes: JsonObject): JsonObject {
  const raw: JsonObject = {};
  for (const key in attributes) raw[RAW_REQUEST_ATTRIBUTE.exec(key)?.[1] ?? ''] = attributes[key];
  const countAfter = (key: RegExp): string | undefined => key.exec(textOf(raw.usage))?.[1];
  return {
    'gen_ai.request.model': raw.model,
    'gen_ai.usage.input_tokens': countAfter(/['"](?:prompt|input)_tokens['"]: (\d+)/),
    'gen_ai.usage.output_tokens': countAfter(/['"](?:completion|output)_tokens['"]: (\d+)/),
    ...attributes,
  };
}

/** Hex of either case, with or without `0x`, is one id, and all zeros is none. Base64 stays as it is. */
function idOf(value: unknown): string {
  const id = textOf(value);
  if (!/^0[0x]|[A-Z]/.test(id)) return id;
  const digits = /^(?:0x)?([\da-f]{16,64})$/i.exec(id)?.[1];
  if (digits === undefined) return id;
  return /^0+$/.test(digits) ? '' : digits.toLowerCase();
}
