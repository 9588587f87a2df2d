import { isObject } from '../../../../core/json.js';
import {
  type Dialect,
  type DialectRow,
  decoded,
  hasAny,
  type JsonObject,
  type NeededKeys,
  type Needs,
  objectOf,
  objectsIn,
  whole,
} from '../dialect.js';
import { isExceptionAttribute, isReadAttribute } from './attributes.js';
import { spanRow } from './conventions.js';

/** OTLP's list of keys and typed values as a plain object. Jaeger's tags, whose values are bare, read the same way. */
export function otlpAttributes(list: unknown): JsonObject {
  // The picker has already made it one.
  if (isObject(list)) return list;
  const attributes: JsonObject = {};
  for (const { key, value } of objectsIn(list)) {
    if (key !== '__proto__') attributes[String(key)] = plainValue(value);
  }
  return attributes;
}

export function plainValue(value: unknown): unknown {
  if (!isObject(value)) return value;
  const plain = value.stringValue ?? Object.values(value).find((one) => one !== null);
  if (!isObject(plain)) return plain;
  const items = objectsIn(plain.values);
  return items.some((item) => 'key' in item) ? otlpAttributes(items) : items.map(plainValue);
}

function attributesOf({ attributes }: JsonObject): JsonObject {
  return Array.isArray(attributes) ? otlpAttributes(attributes) : objectOf(attributes);
}

/** The attributes of the last of a span's events that records an exception. */
export function exceptionOf(events: unknown): JsonObject | undefined {
  const event = objectsIn(decoded(events)).findLast(({ name }) => name === 'exception');
  return event && attributesOf(event);
}

/** One span of OTLP/JSON, or of a protobuf printer that keeps the snake_case names. */
export function otlpSpan(span: JsonObject, resource?: JsonObject, library?: unknown): DialectRow {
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
    attributes: attributesOf(span),
    exception: exceptionOf(span.events),
    resource,
    library,
  });
}

/** What `otlpSpan` reads. */
export const SPAN_NEEDS: NeededKeys = {
  ...whole(`traceId trace_id spanId span_id parentSpanId parent_span_id name status
    startTimeUnixNano start_time_unix_nano endTimeUnixNano end_time_unix_nano`),
  attributes: isReadAttribute,
  events: { name: true, attributes: isExceptionAttribute },
};
const GROUP_NEEDS = { scope: whole('name'), instrumentationLibrary: whole('name'), spans: SPAN_NEEDS };
const BATCH_NEEDS = {
  resource: { attributes: isReadAttribute },
  scopeSpans: GROUP_NEEDS,
  scope_spans: GROUP_NEEDS,
  instrumentationLibrarySpans: GROUP_NEEDS,
};
const TRACE_NEEDS = { ...BATCH_NEEDS, resourceSpans: BATCH_NEEDS, resource_spans: BATCH_NEEDS, batches: BATCH_NEEDS };
const NEEDS: Needs = { ...TRACE_NEEDS, trace: TRACE_NEEDS, status: true };

const TEMPO_KEY = /^(batches|status|message|metrics)$/;

const isTempoAnswer = (record: JsonObject): boolean =>
  ('batches' in record &&
    (Object.keys(record).length <= 2 || Object.keys(record).every((key) => TEMPO_KEY.test(key)))) ||
  (isObject(record.trace) && hasAny(record.trace, 'resourceSpans', 'resource_spans', 'batches'));

/** OTLP/JSON from the SDKs and the Collector, and Tempo's answers, which may have the older names. */
export const otlp: Dialect = {
  name: 'OTLP',
  needs: NEEDS,
  matches: (record) => hasAny(record, 'resourceSpans', 'resource_spans', 'scopeSpans') || isTempoAnswer(record),
  *rows(record): Iterable<DialectRow> {
    const trace = objectOf(record.trace ?? record);
    const isCut = record.status === 'PARTIAL' || record.status === 1;
    for (const batch of objectsIn(trace.resourceSpans ?? trace.resource_spans ?? trace.batches ?? [trace])) {
      const resource = attributesOf(objectOf(batch.resource));
      for (const group of objectsIn(batch.scopeSpans ?? batch.scope_spans ?? batch.instrumentationLibrarySpans)) {
        const library = objectOf(group.scope ?? group.instrumentationLibrary).name;
        for (const span of objectsIn(group.spans)) {
          const row = otlpSpan(span, resource, library);
          if (isCut) row.fields.trace_cut = true;
          yield row;
        }
      }
    }
  },
};
