import {
  type DialectRow,
  decoded,
  firstOf,
  type JsonObject,
  type KindWord,
  type OwnFields,
  objectOf,
  textOf,
} from '../dialect.js';
import { addFailure, isCancellation } from '../facts/failure.js';
import { addNames, addressOf, graphNode, graphNodeIn } from '../facts/names.js';
import { addTokens, langfuseCounts, type TokenCounts, usageCounts } from '../facts/tokens.js';
import { ATTRIBUTES, KIND_ATTRIBUTES, RAW_REQUEST_ATTRIBUTE } from './attributes.js';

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
  /** The attributes of the last exception that was recorded as an event. */
  exception?: JsonObject;
  resource?: JsonObject;
  /** The name of the library that wrote the span. */
  library?: unknown;
}

/** A span that is named after the API says less than the model's name does. */
const API_NAME =
  /^(chat|text_completion|generate_content|embeddings?|rerank)( |$)|^(llm|call_llm|generation|(chat)?completions?|messages?|responses?|(litellm|raw_gen_ai)_request)$|\./i;

/** Maps a span onto a row by the conventions that `attributes.ts` lists. */
export function spanRow(span: Span): DialectRow {
  const { resource = {} } = span;
  const name = textOf(span.name);
  const attributes = plainAttributes(name, span.attributes);
  const model = firstOf(attributes, ATTRIBUTES.model);
  const { kind, convention } = kindOf(name, model, attributes);
  const parent = idOf(span.parentId);
  const fields: OwnFields = {
    run_id: idOf(span.traceId),
    span_id: idOf(span.spanId),
    parent_id: parent,
    flow: firstOf(attributes, ATTRIBUTES.flow) ?? firstOf(resource, ATTRIBUTES.flow),
    timeout_ms: firstOf(attributes, ATTRIBUTES.timeoutMs),
    cost_usd: firstOf(attributes, ATTRIBUTES.costUsd) ?? totalCostOf(attributes),
    instrumentation: `${textOf(span.library)} ${convention}`.trim(),
    ...span.times,
  };
  addNames(fields, {
    kind,
    isRoot: parent === '',
    name: stepOf(kind, name, model, attributes),
    chosenStep: firstOf(attributes, ATTRIBUTES.step),
    node: nodeOf(attributes),
    agent: kind === 'agent' ? agentOf(name, model, attributes) : undefined,
    model: kind === 'model' ? requestedModel(model, attributes) : undefined,
  });
  fields.provider = firstOf(attributes, ATTRIBUTES.rung) ?? fields.model ?? firstOf(attributes, ATTRIBUTES.provider);
  addFirstToken(fields, attributes);
  addOutcome(fields, attributes, span);
  if (kind === 'model') addModelCall(fields, attributes);
  return { fields, attributes: [attributes, resource] };
}

function kindOf(name: string, model: unknown, attributes: JsonObject): { kind?: KindWord; convention: string } {
  for (const [convention, kinds] of KIND_ATTRIBUTES) {
    const word = attributes[convention];
    const kind = typeof word === 'string' ? kinds.get(word.toLowerCase()) : undefined;
    // The AI SDK wraps every request in a span, which is an agent only if the user gave it a name.
    const isUnnamed = kind === 'agent' && convention === 'ai.operationId' && !firstOf(attributes, ATTRIBUTES.agent);
    if (kind) return { kind: isUnnamed ? 'span' : kind, convention };
  }
  if ('gen_ai.tool.name' in attributes || name.startsWith('tools/call ')) return { kind: 'tool', convention: '' };
  return { kind: model === undefined ? undefined : 'model', convention: '' };
}

function stepOf(kind: KindWord | undefined, name: string, model: unknown, attributes: JsonObject): unknown {
  if (kind === 'tool') return firstOf(attributes, ATTRIBUTES.tool) ?? name.replace(/^(execute_tool|tools\/call) /, '');
  if (kind !== 'model' || model === undefined) return name;
  return API_NAME.test(name) || name === `${attributes['gen_ai.operation.name']} ${model}` ? model : name;
}

/** An agent without a name has a span that is named after the operation and the model. */
function agentOf(spanName: string, model: unknown, attributes: JsonObject): unknown {
  const name = firstOf(attributes, ATTRIBUTES.agent) ?? spanName.replace(/^invoke_(agent|workflow)( |$)/, '');
  return name === '' || name === model ? undefined : name;
}

function nodeOf(attributes: JsonObject): string | undefined {
  const metadata = firstOf(attributes, ATTRIBUTES.metadata);
  const node = metadata === undefined ? undefined : graphNodeIn(metadata);
  return node ?? graphNode(firstOf(attributes, ATTRIBUTES.node), firstOf(attributes, ATTRIBUTES.nodeNamespace));
}

/**
 * OpenInference names the dated model that answered, and for a failure the model that was asked for. The request has
 * one name for both, which keeps a retry on the rung that failed. It is searched and not parsed, as it holds all tools.
 */
function requestedModel(model: unknown, attributes: JsonObject): unknown {
  const parameters = textOf(firstOf(attributes, ATTRIBUTES.requestParameters));
  const requested = /"model(?:_name)?":\s*"([^"\\]+)"/.exec(parameters)?.[1];
  return requested !== undefined && (model === undefined || textOf(model).startsWith(`${requested}-`))
    ? requested
    : model;
}

function totalCostOf(attributes: JsonObject): unknown {
  const details = firstOf(attributes, ATTRIBUTES.costDetails);
  if (details === undefined) return undefined;
  const { total, total_cost, totalCost, ...parts } = objectOf(details);
  const amounts = Object.values(parts).filter((part) => typeof part === 'number');
  return (
    total ?? total_cost ?? totalCost ?? (amounts.length > 0 ? amounts.reduce((sum, part) => sum + part) : undefined)
  );
}

function addFirstToken(fields: OwnFields, attributes: JsonObject): void {
  const seconds = firstOf(attributes, ATTRIBUTES.ttftSeconds);
  const ms = seconds === undefined ? firstOf(attributes, ATTRIBUTES.ttftMs) : Number(seconds) * 1000;
  const time = firstOf(attributes, ATTRIBUTES.firstTokenTime);
  if (ms !== undefined) fields.ttft_ms = ms;
  else if (time !== undefined) fields.first_token_time = decoded(time);
}

function addOutcome(fields: OwnFields, attributes: JsonObject, { statusCode, errorText, exception = {} }: Span): void {
  const code = textOf(statusCode);
  const isOk = /^1$|ok$/i.test(code);
  const [finishReason] = [decoded(firstOf(attributes, ATTRIBUTES.finishReason))].flat();
  const errorType = firstOf(attributes, ATTRIBUTES.errorType);
  const type = errorType === '_OTHER' ? undefined : errorType;
  // An exception that was caught and overcome is an event too, so by itself only an abort counts.
  const isAborted = !finishReason && isCancellation(exception['exception.type'], exception['exception.message']);
  // OK is final. LiteLLM leaves `error.type` on a span whose retry answered.
  const isError =
    /^2$|error$/i.test(code) ||
    firstOf(attributes, ATTRIBUTES.level) === 'ERROR' ||
    (!isOk && (errorType !== undefined || finishReason === 'error' || isAborted));
  fields.status = firstOf(attributes, ATTRIBUTES.status) ?? (isOk && !isError ? 'ok' : null);
  if (finishReason) fields.finish_reason = finishReason;
  if (!isError) return;
  const message = errorText || (exception['exception.message'] ?? firstOf(attributes, ATTRIBUTES.errorMessage));
  addFailure(fields, type ?? exception['exception.type'], message);
}

function addModelCall(fields: OwnFields, attributes: JsonObject): void {
  // The AI SDK adds the API to the provider's name, as in `openai.chat`.
  const provider = textOf(firstOf(attributes, ATTRIBUTES.provider)).replace(/\.(chat|responses|messages)$/, '');
  fields.deployment = addressOf(firstOf(attributes, ATTRIBUTES.server)) || (provider && `#${provider.toLowerCase()}`);
  fields.cache_hit = firstOf(attributes, ATTRIBUTES.cacheHit);
  addTokens(fields, tokenCountsOf(attributes));
}

function tokenCountsOf(attributes: JsonObject): TokenCounts {
  const langfuseUsage = firstOf(attributes, ATTRIBUTES.langfuseUsage);
  if (langfuseUsage !== undefined) return langfuseCounts(objectOf(langfuseUsage));
  const usage = firstOf(attributes, ATTRIBUTES.usage);
  if (usage !== undefined) return usageCounts(objectOf(usage));
  return {
    input: firstOf(attributes, ATTRIBUTES.inputTokens),
    output: firstOf(attributes, ATTRIBUTES.outputTokens),
    cacheRead: firstOf(attributes, ATTRIBUTES.cacheReadTokens),
    cacheWrite: firstOf(attributes, ATTRIBUTES.cacheWriteTokens),
    reasoning: firstOf(attributes, ATTRIBUTES.reasoningTokens),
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
  if (/^0*[1-9a-f][\da-f]*$/.test(id)) return id;
  const digits = /^(?:0x)?([\da-f]{16,64})$/i.exec(id)?.[1];
  if (digits === undefined) return id;
  return /^0+$/.test(digits) ? '' : digits.toLowerCase();
}
