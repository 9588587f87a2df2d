import type { ReadingOptions } from '../core/reading.js';
import { Ascii } from './ascii.js';
import { MIB } from './limits.js';
import { grown, PADDING, viewOf } from './memory.js';

/** What a mark before exactly three digits means in this file; null where the file does not show. */
export type MarkMeaning = 'decimal' | 'thousands' | null;

/** How one file writes numbers and dates. */
export interface Notation {
  point: MarkMeaning;
  comma: MarkMeaning;
  dateOrder: ReadingOptions['dateOrder'];
}

const LONGEST_UNUSED = 100;
/** Room for a block of a file and the parsed values of a batch. Only a longer record makes it grow. */
const USUAL_BYTES = 4 * MIB;

/** Up to four ASCII letters as one number, whatever their case. */
const packed = (word: string): number => [...word].reduce((all, letter) => (all << 8) | letter.charCodeAt(0) | 0x20, 0);
const NULL_SPELLINGS = ['null', 'none', 'nan', 'na', 'n/a', 'nat', '-', '\\n'];
const NULL_WORDS = new Set(NULL_SPELLINGS.map(packed));

/** By first byte: the length up to which a cell may hold no value. After a space, that is any. */
export const LONGEST_NULL: Int32Array = new Int32Array(256).fill(2 ** 31 - 1, 0, Ascii.Space + 1);
for (const [first] of NULL_SPELLINGS)
  LONGEST_NULL[first.charCodeAt(0)] = LONGEST_NULL[first.toUpperCase().charCodeAt(0)] = 4;

/**
 * A stretch of a file, and the values of some rows as places in it. The scanners point cells at the file's bytes; a row
 * that went through `JSON.parse` or csv-parse is copied in behind them. So the same code reads a value either way.
 */
class Cells {
  bytes: Buffer = Buffer.allocUnsafeSlow(USUAL_BYTES);
  view: DataView = viewOf(this.bytes);
  from: Int32Array = new Int32Array(65_536);
  to: Int32Array = new Int32Array(65_536);
  notation: Notation = { point: 'decimal', comma: null, dateOrder: undefined };
  /** The mark that plain numbers may hold, or -1. */
  decimalMark: number = Ascii.Point;
  private parsedFrom = 0;
  private parsedTo = 0;

  /** Where the next `length` bytes of a file go, in place of those before. Follow with `endAt`. */
  space(length: number): Buffer {
    const isLong = length + PADDING > USUAL_BYTES;
    if (isLong || this.bytes.length > USUAL_BYTES)
      this.use(Buffer.allocUnsafeSlow(isLong ? length + USUAL_BYTES : USUAL_BYTES));
    return this.bytes.subarray(0, length);
  }

  /** Line feeds after the data stop every scanning loop, which then needs no test for the end. */
  endAt(end: number): void {
    this.parsedFrom = this.parsedTo = end + PADDING;
    this.bytes.fill(Ascii.LineFeed, end, end + PADDING);
  }

  useNotation(notation: Notation): void {
    this.notation = notation;
    this.decimalMark = notation.point === 'decimal' ? Ascii.Point : notation.comma === 'decimal' ? Ascii.Comma : -1;
  }

  makeRoom(count: number): void {
    if (count <= this.from.length) return;
    this.from = grown(this.from, new Int32Array(count));
    this.to = grown(this.to, new Int32Array(count));
  }

  /** Trims the cell, and tells whether anything is left. */
  trim(cell: number): boolean {
    const { bytes } = this;
    let from = this.from[cell];
    let to = this.to[cell];
    while (from < to && bytes[to - 1] <= Ascii.Space) to--;
    while (from < to && bytes[from] <= Ascii.Space) from++;
    this.from[cell] = from;
    this.to[cell] = to;
    return from < to;
  }

  /** Trims the cell, and tells whether it holds a value: `null`, `None`, `NaN`, `N/A` and the like are none. */
  has(cell: number): boolean {
    return this.trim(cell) && (this.to[cell] - this.from[cell] > 4 || !this.isNullWord(cell));
  }

  text(cell: number): string {
    return this.bytes.toString('utf8', this.from[cell], this.to[cell]);
  }

  /** Copies parsed values into the cells from `base`. Of a list, only whether it is empty. Long text is copied only where it is `wanted`. */
  fill(values: readonly unknown[], wanted: ReadonlySet<number>, base: number): void {
    this.makeRoom(base + values.length);
    let at = this.parsedTo;
    for (let i = 0; i < values.length; i++) {
      const value = values[i];
      this.from[base + i] = at;
      if (value !== undefined && value !== null) {
        const text = Array.isArray(value) ? (value.length > 0 ? '[…]' : '[]') : String(value);
        if (text.length <= LONGEST_UNUSED || wanted.has(i)) at = this.write(text, at);
      }
      this.to[base + i] = at;
    }
    this.parsedTo = at;
  }

  forgetParsed(): void {
    this.parsedTo = this.parsedFrom;
  }

  private use(bytes: Buffer): void {
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  private write(text: string, at: number): number {
    const needed = at + 3 * text.length + PADDING;
    if (needed > this.bytes.length) this.use(grown(this.bytes, Buffer.allocUnsafeSlow(2 * needed)));
    const { bytes } = this;
    // For short ASCII, which nearly all values are, a loop beats the call into native code.
    for (let i = 0; i < text.length; i++) {
      const unit = text.charCodeAt(i);
      if (unit > 0x7f) return at + bytes.write(text, at);
      bytes[at + i] = unit;
    }
    return at + text.length;
  }

  private isNullWord(cell: number): boolean {
    let word = 0;
    for (let i = this.from[cell]; i < this.to[cell]; i++) word = (word << 8) | this.bytes[i] | 0x20;
    return NULL_WORDS.has(word);
  }
}

/**
 * One for each thread, which lets V8 compile the addresses of its arrays into the loops. Reads may take turns at it,
 * so nothing stays in it across an `await`.
 */
export const cells: Cells = new Cells();
