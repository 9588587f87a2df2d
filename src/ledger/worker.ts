import { parentPort, threadId, workerData } from 'node:worker_threads';
import { claim, type Offer } from './offers.js';
import { readAhead } from './read-ahead.js';
import { RowWriter } from './row-writer.js';

const writer = new RowWriter(workerData.options, `thread ${threadId}`);
let done = Promise.resolve();

parentPort?.on('message', ({ id, job }: Offer) => {
  // One job at a time: they share the writer.
  done = done.then(async () => {
    if (claim(workerData.unclaimed, id)) parentPort?.postMessage({ id, reading: await readAhead(job, writer) });
  });
});
