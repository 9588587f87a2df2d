import { closeSync, openSync, readSync } from 'node:fs';
import { aboutFile, InputError } from '../../core/input-error.js';
import type { TableWriter } from '../fields/table-writer.js';
import { binaryFormatOf } from '../formats/binary/binary-formats.js';
import {
  type FileFormat,
  findFormat,
  HEAD_BYTES,
  LONG_HEAD_BYTES,
  needsLongHead,
  openReader,
} from '../formats/file-format.js';
import { HeadSampler } from '../formats/head-sample.js';
import { type EventLogReader, RecordReader } from '../formats/record-reader.js';
import { Feed } from '../scan/feed.js';
import { logColumn, skip } from '../table/read-log.js';
import { release, SharedBufferPool } from '../table/shared-buffers.js';
import type { FilePart, JobResult, SizedFile } from '../threads/jobs.js';
import { displayName, isGzip, openBytes, peek } from './bytes.js';
import { STDIN } from './files.js';
import { bytesOf, partsOfFile, partsOfStream } from './parts.js';
import { readBatches } from './records.js';

/** Threads that read the parts of a file ahead of their turn. */
export interface ReadAhead {
  /** Whether they are worth their start, once `bytes` of a file have been read. */
  areWanted(bytes: number): boolean;
  inTurn(parts: AsyncIterable<FilePart> | Iterable<FilePart>): AsyncIterable<[FilePart, JobResult | null]>;
  stop(): Promise<void>;
}

interface OpenFile {
  format: FileFormat;
  feed: Feed;
  events: EventLogReader | null;
}

/** Reads a file into a writer's chunk, in the quickest way that the file allows. */
export class FileReader {
  private readonly head = Buffer.allocUnsafeSlow(HEAD_BYTES);
  private readonly bufferPool = new SharedBufferPool();
  private readonly sampler: HeadSampler;

  constructor(
    readonly writer: TableWriter,
    private readonly threads?: ReadAhead,
    /** Told of bytes as they are stored. */
    private readonly onRead: (bytes: number) => void = () => {},
  ) {
    this.sampler = new HeadSampler(writer.options);
  }

  async read({ path, size }: SizedFile): Promise<void> {
    try {
      if (!(size > 0 && path !== STDIN && (await this.readPlain(path, size)))) await this.readStream(path);
    } catch (error) {
      const file = displayName(path);
      throw error instanceof InputError && !error.location ? error.at({ file }) : aboutFile(error, file);
    }
  }

  /** False for gzip, binary formats and very long headers, which have to be read as a stream. */
  private async readPlain(path: string, size: number): Promise<boolean> {
    const { threads } = this;
    const descriptor = openSync(path, 'r');
    try {
      const head = this.head.subarray(0, readSync(descriptor, this.head, 0, Math.min(size, HEAD_BYTES), 0));
      if (isGzip(head) || binaryFormatOf(head) || needsLongHead(head)) return false;
      const { format, feed, events } = this.start(path, head);
      this.onRead(head.length);
      const parts = partsOfFile(format, descriptor, head.length, size);
      if (format.boundary && threads?.areWanted(size)) {
        for await (const [part, result] of threads.inTurn(parts)) this.join(part, result, feed);
      } else for (const part of parts) this.join(part, null, feed);
      feed.drain(true);
      events?.end();
      return true;
    } catch (error) {
      // No thread may still be reading when the descriptor closes.
      await threads?.stop();
      throw error;
    } finally {
      closeSync(descriptor);
    }
  }

  /** How long a stream is shows only as it goes, so threads may join in late. */
  private async readStream(path: string): Promise<void> {
    const { threads } = this;
    const short = await peek(openBytes(path, this.onRead), HEAD_BYTES);
    const { head, blocks } = needsLongHead(short.head) ? await peek(short.blocks, LONG_HEAD_BYTES) : short;
    const binary = binaryFormatOf(head);
    if (binary) {
      this.writer.chunk.log.formats.add(binary.name);
      return readBatches(binary.read(blocks), displayName(path), this.writer);
    }
    let open: OpenFile | undefined;
    let bytes = 0;
    for await (const block of blocks) {
      if (open) open.feed.push(block);
      else open = this.start(path, head);
      bytes += block.length;
      if (!open.format.boundary || !threads?.areWanted(bytes)) continue;
      // This takes all the blocks that are left, and so ends the loop.
      const rest = partsOfStream(open.format, blocks, this.bufferPool);
      for await (const [part, result] of threads.inTurn(rest)) this.join(part, result, open.feed);
    }
    open?.feed.drain(true);
    open?.events?.end();
  }

  /** Tells a file's format from its first block, and reads that block. */
  private start(path: string, head: Buffer): OpenFile {
    const { writer } = this;
    const format = findFormat(head, displayName(path), writer.options);
    const { log } = writer.chunk;
    log.formats.add(format.container);
    for (const key of format.csv?.keys ?? []) logColumn(log, key);
    const events = new RecordReader(writer, format.file, format.notation).openEvents(this.sampler.events(head, format));
    // The columns of an event are not those of a call, so none is a latency to look for.
    const sample = events ? new Map() : this.sampler.columns(head, format);
    format.doubts = sample && writer.useSample(sample);
    for (const reason of format.skippedAbove) skip(log, reason);
    // The start and the end of a call may lie far apart, so one thread has to see them all.
    if (events) format.boundary = null;
    const feed = new Feed(openReader(format, writer, true, events?.read));
    feed.reader.line += format.linesAbove;
    feed.push(head.subarray(format.bytesAbove));
    return { format, feed, events };
  }

  /** Takes the rows that a thread read, unless it began inside a record, such as at a quoted line break. The feed reads the rest. */
  private join(part: FilePart, result: JobResult | null, feed: Feed): void {
    const copy = bytesOf(part);
    let at = result?.from ?? 0;
    feed.pull(copy, 0, at);
    if (result) feed.drain(false);
    if (result && feed.pending === 0) {
      this.writer.chunk.append(result.chunk, feed.reader.line - 1);
      feed.reader.line += result.lines;
      at = result.to;
    } else if (result) release(result.chunk.inUse);
    feed.pull(copy, at, part.length);
    if ('inUse' in part.source) release(part.source.inUse);
    else this.onRead(part.length);
  }
}
