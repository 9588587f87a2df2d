import { aboutFile, InputError } from '../../core/input-error.js';
import type { RowWriter } from '../fields/row-writer.js';
import { openReader } from '../formats/layout.js';
import { Feed } from '../sources/feed.js';
import { bytesOf } from '../sources/parts.js';
import type { FileReader } from '../sources/read-file.js';
import { emptyTally } from '../table/tally.js';
import type { Job, Part, Reading } from './jobs.js';
import { release } from './parcels.js';

/** Null if the job has to be read in its turn. So it is after an error, whose line is not known until then. */
export async function readAhead(job: Job, reader: FileReader): Promise<Reading | null> {
  const { chunk } = reader.writer;
  chunk.tally = emptyTally();
  try {
    if ('path' in job) await reader.read(job);
    const stretch = 'path' in job ? { from: 0, to: job.size, lines: 0 } : readRecords(job, reader.writer);
    return stretch && { ...stretch, chunk: chunk.take() };
  } catch (error) {
    if (!(aboutFile(error, '') instanceof InputError)) throw error;
    release(chunk.take().receipt);
    return null;
  }
}

/** Reads from the part's first seam to its last, on the guess that a record starts there. */
function readRecords(part: Part, writer: RowWriter): Omit<Reading, 'chunk'> | null {
  const from = seamIn(part, 'first');
  const end = from === null ? null : seamIn(part, 'last');
  if (from === null || end === null || from === end) return null;
  const feed = new Feed(openReader(part.layout, writer, false));
  feed.pull(bytesOf(part), from, end);
  feed.drain(false);
  return { from, to: end - feed.pending, lines: feed.reader.line - 1 };
}

function seamIn(part: Part, which: 'first' | 'last'): number | null {
  const { seam } = part.layout;
  for (let length = 1024; seam && length < 8 * part.length; length *= 8) {
    const bytes = Buffer.allocUnsafe(Math.min(length, part.length));
    const from = which === 'first' ? 0 : part.length - bytes.length;
    bytesOf(part)(bytes, from);
    const at =
      which === 'first' ? bytes.indexOf(seam.text, 'latin1') : bytes.lastIndexOf(seam.text, undefined, 'latin1');
    if (at >= 0) return from + at + seam.offset;
  }
  return null;
}
