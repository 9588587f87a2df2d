import type { Names } from '../../core/call-table.js';
import { cells } from './cells.js';
import { grown, KEPT_BYTES, PADDING, sameBytes, viewOf } from './memory.js';

/** A pool's names as they cross between threads: name `code` is `bytes` from `ends[code - 1]` to `ends[code]`. */
export interface PackedNames {
  bytes: Uint8Array;
  ends: Uint32Array;
  hashes: Int32Array;
}

/** Short names lately seen by any pool, eight numbers each: four for the name, its pool and length, and its code. */
const recent = new Int32Array(1024 * 8);
const remember = (at: number, ...entry: number[]): void => recent.set(entry, at);

/** For a longer name, the code that the last one like it had. */
const guesses = new Int32Array(1024);

let lastMark = 0;
/** Tells a pool's entries in `recent` from others, and from its own before it was cleared. Its low bits stay free for a length. */
const newMark = (): number => (lastMark = (lastMark + 2 * PADDING) | 0);

/**
 * Interns UTF-8 text straight from the bytes of a file, with no string made. It stands in for a `Map`, which is
 * slower here and throws at 2^24 entries.
 */
export class NamePool implements Names {
  size = 1;
  private bytes: Buffer = Buffer.alloc(PADDING);
  private view: DataView = viewOf(this.bytes);
  private ends: Uint32Array = new Uint32Array(64);
  private hashes: Int32Array = new Int32Array(64);
  /** Open addressing: a code, or 0. At most half of the slots are taken. */
  private slots: Int32Array = new Int32Array(128);
  private mark = 0;
  private lastCode = 0;
  private readonly known = new Map<string, number>();

  /** `takesNullWords` is for where NA and None are good names. */
  constructor(private readonly takesNullWords = false) {
    this.clear();
  }

  /** The code of a cell's trimmed text; 0 if it has no value. */
  intern(cell: number): number {
    if (!(this.takesNullWords ? cells.trim(cell) : cells.has(cell))) return 0;
    const from = cells.from[cell];
    const length = cells.to[cell] - from;
    return this.find(cells.view, from, length, hashOf(cells.view, from, length));
  }

  /** The same, and faster where a name tends to be that of the row before. */
  internRepeated(cell: number): number {
    if (!this.isIn(cell, this.lastCode)) this.lastCode = this.intern(cell);
    return this.lastCode;
  }

  /** The same, and faster where a few names keep coming. */
  internCommon(cell: number): number {
    const from = cells.from[cell];
    if (cells.to[cell] - from > PADDING) return this.internLong(cell);
    const length = (cells.to[cell] - from) & 31;
    const { view } = cells;
    // The whole name fits four numbers, so it is found and compared without a loop.
    const a = view.getInt32(from, true) & KEPT_BYTES[length + 12];
    const b = view.getInt32(from + 4, true) & KEPT_BYTES[length + 8];
    const c = view.getInt32(from + 8, true) & KEPT_BYTES[length + 4];
    const d = view.getInt32(from + 12, true) & KEPT_BYTES[length];
    const owner = this.mark | length;
    const at = (Math.imul(a ^ (b << 1) ^ (c << 2) ^ (d << 3) ^ owner, GOLDEN) >>> 22) * 8;
    const unlike = (recent[at] ^ a) | (recent[at + 1] ^ b) | (recent[at + 2] ^ c) | (recent[at + 3] ^ d);
    if ((unlike | (recent[at + 4] ^ owner)) !== 0) remember(at, a, b, c, d, owner, this.intern(cell));
    return recent[at + 5];
  }

  internText(text: string): number {
    const bytes = Buffer.from(`${text}    `);
    const [view, length] = [viewOf(bytes), bytes.length - 4];
    return length === 0 ? 0 : this.find(view, 0, length, hashOf(view, 0, length));
  }

  /** For the few names that are not in the file, such as those of columns. */
  internKnown(text: string): number {
    const code = this.known.get(text) ?? this.internText(text);
    this.known.set(text, code);
    return code;
  }

  /** This pool's code for each code of another. */
  internAll({ bytes, ends, hashes }: PackedNames): Int32Array {
    const codes = new Int32Array(ends.length);
    fetchSlots(this.slots, hashes, codes);
    return this.findAll(viewOf(bytes), ends, hashes, codes);
  }

  nameOf(code: number): string {
    return code === 0 ? '' : this.bytes.toString('utf8', this.ends[code - 1], this.ends[code]);
  }

  /** Valid until the pool next changes. */
  pack(): PackedNames {
    return {
      bytes: new Uint8Array(this.bytes.buffer, this.bytes.byteOffset, this.ends[this.size - 1] + PADDING),
      ends: this.ends.subarray(0, this.size),
      hashes: this.hashes.subarray(0, this.size),
    };
  }

  get packedBytes(): number {
    return this.ends[this.size - 1] + PADDING + 8 * this.size;
  }

  /** Grows to hold `factor` times the names that it has, unless most of them already fit. */
  reserve(factor: number): void {
    if (this.ends.length < 0.9 * factor * this.size) this.grow(factor, 0);
  }

  clear(): void {
    this.size = 1;
    this.mark = newMark();
    this.lastCode = 0;
    this.slots.fill(0);
    this.known.clear();
  }

  private internLong(cell: number): number {
    const { view, from, to } = cells;
    const sample = view.getInt32(from[cell] + 8, true) ^ (view.getInt32(to[cell] - 4, true) << 1);
    const at = Math.imul(sample ^ this.mark ^ (to[cell] - from[cell]), GOLDEN) >>> 22;
    if (guesses[at] >= this.size || !this.isIn(cell, guesses[at])) guesses[at] = this.intern(cell);
    return guesses[at];
  }

  private isIn(cell: number, code: number): boolean {
    return code !== 0 && this.holds(code, null, cells.view, cells.from[cell], cells.to[cell] - cells.from[cell]);
  }

  private findAll(view: DataView, ends: Uint32Array, hashes: Int32Array, codes: Int32Array): Int32Array {
    for (let code = 1; code < ends.length; code++)
      codes[code] = this.find(view, ends[code - 1], ends[code] - ends[code - 1], hashes[code]);
    return codes;
  }

  private find(view: DataView, from: number, length: number, hash: number): number {
    const { size } = this;
    const at = this.ends[size - 1];
    if (size === this.ends.length || at + length + PADDING > this.bytes.length) this.grow(2, length);
    const { slots, view: own } = this;
    const mask = slots.length - 1;
    let slot = hash & mask;
    for (let code = slots[slot]; code !== 0; code = slots[slot]) {
      if (this.holds(code, hash, view, from, length)) return code;
      slot = (slot + 1) & mask;
    }
    for (let i = 0; i < length; i += 4) own.setInt32(at + i, view.getInt32(from + i, true), true);
    this.ends[size] = at + length;
    this.hashes[size] = hash;
    slots[slot] = size;
    this.size++;
    return size;
  }

  /** A `hash` of null is not compared. */
  private holds(code: number, hash: number | null, view: DataView, from: number, length: number): boolean {
    if (hash !== null && hash !== this.hashes[code]) return false;
    const at = this.ends[code - 1];
    return this.ends[code] - at === length && sameBytes(this.view, at, view, from, length);
  }

  private grow(factor: number, nextLength: number): void {
    const names = Math.ceil(factor * this.size);
    const bytes = Math.ceil(Math.min(2 ** 32 - 1, factor * (this.ends[this.size - 1] + nextLength + PADDING)));
    if (bytes > this.bytes.length) {
      this.bytes = grown(this.bytes, Buffer.alloc(bytes));
      this.view = viewOf(this.bytes);
    }
    if (names <= this.ends.length) return;
    this.ends = grown(this.ends, new Uint32Array(names));
    this.hashes = grown(this.hashes, new Int32Array(names));
    if (2 * names > this.slots.length)
      this.slots = spread(this.hashes.subarray(0, this.size), new Int32Array(2 ** Math.ceil(Math.log2(2 * names))));
  }
}

/** Only brings the slots into the processor's cache: many at a time, where `find` would wait for each. */
function fetchSlots(slots: Int32Array, hashes: Int32Array, into: Int32Array): void {
  for (let code = 1; code < hashes.length; code++) into[code] = slots[hashes[code] & (slots.length - 1)];
}

function spread(hashes: Int32Array, slots: Int32Array): Int32Array {
  const mask = slots.length - 1;
  for (let code = 1; code < hashes.length; code++) {
    let slot = hashes[code] & mask;
    while (slots[slot] !== 0) slot = (slot + 1) & mask;
    slots[slot] = code;
  }
  return slots;
}

/** 2^32 ÷ the golden ratio, which spreads the bits of a product well. */
const GOLDEN = 0x9e3779b1 | 0;

function hashOf(view: DataView, from: number, length: number): number {
  let hash = length;
  let i = 0;
  for (; i + 4 < length; i += 4) hash = mix(hash ^ view.getInt32(from + i, true));
  return mix(mix(hash ^ (view.getInt32(from + i, true) & KEPT_BYTES[length - i + 12])));
}

function mix(value: number): number {
  const product = Math.imul(value, GOLDEN);
  return product ^ (product >>> 15);
}
