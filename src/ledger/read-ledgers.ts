import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { listed } from '../core/format.js';
import { aboutFile, InputError } from '../core/input-error.js';
import type { CallTable } from '../core/tables.js';
import { displayName, isGzip, openBytes, peek } from './bytes.js';
import { toCallTable } from './call-table.js';
import { checkColumnsExist, checkFileHadCalls } from './complaints.js';
import { Feed } from './feed.js';
import type { ColumnOptions } from './field-names.js';
import { findFiles, STDIN } from './files.js';
import { findLayout, HEAD_BYTES, type Layout, openReader } from './layout.js';
import { LIMITS, MIB } from './limits.js';
import { RowWriter } from './row-writer.js';
import { addTally, emptyTally, note, noteColumns, skip } from './tally.js';
import type { Threads } from './threads.js';

const EXTENSIONS = ['jsonl', 'ndjson', 'json', 'csv', 'tsv', 'log'];
/** Below these sizes, of all files and of one, threads cost more than they save. */
const THREADED_TOTAL_BYTES = 24 * MIB;
const THREADED_FILE_BYTES = MIB;

/** Reads files, folders, globs and `-` into one call table. */
export async function readLedgers(
  patterns: readonly string[],
  options: ColumnOptions,
  onProgress?: (share: number | null) => void,
): Promise<CallTable> {
  if (patterns.length === 0)
    throw new InputError('no ledger was given', 'Name a file, a folder, a glob or - for standard input.');
  const passedOver: string[] = [];
  const files = await findFiles(patterns, EXTENSIONS, passedOver);
  const sizes = files.map(sizeOf);
  const loader = new Loader(
    options,
    sizes.reduce((total, size) => total + size, 0),
    onProgress,
  );
  const { chunk } = loader.writer;
  const total = emptyTally();
  if (passedOver.length > 0) note(total, 'passed over', `Not read, for their extension: ${listed(passedOver, 3)}.`);
  const places: CallTable['files'] = [];
  try {
    for (const [i, file] of files.entries()) {
      places.push({ name: displayName(file), firstRow: chunk.count });
      chunk.tally = emptyTally();
      await loader.read(file, sizes[i]);
      checkFileHadCalls(displayName(file), chunk.tally, options, files.length === 1);
      addTally(total, chunk.tally);
    }
  } finally {
    // Every range has been read, so nothing is lost by not waiting.
    void loader.threads?.close();
  }
  checkColumnsExist(places[0].name, total, options);
  return toCallTable(chunk, places, total);
}

/** NaN for a pipe. */
function sizeOf(file: string): number {
  const stats = file === STDIN ? null : statSync(file);
  return stats?.isFile() ? stats.size : Number.NaN;
}

/** Reads files one after another into one chunk, each in the quickest way that it allows. */
class Loader {
  readonly writer: RowWriter;
  threads: Threads | null = null;
  private readBytes = 0;

  constructor(
    private readonly options: ColumnOptions,
    private readonly totalBytes: number,
    private readonly onProgress?: (share: number | null) => void,
  ) {
    this.writer = new RowWriter(options);
  }

  async read(file: string, size: number): Promise<void> {
    try {
      const isLarge = size > THREADED_FILE_BYTES && this.totalBytes > THREADED_TOTAL_BYTES;
      if (!isLarge || !(await this.readInRanges(file, size))) await this.readInOrder(file);
    } catch (error) {
      throw aboutFile(error, displayName(file));
    }
  }

  /** False if the file cannot be cut at its lines. */
  private async readInRanges(file: string, size: number): Promise<boolean> {
    const descriptor = openSync(file, 'r');
    try {
      const head = Buffer.alloc(HEAD_BYTES);
      readSync(descriptor, head);
      if (isGzip(head)) return false;
      // Threads take a while to start, so they do that while the head is looked at.
      this.threads ??= new (await import('./threads.js')).Threads(this.options);
      const layout = await findLayout(head, file, this.options);
      if (layout.format === 'JSON' || layout.csv?.usesCr) return false;
      this.account(layout);
      await this.threads.read(descriptor, size, layout, this.writer.chunk, this.onRead);
      return true;
    } catch (error) {
      // No thread may still be reading when the descriptor closes.
      await this.threads?.close();
      throw error;
    } finally {
      closeSync(descriptor);
    }
  }

  private async readInOrder(file: string): Promise<void> {
    const { head, blocks } = await peek(openBytes(file, this.onRead), HEAD_BYTES);
    const layout = await findLayout(head, displayName(file), this.options);
    const reader = await openReader(layout, this.writer, true);
    reader.line += layout.linesAbove;
    this.account(layout);
    const feed = new Feed(reader);
    let skipped = layout.bytesAbove;
    for await (const block of blocks) {
      feed.push(block.subarray(skipped));
      skipped = 0;
    }
    feed.drain(true);
  }

  private account({ format, csv, skippedAbove }: Layout): void {
    const { tally } = this.writer.chunk;
    tally.formats.add(format);
    noteColumns(tally, csv?.keys ?? []);
    for (const reason of skippedAbove) skip(tally, reason);
  }

  private readonly onRead = (bytes: number, comingRows = 0): void => {
    const { chunk } = this.writer;
    this.readBytes += bytes;
    const share = this.readBytes / this.totalBytes;
    if (this.readBytes > MIB) chunk.expectedRows = Math.min((chunk.count + comingRows) / share, LIMITS.rows) | 0;
    this.onProgress?.(Number.isNaN(share) ? null : Math.min(1, share));
  };
}
