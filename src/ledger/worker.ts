import { parentPort, workerData } from 'node:worker_threads';
import { claimRange, type RangeJob, readRange } from './range.js';
import { RowWriter } from './row-writer.js';

const writer = new RowWriter(workerData);

parentPort?.on('message', async (job: RangeJob) => {
  for (let index = claimRange(job); index !== null; index = claimRange(job)) {
    parentPort?.postMessage(await readRange(job, index, writer));
  }
});
