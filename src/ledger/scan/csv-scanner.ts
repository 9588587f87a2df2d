import { Ascii, isDigit } from './ascii.js';
import { cells } from './cells.js';
import { firstMarked } from './memory.js';
import { Decoding, readPlain } from './plain.js';

import { type CellUses, currentRow, type Row } from './row.js';

const QUOTES = 0x22222222;
/** The first three letters of the words that head a row of totals. */
const TOTAL_STARTS = new Set(
  ['tot', 'gra', 'sub', 'sum', 'ges', 'ave', 'mea'].map((start) => Buffer.from(`${start}\0`).readInt32LE()),
);

/** The next line feed, or byte that `repeated` holds four times. */
function nextOf(from: number, repeated: number): number {
  for (let at = from; ; at += 4) {
    const word = cells.view.getInt32(at, true);
    // This sets the top bit of each byte that is one of the two. The lowest such bit is exact.
    const marks = (((word ^ repeated) - 0x01010101) | ((word ^ 0x0a0a0a0a) - 0x01010101)) & ~word & 0x80808080;
    if (marks !== 0) return at + firstMarked(marks);
  }
}

/** Finds the fields of CSV records in the bytes, and says where csv-parse has to look instead. */
export class CsvScanner {
  /** The values of the last record. */
  readonly row: Row = currentRow;
  /** Of the last record: its fields, the line breaks inside them, and whether `row` can be taken as it is. */
  fields = 0;
  lineFeeds = 0;
  isPlain = true;
  /** A quote was still open at the end of the data, or closed on a later line in the middle of a field. */
  isQuoteOpen = false;

  private readonly decodings: readonly Decoding[];
  private readonly wanted: ReadonlySet<number>;

  constructor(
    private readonly delimiter: number,
    { decodings, wanted }: Pick<CellUses, 'decodings' | 'wanted'>,
  ) {
    this.decodings = decodings;
    this.wanted = wanted;
    cells.reserve(decodings.length);
  }

  /** For a file whose lines end in a carriage return alone. */
  replaceReturns(end: number): void {
    const { bytes } = cells;
    for (let at = 0; at < end; at++) if (bytes[at] === Ascii.Return) bytes[at] = Ascii.LineFeed;
  }

  textBetween(from: number, to: number): string {
    return cells.textBetween(from, to);
  }

  /** Whether the last record's first bytes show that it is no title, total or empty row. */
  startsLikeData(): boolean {
    const width = this.decodings.length;
    if (width > 0 && cells.to[0] > cells.from[0] && isDigit(cells.bytes[cells.from[0]])) return true;
    let cell = 0;
    while (cell < width && !cells.trim(cell)) cell++;
    if (cell === width) return false;
    const start = cells.view.getInt32(cells.from[cell], true);
    // Most ids have a digit or a dash early on, and are let through without a look at the set.
    const isWord = (start & 0xff) > 0x40 && (start & 0xff00) > 0x4000 && (start & 0xff0000) > 0x400000;
    return isWord ? !TOTAL_STARTS.has((start | 0x202020) & 0xffffff) : width > 1 || (start & 0xff) > Ascii.Dash;
  }

  /** Points the cells at the record at `from`, and gives the offset of the line feed that ends it: `end` or more if there is none. */
  scan(from: number, end: number): number {
    const { bytes, from: starts, to: ends, plain, decimalMark } = cells;
    const { delimiter, decodings } = this;
    const delimiters = Math.imul(delimiter, 0x01010101);
    const bareMark = decimalMark === delimiter ? -1 : decimalMark;
    const width = decodings.length | 0;
    this.lineFeeds = 0;
    this.isPlain = true;
    this.isQuoteOpen = false;
    for (let at = from | 0, field = 0; ; at++) {
      let start = at;
      let stop = -1;
      let decodedTo: number;
      const decoding = field < width ? decodings[field] : Decoding.None;
      while (bytes[at] === Ascii.Space) start = ++at;
      if (bytes[at] !== Ascii.Quote) at = decodedTo = readPlain(decoding, at, field, bareMark);
      else {
        decodedTo = readPlain(decoding, ++start, field, decimalMark);
        stop = this.closingQuote(decodedTo, end, field) | 0;
        for (at = stop + 1; bytes[at] === Ascii.Space || bytes[at] === Ascii.Return; ) at++;
        if (bytes[at] !== delimiter && bytes[at] !== Ascii.LineFeed) {
          this.isPlain = false;
          this.isQuoteOpen ||= this.lineFeeds > 0;
        }
      }
      if (bytes[at] !== delimiter) at = nextOf(at, delimiters);
      const isLast = bytes[at] !== delimiter;
      if (stop < 0) stop = isLast && at > start && bytes[at - 1] === Ascii.Return ? at - 1 : at;
      if (field < width) {
        starts[field] = start;
        ends[field] = stop;
        if (stop !== decodedTo || stop === start) plain[field] = Number.NaN;
      } else if (stop > start) this.isPlain = false;
      field++;
      if (!isLast) continue;
      this.fields = field;
      for (; field < width; field++) {
        starts[field] = ends[field] = 0;
        plain[field] = Number.NaN;
      }
      return at;
    }
  }

  private closingQuote(from: number, end: number, field: number): number {
    const { bytes } = cells;
    for (let at = from; at < end; ) {
      at = nextOf(at, QUOTES);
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
