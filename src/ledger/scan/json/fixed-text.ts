import { cells } from '../cells.js';
import { KEPT_BYTES, PADDING, viewOf } from '../memory.js';
import { Decoding } from '../plain.js';

const MOST_BRANCHES = 64;
/** From this length on, a comparison is worth the call into native code. */
const NATIVE_BYTES = 512;

/** The fixed text between two values, such as `,"step":`. Shapes that begin alike share these, as a tree. */
export class FixedText<Shape> {
  readonly view: DataView;
  readonly length: number;
  /** Its first eight bytes as two numbers, with the masks that keep no more than it has. */
  readonly first: number;
  readonly firstMask: number;
  readonly second: number;
  readonly secondMask: number;
  /** Its last eight bytes, if it is longer than that. Text is never NaN or zero, so a double compares them truly. */
  readonly tail: number;
  /** The longest of the texts that may follow the next value, and the next longest that may stand in this one's place. */
  next: FixedText<Shape> | null = null;
  other: FixedText<Shape> | null = null;
  /** How the next value may be decoded on the way, if all shapes that have it agree. */
  decoding: Decoding = Decoding.None;
  /** What any of those shapes does with the next value, as bits of `ValueUse`. */
  uses = 0;
  /** Set on the text that closes the record. */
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

  isAt(at: number, end: number): boolean {
    const { view } = cells;
    const unlike =
      ((view.getInt32(at, true) ^ this.first) & this.firstMask) |
      ((view.getInt32(at + 4, true) ^ this.second) & this.secondMask);
    return unlike === 0 && (this.length <= 8 || this.goesOnAt(at, end));
  }

  /** Compares all but the first eight bytes, and the last eight of those first. */
  goesOnAt(at: number, end: number): boolean {
    const { view } = cells;
    const { length } = this;
    if (at + length > end || view.getFloat64(at + length - 8, true) !== this.tail) return false;
    if (length > NATIVE_BYTES) return this.text.compare(cells.bytes, at, at + length) === 0;
    for (let i = 8; i + 8 < length; i += 8)
      if (view.getFloat64(at + i, true) !== this.view.getFloat64(i, true)) return false;
    return true;
  }

  /** The text that follows the next value. It is added unless there are too many already. */
  follower(text: Buffer, decoding: Decoding): FixedText<Shape> | null {
    const choices: FixedText<Shape>[] = [];
    for (let choice = this.next; choice; choice = choice.other) choices.push(choice);
    const known = choices.find((choice) => choice.text.equals(text));
    if (known && known.decoding !== decoding) known.decoding = Decoding.None;
    if (known || choices.length === MOST_BRANCHES) return known ?? null;
    const added = new FixedText<Shape>(Buffer.from(text));
    added.decoding = decoding;
    const longer = choices.findLast(({ length }) => length >= text.length);
    added.other = longer ? longer.other : this.next;
    if (longer) longer.other = added;
    else this.next = added;
    return added;
  }
}

/** The first of a text and those that may stand in its place that is found at `at`. */
export function matchAt<Shape>(choices: FixedText<Shape> | null, at: number, end: number): FixedText<Shape> | null {
  const { view } = cells;
  const first = view.getInt32(at, true);
  const second = view.getInt32(at + 4, true);
  for (let fixed = choices; fixed !== null; fixed = fixed.other) {
    if ((((first ^ fixed.first) & fixed.firstMask) | ((second ^ fixed.second) & fixed.secondMask)) !== 0) continue;
    if (fixed.length <= 8 || fixed.goesOnAt(at, end)) return fixed;
  }
  return null;
}
