import { firstOf, type JsonObject, type NeededKeys, type OwnFields, objectOf, whole } from '../dialect.js';

/** Token counts as a source wrote them. */
export interface TokenCounts {
  input: unknown;
  output: unknown;
  cacheRead?: unknown;
  cacheWrite?: unknown;
  reasoning?: unknown;
  /** The source is known to count cached tokens apart from `input`, as Anthropic's API does. */
  isCacheApart?: boolean;
}

export function countOf(value: unknown): number | undefined {
  if (typeof value === 'number') return value >= 0 ? value : undefined;
  return typeof value === 'string' && /^\d+(\.0)?$/.test(value) ? Number(value) : undefined;
}

/** Sets a row's token counts, with cached tokens inside the input and reasoning inside the output. */
export function addTokens(fields: OwnFields, counts: TokenCounts): void {
  const input = countOf(counts.input);
  const output = countOf(counts.output);
  const cacheRead = countOf(counts.cacheRead);
  const reasoning = countOf(counts.reasoning);
  const cache = (cacheRead ?? 0) + (countOf(counts.cacheWrite) ?? 0);
  // Several tools write zeros for a call that failed or that reported no usage.
  if (!input && !output && !cache) return;
  fields.input_tokens = withPart(input, cache, counts.isCacheApart);
  fields.output_tokens = withPart(output, reasoning ?? 0);
  fields.cached_tokens = cacheRead;
  fields.reasoning_tokens = reasoning;
}

/** Tools that work out prices write 0 for a model that their price list lacks. A call that used tokens then has none. */
export function dropUnknownPrice(fields: OwnFields): void {
  const usedTokens = fields.input_tokens || fields.output_tokens;
  if (usedTokens && Number(fields.cost_usd) === 0 && !/^true$/i.test(String(fields.cache_hit))) fields.cost_usd = null;
}

/** A part that is larger than its whole was counted apart from it, whatever the convention says. */
function withPart(whole: number | undefined, part: number, isApart = false): number | undefined {
  return whole !== undefined && (isApart || part > whole) ? whole + part : whole;
}

const INPUT = ['prompt_tokens', 'input_tokens', 'promptTokens', 'inputTokens'];
const OUTPUT = ['completion_tokens', 'output_tokens', 'completionTokens', 'outputTokens'];
const INPUT_DETAILS = ['prompt_tokens_details', 'input_tokens_details', 'input_token_details', 'prompt_token_details'];
const OUTPUT_DETAILS = [
  'completion_tokens_details',
  'output_tokens_details',
  'output_token_details',
  'completion_token_details',
];

/** The columns of a table that may hold a whole usage object as text. */
export const USAGE_COLUMN: RegExp = /^(token_?)?usage(_?metadata)?$/i;

/** What `usageCounts` reads. */
export const USAGE_NEEDS: NeededKeys = whole([
  ...INPUT,
  ...OUTPUT,
  ...INPUT_DETAILS,
  ...OUTPUT_DETAILS,
  'details',
  'cache_read_input_tokens',
  'cache_creation_input_tokens',
  'total_tokens',
]);

/** The counts in a usage object of OpenAI's or Anthropic's API, or of LangChain. */
export function usageCounts(usage: JsonObject): TokenCounts {
  const details = objectOf(usage.details);
  const input = objectOf(firstOf(usage, INPUT_DETAILS) ?? firstOf(details, INPUT_DETAILS) ?? details);
  const output = objectOf(firstOf(usage, OUTPUT_DETAILS) ?? firstOf(details, OUTPUT_DETAILS) ?? details);
  const cacheRead = input.cached_tokens ?? input.cache_read;
  return {
    input: firstOf(usage, INPUT),
    output: firstOf(usage, OUTPUT),
    cacheRead: cacheRead ?? usage.cache_read_input_tokens,
    cacheWrite: input.cache_creation ?? usage.cache_creation_input_tokens,
    reasoning: output.reasoning_tokens ?? output.reasoning,
    // Gateways and frameworks that keep Anthropic's names add a total or details, and count the cache in.
    isCacheApart: cacheRead === undefined && usage.prompt_tokens === undefined && usage.total_tokens === undefined,
  };
}

/**
 * The counts in Langfuse's usage details. Their keys are free, and each token is meant to be under one key only, so
 * the input is the sum of the keys that mention it. A total that `input` and `output` already reach shows otherwise.
 */
export function langfuseCounts(usage: JsonObject): TokenCounts {
  if (usage.input === undefined && usage.output === undefined) return usageCounts(usage);
  const sumOf = (pattern: RegExp): number | undefined => {
    const keys = Object.keys(usage).filter((key) => pattern.test(key));
    return keys.length > 0 ? keys.reduce((sum, key) => sum + (countOf(usage[key]) ?? 0), 0) : undefined;
  };
  const isApart = countOf(usage.total) !== (countOf(usage.input) ?? 0) + (countOf(usage.output) ?? 0);
  return {
    input: isApart ? sumOf(/input|cache/i) : usage.input,
    output: isApart ? sumOf(/output|reasoning/i) : usage.output,
    cacheRead: sumOf(/cached|cache_?read/i),
    reasoning: sumOf(/reasoning/i),
  };
}
