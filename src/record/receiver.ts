import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createGunzip, createInflate } from 'node:zlib';
import { isObject } from '../core/json.js';
import { countSpans, loadTraceDecoder } from '../ledger/formats/binary/otlp-protobuf.js';
import type { DialectRow, JsonObject } from '../ledger/formats/dialects/dialect.js';
import { otlp } from '../ledger/formats/dialects/spans/otlp.js';
import { MIB } from '../ledger/limits.js';

const LOOPBACK = '127.0.0.1';
/** The most that one export may weigh, as it is sent and once unpacked. A batch of 512 spans with prompts is some 10 MiB. */
const MOST_BODY_BYTES: number = 64 * MIB;
const PROTOBUF = 'application/x-protobuf';
const JSON_TYPE = 'application/json';

/** What the receiver tells of the exports that arrive. */
interface ExportHandler {
  /** The sender is answered only after this returns. */
  onSpans(spans: DialectRow[]): void;
  /** An export was refused. `spans` is how many it was seen to hold. */
  onRefusal(reason: string, spans: number): void;
}

/** Signs of an exporter that is set up wrongly, for when no span arrives. */
export type Stray = 'grpc' | 'other-signals' | 'other-path';

class RefusedExport extends Error {
  constructor(
    readonly status: number,
    reason: string,
  ) {
    super(reason);
  }
}

/** An OTLP/HTTP server on a free loopback port. It keeps nothing of a request but what its handler does. */
export class Receiver {
  readonly strays: Set<Stray> = new Set();
  openRequests = 0;
  /** When a request last began or ended, by `performance.now()`. */
  lastActiveMs = 0;
  private readonly server: Server = createServer((request, response) => void this.answer(request, response));

  private constructor(
    private readonly handler: ExportHandler,
    private readonly decodeProtobuf: (bytes: Buffer) => JsonObject,
  ) {
    // An exporter that reuses a connection just as the server closes it loses that batch.
    this.server.keepAliveTimeout = 0;
    this.server.on('clientError', (error: Error & { rawPacket?: Buffer }, socket) => {
      if (error.rawPacket?.includes('PRI * HTTP/2')) this.strays.add('grpc');
      socket.end('HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n');
    });
  }

  static async listen(handler: ExportHandler): Promise<Receiver> {
    const receiver = new Receiver(handler, await loadTraceDecoder());
    await once(receiver.server.listen(0, LOOPBACK), 'listening');
    return receiver;
  }

  get url(): string {
    return `http://${LOOPBACK}:${(this.server.address() as AddressInfo).port}`;
  }

  /** Stops listening, and cuts off any request that is still open. */
  async close(): Promise<void> {
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    await closed;
    while (this.openRequests > 0) await new Promise(setImmediate);
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.openRequests++;
    const type = contentTypeOf(request);
    const [, signal] = /\/v1\w*\/(traces|metrics|logs|profiles)\/?(\?|$)/.exec(request.url ?? '') ?? [];
    try {
      if (signal !== 'traces') this.strays.add(signal ? 'other-signals' : 'other-path');
      if (request.method !== 'POST') throw new RefusedExport(signal ? 405 : 404, 'an export is sent with POST');
      if (!signal || signal === 'traces') await this.receive(request, type, signal !== undefined);
      response.writeHead(200, { 'content-type': type ?? JSON_TYPE }).end(type === PROTOBUF ? '' : '{}');
    } catch (error) {
      const { status, message } =
        error instanceof RefusedExport ? error : new RefusedExport(500, 'the spans could not be kept');
      response.writeHead(status, { 'content-type': JSON_TYPE }).end(JSON.stringify({ message }));
    } finally {
      // The rest of the body is dropped as it comes, so that the sender gets to read the answer.
      request.resume();
      this.openRequests--;
      this.lastActiveMs = performance.now();
    }
  }

  private async receive(request: IncomingMessage, type: string | undefined, isAtItsPath: boolean): Promise<void> {
    const blocks: Buffer[] = [];
    let spans: DialectRow[];
    try {
      await readBody(request, blocks);
      // A body for another path is read only to count the spans that are lost with it.
      if (!isAtItsPath) throw new RefusedExport(404, 'spans go to /v1/traces');
      const body = Buffer.concat(blocks);
      spans = Array.from(otlp.rows?.(this.decode(body, type)) ?? []);
      if (spans.length === 0 && spansIn(body) > 0)
        throw new RefusedExport(400, 'its spans are not laid out as in OTLP');
    } catch (error) {
      const refusal =
        error instanceof RefusedExport ? error : new RefusedExport(400, 'its body is damaged, cut short or not OTLP');
      this.handler.onRefusal(refusal.message, spansIn(Buffer.concat(blocks)));
      throw refusal;
    }
    this.handler.onSpans(spans);
  }

  private decode(body: Buffer, type: string | undefined): JsonObject {
    if (type === undefined) throw new RefusedExport(415, `its content type is neither ${PROTOBUF} nor ${JSON_TYPE}`);
    if (type === PROTOBUF) return this.decodeProtobuf(body);
    const traces: unknown = JSON.parse(body.toString());
    const batches = isObject(traces) && (traces.resourceSpans ?? traces.resource_spans ?? []);
    if (!Array.isArray(batches)) throw new RefusedExport(400, 'its JSON is not an export of spans');
    return { resourceSpans: batches };
  }
}

/** A web page can send neither type to another origin unasked, so none can add spans to a recording. */
function contentTypeOf({ headers }: IncomingMessage): string | undefined {
  const type = headers['content-type'] ?? '';
  if (/^application\/(x-)?protobuf\b/i.test(type)) return PROTOBUF;
  return /^application\/json\b/i.test(type) ? JSON_TYPE : undefined;
}

/** Adds the unpacked body to `blocks`, which keep what came before any failure. */
function readBody(request: IncomingMessage, blocks: Buffer[]): Promise<void> {
  const encoding = request.headers['content-encoding']?.toLowerCase() ?? 'identity';
  if (!/^(identity|gzip|deflate)$/.test(encoding)) throw new RefusedExport(415, 'it is compressed, and not with gzip');
  return new Promise((resolve, reject) => {
    const unpacker = encoding === 'identity' ? null : (encoding === 'gzip' ? createGunzip : createInflate)();
    const body = unpacker ? request.pipe(unpacker) : request;
    let [sentBytes, unpackedBytes] = [0, 0];
    const fail = (error: Error): void => {
      request.unpipe().removeAllListeners('data');
      unpacker?.destroy();
      reject(error);
    };
    const checkSize = (): void => {
      if (Math.max(sentBytes, unpackedBytes) > MOST_BODY_BYTES)
        fail(new RefusedExport(413, `it is over ${MOST_BODY_BYTES / MIB} MiB; lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE`));
    };
    request.on('error', fail).on('data', (block: Buffer) => {
      sentBytes += block.length;
      checkSize();
    });
    body.on('error', fail).on('end', resolve);
    body.on('data', (block: Buffer) => {
      blocks.push(block);
      unpackedBytes += block.length;
      checkSize();
    });
  });
}

/** How many spans a body that could not be decoded shows, in either encoding. */
function spansIn(body: Buffer): number {
  return countSpans(body) || (body.toString('latin1').match(/"start_?time_?unix_?nano"/gi)?.length ?? 0);
}
