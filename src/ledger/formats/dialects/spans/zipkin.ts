import {
  type Dialect,
  type DialectRow,
  hasAny,
  hasOwnNames,
  type JsonObject,
  type Needs,
  objectOf,
  objectsIn,
  textOf,
  whole,
} from '../dialect.js';
import { isReadTag } from './attributes.js';
import { spanRow } from './conventions.js';

const NEEDS: Needs = {
  ...whole('traceId id parentId name timestamp duration localEndpoint annotations'),
  tags: isReadTag,
};

/** Zipkin v2 spans. Times are microseconds, and a tag named `error` marks a failure even when it is empty. */
export const zipkin: Dialect = {
  name: 'Zipkin',
  needs: NEEDS,
  matches: (record) =>
    'traceId' in record &&
    'id' in record &&
    'timestamp' in record &&
    hasAny(record, 'localEndpoint', 'tags', 'duration') &&
    !hasOwnNames(record),
  rows(span): DialectRow[] {
    const attributes = objectOf(span.tags);
    const row = spanRow({
      traceId: span.traceId,
      spanId: span.id,
      parentId: span.parentId,
      name: span.name,
      times: { start_us: span.timestamp, latency_us: span.duration },
      statusCode: 'error' in attributes ? 'ERROR' : attributes['otel.status_code'],
      errorText: attributes.error,
      exception: exceptionIn(span.annotations),
      attributes,
      resource: { 'service.name': objectOf(span.localEndpoint).serviceName },
      library: attributes['otel.scope.name'],
    });
    return [row];
  },
};

/** OpenTelemetry's exporters write an event as its name, a colon, and its attributes as JSON. */
function exceptionIn(annotations: unknown): JsonObject | undefined {
  const texts = objectsIn(annotations).map(
    ({ value }) => /^\{?"?exception"?: ?(\{.*?\})\}?$/s.exec(textOf(value))?.[1],
  );
  return objectOf(texts.findLast(Boolean));
}
