import { readSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { InputError } from '../core/input-error.js';
import { Ascii } from './ascii.js';
import type { Chunk } from './chunk.js';
import type { ColumnOptions } from './field-names.js';
import type { Layout } from './layout.js';
import { MIB } from './limits.js';
import { release } from './parcels.js';
import { claimRange, type RangeJob, type RangeResult, readRange } from './range.js';
import { RowWriter } from './row-writer.js';

/** Past this, the one thread that joins the chunks cannot keep up. */
const MOST_THREADS = 8;
const RANGE_BYTES = 4 * MIB;

/** Reads large files in byte ranges, on worker threads and on this one. */
export class Threads {
  private readonly workers: Worker[];
  private readonly writer: RowWriter;
  private readonly results = new Map<number, RangeResult>();
  private failure: unknown;
  private wake = (): void => {};

  constructor(options: ColumnOptions) {
    this.writer = new RowWriter(options);
    this.workers = Array.from({ length: Math.min(availableParallelism(), MOST_THREADS) - 1 }, () =>
      new Worker(new URL('./worker.cjs', import.meta.url), { workerData: options, execArgv: [] })
        .on('message', (result: RangeResult) => {
          this.results.set(result.index, result);
          this.wake();
        })
        .on('error', (error) => {
          this.failure = error;
          this.wake();
        }),
    );
  }

  /** Appends the file's rows to `table`, in file order. */
  async read(
    descriptor: number,
    size: number,
    layout: Layout,
    table: Chunk,
    onRead: (bytes: number, rows: number) => void,
  ): Promise<void> {
    const rangeBytes = Math.min(RANGE_BYTES, Math.ceil(size / (4 * (this.workers.length + 1))));
    const cuts = cutAtLines(descriptor, layout.bytesAbove, size, rangeBytes);
    const job: RangeJob = { descriptor, layout, cuts, nextRange: new Int32Array(new SharedArrayBuffer(4)) };
    for (const worker of this.workers) worker.postMessage(job);
    let linesBefore = layout.linesAbove;
    let from = cuts[0];
    for (let index = 0; index < cuts.length - 1; index++) {
      let result = await this.resultOf(job, index);
      // The cut fell inside a record, such as a quoted line break, so the range was read from the wrong place.
      if (from !== cuts[index]) {
        release(result.chunk.receipt);
        result = await readRange(job, index, this.writer, from);
      }
      if (result.error) throw placed(result.error, linesBefore);
      onRead(cuts[index + 1] - cuts[index], result.chunk.count);
      table.append(result.chunk, linesBefore);
      linesBefore += result.lines;
      from = result.end;
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.terminate()));
  }

  /** Rather than wait for a range, this thread reads a later one. */
  private async resultOf(job: RangeJob, index: number): Promise<RangeResult> {
    for (;;) {
      if (!this.results.has(index)) await setImmediate();
      if (this.failure) throw this.failure;
      const result = this.results.get(index);
      if (result) {
        this.results.delete(index);
        return result;
      }
      const claimed = claimRange(job);
      if (claimed !== null) this.results.set(claimed, await readRange(job, claimed, this.writer));
      else await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }
}

function placed(
  { problem, fix, location, retryWith }: NonNullable<RangeResult['error']>,
  linesBefore: number,
): InputError {
  const line = location?.line === undefined ? undefined : location.line + linesBefore;
  return new InputError(problem, fix, location && { ...location, line }, retryWith);
}

function cutAtLines(descriptor: number, from: number, size: number, rangeBytes: number): number[] {
  const cuts = [from];
  const window = Buffer.alloc(16_384);
  for (let at = from + rangeBytes; at < size; ) {
    const lineEnd = window.subarray(0, readSync(descriptor, window, 0, window.length, at)).indexOf(Ascii.LineFeed);
    if (lineEnd >= 0 && at + lineEnd + 1 < size) cuts.push(at + lineEnd + 1);
    at += lineEnd < 0 ? window.length : lineEnd + rangeBytes;
  }
  return [...cuts, size];
}
