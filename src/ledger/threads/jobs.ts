import type { FileFormat } from '../formats/file-format.js';
import type { PackedChunk } from '../table/chunk.js';

// What passes between threads. It is all plain data.

export interface SizedFile {
  path: string;
  /** NaN for a pipe. */
  size: number;
}

/** Some bytes of a large ledger, cut anywhere. */
export interface FilePart {
  format: FileFormat;
  length: number;
  /** A place in an open file, or the bytes themselves in shared memory. */
  source: { descriptor: number; offset: number } | { bytes: Uint8Array; inUse: Int32Array };
}

/** What a thread may read before its turn: a part of a large file, or a whole small one. */
export type ReadJob = FilePart | SizedFile;

/** The rows of a job. Of a part, they lie between the offsets `from` and `to`, and hold `lines` line feeds. */
export interface JobResult {
  chunk: PackedChunk;
  from: number;
  to: number;
  lines: number;
}

/** Every thread is offered every job, in order. The first to claim it reads it. */
export interface Offer<Some extends ReadJob = ReadJob> {
  id: number;
  job: Some;
}

/** `unclaimed` holds the id of the first job that no thread has claimed. */
export function claim(unclaimed: Int32Array, id: number): boolean {
  return Atomics.compareExchange(unclaimed, 0, id, id + 1) === id;
}
