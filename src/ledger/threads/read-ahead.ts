import { aboutFile, InputError } from '../../core/input-error.js';
import type { TableWriter } from '../fields/table-writer.js';
import { openReader } from '../formats/file-format.js';
import { Feed } from '../scan/feed.js';
import { bytesOf } from '../sources/parts.js';
import type { FileReader } from '../sources/read-file.js';
import { emptyLog } from '../table/read-log.js';
import { release } from '../table/shared-buffers.js';
import type { FilePart, JobResult, ReadJob } from './jobs.js';

/** Reads a job before its turn. On an error it gives null, and the job is read again in its turn, when its line numbers are known. */
export async function readAhead(job: ReadJob, reader: FileReader): Promise<JobResult | null> {
  const { chunk } = reader.writer;
  chunk.log = emptyLog();
  try {
    if ('path' in job) await reader.read(job);
    const range = 'path' in job ? { from: 0, to: job.size, lines: 0 } : readPart(job, reader.writer);
    return range && { ...range, chunk: chunk.take() };
  } catch (error) {
    if (!(aboutFile(error, '') instanceof InputError)) throw error;
    release(chunk.take().inUse);
    return null;
  }
}

/** Reads from the part's first boundary to its last, on the guess that a record starts there. */
function readPart(part: FilePart, writer: TableWriter): Omit<JobResult, 'chunk'> | null {
  const from = boundaryIn(part, 'first');
  const end = from === null ? null : boundaryIn(part, 'last');
  if (from === null || end === null || from === end) return null;
  const feed = new Feed(openReader(part.format, writer, false));
  feed.pull(bytesOf(part), from, end);
  feed.drain(false);
  return { from, to: end - feed.pending, lines: feed.reader.line - 1 };
}

function boundaryIn(part: FilePart, which: 'first' | 'last'): number | null {
  const { boundary } = part.format;
  for (let length = 1024; boundary && length < 8 * part.length; length *= 8) {
    const bytes = Buffer.allocUnsafe(Math.min(length, part.length));
    const from = which === 'first' ? 0 : part.length - bytes.length;
    bytesOf(part)(bytes, from);
    const at =
      which === 'first'
        ? bytes.indexOf(boundary.text, 'latin1')
        : bytes.lastIndexOf(boundary.text, undefined, 'latin1');
    if (at >= 0) return from + at + boundary.offset;
  }
  return null;
}
