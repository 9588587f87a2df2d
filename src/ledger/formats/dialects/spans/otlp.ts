import { type Dialect, type DialectRow, hasAny, isObject, type JsonObject, objectOf, objectsIn } from '../dialect.js';
import { spanRow } from './conventions.js';

/** OTLP's list of keys and typed values as a plain object. Jaeger's tags, whose values are bare, read the same way. */
export function otlpAttributes(list: unknown): JsonObject {
  const attributes: JsonObject = {};
  for (const { key, value } of objectsIn(list)) {
    if (key !== '__proto__')
      attributes[String(key)] = isObject(value) ? (value.stringValue ?? Object.values(value)[0]) : value;
  }
  return attributes;
}

/** One span of OTLP/JSON, or of a protobuf printer that keeps the snake_case names. */
export function otlpSpan(span: JsonObject, resource?: JsonObject, scope?: unknown): DialectRow {
  const status = objectOf(span.status);
  const end = span.endTimeUnixNano ?? span.end_time_unix_nano;
  return spanRow({
    traceId: span.traceId ?? span.trace_id,
    spanId: span.spanId ?? span.span_id,
    parentId: span.parentSpanId ?? span.parent_span_id,
    name: span.name,
    // Zero values are left out, and an end of zero is a span that is still open.
    times: {
      start_ns: span.startTimeUnixNano ?? span.start_time_unix_nano ?? 0,
      end_ns: end === 0 || end === '0' ? null : end,
    },
    statusCode: status.code,
    errorText: status.message,
    attributes: isObject(span.attributes) ? span.attributes : otlpAttributes(span.attributes),
    resource,
    scope,
  });
}

/** OTLP/JSON from the SDKs and the Collector, and Tempo's `batches` with the older name for scopes. */
export const otlp: Dialect = {
  name: 'OTLP',
  matches: (record) =>
    hasAny(record, 'resourceSpans', 'resource_spans', 'scopeSpans') ||
    (hasAny(record, 'batches') && Object.keys(record).length <= 2),
  *rows(record): Iterable<DialectRow> {
    for (const batch of objectsIn(record.resourceSpans ?? record.resource_spans ?? record.batches ?? [record])) {
      const resource = otlpAttributes(objectOf(batch.resource).attributes);
      for (const group of objectsIn(batch.scopeSpans ?? batch.scope_spans ?? batch.instrumentationLibrarySpans)) {
        const scope = objectOf(group.scope ?? group.instrumentationLibrary).name;
        for (const span of objectsIn(group.spans)) yield otlpSpan(span, resource, scope);
      }
    }
  },
};
