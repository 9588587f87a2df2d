import { sumOf } from '../../core/lists.js';
import type { RecordSource } from '../../core/reading.js';
import type { ColumnOptions } from '../fields/field-names.js';
import { TableWriter } from '../fields/table-writer.js';
import { HEAD_BYTES } from '../formats/file-format.js';
import { LIMITS, MIB } from '../limits.js';
import type { Chunk } from '../table/chunk.js';
import { emptyLog } from '../table/read-log.js';
import type { JobResult, ReadJob, SizedFile } from '../threads/jobs.js';
import type { Threads } from '../threads/threads.js';
import { displayName } from './bytes.js';
import { STDIN } from './files.js';
import { FileReader, type ReadAhead } from './read-file.js';
import { readRecords } from './records.js';

/** Below this size, of all files or of one stream, threads cost more than they save. */
const THREADED_BYTES = 24 * MIB;
/** Up to this size, one thread reads a whole file. */
const SMALL_FILE_BYTES = 2 * MIB;

/** Reads files into one chunk, in order, and starts threads where they pay. */
export class Loader implements ReadAhead {
  readonly chunk: Chunk;
  private readonly reader: FileReader;
  private readonly totalBytes: number;
  private threads: Threads | null = null;
  private readBytes = 0;

  constructor(
    private readonly files: readonly (SizedFile | Required<RecordSource>)[],
    private readonly options: ColumnOptions,
    private readonly onProgress?: (share: number | null) => void,
  ) {
    this.totalBytes = sumOf(files, (file) => ('size' in file ? file.size : 0));
    this.reader = new FileReader(new TableWriter(options), this, (bytes) => this.onRead(bytes));
    this.chunk = this.reader.writer.chunk;
  }

  /** Gives the name of each file once its rows are in the chunk, whose log is then that file's. */
  async *readAll(): AsyncGenerator<string> {
    try {
      // Threads take a while to start, so they do that while the first block is read.
      if (this.totalBytes > THREADED_BYTES) await this.start();
      for await (const [file, result] of this.filesInTurn()) {
        this.chunk.log = emptyLog();
        if ('records' in file) {
          this.chunk.log.formats.add('records');
          await readRecords(file.records, file.name, this.reader.writer);
        } else if (result) {
          this.chunk.append(result.chunk, 0);
          this.onRead(file.size);
        } else await this.reader.read(file);
        yield 'records' in file ? file.name : displayName(file.path);
      }
    } finally {
      // No job is left that matters, so nothing is lost by not waiting.
      void this.stop();
    }
  }

  areWanted(bytes: number): boolean {
    return this.threads ? bytes > SMALL_FILE_BYTES && !this.threads.isBusy : bytes > THREADED_BYTES;
  }

  async *inTurn<Some extends ReadJob>(
    jobs: AsyncIterable<Some> | Iterable<Some>,
  ): AsyncGenerator<[Some, JobResult | null]> {
    yield* (await this.start()).inTurn(jobs);
  }

  async stop(): Promise<void> {
    await this.threads?.close();
  }

  private async start(): Promise<Threads> {
    this.threads ??= new (await import('../threads/threads.js')).Threads(this.options);
    return this.threads;
  }

  private async *filesInTurn(): AsyncGenerator<[SizedFile | Required<RecordSource>, JobResult | null]> {
    let small: SizedFile[] = [];
    for (const file of this.files) {
      if (this.threads && 'size' in file && file.size <= SMALL_FILE_BYTES && file.path !== STDIN) small.push(file);
      else {
        if (small.length > 0) yield* this.inTurn(small);
        small = [];
        yield [file, null];
      }
    }
    if (small.length > 0) yield* this.inTurn(small);
  }

  private onRead(bytes: number): void {
    this.readBytes += bytes;
    const share = this.readBytes / this.totalBytes;
    if (this.readBytes >= HEAD_BYTES)
      this.chunk.expectedRows = Math.floor(Math.min(this.chunk.count / share || 0, LIMITS.rows));
    this.onProgress?.(Number.isNaN(share) ? null : Math.min(1, share));
  }
}
