import { isObject } from '../../core/json.js';
import type { Records } from '../../core/reading.js';
import { RowError } from '../fields/row-error.js';
import type { TableWriter } from '../fields/table-writer.js';
import type { JsonObject } from '../formats/dialects/dialect.js';
import { dialectOf } from '../formats/dialects/dialects.js';
import { SAMPLE_RECORDS } from '../formats/dialects/events/event-logs.js';
import { sampleRecords } from '../formats/head-sample.js';
import { type EventLogReader, jsonNotation, RecordReader } from '../formats/record-reader.js';
import { LIMITS } from '../limits.js';

/** Reads records from memory or from a binary file. A record's number stands in for its line. */
export async function readRecords(records: Records, name: string, writer: TableWriter): Promise<void> {
  const reader = new RecordReader(writer, name, jsonNotation(writer.options));
  let line = 0;
  // The first records are held back, until they have shown what their columns hold, and whether they are a log of events.
  const first: [record: JsonObject, line: number][] = [];
  let events: EventLogReader | null | undefined;
  const write = (record: JsonObject, at: number): unknown => (events ?? reader).read(record, at);
  const writeFirst = (): void => {
    if (events !== undefined) return;
    const sample = first.map(([record]) => record);
    writer.useSample(sampleRecords(sample, writer.options));
    events = reader.openEvents(sample);
    for (const [record, at] of first.splice(0)) write(record, at);
  };
  const read = (item: unknown): void => {
    line++;
    const record = asJson(item, []);
    if (!isObject(record))
      writer.reject(new RowError('this record is not an object', 'Give rows or spans.'), { file: name, line });
    else if (events !== undefined) write(record, line);
    else if (first.push([record, line]) === SAMPLE_RECORDS || dialectOf(record)) writeFirst();
  };
  if (Symbol.asyncIterator in records) for await (const item of records) read(item);
  else for (const item of records) read(item);
  writeFirst();
  events?.end();
}

/** A value as it would be after a trip through a JSON file, but with nothing lost of long integers, errors and spans. */
function asJson(value: unknown, holders: unknown[]): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'function' || typeof value === 'symbol') return null;
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Error) return `${value.name}: ${value.message}`;
  if (ArrayBuffer.isView(value)) return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('hex');
  if (holders.includes(value) || holders.length > LIMITS.nesting) return null;
  holders.push(value);
  const data = dataOf(value as JsonObject);
  let json = data;
  if (Array.isArray(data)) json = data.map((item) => asJson(item, holders));
  else if (isObject(data)) {
    const copy = { ...data };
    for (const key in copy) copy[key] = asJson(copy[key], holders);
    json = copy;
  }
  holders.pop();
  return json;
}

/** A span of the OpenTelemetry SDK keeps its ids behind a method, and also holds its processor and every other span. */
function dataOf(object: JsonObject): unknown {
  if (typeof object.toJSON === 'function') return object.toJSON();
  if (object instanceof Map) return Object.fromEntries(object);
  if (typeof object.spanContext !== 'function') return object;
  const { name, startTime, endTime, status, attributes, events, parentSpanContext, parentSpanId } = object;
  return {
    ...{ name, startTime, status, attributes, events, parentSpanContext, parentSpanId },
    context: object.spanContext(),
    endTime: object.ended === false ? null : endTime,
    resource: { attributes: (object.resource as JsonObject | undefined)?.attributes },
    instrumentationScope: object.instrumentationScope ?? object.instrumentationLibrary,
  };
}
