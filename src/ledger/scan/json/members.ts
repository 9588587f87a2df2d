/** What the picker learns of a dialect's records: the text between their values, and which values are wanted. */
import { cells } from '../cells.js';
import { FixedText } from './fixed-text.js';

/**
 * What is read of a value. `true` is all of it. An object is only those keys, of the value or of each item if it is a
 * list. A function is for attributes: the keys of an object, or the `{ key, value }` entries of a list, that pass it.
 * Such a list is given as a plain object.
 */
export type Needs = true | ((key: string) => boolean) | NeededKeys;
export interface NeededKeys {
  [key: string]: Needs;
}

const MOST_MEMBERS = 20_000;
const MOST_SUCCESSORS = 12;
const LONGEST_TEXT = 1024;

const spaced = (pattern: string): RegExp =>
  new RegExp(
    `^${pattern}`.replaceAll(' ', '[ \\t\\r\\n]*').replaceAll('KEY', String.raw`("(?:[^"\\\x00-\x1f]|\\.)*")`),
  );
const ENTRY = String.raw`\{ "key" : KEY , (?:"type" : "\w*" , )?"value" : (\{ "(?:string|int|double|bool)_?[vV]alue" : )?`;
/** What may come first in an object, and after a value. */
const IN_OBJECT = { first: spaced(String.raw` (?:KEY : |\})`), next: spaced(String.raw` (?:, KEY : |\})`) };
/** The same in a list of attributes, where a value may have to be followed by the brace of OTLP's typed wrapper. */
const IN_ENTRIES = {
  first: spaced(String.raw` (?:${ENTRY}|\])`),
  next: spaced(String.raw` \} (?:, ${ENTRY}|\])`),
  nextAfterTyped: spaced(String.raw` \} \} (?:, ${ENTRY}|\])`),
};

/** The text that leads to a value, such as `, "step": `, or that closes an object. */
export class Member {
  /** The members that have come next. */
  readonly successors: Member[] = [];
  /** Long values that it has had and that were not wanted. */
  readonly unwanted: FixedText<never>[] = [];
  /** On the text that closes a record: whether records with its keys are the dialect's. */
  isAccepted: boolean | null = null;

  constructor(
    readonly text: FixedText<never>,
    /** Null if it opens or closes the object. */
    readonly key: string | null,
    /** Null if its value is not wanted. */
    readonly place: RecordPlace | null,
    /** What may follow its value. */
    readonly pattern: RegExp,
    /** Whether its value is an attribute's that may still be in a typed wrapper. */
    readonly isWrapped: boolean,
    /** Among a record's own members, the one before it. */
    readonly previous: Member | null,
  ) {}
}

const opening = (pattern: RegExp): Member =>
  new Member(new FixedText(Buffer.alloc(0)), null, null, pattern, false, null);

/** A place in the records, and the members that the objects there have had. */
export class RecordPlace {
  readonly objectOpening: Member = opening(IN_OBJECT.first);
  /** Null unless a list here is one of attributes. */
  readonly entriesOpening: Member | null;
  /** By their text. A record's own members are not shared, so that the last stands for all of its keys. */
  readonly members: Map<string, Member> | null;

  constructor(
    readonly needs: Needs,
    isRecord: boolean,
  ) {
    this.entriesOpening = typeof needs === 'function' ? opening(IN_ENTRIES.first) : null;
    this.members = isRecord ? null : new Map();
  }
}

export class MemberLearner {
  readonly record: RecordPlace;
  hasLineBreaks = false;
  private count = 0;

  constructor(
    needs: Needs,
    /** Dotted paths that are wanted too, wherever they start. */
    private readonly askedPaths: readonly string[],
  ) {
    this.record = new RecordPlace(needs, true);
  }

  /** The member at `at`, which has not followed `previous` before; null if the text there is none. */
  learn(at: number, previous: Member, place: RecordPlace): Member | null {
    const match = previous.pattern.exec(cells.bytes.toString('latin1', at, at + LONGEST_TEXT));
    if (match === null || this.count === MOST_MEMBERS) return null;
    const member = place.members?.get(match[0]) ?? this.create(match, previous, place);
    if (member === null) return null;
    place.members?.set(match[0], member);
    if (previous.successors.length === MOST_SUCCESSORS) previous.successors.pop();
    previous.successors.push(member);
    return member;
  }

  private create([text, quotedKey, typed]: string[], previous: Member, place: RecordPlace): Member | null {
    let key: string | null;
    try {
      key = quotedKey === undefined ? null : JSON.parse(Buffer.from(quotedKey, 'latin1').toString());
    } catch {
      return null;
    }
    this.count++;
    this.hasLineBreaks ||= text.includes('\n');
    const isEntry = previous.pattern !== IN_OBJECT.first && previous.pattern !== IN_OBJECT.next;
    const afterEntry = typed === undefined ? IN_ENTRIES.next : IN_ENTRIES.nextAfterTyped;
    const needs = key === null ? null : this.needsOf(key, place.needs);
    return new Member(
      new FixedText(Buffer.from(text, 'latin1')),
      key,
      needs && new RecordPlace(needs, false),
      isEntry ? afterEntry : IN_OBJECT.next,
      isEntry && typed === undefined,
      place.members === null ? previous : null,
    );
  }

  private needsOf(key: string, needs: Needs): Needs | null {
    if (key === '__proto__') return null;
    const isAsked = (path: string): boolean => `${path}.`.startsWith(`${key}.`) || key.endsWith(`.${path}`);
    if (needs === true || this.askedPaths.some(isAsked)) return true;
    if (typeof needs === 'function') return needs(key) || null;
    return Object.hasOwn(needs, key) ? needs[key] : null;
  }
}
