import { isObject } from '../../../../core/json.js';
import {
  type Dialect,
  type DialectRow,
  decoded,
  hasAny,
  hasOwnNames,
  type JsonObject,
  type Needs,
  objectOf,
  whole,
} from '../dialect.js';
import { isReadAttribute, READ_ATTRIBUTES } from './attributes.js';
import { spanRow } from './conventions.js';
import { exceptionOf, otlpAttributes, otlpSpan, SPAN_NEEDS } from './otlp.js';

const NEEDS: Needs = {
  ...whole([...READ_ATTRIBUTES].flatMap((key) => [key, `attributes.${key}`])),
  ...whole(`context context.trace_id context.span_id parent_id parentId parentSpanContext span_name kind span_kind
    start_time startTime end_time endTime duration_ms status_code status_message
    scope instrumentation_scope instrumentationScope`),
  ...SPAN_NEEDS,
  span_attributes: isReadAttribute,
  resource: true,
};

/** Spans one by one: the Python console exporter, dumps of an SDK's spans, and tables with a column for each attribute. */
export const flatSpans: Dialect = {
  name: 'OpenTelemetry spans',
  needs: NEEDS,
  matches: (record) =>
    hasAny(record, 'startTimeUnixNano', 'start_time_unix_nano', 'context.span_id') ||
    (hasAny(record, 'attributes', 'span_attributes', 'gen_ai.operation.name') &&
      hasAny(record, 'span_id', 'spanId', 'context') &&
      hasAny(record, 'start_time', 'startTime') &&
      !hasOwnNames(record)),
  rows(span): DialectRow[] {
    if (hasAny(span, 'startTimeUnixNano', 'start_time_unix_nano')) return [otlpSpan(span)];
    const context = objectOf(span.context);
    const status = objectOf(span.status);
    const resource = objectOf(span.resource);
    const row = spanRow({
      traceId: span.trace_id ?? span.traceId ?? context.trace_id ?? context.traceId ?? span['context.trace_id'],
      spanId: span.span_id ?? span.spanId ?? context.span_id ?? context.spanId ?? span['context.span_id'],
      parentId:
        span.parent_span_id ??
        span.parentSpanId ??
        span.parent_id ??
        span.parentId ??
        objectOf(span.parentSpanContext).spanId,
      name: span.name ?? span.span_name,
      times: {
        start: instantOf(span.start_time ?? span.startTime),
        end: instantOf(span.end_time ?? span.endTime),
        latency_ms: span.duration_ms,
      },
      statusCode: status.code ?? status.status_code ?? span.status_code ?? span.status,
      errorText: status.message ?? status.description ?? span.status_message,
      attributes: { ...ownWords(span), ...attributesOf(span) },
      resource: isObject(resource.attributes) ? resource.attributes : resource,
      exception: exceptionOf(span.events),
      library: objectOf(span.scope ?? span.instrumentation_scope ?? span.instrumentationScope).name,
    });
    return [row];
  },
};

/** A hand-made span may say in the ledger's own words what it is and how it went. */
function ownWords({ kind, status }: JsonObject): JsonObject {
  return {
    'budget.kind': /^(model|llm|tool|queue|human|evaluator|run)$/i.test(String(kind)) ? kind : undefined,
    'budget.status': typeof status === 'string' && status !== '' ? status : undefined,
  };
}

/** The JS SDK holds an instant as seconds and nanoseconds. */
function instantOf(value: unknown): unknown {
  return Array.isArray(value) ? `${value[0]}.${String(value[1]).padStart(9, '0')}` : value;
}

function attributesOf(span: JsonObject): JsonObject {
  const listed = decoded(span.attributes ?? span.span_attributes);
  const columns = Object.entries(span).map(([key, value]) => [key.replace(/^attributes\./, ''), value]);
  const isPhoenixKind = /^(llm|tool|agent|retriever|embedding|reranker|evaluator)$/i.test(String(span.span_kind));
  return {
    ...(isPhoenixKind && { 'openinference.span.kind': span.span_kind }),
    ...Object.fromEntries(columns),
    ...(Array.isArray(listed) ? otlpAttributes(listed) : objectOf(listed)),
  };
}
