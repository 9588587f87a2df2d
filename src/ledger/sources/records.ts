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

/** Reads records from memory. */
export async function readRecords(records: Records, name: string, writer: TableWriter): Promise<void> {
  const feed = new RecordFeed(name, writer);
  if (Symbol.asyncIterator in records) for await (const item of records) feed.add(item);
  else for (const item of records) feed.add(item);
  feed.end();
}

/** Reads the records of a binary file. */
export async function readBatches(
  batches: AsyncIterable<Iterable<unknown>>,
  name: string,
  writer: TableWriter,
): Promise<void> {
  const feed = new RecordFeed(name, writer);
  for await (const batch of batches) for (const item of batch) feed.add(item);
  feed.end();
}

/** Writes records one by one. A record's number stands in for its line. */
class RecordFeed {
  private readonly reader: RecordReader;
  private line = 0;
  /** The first records are held back, until they have shown what their columns hold, and whether they are a log of events. */
  private held: [record: JsonObject, line: number][] | null = [];
  private events: EventLogReader | null = null;

  constructor(
    private readonly name: string,
    private readonly writer: TableWriter,
  ) {
    this.reader = new RecordReader(writer, name, jsonNotation(writer.options));
  }

  add(item: unknown): void {
    const line = ++this.line;
    const record = asJson(item, []);
    if (!isObject(record))
      this.writer.reject(new RowError('this record is not an object', 'Give rows or spans.'), {
        file: this.name,
        line,
      });
    else if (this.held === null) this.write(record, line);
    else if (this.held.push([record, line]) === SAMPLE_RECORDS || dialectOf(record)) this.writeHeld();
  }

  end(): void {
    this.writeHeld();
    this.events?.end();
  }

  private writeHeld(): void {
    const { held, writer } = this;
    if (held === null) return;
    const sample = held.map(([record]) => record);
    writer.useSample(sampleRecords(sample, writer.options));
    this.events = this.reader.openEvents(sample);
    this.held = null;
    for (const [record, line] of held) this.write(record, line);
  }

  private write(record: JsonObject, line: number): void {
    (this.events ?? this.reader).read(record, line);
  }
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
