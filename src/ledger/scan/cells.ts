import type { ReadingOptions } from '../../core/reading.js';
import { MIB } from '../limits.js';
import { Ascii } from './ascii.js';
import { grown, PADDING, viewOf } from './memory.js';

/** What a mark before exactly three digits means in this file; null where the file does not show. */
type MarkMeaning = 'decimal' | 'thousands' | null;

/** How one file writes numbers and dates. */
export interface Notation {
  point: MarkMeaning;
  comma: MarkMeaning;
  dateOrder: ReadingOptions['dateOrder'];
}

const LONGEST_UNUSED = 100;
/** Enough for a block of a file and the values of a parsed row. Only a longer record makes it grow. */
const USUAL_BYTES = 4 * MIB;

/** Up to four ASCII letters as one number, whatever their case. */
const packed = (word: string): number => [...word].reduce((all, letter) => (all << 8) | letter.charCodeAt(0) | 0x20, 0);
const NULL_WORDS = new Set(['null', 'none', 'nan', 'na', 'n/a', 'nat', '-', '\\n'].map(packed));

function listText(list: readonly unknown[]): string {
  return list.length <= 100 && !list.some((item) => typeof item === 'object') ? JSON.stringify(list) : '[…]';
}

/**
 * A block of a file, and the values of one row as places in it. The scanners point cells at the file's bytes; a row
 * that went through `JSON.parse` or csv-parse is copied in behind them. So the same code reads a value either way.
 */
class Cells {
  bytes: Buffer = Buffer.allocUnsafeSlow(USUAL_BYTES);
  view: DataView = viewOf(this.bytes);
  from: Int32Array = new Int32Array(1024);
  to: Int32Array = new Int32Array(1024);
  /** The number or instant in a cell, if a scanner could decode it on the way; else NaN. */
  plain: Float64Array = new Float64Array(1024);
  notation: Notation = { point: 'decimal', comma: null, dateOrder: undefined };
  /** The mark that plain numbers may hold, or -1. */
  decimalMark: number = Ascii.Point;
  /** Counts the blocks that have been in `bytes`. */
  block = 0;
  /** Where the block ends. */
  end = 0;
  private parsedFrom = 0;
  private parsedTo = 0;

  /** Where the next `length` bytes of a file go, in place of those before. Follow with `endAt`. */
  space(length: number): Buffer {
    const isLong = length + 4 * PADDING > USUAL_BYTES;
    if (isLong || this.bytes.length > USUAL_BYTES)
      this.use(Buffer.allocUnsafeSlow(isLong ? length + USUAL_BYTES : USUAL_BYTES));
    return this.bytes.subarray(0, length);
  }

  /** Line feeds after the data stop every scanning loop, which then needs no test for the end. */
  endAt(end: number): void {
    this.block++;
    this.end = end;
    this.parsedFrom = end + PADDING;
    this.bytes.fill(Ascii.LineFeed, end, end + PADDING);
  }

  useNotation(notation: Notation): void {
    this.notation = notation;
    if (notation.point === 'decimal') this.decimalMark = Ascii.Point;
    else this.decimalMark = notation.comma === 'decimal' ? Ascii.Comma : -1;
  }

  reserve(count: number): void {
    if (count <= this.from.length) return;
    this.from = new Int32Array(count);
    this.to = new Int32Array(count);
    this.plain = new Float64Array(count);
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
    return this.textBetween(this.from[cell], this.to[cell]);
  }

  textBetween(from: number, to: number): string {
    // Without an encoding, Node goes straight to UTF-8.
    return this.bytes.toString(undefined, from, to);
  }

  /** Copies parsed values into the cells. Of a list, only a few plain items. Long text is copied only where it is `wanted`. */
  fill(values: readonly unknown[], wanted: ReadonlySet<number>): void {
    this.reserve(values.length);
    this.parsedTo = this.parsedFrom;
    for (let cell = 0; cell < values.length; cell++) {
      const value = values[cell] ?? '';
      const text = Array.isArray(value) ? listText(value) : String(value);
      this.put(cell, text.length <= LONGEST_UNUSED || wanted.has(cell) ? text : '');
    }
  }

  /** Undoes the escapes in some cells that hold JSON strings. */
  unescape(escaped: readonly number[]): void {
    this.parsedTo = this.parsedFrom;
    for (const cell of escaped) this.put(cell, JSON.parse(`"${this.text(cell)}"`));
  }

  private put(cell: number, text: string): void {
    const to = this.write(text, this.parsedTo);
    this.from[cell] = this.parsedTo;
    this.to[cell] = to;
    this.plain[cell] = Number.NaN;
    this.bytes[to] = Ascii.LineFeed;
    this.parsedTo = to + 1;
  }

  private use(bytes: Buffer): void {
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  private write(text: string, at: number): number {
    const needed = at + 3 * text.length + 4 * PADDING;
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
    const first = this.bytes[this.from[cell]];
    if ((first | Ascii.Space) !== Ascii.LowerN && first !== Ascii.Dash && first !== Ascii.Backslash) return false;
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
