import { closeSync, openSync, readSync } from 'node:fs';
import { aboutFile } from '../core/input-error.js';
import { displayName, isGzip, openBytes, peek, SMALL_FILE_BYTES } from './bytes.js';
import type { Feed } from './feed.js';
import type { ColumnOptions } from './field-names.js';
import { HEAD_BYTES, type Layout } from './layout.js';
import { LIMITS, MIB } from './limits.js';
import { Parcels, release } from './parcels.js';
import { bytesOf, type Part, partsOfFile, partsOfStream } from './parts.js';
import type { Reading } from './read-ahead.js';
import { readFile, startFile } from './read-file.js';
import { RowWriter } from './row-writer.js';
import type { Threads } from './threads.js';

/** Below this size of all files, threads cost more than they save. */
const THREADED_BYTES = 24 * MIB;

export interface LedgerFile {
  path: string;
  /** NaN for a pipe. */
  size: number;
}

const isSmall = ({ size }: LedgerFile): boolean => size <= SMALL_FILE_BYTES;
const hasLines = ({ format, csv }: Layout): boolean => format !== 'JSON' && !csv?.usesCr;

/** Reads files into one chunk, in order, each in the quickest way that it allows. */
export class Loader {
  readonly writer: RowWriter;
  private readonly totalBytes: number;
  private readonly parcels = new Parcels();
  private threads: Threads | null = null;
  private readBytes = 0;

  constructor(
    private readonly files: readonly LedgerFile[],
    private readonly options: ColumnOptions,
    private readonly onProgress?: (share: number | null) => void,
  ) {
    this.totalBytes = files.reduce((total, { size }) => total + size, 0);
    this.writer = new RowWriter(options);
  }

  /** Gives the name of each file once its rows are in the chunk. */
  async *readAll(): AsyncGenerator<string> {
    const { files } = this;
    try {
      if (this.totalBytes > THREADED_BYTES) await this.startThreads();
      for (let i = 0; i < files.length; ) {
        let end = i;
        while (this.threads && end < files.length && isSmall(files[end])) end++;
        const small = files.slice(i, end).map(({ path }) => path);
        for await (const [, reading] of this.threads?.inTurn(small) ?? []) yield this.read(files[i++], reading);
        if (small.length === 0) yield this.read(files[i++], null);
      }
    } finally {
      // No job is left that matters, so nothing is lost by not waiting.
      void this.threads?.close();
    }
  }

  private async startThreads(): Promise<Threads> {
    this.threads ??= new (await import('./threads.js')).Threads(this.options);
    return this.threads;
  }

  private async read(file: LedgerFile, reading: Reading | null): Promise<string> {
    try {
      if (reading) this.writer.chunk.append(reading.chunk, 0);
      else if (isSmall(file)) await readFile(file.path, this.writer);
      else if (Number.isNaN(file.size) || !(await this.readPlainFile(file))) await this.readStream(file.path);
    } catch (error) {
      throw aboutFile(error, displayName(file.path));
    }
    if (isSmall(file)) this.onRead(file.size);
    return displayName(file.path);
  }

  /** False for gzip, which has to be read as a stream. */
  private async readPlainFile({ path, size }: LedgerFile): Promise<boolean> {
    const descriptor = openSync(path, 'r');
    try {
      const head = Buffer.alloc(HEAD_BYTES);
      readSync(descriptor, head);
      if (isGzip(head)) return false;
      const { layout, feed } = startFile(path, head, this.writer);
      this.onRead(head.length);
      const parts = partsOfFile(layout, descriptor, head.length, size);
      if (this.threads && hasLines(layout)) {
        for await (const [part, reading] of this.threads.inTurn(parts)) this.join(part, reading, feed, part.length);
      } else for (const part of parts) this.join(part, null, feed, part.length);
      feed.drain(true);
      return true;
    } catch (error) {
      // No thread may still be reading when the descriptor closes.
      await this.threads?.close();
      throw error;
    } finally {
      closeSync(descriptor);
    }
  }

  /** How long a stream is shows only as it goes, so threads may join in late. */
  private async readStream(path: string): Promise<void> {
    const { head, blocks } = await peek(openBytes(path, this.onRead), HEAD_BYTES);
    try {
      await blocks.next();
      const { layout, feed } = startFile(path, head, this.writer);
      for (let bytes = 0; !(hasLines(layout) && (this.threads || bytes > THREADED_BYTES / 2)); ) {
        const { done, value } = await blocks.next();
        if (done) return feed.drain(true);
        feed.push(value);
        bytes += value.length;
      }
      const threads = await this.startThreads();
      for await (const [part, reading] of threads.inTurn(partsOfStream(layout, blocks, this.parcels)))
        this.join(part, reading, feed, 0);
      feed.drain(true);
    } finally {
      await blocks.return(undefined);
    }
  }

  /** Takes the rows that a thread read, unless it began inside a record, such as at a quoted line break. The feed reads the rest. */
  private join(part: Part, reading: Reading | null, feed: Feed, storedBytes: number): void {
    const copy = bytesOf(part);
    let at = reading?.from ?? 0;
    feed.pull(copy, 0, at);
    if (reading) feed.drain(false);
    if (reading && feed.pending === 0) {
      this.writer.chunk.append(reading.chunk, feed.reader.line - 1);
      feed.reader.line += reading.lines;
      at = reading.to;
    } else if (reading) release(reading.chunk.receipt);
    feed.pull(copy, at, part.length);
    if ('receipt' in part.source) release(part.source.receipt);
    this.onRead(storedBytes);
  }

  private readonly onRead = (bytes: number): void => {
    const { chunk } = this.writer;
    this.readBytes += bytes;
    const share = this.readBytes / this.totalBytes;
    chunk.expectedRows = Math.min(chunk.count / share, LIMITS.rows) | 0;
    this.onProgress?.(Number.isNaN(share) ? null : Math.min(1, share));
  };
}
