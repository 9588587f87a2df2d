import {
  type Dialect,
  type DialectRow,
  hasAny,
  hasOwnNames,
  type JsonObject,
  type Needs,
  type OwnFields,
  objectOf,
  textOf,
  whole,
} from './dialect.js';
import { addFailure } from './facts/failure.js';
import { addNames, addressOf } from './facts/names.js';
import { addTokens, dropUnknownPrice, USAGE_NEEDS, usageCounts } from './facts/tokens.js';

const FAILURE_NEEDS = whole('error_class error_code error_message');
const NEEDS: Needs = {
  ...whole(`id request_id trace_id session_id call_type model model_group model_id api_base status error_str cache_hit
    startTime endTime completionStartTime request_duration_ms response_cost spend prompt_tokens completion_tokens`),
  error_information: FAILURE_NEEDS,
  metadata: {
    ...whole('status budget.step'),
    error_information: FAILURE_NEEDS,
    usage_object: USAGE_NEEDS,
    additional_usage_values: USAGE_NEEDS,
    spend_logs_metadata: whole('budget.step'),
    requester_metadata: whole('budget.step'),
  },
};

/** LiteLLM's logging payloads and spend logs. `response_time` is left alone: for a stream it is only the first token. */
export const liteLlm: Dialect = {
  name: 'LiteLLM',
  needs: NEEDS,
  matches: (record) =>
    'startTime' in record &&
    'endTime' in record &&
    hasAny(record, 'call_type', 'model_group') &&
    hasAny(record, 'model', 'model_group') &&
    !hasOwnNames(record),
  rows(row): DialectRow[] {
    const metadata = objectOf(row.metadata);
    const failure = objectOf(row.error_information ?? metadata.error_information);
    const callType = textOf(row.call_type).replace(
      /^a(?=completion|embedding|response|text_|rerank|image|speech|transcription)/,
      '',
    );
    const fields: OwnFields = {
      run_id: row.trace_id || row.session_id || row.request_id || row.id,
      start: row.startTime,
      end: row.endTime,
      latency_ms: row.request_duration_ms,
      // Without streaming, LiteLLM gives the call's end as its first token.
      first_token_time: row.completionStartTime === row.endTime ? null : row.completionStartTime,
      cost_usd: row.response_cost ?? row.spend,
      cache_hit: /^(true|t|1)$/i.test(String(row.cache_hit)),
      deployment: deploymentOf(row),
      answer_only: 'request_id' in row && 'spend' in row,
    };
    const model = row.model || row.model_group;
    const own = objectOf(metadata.spend_logs_metadata ?? metadata.requester_metadata);
    addNames(fields, {
      kind: /mcp_tool/.test(callType) ? 'tool' : 'model',
      isRoot: false,
      // A fallback changes the model group, so only the call type keeps its attempts in one step.
      name: callType || 'completion',
      chosenStep: own['budget.step'] ?? metadata['budget.step'],
      model,
    });
    fields.provider = model;
    const usage = usageCounts(objectOf(metadata.usage_object ?? metadata.additional_usage_values));
    usage.input = row.prompt_tokens ?? usage.input;
    usage.output = row.completion_tokens ?? usage.output;
    usage.isCacheApart = false;
    addTokens(fields, usage);
    dropUnknownPrice(fields);
    if (/^fail/i.test(textOf(row.status ?? metadata.status)))
      addFailure(fields, failure.error_class || failure.error_code, row.error_str ?? failure.error_message);
    return [{ fields, attributes: [row, metadata] }];
  },
};

/** The id that the user gave the deployment. LiteLLM's own ids are hashes, which only tell like addresses apart. */
function deploymentOf({ model_id, api_base, model_group }: JsonObject): string {
  const id = textOf(model_id);
  if (id === '') return addressOf(api_base);
  if (!/^[\da-f-]{32,}$/i.test(id)) return id;
  return `${addressOf(api_base) || textOf(model_group)}#${id.slice(0, 6)}`;
}
