import { type Dialect, type DialectRow, hasAny, type Needs, objectOf, objectsIn, textOf, whole } from '../dialect.js';
import { isExceptionAttribute, isReadTag } from './attributes.js';
import { spanRow } from './conventions.js';
import { otlpAttributes } from './otlp.js';

const SPAN_NEEDS = {
  ...whole('traceID spanID parentSpanID references operationName startTime duration processID process'),
  tags: isReadTag,
  logs: { fields: isExceptionAttribute },
};
const NEEDS: Needs = { ...SPAN_NEEDS, spans: SPAN_NEEDS, processes: true };

/** A trace of Jaeger's UI and query API, or one of its spans. Times are microseconds. */
export const jaeger: Dialect = {
  name: 'Jaeger',
  needs: NEEDS,
  matches: (record) => 'traceID' in record && hasAny(record, 'spans', 'operationName'),
  *rows(trace): Iterable<DialectRow> {
    const processes = objectOf(trace.processes);
    for (const span of objectsIn(trace.spans ?? [trace])) {
      const attributes = otlpAttributes(span.tags);
      const references = objectsIn(span.references).filter(({ traceID = span.traceID }) => traceID === span.traceID);
      const process = objectOf(span.process ?? processes[textOf(span.processID)]);
      yield spanRow({
        traceId: span.traceID ?? trace.traceID,
        spanId: span.spanID,
        parentId:
          (references.find(({ refType }) => refType === 'CHILD_OF') ?? references[0])?.spanID ?? span.parentSpanID,
        name: span.operationName,
        times: { start_us: span.startTime, latency_us: span.duration },
        statusCode: String(attributes.error).toLowerCase() === 'true' ? 'ERROR' : attributes['otel.status_code'],
        errorText: attributes['otel.status_description'],
        attributes,
        resource: { 'service.name': process.serviceName, ...otlpAttributes(process.tags) },
        exception: objectsIn(span.logs)
          .map(({ fields }) => otlpAttributes(fields))
          .findLast((event) => 'exception.type' in event || 'exception.message' in event),
        library: attributes['otel.scope.name'] ?? attributes['otel.library.name'],
      });
    }
  },
};
