import { isObject } from '../../../../core/json.js';
import {
  type Dialect,
  type DialectRow,
  decoded,
  hasAny,
  type JsonObject,
  type Needs,
  objectOf,
  objectsIn,
  textOf,
  whole,
} from '../dialect.js';
import { isReadAttribute } from './attributes.js';
import { spanRow } from './conventions.js';
import { exceptionOf, SPAN_NEEDS } from './otlp.js';

const MLFLOW_SPAN_NEEDS = {
  ...SPAN_NEEDS,
  ...whole('context parent_id start_time end_time status_code status_message'),
};
const INFO_NEEDS = {
  ...whole(`trace_id request_id state status request_time timestamp_ms tags
    execution_duration execution_duration_ms execution_time_ms`),
  trace_metadata: isReadAttribute,
  request_metadata: isReadAttribute,
};
const TRACE_NEEDS = { info: INFO_NEEDS, data: { spans: MLFLOW_SPAN_NEEDS } };
const NEEDS: Needs = { ...INFO_NEEDS, ...TRACE_NEEDS, trace: TRACE_NEEDS, spans: MLFLOW_SPAN_NEEDS };

/** MLflow's traces as `Trace.to_json` writes them, and the table that `search_traces` gives. */
export const mlflow: Dialect = {
  name: 'MLflow',
  needs: NEEDS,
  matches: (record) =>
    ('info' in record && isObject(record.data) && 'spans' in record.data) ||
    (hasAny(record, 'trace_id', 'request_id') &&
      hasAny(record, 'execution_duration', 'execution_duration_ms', 'execution_time_ms') &&
      hasAny(record, 'request_time', 'timestamp_ms')),
  rows(record): DialectRow[] {
    // A row of the table has the whole trace as JSON text in one column.
    const trace = objectOf(record.trace ?? record);
    const info = objectOf(trace.info ?? record);
    const spans = objectsIn(objectOf(trace.data).spans ?? decoded(record.spans));
    const traceId = info.trace_id ?? info.request_id;
    const labels = { ...objectOf(info.trace_metadata ?? info.request_metadata), ...objectOf(info.tags) };
    if (spans.length > 0) return spans.map((span) => mlflowSpan(span, traceId, labels));
    const state = textOf(info.state ?? info.status);
    return [
      {
        fields: {
          run_id: traceId,
          kind: 'run',
          start: info.request_time ?? info.timestamp_ms,
          latency_ms: info.execution_duration_ms ?? info.execution_duration ?? info.execution_time_ms,
          status: /(OK|ERROR)$/.exec(state)?.[0],
        },
        attributes: [info, labels],
      },
    ];
  },
};

/** Version 3 writes a span much as OTLP does, and version 2 much as Python's console exporter does. */
function mlflowSpan(span: JsonObject, traceId: unknown, labels: JsonObject): DialectRow {
  const status = objectOf(span.status);
  return spanRow({
    traceId,
    spanId: span.span_id ?? objectOf(span.context).span_id,
    parentId: span.parent_span_id ?? span.parent_id,
    name: span.name,
    times: {
      start_ns: span.start_time_unix_nano ?? span.start_time,
      end_ns: span.end_time_unix_nano ?? span.end_time,
    },
    statusCode: status.code ?? span.status_code,
    errorText: status.message ?? span.status_message,
    attributes: objectOf(span.attributes),
    exception: exceptionOf(span.events),
    resource: labels,
  });
}
