import { Ascii } from '../ascii.js';
import { MOST_BATCHED_CELLS } from '../batch.js';
import type { Binding } from '../binding.js';
import type { Cells } from '../cells.js';
import { countLines } from '../feed.js';
import { sameBytes, viewOf } from '../name-pool.js';
import { NULL_WORD, nextSpecial, skipFraction, skipString, skipValue, skipWhole, skipWord, UNSURE } from './tokens.js';

const MOST_SHAPES = 4096;
const MOST_BRANCHES = 64;

/** A key set with its spacing. The masks have bit `cell % 32` set for each cell that the scanner must not guess at. */
export interface Shape {
  binding: Binding;
  lineFeeds: number;
  wantedMask: number;
  textMask: number;
  listMask: number;
}

/** The fixed text between two values, such as `,"step":`. Shapes that begin alike share these, as a tree. */
interface Stretch {
  text: DataView;
  length: number;
  /** Its first and last eight bytes, which for most are all of it; NaN if it is shorter. */
  head: number;
  tail: number;
  /** What may follow the next value, longest first. */
  next: Stretch[];
  /** Set on the stretch that closes the record. */
  shape: Shape | null;
}

const maskOf = (cells: Iterable<number>): number => [...cells].reduce((mask, cell) => mask | (1 << cell), 0);

/**
 * Finds the values of a record whose fixed text it has seen before, without parsing. It learns each shape from a record
 * that `JSON.parse` accepted, and leaves to `JSON.parse` every record that it is not sure of.
 */
export class ShapeScanner {
  /** The offset after the record that was last scanned. */
  end = 0;
  private readonly first: Stretch[] = [];
  private shapes = 0;

  constructor(private readonly cells: Cells) {}

  /** Points the cells from `base` at the values of the record at `from`, and gives its shape; null if unsure. */
  scan(from: number, end: number, base: number): Shape | null {
    const { bytes, view, from: starts, to: ends } = this.cells;
    let escaped = 0;
    let notWhole = 0;
    let lists = 0;
    let choices = this.first;
    for (let at = from, cell = 0; ; cell++) {
      const stretch = matchAt(choices, view, at, end);
      if (stretch === null) return null;
      at += stretch.length;
      const { shape } = stretch;
      if (shape !== null) {
        this.end = at;
        // `"a\u0062"`, `7.0` and a list read differently once parsed, which matters only where they are used.
        return (escaped & shape.wantedMask) | (notWhole & shape.textMask) | (lists & shape.listMask) ? null : shape;
      }
      choices = stretch.next;
      const start = at;
      if (bytes[at] === Ascii.Quote) {
        at = nextSpecial(view, at + 1);
        if (bytes[at] === Ascii.Quote) at++;
        else {
          at = skipString(bytes, view, at);
          escaped |= 1 << cell;
        }
        starts[base + cell] = start + 1;
        ends[base + cell] = at - 1;
      } else {
        const whole = skipWhole(bytes, at);
        if (whole !== UNSURE) {
          at = skipFraction(bytes, whole);
          if (at !== whole) notWhole |= 1 << cell;
        } else if (bytes[at] === Ascii.OpenObject) return null;
        else if (bytes[at] === Ascii.OpenList || bytes[at] === Ascii.Dash) {
          at = skipValue(bytes, view, at);
          lists |= 1 << cell;
        } else at = skipWord(bytes, view, at);
        starts[base + cell] = whole === UNSURE && view.getInt32(start, true) === NULL_WORD ? at : start;
        ends[base + cell] = at;
      }
      if (at === UNSURE) return null;
    }
  }

  /** Learns the shape of the valid record from `from` to `to`. `listCells` are those that may hold further rows. */
  learn(from: number, to: number, binding: Binding, listCells: number[]): void {
    const { bytes } = this.cells;
    const texts =
      this.shapes < MOST_SHAPES && binding.keys.length <= MOST_BATCHED_CELLS && this.fixedTexts(from, to, binding.keys);
    if (!texts) return;
    let choices = this.first;
    for (const [i, text] of texts.entries()) {
      const view = viewOf(text);
      let stretch = choices.find(
        ({ text: known, length }) => length === text.length && sameBytes(known, 0, view, 0, length),
      );
      if (!stretch) {
        if (choices.length === MOST_BRANCHES) return;
        const [head, tail] = [0, text.length - 8].map((at) =>
          text.length < 8 ? Number.NaN : view.getFloat64(at, true),
        );
        stretch = { text: viewOf(Uint8Array.from(text)), length: text.length, head, tail, next: [], shape: null };
        choices.push(stretch);
        choices.sort((a, b) => b.length - a.length);
      }
      choices = stretch.next;
      if (i < texts.length - 1 || stretch.shape) continue;
      this.shapes++;
      stretch.shape = {
        binding,
        lineFeeds: countLines(bytes, from, to),
        wantedMask: maskOf(binding.wanted),
        textMask: maskOf(binding.wantedAsText),
        listMask: maskOf([...binding.wanted, ...listCells]),
      };
    }
  }

  /** The text around each value; null unless the values stand in the order of `keys`, which a repeated key upsets. */
  private fixedTexts(from: number, to: number, keys: readonly string[]): Buffer[] | null {
    const { bytes, view } = this.cells;
    const texts: Buffer[] = [];
    let textFrom = from;
    for (let at = from; at < to; ) {
      if (bytes[at++] !== Ascii.Quote) continue;
      const keyEnd = skipString(bytes, view, at);
      const key: string = JSON.parse(bytes.toString('utf8', at - 1, keyEnd));
      at = keyEnd;
      while (bytes[at] <= Ascii.Space || bytes[at] === Ascii.Colon) at++;
      if (/^\d+$/.test(key)) return null;
      if (bytes[at] === Ascii.OpenObject) continue;
      if (!`.${keys[texts.length]}`.endsWith(`.${key}`)) return null;
      texts.push(bytes.subarray(textFrom, at));
      at = skipValue(bytes, view, at);
      if (at === UNSURE) return null;
      textFrom = at;
    }
    return texts.length === keys.length ? [...texts, bytes.subarray(textFrom, to)] : null;
  }
}

function matchAt(choices: readonly Stretch[], view: DataView, at: number, end: number): Stretch | null {
  for (let i = 0; i < choices.length; i++) {
    const stretch = choices[i];
    const { length } = stretch;
    if (at + length > end) continue;
    if (
      length >= 8 &&
      (view.getFloat64(at, true) !== stretch.head || view.getFloat64(at + length - 8, true) !== stretch.tail)
    )
      continue;
    if ((length >= 8 && length <= 16) || sameBytes(stretch.text, 0, view, at, length)) return stretch;
  }
  return null;
}
