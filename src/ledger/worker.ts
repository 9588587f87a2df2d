import { parentPort, workerData } from 'node:worker_threads';
import type { PackedChunk } from './chunk.js';
import { claimRange, type RangeJob, readRange } from './range.js';
import { RowWriter } from './row-writer.js';

const writer = new RowWriter(workerData);

parentPort?.on('message', async (job: RangeJob) => {
  for (let index = claimRange(job); index !== null; index = claimRange(job)) {
    const result = await readRange(job, index, writer);
    parentPort?.postMessage(result, buffersOf(result.chunk));
  }
});

function buffersOf({ kind, status, clock, latencyMs, line, numbers, texts }: PackedChunk): ArrayBuffer[] {
  const ofTexts = Object.values(texts).flatMap(({ codes, names }) => [codes, names.bytes, names.ends]);
  return [kind, status, clock, latencyMs, line, ...Object.values(numbers), ...ofTexts].map(
    ({ buffer }) => buffer as ArrayBuffer,
  );
}
