import type { Binding } from '../fields/binding.js';
import { KEPT_BYTES, PADDING, sameBytes, viewOf } from '../table/memory.js';
import { cells } from './cells.js';
import { Decoding } from './plain.js';

const MOST_BRANCHES = 64;

/** The keys of a record's values, and the bindings of its rows: its own, and one for each entry of `attempts[]`. */
export interface Outline {
  keys: readonly string[];
  binding: Binding;
  attempts: Binding[];
  /** Where the values of the attempts start, or -1. */
  attemptsCell: number;
  /** The cells that may hold further rows. */
  listCells: number[];
}

/** A key set with its spacing. The masks have bit `cell % 32` set for each cell that the scanner must not guess at. */
export class Shape {
  readonly binding: Binding;
  readonly attempts: Binding[];
  readonly wantedMask: number;
  readonly textMask: number;
  readonly listMask: number;

  constructor(
    { binding, attempts, listCells }: Outline,
    readonly lineFeeds: number,
  ) {
    const rows = [binding, ...attempts];
    this.binding = binding;
    this.attempts = attempts;
    this.wantedMask = maskOf(rows.flatMap(({ wanted }) => [...wanted]));
    this.textMask = maskOf(rows.flatMap(({ wantedAsText }) => [...wantedAsText]));
    this.listMask = this.wantedMask | maskOf(listCells);
  }
}

const maskOf = (indexes: number[]): number => indexes.reduce((mask, cell) => mask | (1 << cell), 0);

/** The fixed text between two values, such as `,"step":`. Shapes that begin alike share these, as a tree. */
export class Stretch {
  readonly view: DataView;
  readonly length: number;
  /** Its first eight bytes as two numbers, with the masks that keep no more than it has. */
  readonly first: number;
  readonly firstMask: number;
  readonly second: number;
  readonly secondMask: number;
  /** Its last eight bytes, if it is longer than that. Text is never NaN or zero, so a double compares them truly. */
  readonly tail: number;
  /** The longest of the stretches that may follow the next value, and the next longest that may stand in this one's place. */
  next: Stretch | null = null;
  other: Stretch | null = null;
  /** How the next value may be decoded on the way, if all shapes that have it agree. */
  decoding: Decoding = Decoding.None;
  /** Set on the stretch that closes the record. */
  shape: Shape | null = null;

  constructor(readonly text: Buffer) {
    const { length } = text;
    this.view = viewOf(Buffer.concat([text], length + PADDING));
    this.length = length;
    this.firstMask = KEPT_BYTES[Math.min(length, 8) + 12];
    this.secondMask = KEPT_BYTES[Math.min(length, 8) + 8];
    this.first = this.view.getInt32(0, true);
    this.second = this.view.getInt32(4, true);
    this.tail = length > 8 ? this.view.getFloat64(length - 8, true) : Number.NaN;
  }

  /** The stretch with this text that follows, which is added if there is room for it. */
  follower(text: Buffer, decoding: Decoding): Stretch | null {
    const choices: Stretch[] = [];
    for (let choice = this.next; choice; choice = choice.other) choices.push(choice);
    const known = choices.find((choice) => choice.text.equals(text));
    if (known && known.decoding !== decoding) known.decoding = Decoding.None;
    if (known || choices.length === MOST_BRANCHES) return known ?? null;
    const added = new Stretch(Buffer.from(text));
    added.decoding = decoding;
    const longer = choices.findLast(({ length }) => length >= text.length);
    added.other = longer ? longer.other : this.next;
    if (longer) longer.other = added;
    else this.next = added;
    return added;
  }
}

/** The first of some stretches, and of those that may stand in its place, whose text is at `at`. */
export function matchAt(choices: Stretch | null, at: number, end: number): Stretch | null {
  const { view } = cells;
  const first = view.getInt32(at, true);
  const second = view.getInt32(at + 4, true);
  for (let stretch = choices; stretch !== null; stretch = stretch.other) {
    if ((((first ^ stretch.first) & stretch.firstMask) | ((second ^ stretch.second) & stretch.secondMask)) !== 0)
      continue;
    const { length } = stretch;
    if (length <= 8) return stretch;
    if (at + length > end || view.getFloat64(at + length - 8, true) !== stretch.tail) continue;
    if (length <= 16 || sameBytes(stretch.view, 8, view, at + 8, length - 16)) return stretch;
  }
  return null;
}
