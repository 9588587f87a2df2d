import { type Dialect, type DialectRow, kindOrRoot, type OwnFields, objectOf, textOf } from './dialect.js';
import { failureOf } from './spans/conventions.js';

const KINDS = new Map<string, OwnFields['kind']>([
  ['generation', 'model'],
  ['response', 'model'],
  ['transcription', 'model'],
  ['speech', 'model'],
  ['function', 'tool'],
  ['agent', 'agent'],
]);

/** Spans of the OpenAI Agents SDK. Its trace records have no times; after a handoff a trace has several roots. */
export const openAiAgents: Dialect = {
  name: 'OpenAI Agents',
  matches: (record) => 'span_data' in record && 'trace_id' in record,
  rows(span): DialectRow[] {
    const data = objectOf(span.span_data);
    const error = objectOf(span.error);
    const fields: OwnFields = {
      run_id: span.trace_id,
      span_id: span.id,
      parent_id: span.parent_id,
      kind: kindOrRoot(KINDS.get(textOf(data.type)), !span.parent_id),
      step: data.name ?? data.model ?? data.type,
      provider: data.model,
      start: span.started_at,
      end: span.ended_at,
      error: span.error ? failureOf(error.message, objectOf(error.data).error) : null,
    };
    return [{ fields, attributes: [span, data] }];
  },
};
