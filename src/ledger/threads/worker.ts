import { parentPort, threadId, workerData } from 'node:worker_threads';
import { TableWriter } from '../fields/table-writer.js';
import { FileReader } from '../sources/read-file.js';
import { claim, type Offer } from './jobs.js';
import { readAhead } from './read-ahead.js';

const reader = new FileReader(new TableWriter(workerData.options, `thread ${threadId}`));
let done = Promise.resolve();

parentPort?.on('message', ({ id, job }: Offer) => {
  // One job at a time: they share the reader.
  done = done.then(async () => {
    if (claim(workerData.unclaimed, id)) parentPort?.postMessage({ id, result: await readAhead(job, reader) });
  });
});
