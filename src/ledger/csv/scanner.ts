import { Ascii } from '../ascii.js';
import { cells } from '../cells.js';
import { eitherByte, firstMarked } from '../memory.js';

/** Finds the fields of CSV records in the bytes, and says where csv-parse has to look instead. */
export class CsvScanner {
  /** Of the last record: its fields, the line breaks inside them, and whether `cells` can be taken as it is. */
  fields = 0;
  lineFeeds = 0;
  isPlain = true;
  /** A quote was still open at the end of the data, or closed on a later line in the middle of a field. */
  isQuoteOpen = false;

  constructor(
    private readonly delimiter: number,
    private readonly width: number,
    private readonly wanted: ReadonlySet<number>,
  ) {
    cells.makeRoom(2 * width);
  }

  /** Scans the record at `from` into the cells from `base`, and gives the offset of the line feed that ends it: `end` or more if there is none. */
  scan(from: number, end: number, base: number): number {
    const { bytes, view, from: starts, to: ends } = cells;
    const delimiter = this.delimiter | 0;
    const delimiters = Math.imul(delimiter, 0x01010101);
    const width = this.width | 0;
    this.lineFeeds = 0;
    this.isPlain = true;
    this.isQuoteOpen = false;
    for (let at = from | 0, field = 0; ; at++) {
      let first = bytes[at];
      while (first === Ascii.Space) first = bytes[++at];
      let start = at;
      let stop = -1;
      if (first === Ascii.Quote) {
        start++;
        stop = this.closingQuote(start, end, field);
        for (at = stop + 1; bytes[at] === Ascii.Space || bytes[at] === Ascii.Return; ) at++;
        if (bytes[at] !== delimiter && bytes[at] !== Ascii.LineFeed) {
          this.isPlain = false;
          this.isQuoteOpen ||= this.lineFeeds > 0;
        }
      }
      for (; ; at += 4) {
        const word = view.getInt32(at, true);
        const marks = eitherByte(word, delimiters, 0x0a0a0a0a);
        if (marks === 0) continue;
        at += firstMarked(marks);
        break;
      }
      if (stop < 0) stop = at > start && bytes[at - 1] === Ascii.Return ? at - 1 : at;
      if (field < width) {
        starts[base + field] = start;
        ends[base + field] = stop;
      } else if (stop > start) this.isPlain = false;
      field++;
      if (bytes[at] === delimiter) continue;
      this.fields = field;
      for (; field < width; field++) starts[base + field] = ends[base + field] = 0;
      return at;
    }
  }

  private closingQuote(from: number, end: number, field: number): number {
    const { bytes, view } = cells;
    for (let at = from; at < end; ) {
      const word = view.getInt32(at, true);
      const marks = eitherByte(word, 0x22222222, 0x0a0a0a0a);
      if (marks === 0) {
        at += 4;
        continue;
      }
      at += firstMarked(marks);
      if (bytes[at] === Ascii.LineFeed) {
        if (at++ < end) this.lineFeeds++;
      } else if (bytes[at + 1] !== Ascii.Quote) return at;
      else {
        // A doubled quote has to be undone, which matters only in a field that is used.
        if (this.wanted.has(field)) this.isPlain = false;
        at += 2;
      }
    }
    this.isQuoteOpen = true;
    this.isPlain = false;
    return Math.max(from, end) - 1;
  }
}
