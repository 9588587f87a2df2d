import { InputError } from '../../core/input-error.js';
import { MIB } from '../limits.js';
import { Ascii } from './ascii.js';
import { cells, type Notation } from './cells.js';
import { grown } from './memory.js';

/** Small enough to stay in the processor's cache between being copied and being scanned. */
const BLOCK_BYTES = MIB / 4;
/**
 * A thread's first blocks are small. V8 then sees what happens once in a block before it compiles the loops, and
 * need not compile them again.
 */
const FIRST_BLOCK_BYTES = 1024;

/** Reads the records of one container format. */
export interface BlockReader {
  readonly file: string;
  readonly notation: Notation;
  readonly mostRecordBytes: number;
  /** The line on which the next record starts. */
  line: number;
  /** Reads the whole records in the bytes of `cells` before `end`. Gives the offset of the first byte that it could not use yet. */
  read(end: number, isLast: boolean): number;
}

/** Fills `into` with some bytes, starting at their offset `from`. */
export type CopyBytes = (into: Buffer, from: number) => void;

/** Hands a reader bytes that were cut anywhere, keeping an unfinished record until its rest arrives. */
export class Feed {
  /** How many bytes the reader has not used. They wait in `rest`. */
  pending = 0;
  private rest: Buffer = Buffer.alloc(0);
  private retryAt = 0;

  constructor(readonly reader: BlockReader) {}

  push(block: Buffer): void {
    this.pull((into, from) => block.copy(into, 0, from), 0, block.length);
  }

  /** The same for bytes that can be copied straight to where they are read. */
  pull(copy: CopyBytes, from: number, to: number): void {
    for (let at = from; at < to; ) {
      const added = Math.min(to - at, FIRST_BLOCK_BYTES * (1 + cells.block) ** 2, BLOCK_BYTES);
      const length = this.pending + added;
      const isDue = length >= this.retryAt;
      const bytes = isDue ? this.withRest(length) : this.restOf(length);
      copy(bytes.subarray(this.pending), at);
      at += added;
      this.pending = length;
      if (isDue) this.read(bytes, lastLineEnd(bytes), false);
    }
  }

  /** Reads all that is pending without waiting for more. */
  drain(isLast: boolean): void {
    if (this.pending > 0) this.read(this.withRest(this.pending), this.pending, isLast);
  }

  private withRest(length: number): Buffer {
    const bytes = cells.space(length);
    this.rest.copy(bytes, 0, 0, this.pending);
    return bytes;
  }

  private restOf(length: number): Buffer {
    if (length > this.rest.length) this.rest = grown(this.rest, Buffer.allocUnsafeSlow(2 * length));
    return this.rest.subarray(0, length);
  }

  private read(bytes: Buffer, end: number, isLast: boolean): void {
    const { reader } = this;
    cells.endAt(bytes.length);
    cells.useNotation(reader.notation);
    const used = reader.read(end, isLast);
    this.pending = bytes.length - used;
    if (this.pending > reader.mostRecordBytes) {
      const problem = `a line or document is over the limit of ${reader.mostRecordBytes / MIB} MiB`;
      throw new InputError(problem, 'Look for a quote left open, or save one record a line.', {
        file: reader.file,
        line: reader.line,
      });
    }
    bytes.copy(this.restOf(this.pending), 0, used);
    // Waiting for twice as much keeps a long record from being scanned again for every block.
    this.retryAt = Math.min(2 * this.pending, reader.mostRecordBytes + 1);
  }
}

/** Stopping at a line's end spares the scanners a cut record, whose rare branches would have V8 compile them again. */
function lastLineEnd(bytes: Buffer): number {
  return bytes.lastIndexOf(Ascii.LineFeed) + 1 || bytes.length;
}

export function countLines(bytes: Buffer, from: number, to: number): number {
  const range = bytes.subarray(from, to);
  let lines = 0;
  for (let at = range.indexOf(Ascii.LineFeed); at >= 0; at = range.indexOf(Ascii.LineFeed, at + 1)) lines++;
  return lines;
}
