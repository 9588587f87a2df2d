import { isErrorCode, spanRow } from './conventions.js';
import { type Dialect, type DialectRow, hasAny, isObject, type JsonObject, objectOf } from './dialect.js';
import { otlpAttributes, otlpSpan } from './otlp.js';

/** Spans one by one: the Python console exporter, dumps of an SDK's spans, and tables with a column for each attribute. */
export const flatSpans: Dialect = {
  name: 'OpenTelemetry spans',
  matches: (record) =>
    hasAny(record, 'startTimeUnixNano', 'start_time_unix_nano', 'context.span_id') ||
    (hasAny(record, 'attributes', 'span_attributes', 'gen_ai.operation.name') &&
      hasAny(record, 'span_id', 'spanId', 'context') &&
      hasAny(record, 'start_time', 'startTime') &&
      !hasAny(record, 'run_id', 'step')),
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
      times: { start: instantOf(span.start_time ?? span.startTime), end: instantOf(span.end_time ?? span.endTime) },
      isError: isErrorCode(status.code ?? status.status_code ?? span.status_code ?? span.status),
      errorText: status.message ?? status.description ?? span.status_message,
      attributes: attributesOf(span),
      resource: isObject(resource.attributes) ? resource.attributes : resource,
      scope: objectOf(span.scope ?? span.instrumentation_scope ?? span.instrumentationScope).name,
    });
    return [row];
  },
};

/** The JS SDK holds an instant as seconds and nanoseconds. */
function instantOf(value: unknown): unknown {
  return Array.isArray(value) ? `${value[0]}.${String(value[1]).padStart(9, '0')}` : value;
}

function attributesOf(span: JsonObject): JsonObject {
  const listed = span.attributes ?? span.span_attributes;
  if (Array.isArray(listed)) return otlpAttributes(listed);
  const columns = Object.entries(span).map(([key, value]) => [key.replace(/^attributes\./, ''), value]);
  const isPhoenixKind = /^(llm|tool|agent|retriever|embedding|reranker)$/i.test(String(span.span_kind));
  return {
    ...(isPhoenixKind && { 'openinference.span.kind': span.span_kind }),
    ...Object.fromEntries(columns),
    ...objectOf(listed),
  };
}
