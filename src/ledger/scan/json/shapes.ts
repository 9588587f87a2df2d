import { Ascii, isDigit } from '../ascii.js';
import { cells } from '../cells.js';
import { Decoding, readPlain } from '../plain.js';
import type { CellUses } from '../row.js';
import { FixedText, matchAt } from './fixed-text.js';
import { NULL_WORD, nextSpecial, skipFraction, skipString, skipValue, skipWhole, UNSURE } from './tokens.js';

const MOST_SHAPES = 4096;
const MOST_CELLS = 1000;
/** After this many records whose shape could not be learned, only one in as many is tried. */
const MOST_FAILURES = 100;

enum ValueUse {
  Wanted = 1,
  AsText = 2,
  /** If it is a list, it may hold further rows. */
  HoldsRows = 4,
  /** If it is a list, more than whether it is empty is read. */
  Items = 8,
  /** If it is an object, it is one value, which nobody reads. */
  Payload = 16,
}

/** The keys of a record's values, and its rows: its own, then one for each entry of its attempts. */
export interface Outline<Binding extends CellUses> {
  keys: readonly string[];
  rows: Binding[];
  /** The key of the attempts and the cell of their first value, if they are rows. */
  attempts?: { key: string; cell: number };
  /** The cells that may hold further rows. */
  listCells: number[];
  /** Whether an object under this key is one value rather than several. */
  isPayload(key: string): boolean;
}

/** A key set with its spacing. */
interface Shape<Binding> {
  rows: Binding[];
  /** Whether its fixed text holds a line break. */
  hasLineBreaks: boolean;
}

/**
 * Finds the values of a record whose fixed text it has seen before, without parsing. It learns each shape from a record
 * that `JSON.parse` accepted, and leaves to `JSON.parse` every record that it is not sure of.
 */
export class ShapeScanner<Binding extends CellUses> {
  /** The offset after the record that was last scanned. */
  end = 0;
  /** Whether that record had a known shape, even if one of its values needs the parser. */
  wasKnown = false;
  private root = new FixedText<Shape<Binding>>(Buffer.alloc(0));
  private shapes = 0;
  private failures = 0;

  /** Points the cells at the values of the record at `from`, and gives its shape; null if unsure. `| 0` keeps offsets unboxed. */
  scan(from: number, end: number): Shape<Binding> | null {
    const { bytes, view, from: starts, to: ends, plain } = cells;
    let escaped: number[] | null = null;
    let needsParser = false;
    let choices = this.root.next;
    this.wasKnown = false;
    for (let at = from | 0, cell = 0; ; cell++) {
      const fixed = matchAt(choices, at, end);
      if (fixed === null) return null;
      at = (at + fixed.length) | 0;
      const { shape } = fixed;
      if (shape !== null) {
        if (at > end) return null;
        this.end = at;
        this.wasKnown = true;
        if (needsParser) return null;
        if (escaped !== null) cells.unescape(escaped);
        return shape;
      }
      choices = fixed.next;
      const isString = bytes[at] === Ascii.Quote;
      const start = isString ? at + 1 : at;
      const decodedTo = readPlain(fixed.decoding, start, cell, Ascii.Point) | 0;
      let stop = decodedTo;
      if (isString) {
        if (bytes[stop] !== Ascii.Quote) stop = nextSpecial(stop) | 0;
        if (bytes[stop] !== Ascii.Quote) {
          stop = (skipString(stop) - 1) | 0;
          if (fixed.uses & ValueUse.Wanted) escaped = [...(escaped ?? []), cell];
        }
        if (fixed.uses & ValueUse.HoldsRows && bytes[start] === Ascii.OpenList) needsParser = true;
        at = stop + 1;
      } else if (isNumber(start, decodedTo)) at = decodedTo;
      else if (bytes[at] === Ascii.OpenObject || bytes[at] === Ascii.OpenList) {
        if (bytes[at] === Ascii.OpenObject && !(fixed.uses & ValueUse.Payload)) return null;
        at = skipValue(at) | 0;
        needsParser ||= isReadInside(start, fixed.uses);
        // Two bytes show whether it is empty.
        stop = start + 2;
      } else {
        const whole = skipWhole(at) | 0;
        at = (whole === UNSURE ? skipValue(at) : skipFraction(whole)) | 0;
        // `7.0` and `-0` read differently once parsed, which matters only where they are used.
        if (whole !== UNSURE && at !== whole && fixed.uses & ValueUse.AsText) needsParser = true;
        if (bytes[start] === Ascii.Dash && fixed.uses & ValueUse.Wanted) needsParser = true;
        stop = view.getInt32(start, true) === NULL_WORD ? start : at;
      }
      starts[cell] = start;
      ends[cell] = stop;
      if (stop !== decodedTo || stop === start) plain[cell] = Number.NaN;
      if (at === UNSURE) return null;
    }
  }

  clear(): void {
    this.root = new FixedText(Buffer.alloc(0));
    this.shapes = 0;
    this.failures = 0;
  }

  /** Learns the shape of the valid record from `from` to `to`. */
  learn(from: number, to: number, outline: Outline<Binding>): void {
    const isWorthTrying = this.failures < MOST_FAILURES || this.failures % MOST_FAILURES === 0;
    if (!isWorthTrying || !this.addShape(from, to, outline)) this.failures++;
  }

  private addShape(from: number, to: number, outline: Outline<Binding>): boolean {
    const { keys, rows, listCells, isPayload } = outline;
    const texts = this.shapes < MOST_SHAPES && keys.length <= MOST_CELLS && this.fixedTexts(from, to, outline);
    if (!texts) return false;
    let last: FixedText<Shape<Binding>> | null = this.root;
    for (const [cell, text] of texts.entries()) {
      const decoding = rows.map(({ decodings }) => decodings[cell]).find(Boolean);
      last = last.follower(text, decoding ?? Decoding.None);
      if (!last) return false;
      if (rows.some(({ wanted }) => wanted.has(cell))) last.uses |= ValueUse.Wanted;
      if (rows.some(({ wantedAsText }) => wantedAsText.has(cell))) last.uses |= ValueUse.AsText;
      if (rows.some((row) => row.wanted.has(cell) && !row.countedLists.has(cell))) last.uses |= ValueUse.Items;
      if (isPayload(keys[cell] ?? '')) last.uses |= ValueUse.Payload;
      if (listCells.includes(cell)) last.uses |= ValueUse.HoldsRows;
    }
    if (last.shape) return true;
    this.shapes++;
    last.shape = { rows, hasLineBreaks: texts.some((text) => text.includes(Ascii.LineFeed)) };
    return true;
  }

  /** The text around each value; null unless the values stand in the order of `keys`, which a repeated key upsets. */
  private fixedTexts(from: number, to: number, { keys, attempts, isPayload }: Outline<Binding>): Buffer[] | null {
    const { bytes } = cells;
    const texts: Buffer[] = [];
    let textFrom = from;
    for (let at = from; at < to; ) {
      if (bytes[at++] !== Ascii.Quote) continue;
      const keyEnd = skipString(at);
      const key: string = JSON.parse(bytes.toString('utf8', at - 1, keyEnd));
      at = keyEnd;
      while (bytes[at] <= Ascii.Space || bytes[at] === Ascii.Colon) at++;
      if (/^\d+$/.test(key)) return null;
      const opensAttempts = texts.length === attempts?.cell && bytes[at] === Ascii.OpenList && key === attempts.key;
      if ((bytes[at] === Ascii.OpenObject && !isPayload(key)) || opensAttempts) continue;
      if (!`.${keys[texts.length]}`.endsWith(`.${key}`)) return null;
      texts.push(bytes.subarray(textFrom, at));
      at = skipValue(at);
      if (at === UNSURE) return null;
      textFrom = at;
    }
    return texts.length === keys.length ? [...texts, bytes.subarray(textFrom, to)] : null;
  }
}

/** Whether anything inside the list or object at `from` is read, which takes the parser. */
function isReadInside(from: number, uses: number): boolean {
  const next = cells.bytes[from + 1];
  if (cells.bytes[from] === Ascii.OpenObject) return (uses & ValueUse.Wanted) !== 0;
  if (next === Ascii.CloseList) return false;
  if (uses & ValueUse.Items) return true;
  const holdsPlainItems = next === Ascii.Quote || isDigit(next);
  if (uses & ValueUse.HoldsRows && !holdsPlainItems) return true;
  return (uses & ValueUse.Wanted) !== 0 && next <= Ascii.Space;
}

/** Whether what was decoded is all of a number that JSON allows: not `01`, `1.`, a date, or the start of `1e5`. */
function isNumber(from: number, to: number): boolean {
  const { bytes } = cells;
  const startsWell = bytes[from] !== Ascii.Zero || !isDigit(bytes[from + 1]);
  const endsWell = bytes[to - 1] !== Ascii.Point && (bytes[to] | Ascii.Space) !== Ascii.LowerE;
  return to > from && startsWell && endsWell && bytes[from + 4] !== Ascii.Dash;
}
