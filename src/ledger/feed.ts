import { InputError } from '../core/input-error.js';
import { Ascii } from './ascii.js';
import { MIB } from './limits.js';
import { grown, PADDING } from './name-pool.js';

const LONGEST_CUT_LINE = 4096;

/** Reads the records of one container format. */
export interface BlockReader {
  readonly file: string;
  readonly mostRecordBytes: number;
  /** The line on which the next record starts. */
  line: number;
  /** Reads the whole records before `end`, and gives the offset of the first byte that it could not use yet. */
  read(bytes: Buffer, end: number, isLast: boolean): number;
}

/** Hands a reader bytes that were cut anywhere, keeping an unfinished record until its rest arrives. */
export class Feed {
  /** Bytes that the reader has not used. */
  pending = 0;
  private buffer: Buffer = Buffer.alloc(0);
  private retryAt = 0;

  constructor(private readonly reader: BlockReader) {}

  /** Where the next `bytes` go. Follow with `commit`. */
  space(bytes: number): Buffer {
    const needed = this.pending + bytes + PADDING;
    if (needed > this.buffer.length) {
      const size = Math.min(2 * needed, Math.max(needed, this.reader.mostRecordBytes + 8 * MIB));
      this.buffer = grown(this.buffer.subarray(0, this.pending), Buffer.allocUnsafeSlow(size));
    }
    return this.buffer.subarray(this.pending, this.pending + bytes);
  }

  commit(bytes: number): void {
    this.pending += bytes;
    if (this.pending >= this.retryAt) this.drain(false);
  }

  push(block: Buffer): void {
    this.commit(block.copy(this.space(block.length)));
  }

  drain(isLast: boolean): void {
    const { buffer, reader, pending } = this;
    if (pending === 0) return;
    // Line feeds after the data stop every scanning loop, which then needs no test for the end.
    buffer.fill(Ascii.LineFeed, pending, pending + PADDING);
    // Stopping at a line's end spares the scanners a cut record, whose rare branches would have V8 compile them again.
    const tail = buffer.subarray(Math.max(0, pending - LONGEST_CUT_LINE), pending);
    const cutBytes = isLast ? 0 : (tail.length - 1 - tail.lastIndexOf(Ascii.LineFeed)) % tail.length;
    const used = reader.read(buffer, pending - cutBytes, isLast);
    buffer.copyWithin(0, used, pending);
    this.pending -= used;
    if (this.pending > reader.mostRecordBytes) {
      const problem = `a line or document is over the limit of ${reader.mostRecordBytes / MIB} MiB`;
      throw new InputError(problem, 'Look for a quote left open, or save one record a line.', {
        file: reader.file,
        line: reader.line,
      });
    }
    // Waiting for twice as much keeps a long record from being scanned again for every block.
    this.retryAt = Math.min(2 * this.pending, reader.mostRecordBytes + 1);
  }
}

export function countLines(bytes: Buffer, from: number, to: number): number {
  const stretch = bytes.subarray(from, to);
  let lines = 0;
  for (let at = stretch.indexOf(Ascii.LineFeed); at >= 0; at = stretch.indexOf(Ascii.LineFeed, at + 1)) lines++;
  return lines;
}

/** Sets the top bit of each byte of `word` that is the ASCII byte which `a` or `b` repeats. The lowest such bit is exact. */
export const eitherByte = (word: number, a: number, b: number): number =>
  (((word ^ a) - 0x01010101) | ((word ^ b) - 0x01010101)) & ~word & 0x80808080;

/** The index of the lowest byte whose top bit is set. */
export const firstMarked = (marks: number): number => (31 - Math.clz32(marks & -marks)) >> 3;
