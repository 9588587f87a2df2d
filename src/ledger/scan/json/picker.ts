import { LIMITS } from '../../limits.js';
import { Ascii, isDigit } from '../ascii.js';
import { cells } from '../cells.js';
import { EXACT_DIGITS, POWERS_OF_TEN } from '../numbers.js';
import { FixedText } from './fixed-text.js';
import { type Member, MemberLearner, type Needs, type RecordPlace } from './members.js';
import { nextSpecial, skipped, skipSpaces, skipString, skipValue, UNSURE } from './tokens.js';

type Picked = Record<string, unknown>;

/** An unwanted value of such a size that comes again is passed at once, as is the price list in each row of LiteLLM. */
const LEAST_REMEMBERED_BYTES = 512;
const MOST_REMEMBERED_BYTES = 16_384;
const MOST_REMEMBERED_VALUES = 12;

interface PickerSettings {
  needs: Needs;
  /** Dotted paths that are wanted too, wherever they start. */
  askedPaths: readonly string[];
  /** Whether a record is one of those that `needs` is for. It is asked once for each set of keys, and sees them all. */
  accepts(record: Picked): boolean;
  /** An attribute's value out of its typed wrapper. */
  unwrap(value: unknown): unknown;
}

/**
 * Builds only the parts of a record that a dialect needs, and steps over the rest. Like the scanner of shapes, it
 * accepts only what `JSON.parse` would, and leaves to `JSON.parse` every record that it is not sure of.
 */
export class Picker {
  /** The offset after the value that was last picked, or `UNSURE`. */
  end = 0;
  /** Whether any record so far has had more than one line. */
  hasLineBreaks = false;
  private limit = 0;
  private closing: Member | null = null;
  private readonly learner: MemberLearner;

  constructor(private readonly settings: PickerSettings) {
    this.learner = new MemberLearner(settings.needs, settings.askedPaths);
  }

  /** The wanted parts of the record at `from`, which must end by `limit`; null if unsure. */
  pick(from: number, limit: number): Picked | null {
    const place = this.learner.record;
    this.limit = limit;
    const { lineBreaks } = skipped;
    const record = this.members(from + 1, place.objectOpening, place, 1);
    this.hasLineBreaks ||= this.learner.hasLineBreaks || skipped.lineBreaks !== lineBreaks;
    const { closing } = this;
    if (this.end === UNSURE || this.end > limit || closing === null) return null;
    if (closing.isAccepted === null) {
      const keys: [string, null][] = [];
      for (let member = closing.previous; member?.key != null; member = member.previous) keys.push([member.key, null]);
      closing.isAccepted = this.settings.accepts({ ...Object.fromEntries(keys), ...record });
    }
    return closing.isAccepted ? record : null;
  }

  private value(at: number, place: RecordPlace, depth: number): unknown {
    const first = cells.bytes[at];
    if (first === Ascii.Quote) return this.string(at + 1);
    if (first !== Ascii.OpenObject && first !== Ascii.OpenList) return this.scalar(at);
    if (depth >= LIMITS.nesting) return this.unsure();
    const opening = first === Ascii.OpenObject ? place.objectOpening : place.entriesOpening;
    return opening === null ? this.items(at + 1, place, depth + 1) : this.members(at + 1, opening, place, depth + 1);
  }

  /** The members of an object, or the entries of a list of attributes. */
  private members(from: number, opening: Member, place: RecordPlace, depth: number): Picked | null {
    const object: Picked = {};
    let member: Member | null = opening;
    for (let at = from | 0; at !== UNSURE; ) {
      member = successorAt(member, at, this.limit) ?? this.learner.learn(at, member, place);
      if (member === null) break;
      at = (at + member.text.length) | 0;
      if (member.key === null) {
        this.end = at;
        this.closing = member;
        return object;
      }
      if (member.place === null) at = this.skip(at, member) | 0;
      else {
        const value = this.value(at, member.place, depth);
        object[member.key] = member.isWrapped ? this.settings.unwrap(value) : value;
        at = this.end | 0;
      }
    }
    return this.unsure();
  }

  private items(from: number, place: RecordPlace, depth: number): unknown[] | null {
    const list: unknown[] = [];
    let at = skipSpaces(from);
    while (cells.bytes[at] !== Ascii.CloseList) {
      if (list.length > 0 && cells.bytes[at++] !== Ascii.Comma) return this.unsure();
      list.push(this.value(skipSpaces(at), place, depth));
      if (this.end === UNSURE) return null;
      at = skipSpaces(this.end);
    }
    this.end = at + 1;
    return list;
  }

  private string(from: number): string | null {
    const stop = nextSpecial(from);
    if (cells.bytes[stop] === Ascii.Quote) {
      this.end = stop + 1;
      return cells.textBetween(from, stop);
    }
    this.end = skipString(stop);
    return this.end === UNSURE ? null : JSON.parse(cells.textBetween(from - 1, this.end));
  }

  /** As after the parser, an integer that a double cannot hold is text. */
  private scalar(from: number): unknown {
    const { bytes } = cells;
    const to = skipValue(from);
    this.end = to;
    if (to === UNSURE || bytes[from] === Ascii.LowerN) return null;
    if (bytes[from] > Ascii.Colon) return to - from === 4;
    let digits = 0;
    let point = to - 1;
    let at = from;
    for (; at < to && (isDigit(bytes[at]) || bytes[at] === Ascii.Point); at++) {
      if (bytes[at] === Ascii.Point) point = at;
      else digits = digits * 10 + (bytes[at] - Ascii.Zero);
    }
    if (at === to && to - from <= EXACT_DIGITS) return digits / POWERS_OF_TEN[to - point - 1];
    const text = cells.textBetween(from, to);
    return /^-?\d{16,}$/.test(text) ? text : Number(text);
  }

  private skip(from: number, { unwanted }: Member): number {
    for (let i = 0; i < unwanted.length; i++) if (unwanted[i].isAt(from, this.limit)) return from + unwanted[i].length;
    const to = skipValue(from);
    const isWorthIt = to - from >= LEAST_REMEMBERED_BYTES && to - from <= MOST_REMEMBERED_BYTES;
    if (isWorthIt && unwanted.length < MOST_REMEMBERED_VALUES && cells.bytes[from] === Ascii.OpenObject)
      unwanted.push(new FixedText(Buffer.from(cells.bytes.subarray(from, to))));
    return to;
  }

  private unsure(): null {
    this.end = UNSURE;
    return null;
  }
}

function successorAt({ successors }: Member, at: number, limit: number): Member | null {
  for (let i = 0; i < successors.length; i++) if (successors[i].text.isAt(at, limit)) return successors[i];
  return null;
}
