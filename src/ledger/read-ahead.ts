import { aboutFile, InputError } from '../core/input-error.js';
import { Ascii } from './ascii.js';
import { Feed } from './feed.js';
import type { Job, Part, Reading } from './jobs.js';
import { openReader } from './layout.js';
import { release } from './parcels.js';
import { bytesOf } from './parts.js';
import type { FileReader } from './read-file.js';
import type { RowWriter } from './row-writer.js';
import { emptyTally } from './tally.js';

/** Null if the job has to be read in its turn. So it is after an error, whose line is not known until then. */
export async function readAhead(job: Job, reader: FileReader): Promise<Reading | null> {
  const { chunk } = reader.writer;
  chunk.tally = emptyTally();
  try {
    if ('path' in job) await reader.read(job);
    const stretch = 'path' in job ? { from: 0, to: job.size, lines: 0 } : readLines(job, reader.writer);
    return stretch && { ...stretch, chunk: chunk.take() };
  } catch (error) {
    if (!(aboutFile(error, '') instanceof InputError)) throw error;
    release(chunk.take().receipt);
    return null;
  }
}

/** Reads from the part's first line end to its last, on the guess that a record starts there. */
function readLines(part: Part, writer: RowWriter): Omit<Reading, 'chunk'> | null {
  const [from, end] = [lineStartIn(part, 'first'), lineStartIn(part, 'last')];
  if (from === end) return null;
  const feed = new Feed(openReader(part.layout, writer, false));
  feed.pull(bytesOf(part), from, end);
  feed.drain(false);
  return { from, to: end - feed.pending, lines: feed.reader.line - 1 };
}

/** 0 if the part has no line feed. */
function lineStartIn(part: Part, which: 'first' | 'last'): number {
  for (let length = 1024; ; length *= 8) {
    const bytes = Buffer.allocUnsafe(Math.min(length, part.length));
    const from = which === 'first' ? 0 : part.length - bytes.length;
    bytesOf(part)(bytes, from);
    const at = which === 'first' ? bytes.indexOf(Ascii.LineFeed) : bytes.lastIndexOf(Ascii.LineFeed);
    if (at >= 0) return from + at + 1;
    if (length >= part.length) return 0;
  }
}
