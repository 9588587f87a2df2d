import { closeSync, openSync, readSync } from 'node:fs';
import { aboutFile } from '../../core/input-error.js';
import type { RowWriter } from '../fields/row-writer.js';
import { binaryFormatOf } from '../formats/binary/binary-formats.js';
import { findLayout, HEAD_BYTES, type Layout, openReader } from '../formats/layout.js';
import { noteColumns, skip } from '../table/tally.js';
import type { LedgerFile, Part, Reading } from '../threads/jobs.js';
import { Parcels, release } from '../threads/parcels.js';
import { displayName, isGzip, openBytes, peek } from './bytes.js';
import { Feed } from './feed.js';
import { STDIN } from './files.js';
import { bytesOf, partsOfFile, partsOfStream } from './parts.js';
import { readRecords } from './records.js';

/** Threads that read the parts of a file ahead of their turn. */
export interface Helpers {
  /** Whether they are worth their start, once `bytes` of a file have been read. */
  areWanted(bytes: number): boolean;
  inTurn(parts: AsyncIterable<Part> | Iterable<Part>): AsyncIterable<[Part, Reading | null]>;
  stop(): Promise<void>;
}

/** Reads a file into a writer's chunk, in the quickest way that the file allows. */
export class FileReader {
  private readonly head = Buffer.allocUnsafeSlow(HEAD_BYTES);
  private readonly parcels = new Parcels();

  constructor(
    readonly writer: RowWriter,
    private readonly helpers?: Helpers,
    /** Told of bytes as they are stored. */
    private readonly onRead: (bytes: number) => void = () => {},
  ) {}

  async read({ path, size }: LedgerFile): Promise<void> {
    try {
      if (!(size > 0 && path !== STDIN && (await this.readPlain(path, size)))) await this.readStream(path);
    } catch (error) {
      throw aboutFile(error, displayName(path));
    }
  }

  /** False for gzip and binary formats, which have to be read as a stream. */
  private async readPlain(path: string, size: number): Promise<boolean> {
    const { helpers } = this;
    const descriptor = openSync(path, 'r');
    try {
      const head = this.head.subarray(0, readSync(descriptor, this.head, 0, Math.min(size, HEAD_BYTES), 0));
      if (isGzip(head) || binaryFormatOf(head)) return false;
      const { layout, feed } = this.start(path, head);
      this.onRead(head.length);
      const parts = partsOfFile(layout, descriptor, head.length, size);
      if (layout.seam && helpers?.areWanted(size)) {
        for await (const [part, reading] of helpers.inTurn(parts)) this.join(part, reading, feed);
      } else for (const part of parts) this.join(part, null, feed);
      feed.drain(true);
      return true;
    } catch (error) {
      // No thread may still be reading when the descriptor closes.
      await helpers?.stop();
      throw error;
    } finally {
      closeSync(descriptor);
    }
  }

  /** How long a stream is shows only as it goes, so threads may join in late. */
  private async readStream(path: string): Promise<void> {
    const { helpers } = this;
    const { head, blocks } = await peek(openBytes(path, this.onRead), HEAD_BYTES);
    const binary = binaryFormatOf(head);
    if (binary) {
      this.writer.chunk.tally.formats.add(binary.name);
      return readRecords(binary.read(blocks), displayName(path), this.writer);
    }
    let open: { layout: Layout; feed: Feed } | undefined;
    let bytes = 0;
    for await (const block of blocks) {
      if (open) open.feed.push(block);
      else open = this.start(path, head);
      bytes += block.length;
      if (!open.layout.seam || !helpers?.areWanted(bytes)) continue;
      // This takes all the blocks that are left, and so ends the loop.
      const rest = partsOfStream(open.layout, blocks, this.parcels);
      for await (const [part, reading] of helpers.inTurn(rest)) this.join(part, reading, open.feed);
    }
    open?.feed.drain(true);
  }

  /** Tells a file's layout from its first block, and reads that block. */
  private start(path: string, head: Buffer): { layout: Layout; feed: Feed } {
    const { writer } = this;
    const layout = findLayout(head, displayName(path), writer.options);
    const { tally } = writer.chunk;
    tally.formats.add(layout.format);
    noteColumns(tally, layout.csv?.keys ?? []);
    for (const reason of layout.skippedAbove) skip(tally, reason);
    const feed = new Feed(openReader(layout, writer, true));
    feed.reader.line += layout.linesAbove;
    feed.push(head.subarray(layout.bytesAbove));
    return { layout, feed };
  }

  /** Takes the rows that a thread read, unless it began inside a record, such as at a quoted line break. The feed reads the rest. */
  private join(part: Part, reading: Reading | null, feed: Feed): void {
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
    else this.onRead(part.length);
  }
}
