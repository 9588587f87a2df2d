import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { expect, test } from 'vitest';
import { Kind, Status } from '../../src/core/call-table.js';
import { readLedgers } from '../../src/ledger/read-ledgers.js';
import { call, T0 } from '../support/ledgers.js';

test('lists and streams of rows are read one after another', async () => {
  async function* stream() {
    yield call('b', 'write', 20);
  }
  const table = await readLedgers([{ records: [call('a', 'plan', 10)] }, { records: stream() }], {});
  expect([...table.latencyMs]).toEqual([10, 20]);
  expect(table.input.files).toEqual(['records', 'records 2']);
});

test('a row may hold dates, long integers, errors and itself', async () => {
  const row = { run_id: 2n ** 60n + 1n, start: new Date(T0), end: new Date(T0 + 30), error: new Error('timed out') };
  row.self = row;
  const table = await readLedgers([{ records: [row] }], {});
  expect([table.run.names.nameOf(1), table.startMs[0], table.latencyMs[0], table.status[0]]).toEqual([
    '1152921504606846977',
    T0,
    30,
    Status.Timeout,
  ]);
});

test('the spans of the OpenTelemetry SDK are read as they are', async () => {
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer('test');
  const attributes = { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'm' };
  const span = tracer.startSpan('chat m', { startTime: new Date(T0), attributes });
  span.end(new Date(T0 + 250));
  const table = await readLedgers([{ records: exporter.getFinishedSpans() }], {});
  expect([table.kind[0], table.latencyMs[0]]).toEqual([Kind.Model, 250]);
  expect(table.run.names.nameOf(1)).toBe(span.spanContext().traceId);
});

test('a record that is no object is refused by its number', async () => {
  await expect(readLedgers([{ records: [call('a', 'plan', 10), 7] }], {})).rejects.toThrow(/records:2.*not an object/);
});
