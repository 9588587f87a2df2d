import { gzipSync } from 'node:zlib';
import { context, SpanStatusCode, trace } from '@opentelemetry/api';
import { JsonTraceSerializer, ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { duration, TimeUnit, tableFromArrays, tableToIPC } from '@uwdata/flechette';
import fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { otlpProtobuf } from '../../src/ledger/formats/binary/otlp-protobuf.js';
import { analyzed, refusal } from '../support/analyze.js';
import { budgetJson } from '../support/cli.js';
import { T0, times } from '../support/ledgers.js';
import { chat, rowsOf } from './support.js';

/** The SDK's spans of a run of `seconds`, with a rate limit and then an answer. */
function spansOf(seconds) {
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer('agent');
  const root = tracer.startSpan('agent', { startTime: new Date(T0) });
  const start = (ms, attributes) =>
    tracer.startSpan('chat m', { startTime: new Date(T0 + ms), attributes }, trace.setSpan(context.active(), root));
  const failed = start(0, chat('m')).setStatus({ code: SpanStatusCode.ERROR });
  failed.recordException({ name: 'RateLimitError' });
  failed.end(new Date(T0 + 100));
  const answer = {
    'gen_ai.usage.input_tokens': 12,
    'gen_ai.usage.output_tokens': 0,
    'gen_ai.response.time_to_first_chunk': 0.25,
    'gen_ai.response.finish_reasons': ['stop'],
    'gen_ai.input.messages': 'x'.repeat(300),
  };
  start(200, chat('m', answer)).end(new Date(T0 + 1000 * seconds));
  root.end(new Date(T0 + 1000 * seconds));
  return exporter.getFinishedSpans();
}
const encoded = (spans) => Buffer.from(ProtobufTraceSerializer.serializeRequest(spans));
const prefixed = (message) =>
  Buffer.concat([Buffer.from(message.length.toString(16).padStart(8, '0'), 'hex'), message]);

describe('OTLP protobuf', () => {
  const runs = [1, 2, 3].map(spansOf);
  const messages = runs.map(encoded);

  test.each([
    ['one export', encoded(runs.flat())],
    ['exports back to back', Buffer.concat(messages)],
    ["the Collector's file", Buffer.concat(messages.map(prefixed))],
    ['gzip', gzipSync(Buffer.concat(messages))],
  ])('as %s gives the rows of the same spans as JSON', async (_, bytes) => {
    const rows = await rowsOf(bytes);
    expect(rows).toEqual(await rowsOf(Buffer.from(JsonTraceSerializer.serializeRequest(runs.flat()))));
    expect(rows[1]).toMatchObject({ latencyMs: 800, ttftMs: 250, tokens: [12, 0, undefined, undefined] });
  });

  test('gives the same records wherever its bytes are cut into blocks', async () => {
    const read = async (blocks) => {
      const records = [];
      for await (const batch of otlpProtobuf.read(blocks)) records.push(...batch);
      return records;
    };
    const bytes = Buffer.concat([...messages.map(prefixed), ...messages]);
    const whole = await read([bytes]);
    const property = fc.asyncProperty(fc.integer({ min: 1, max: 2000 }), async (size) => {
      const blocks = times(Math.ceil(bytes.length / size), (i) => bytes.subarray(i * size, (i + 1) * size));
      expect(await read(blocks)).toEqual(whole);
    });
    expect(whole).toHaveLength(6);
    await fc.assert(property, { numRuns: 30 });
  });

  test('is read though a prompt is not valid UTF-8', async () => {
    const bytes = Buffer.from(messages[0]);
    bytes[bytes.indexOf('xxxx')] = 0xe2;
    expect(await rowsOf(bytes)).toHaveLength(3);
  });

  test('counts the spans of a last message that was cut, and refuses a file with no whole one', async () => {
    const { input, runs: measured } = await analyzed(Buffer.concat(messages).subarray(0, -5));
    expect([measured.count, input.skipped]).toEqual([2, { invalid: 3 }]);
    expect(await refusal(messages[0].subarray(0, -5))).toMatch(/ledger: this OTLP protobuf is damaged or cut short/);
  });
});

describe('Parquet', () => {
  const column = (name, type, make) => ({ name, type, data: times(10, make) });
  const RUN_IDS = column('run_id', 'INT64', (i) => 2n ** 60n + BigInt(i >> 1));
  const parquetOf = (columnData, more) => Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 4, ...more }));
  const timed = (more) =>
    parquetOf(
      [
        RUN_IDS,
        column('start', 'TIMESTAMP', (i) => new Date(T0 + 59_250 * i)),
        column('end', 'TIMESTAMP', (i) => new Date(T0 + 59_250 * i + 1000)),
      ],
      more,
    );

  test.each([{ codec: 'UNCOMPRESSED' }, { codec: 'SNAPPY' }, { codec: 'GZIP', compressors: { GZIP: gzipSync } }])(
    'with $codec keeps long ids and instants across row groups',
    async (options) => {
      expect((await analyzed(timed(options))).runs).toMatchObject({ count: 5, latencyMs: { p50: 60_250 } });
    },
  );

  test("takes the unit of pandas' durations from its metadata", async () => {
    const value = JSON.stringify({ columns: [{ field_name: 'latency', numpy_type: 'timedelta64[us]' }] });
    const file = parquetOf([RUN_IDS, column('latency', 'INT64', () => 1500n)], {
      kvMetadata: [{ key: 'pandas', value }],
    });
    expect((await analyzed(file)).runs.latencyMs.p50).toBe(3);
  });

  test('takes the unit of other durations from its Arrow schema', async () => {
    const table = tableFromArrays({ latency_ms: [] }, { types: { latency_ms: duration(TimeUnit.MICROSECOND) } });
    const value = Buffer.from(tableToIPC(table, { format: 'stream' })).toString('base64');
    const file = parquetOf([RUN_IDS, column('latency_ms', 'INT64', () => 1500n)], {
      kvMetadata: [{ key: 'ARROW:schema', value }],
    });
    expect((await analyzed(file)).runs.latencyMs.p50).toBe(3);
  });

  test('keeps ids apart that are bytes and no text, and reads usage that is JSON text', async () => {
    const { runs, steps } = await analyzed(
      parquetOf([
        column('trace_id', 'BYTE_ARRAY', (i) => Uint8Array.of(200 + i)),
        column('latency_ms', 'DOUBLE', () => 5),
        column('usage', 'STRING', () => '{"completion_tokens":7}'),
      ]),
    );
    expect([runs.count, steps[0].outputTokens.p50]).toEqual([10, 7]);
  });

  test('that is cut short is refused as such', async () => {
    expect(await refusal(timed().subarray(0, -20))).toMatch(/ledger: this Parquet file is damaged or cut short/);
  });

  test('is picked from a folder, as protobuf is', () => {
    const files = { 'logs/a.parquet': timed(), 'logs/b.pb': encoded(spansOf(1)) };
    expect(budgetJson('analyze logs', { files }).report.flows[0].runs.count).toBe(6);
  });
});

test.each([
  ['PK\x03\x04', 'a zip archive'],
  ['PK\x03\x04\x14\0xl/workbook.xml', 'a spreadsheet'],
  ['\x28\xb5\x2f\xfd', 'compressed with zstd'],
  ['\0\0\x01\x20\x28\xb5\x2f\xfd', "the Collector's zstd output"],
  ['SQLite format 3\0', 'an SQLite database'],
  ['ARROW1\0\0', 'an Arrow or Feather file'],
  [`${'ledger.jsonl'.padEnd(257, '\0')}ustar\0`, 'a tar archive'],
])('a binary file (%#) is named for what it is, also inside gzip', async (start, what) => {
  const bytes = Buffer.concat([Buffer.from(start, 'latin1'), Buffer.alloc(60, 0xa7)]);
  for (const file of [bytes, gzipSync(bytes)]) expect(await refusal(file)).toContain(`ledger: is ${what}`);
});

test.each(['PAR1', 'ORC', 'PK', 'BZh9', '\n\nrun_id'])('a CSV file that starts with %j is still text', async (name) => {
  expect((await analyzed(`${name},latency_ms\nr,5\n`)).steps[0].calls).toBe(1);
});
