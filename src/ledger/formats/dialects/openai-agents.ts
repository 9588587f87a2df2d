import {
  type Dialect,
  type DialectRow,
  kindsByWord,
  type Needs,
  type OwnFields,
  objectOf,
  textOf,
  whole,
} from './dialect.js';
import { addFailure } from './facts/failure.js';
import { addNames, addressOf } from './facts/names.js';
import { addTokens, usageCounts } from './facts/tokens.js';

const KINDS = kindsByWord({ model: 'generation response transcription speech', tool: 'function', agent: 'agent' });

const RESPONSE_NEEDS = whole('model usage');
const NEEDS: Needs = {
  ...whole('id trace_id parent_id started_at ended_at'),
  error: { message: true, data: whole('name error message') },
  span_data: {
    ...whole('type name model usage'),
    model_config: whole('base_url'),
    response: RESPONSE_NEEDS,
    _response: RESPONSE_NEEDS,
  },
};

/** Spans of the OpenAI Agents SDK. Its trace records have no times; after a handoff a trace has several roots. */
export const openAiAgents: Dialect = {
  name: 'OpenAI Agents',
  needs: NEEDS,
  matches: (record) => 'span_data' in record && 'trace_id' in record,
  rows(span): DialectRow[] {
    const data = objectOf(span.span_data);
    const kind = KINDS.get(textOf(data.type));
    const response = objectOf(data.response ?? data._response);
    const fields: OwnFields = {
      run_id: span.trace_id,
      span_id: span.id,
      parent_id: span.parent_id,
      start: span.started_at,
      end: span.ended_at,
    };
    addNames(fields, {
      kind,
      isRoot: !span.parent_id,
      name: data.name ?? data.model ?? data.type,
      agent: data.name,
      model: data.model ?? response.model,
    });
    if (kind === 'model') {
      fields.deployment = addressOf(objectOf(data.model_config).base_url);
      addTokens(fields, usageCounts(objectOf(data.usage ?? response.usage)));
    }
    if (span.error) {
      const error = objectOf(span.error);
      const { name, error: cause, message } = objectOf(error.data);
      // The error's own message only says where it happened. Its data has the cause.
      addFailure(fields, kind === 'model' ? name : null, cause ?? message ?? error.message);
    }
    return [{ fields, attributes: [span, data] }];
  },
};
