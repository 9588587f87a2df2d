import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { ColumnOptions } from '../fields/field-names.js';
import { TableWriter } from '../fields/table-writer.js';
import { FileReader } from '../sources/read-file.js';
import { claim, type JobResult, type Offer, type ReadJob } from './jobs.js';
import { readAhead } from './read-ahead.js';

/** Past this, the one thread that joins the chunks cannot keep up. */
const MOST_THREADS = 8;
const JOBS_AHEAD_A_THREAD = 3;

/** An app that bundles the library leaves this file behind, and then reads on its own thread. */
const WORKER_FILE: string = import.meta.dirname && join(import.meta.dirname, 'budget-worker.js');

/** Reads jobs ahead of their turn, on worker threads and on this one. */
export class Threads {
  /** Whether some jobs have yet to take their turn. Others have to wait for those. */
  isBusy = false;
  private readonly workers: Worker[];
  private readonly reader: FileReader;
  private readonly unclaimed = new Int32Array(new SharedArrayBuffer(4));
  private readonly results = new Map<number, JobResult | null>();
  private nextId = 0;
  private failure: unknown;
  private wake = (): void => {};

  constructor(options: ColumnOptions) {
    const threads = WORKER_FILE && existsSync(WORKER_FILE) ? Math.min(availableParallelism(), MOST_THREADS) : 1;
    this.workers = Array.from({ length: threads - 1 }, () =>
      new Worker(WORKER_FILE, { workerData: { options, unclaimed: this.unclaimed }, execArgv: [] })
        .on('message', ({ id, result }) => {
          this.results.set(id, result);
          this.wake();
        })
        .on('error', (error) => {
          this.failure = error;
          this.wake();
        }),
    );
    this.reader = new FileReader(new TableWriter(options, 'main'));
  }

  /** Each job in its turn, with its result; with null where the caller has to read it. */
  async *inTurn<Some extends ReadJob>(
    jobs: AsyncIterable<Some> | Iterable<Some>,
  ): AsyncGenerator<[Some, JobResult | null]> {
    const offers: Offer<Some>[] = [];
    this.isBusy = true;
    try {
      for await (const job of jobs) {
        const offer = { id: this.nextId++, job };
        offers.push(offer);
        for (const worker of this.workers) worker.postMessage(offer);
        if (offers.length > JOBS_AHEAD_A_THREAD * (this.workers.length + 1)) yield this.takeFirst(offers);
      }
    } catch (error) {
      // A bad row in what has arrived comes before a stream that breaks off.
      while (offers.length > 0) yield this.takeFirst(offers);
      throw error;
    }
    while (offers.length > 0) yield this.takeFirst(offers);
    this.isBusy = false;
  }

  async close(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.terminate()));
  }

  /** Rather than wait for the first job, this thread reads a later one. */
  private async takeFirst<Some extends ReadJob>(offers: Offer<Some>[]): Promise<[Some, JobResult | null]> {
    const [{ id, job }] = offers.splice(0, 1);
    if (claim(this.unclaimed, id)) return [job, null];
    for (;;) {
      if (!this.results.has(id)) await setImmediate();
      if (this.failure) throw this.failure;
      const result = this.results.get(id);
      if (result !== undefined) {
        this.results.delete(id);
        return [job, result];
      }
      const later = offers.find((offer) => claim(this.unclaimed, offer.id));
      if (later) this.results.set(later.id, await readAhead(later.job, this.reader));
      else await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }
}
