import { readSync } from 'node:fs';
import { aboutFile, InputError } from '../core/input-error.js';
import type { PackedChunk } from './chunk.js';
import { Feed } from './feed.js';
import { type Layout, openReader } from './layout.js';
import { MIB } from './limits.js';
import type { RowWriter } from './row-writer.js';
import { emptyTally } from './tally.js';

/** Small enough to stay in the processor's cache between being read and being scanned. */
const BLOCK_BYTES: number = MIB / 4;

/** A file that threads read together. Each takes the next range that no other has taken. */
export interface RangeJob {
  descriptor: number;
  layout: Layout;
  /** Range `i` runs from `cuts[i]` to `cuts[i + 1]`. Each cut is the start of a line. */
  cuts: number[];
  nextRange: Int32Array;
}

export interface RangeResult {
  index: number;
  chunk: PackedChunk;
  lines: number;
  /** Where the last whole record ended: short of the cut if that fell inside a record. */
  end: number;
  /** With a line that counts from the start of the range. */
  error?: Pick<InputError, 'problem' | 'fix' | 'location' | 'retryWith'>;
}

/** The index of a range for this thread to read; null when none is left. */
export function claimRange({ nextRange, cuts }: RangeJob): number | null {
  const index = Atomics.add(nextRange, 0, 1);
  return index < cuts.length - 1 ? index : null;
}

export async function readRange(
  job: RangeJob,
  index: number,
  writer: RowWriter,
  from = job.cuts[index],
): Promise<RangeResult> {
  const { descriptor, layout, cuts } = job;
  const to = cuts[index + 1];
  const reader = await openReader(layout, writer, from === cuts[0]);
  const feed = new Feed(reader);
  writer.chunk.tally = emptyTally();
  let error: RangeResult['error'];
  try {
    for (let at = from; at < to; at += BLOCK_BYTES) {
      const space = feed.space(Math.min(BLOCK_BYTES, to - at));
      if (readSync(descriptor, space, 0, space.length, at) < space.length) {
        throw new InputError('became shorter while it was read', 'Read a copy of it.', { file: layout.file });
      }
      feed.commit(space.length);
    }
    feed.drain(index === cuts.length - 2);
  } catch (caught) {
    const known = aboutFile(caught, layout.file);
    if (!(known instanceof InputError)) throw known;
    error = { problem: known.problem, fix: known.fix, location: known.location, retryWith: known.retryWith };
  }
  return { index, chunk: writer.chunk.take(), lines: reader.line - 1, end: to - feed.pending, error };
}
