import { type Dialect, type DialectRow, hasAny, hasOwnNames, type OwnFields, objectOf, textOf } from './dialect.js';
import { failureOf } from './spans/conventions.js';

/** LiteLLM's logging payloads and spend logs. `response_time` is left alone: for a stream it is only the first token. */
export const liteLlm: Dialect = {
  name: 'LiteLLM',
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
      kind: /mcp_tool/.test(callType) ? 'tool' : 'model',
      // A fallback changes the model group, so only the call type keeps its attempts in one step.
      step: callType || 'completion',
      provider: row.model || row.model_group,
      start: row.startTime,
      end: row.endTime,
      latency_ms: row.request_duration_ms,
      first_token_time: row.completionStartTime,
      cost_usd: row.response_cost ?? row.spend,
      error: /^fail/i.test(textOf(row.status ?? metadata.status))
        ? failureOf(failure.error_class, row.error_str)
        : null,
    };
    return [{ fields, attributes: [row, metadata] }];
  },
};
