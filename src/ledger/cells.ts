import type { ReadingOptions } from '../core/reading.js';
import { Ascii } from './ascii.js';
import { grown, PADDING, viewOf } from './name-pool.js';

/** What a mark before exactly three digits means in this file; null where the file does not show. */
export type MarkMeaning = 'decimal' | 'thousands' | null;

/** How one file writes numbers and dates. */
export interface Notation {
  point: MarkMeaning;
  comma: MarkMeaning;
  dateOrder: ReadingOptions['dateOrder'];
}

const PLAIN_NOTATION: Notation = { point: 'decimal', comma: null, dateOrder: undefined };

const LONGEST_UNUSED = 100;

/** Up to four ASCII letters as one number, whatever their case. */
const packed = (word: string): number => [...word].reduce((all, letter) => (all << 8) | letter.charCodeAt(0) | 0x20, 0);
const [NULL, NONE, NAN, NA, N_A, NAT, DASH, SQL_NULL] = ['null', 'none', 'nan', 'na', 'n/a', 'nat', '-', '\\n'].map(
  packed,
);

/**
 * The values of some rows, as stretches of bytes. The scanners point it into the file; a row that went through
 * `JSON.parse` or csv-parse is copied in. So what a value means is decided by the same code either way.
 */
export class Cells {
  bytes: Buffer = Buffer.alloc(0);
  view: DataView = viewOf(this.bytes);
  from: Int32Array = new Int32Array(32_768);
  to: Int32Array = new Int32Array(32_768);
  notation: Notation = PLAIN_NOTATION;
  /** The mark that plain numbers may hold, or -1. */
  decimalMark: number = Ascii.Point;
  private filledBytes = 0;

  use(bytes: Buffer): void {
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  useNotation(notation: Notation): void {
    this.notation = notation;
    this.decimalMark = notation.point === 'decimal' ? Ascii.Point : notation.comma === 'decimal' ? Ascii.Comma : -1;
  }

  makeRoom(count: number): void {
    if (count <= this.from.length) return;
    this.from = new Int32Array(count);
    this.to = new Int32Array(count);
  }

  /** Trims the cell, and tells whether anything is left. */
  trim(cell: number): boolean {
    const { bytes } = this;
    let from = this.from[cell];
    let to = this.to[cell];
    while (from < to && bytes[to - 1] <= Ascii.Space) this.to[cell] = --to;
    while (from < to && bytes[from] <= Ascii.Space) this.from[cell] = ++from;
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
    if (base === 0) this.makeRoom(2 * values.length);
    let at = base === 0 ? 0 : this.filledBytes;
    for (let i = 0; i < values.length; i++) {
      const value = values[i];
      this.from[base + i] = at;
      if (value !== undefined && value !== null) {
        const text = Array.isArray(value) ? (value.length > 0 ? '[…]' : '[]') : String(value);
        if (text.length <= LONGEST_UNUSED || wanted.has(i)) at = this.write(text, at);
      }
      this.to[base + i] = at;
    }
    this.filledBytes = at;
  }

  private write(text: string, at: number): number {
    const needed = at + 3 * text.length + PADDING;
    if (needed > this.bytes.length) this.use(grown(this.bytes, Buffer.alloc(2 * needed)));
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
    return (
      word === NULL ||
      word === NONE ||
      word === NAN ||
      word === NA ||
      word === N_A ||
      word === NAT ||
      word === DASH ||
      word === SQL_NULL
    );
  }
}
