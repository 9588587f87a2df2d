import { InputError } from '../../../core/input-error.js';
import { LIMITS, MIB } from '../../limits.js';
import type { JsonObject } from '../dialects/dialect.js';
import type { BinaryFormat } from './binary-format.js';

/**
 * The fields of OpenTelemetry's trace.proto that are read. The decoder steps over the others. Text is not validated,
 * since a prompt that was cut inside a character must not cost the whole export.
 */
const SCHEMA = `edition = "2023";
option features.utf8_validation = NONE;
message Export { repeated ResourceSpans resource_spans = 1; }
message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
message Resource { repeated KeyValue attributes = 1; }
message ScopeSpans { Scope scope = 1; repeated Span spans = 2; }
message Scope { string name = 1; }
message Span {
  bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; string name = 5;
  fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8;
  repeated KeyValue attributes = 9; repeated Event events = 11; Status status = 15;
}
message Event { string name = 2; repeated KeyValue attributes = 3; }
message Status { string message = 2; int32 code = 3; }
message KeyValue { string key = 1; Value value = 2; }
message Value {
  oneof value {
    string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
    Values array_value = 5; KeyValues kvlist_value = 6;
  }
}
message Values { repeated Value values = 1; }
message KeyValues { repeated KeyValue values = 1; }`;

interface DecodedExport extends JsonObject {
  resourceSpans: { scopeSpans: { spans: Record<string, Buffer | string | undefined>[] }[] }[];
}

/** Gives a function that turns an export of traces into what OTLP/JSON would hold. It throws on bytes that are none. */
export async function loadTraceDecoder(): Promise<(bytes: Buffer) => JsonObject> {
  const { default: protobuf } = await import('protobufjs');
  const type = protobuf.parse(SCHEMA).root.lookupType('Export');
  return (bytes) => {
    const decoded = type.toObject(type.decode(bytes), { longs: String, arrays: true }) as DecodedExport;
    for (const span of decoded.resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans)))
      for (const id of ['traceId', 'spanId', 'parentSpanId']) span[id] = span[id]?.toString('hex');
    return decoded;
  };
}

/** The tags and lengths of a trace id of 16 bytes and a span id of 8. Some encoders write a span's fields backward. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are bytes of the wire format
const SPAN_IDS = /\x0a\x10.{16}\x12\x08|\x12\x08.{8}\x0a\x10/gs;

/** How many spans some bytes of an export seem to hold, without decoding them. */
export function countSpans(bytes: Buffer): number {
  return bytes.toString('latin1').match(SPAN_IDS)?.length ?? 0;
}

/** The tag of `resource_spans`, with which every export starts. */
const FIRST_TAG = 0x0a;
const PREFIX_BYTES = 4;
const LONGEST_HEADER = 6;

/**
 * Where the next message lies in some bytes. The Collector puts each export after its length. Exports that simply
 * follow each other are one long export, so each of its `resource_spans` is taken as a message.
 */
function nextMessage(bytes: Buffer): { from: number; to: number } {
  if (bytes[0] !== FIRST_TAG) return { from: PREFIX_BYTES, to: PREFIX_BYTES + bytes.readUInt32BE() };
  let [at, length] = [1, 0];
  do length += (bytes[at] & 0x7f) * 128 ** (at - 1);
  while (bytes[at++] >= 0x80 && at < LONGEST_HEADER);
  return { from: 0, to: at + length };
}

const damaged = (): InputError =>
  new InputError('this OTLP protobuf is damaged or cut short', 'Copy or export the file again.');

function decodeOrRefuse(decode: (bytes: Buffer) => JsonObject, message: Buffer): JsonObject {
  try {
    return decode(message);
  } catch {
    throw damaged();
  }
}

export const otlpProtobuf: BinaryFormat = {
  name: 'protobuf',
  extensions: ['pb', 'binpb', 'protobuf', 'otlp'],
  matches: (head) =>
    (head[0] === FIRST_TAG || (head[0] < 8 && head[PREFIX_BYTES] === FIRST_TAG)) && countSpans(head) > 0,
  async *read(blocks): AsyncGenerator<JsonObject[]> {
    const decode = await loadTraceDecoder();
    let waiting: Buffer[] = [];
    let [waitingBytes, neededBytes, messages] = [0, LONGEST_HEADER, 0];
    for await (const block of blocks) {
      waiting.push(block);
      waitingBytes += block.length;
      if (waitingBytes < neededBytes) continue;
      let bytes = Buffer.concat(waiting);
      for (neededBytes = LONGEST_HEADER; bytes.length >= LONGEST_HEADER; messages++) {
        const { from, to } = nextMessage(bytes);
        if (to > LIMITS.jsonRecordBytes) {
          const problem = `a message is over the limit of ${LIMITS.jsonRecordBytes / MIB} MiB, or the file is damaged`;
          throw new InputError(problem, 'Export the traces again, in smaller batches.');
        }
        if (to > bytes.length) {
          neededBytes = to;
          break;
        }
        const message = bytes.subarray(from, to);
        bytes = bytes.subarray(to);
        // The Collector may write metrics and logs to the same file.
        if (countSpans(message) > 0) yield [decodeOrRefuse(decode, message)];
      }
      [waiting, waitingBytes] = [[bytes], bytes.length];
    }
    if (waitingBytes > 0 && messages === 0) throw damaged();
    if (waitingBytes > 0) yield [{ dropped_rows: Math.max(1, countSpans(Buffer.concat(waiting))) }];
  },
};
