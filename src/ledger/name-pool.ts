import type { Names } from '../core/tables.js';

/** A pool's names as they cross between threads: name `code` is `bytes` from `ends[code - 1]` to `ends[code]`. */
export interface PackedNames {
  bytes: Uint8Array;
  ends: Uint32Array;
}

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);

/** Every buffer that names are read from goes on for this many bytes after its last. */
export const PADDING = 16;
/** At index 12 + n, the mask that keeps the first n bytes of four. */
const KEPT_BYTES = Int32Array.from({ length: 29 }, (_, i) => (i >= 16 ? -1 : 2 ** (8 * Math.max(0, i - 12)) - 1));

/**
 * Interns UTF-8 text straight from the bytes of a file, with no string made. It stands in for a `Map`, which is
 * slower here and throws at 2^24 entries.
 */
export class NamePool implements Names {
  size = 1;
  private bytes: Buffer = Buffer.alloc(1024);
  private view: DataView = viewOf(this.bytes);
  private ends: Uint32Array = new Uint32Array(64);
  /** Open addressing, two numbers a slot: a hash and its code. At most two thirds of the slots are taken. */
  private slots: Int32Array = new Int32Array(256);
  private readonly recent: Int32Array = new Int32Array(512 * 8);
  private readonly known = new Map<string, number>();
  private lastCode = 0;

  intern(view: DataView, from: number, to: number): number {
    if (from === to) return 0;
    const hash = hashOf(view, from, to);
    const { slots } = this;
    const mask = slots.length - 2;
    for (let slot = hash & mask; ; slot = (slot + 2) & mask) {
      const code = slots[slot + 1];
      if (code === 0) return this.add(view, from, to, hash, slot);
      if (slots[slot] === hash && this.holds(code, view, from, to)) return code;
    }
  }

  /** The same as `intern`, and faster where a name tends to be that of the row before. */
  internRepeated(view: DataView, from: number, to: number): number {
    if (this.lastCode === 0 || !this.holds(this.lastCode, view, from, to)) this.lastCode = this.intern(view, from, to);
    return this.lastCode;
  }

  /** The same as `intern`, and faster where a few short names keep coming. It may look up to `PADDING` bytes past `from`. */
  internCommon(view: DataView, from: number, to: number): number {
    const length = to - from;
    if (length > PADDING || length === 0) return this.intern(view, from, to);
    // The whole name fits four numbers, so it is found and compared without a loop.
    const a = view.getInt32(from, true) & KEPT_BYTES[length + 12];
    const b = view.getInt32(from + 4, true) & KEPT_BYTES[length + 8];
    const c = view.getInt32(from + 8, true) & KEPT_BYTES[length + 4];
    const d = view.getInt32(from + 12, true) & KEPT_BYTES[length];
    const at = (Math.imul(a ^ (b << 1) ^ (c << 2) ^ (d << 3), 0x9e3779b1 | 0) >>> 23) << 3;
    const { recent } = this;
    if (
      recent[at] !== a ||
      recent[at + 1] !== b ||
      recent[at + 2] !== c ||
      recent[at + 3] !== d ||
      recent[at + 4] !== length
    ) {
      recent[at + 5] = this.intern(view, from, to);
      recent[at] = a;
      recent[at + 1] = b;
      recent[at + 2] = c;
      recent[at + 3] = d;
      recent[at + 4] = length;
    }
    return recent[at + 5];
  }

  internText(text: string): number {
    const bytes = Buffer.from(text);
    return this.intern(viewOf(bytes), 0, bytes.length);
  }

  /** For the few names that are not in the file, such as those of columns. */
  internKnown(text: string): number {
    const code = this.known.get(text) ?? this.internText(text);
    this.known.set(text, code);
    return code;
  }

  /** This pool's code for each code of another. */
  internAll({ bytes, ends }: PackedNames): Int32Array {
    const view = viewOf(bytes);
    const codes = new Int32Array(ends.length);
    for (let code = 1; code < ends.length; code++) codes[code] = this.intern(view, ends[code - 1], ends[code]);
    return codes;
  }

  nameOf(code: number): string {
    return code === 0 ? '' : this.bytes.toString('utf8', this.ends[code - 1], this.ends[code]);
  }

  /** Valid until the pool next changes. */
  pack(): PackedNames {
    return {
      bytes: new Uint8Array(this.bytes.buffer, this.bytes.byteOffset, this.ends[this.size - 1]),
      ends: this.ends.subarray(0, this.size),
    };
  }

  get packedBytes(): number {
    return this.ends[this.size - 1] + 4 * this.size;
  }

  /** Makes room for `factor` times the names that it has, unless it has room for most of them. */
  reserve(factor: number): void {
    const names = Math.ceil(factor * this.size);
    if (this.ends.length >= 0.9 * names) return;
    this.ends = grown(this.ends, new Uint32Array(names));
    this.growBytes(Math.min(2 ** 31, factor * this.ends[this.size - 1]));
    if (3 * names > this.slots.length) this.rehash(2 ** Math.ceil(Math.log2(3 * names)));
  }

  private growBytes(size: number): void {
    if (size <= this.bytes.length) return;
    this.bytes = grown(this.bytes, Buffer.alloc(Math.ceil(size)));
    this.view = viewOf(this.bytes);
  }

  clear(): void {
    this.size = 1;
    this.lastCode = 0;
    this.slots.fill(0);
    this.recent.fill(0);
    this.known.clear();
  }

  private holds(code: number, view: DataView, from: number, to: number): boolean {
    const at = this.ends[code - 1];
    return this.ends[code] - at === to - from && sameBytes(this.view, at, view, from, to - from);
  }

  private add(view: DataView, from: number, to: number, hash: number, slot: number): number {
    const code = this.size++;
    const at = this.ends[code - 1];
    const length = to - from;
    if (at + length > this.bytes.length) this.growBytes(2 * (at + length));
    if (code === this.ends.length) this.ends = grown(this.ends, new Uint32Array(2 * code));
    let i = 0;
    const { view: own } = this;
    for (; i + 4 <= length; i += 4) own.setInt32(at + i, view.getInt32(from + i, true), true);
    for (; i < length; i++) own.setUint8(at + i, view.getUint8(from + i));
    this.ends[code] = at + length;
    this.slots[slot] = hash;
    this.slots[slot + 1] = code;
    if (3 * this.size > this.slots.length) this.rehash(2 * this.slots.length);
    return code;
  }

  private rehash(length: number): void {
    const old = this.slots;
    const slots = new Int32Array(length);
    const mask = slots.length - 2;
    for (let i = 0; i < old.length; i += 2) {
      if (old[i + 1] === 0) continue;
      let slot = old[i] & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[i];
      slots[slot + 1] = old[i + 1];
    }
    this.slots = slots;
  }
}

export function grown<Column extends { set(values: ArrayLike<number>): void }>(
  old: ArrayLike<number>,
  larger: Column,
): Column {
  larger.set(old);
  return larger;
}

/** Compares eight bytes at a time, as doubles; the last eight may overlap the ones before. */
export function sameBytes(a: DataView, aFrom: number, b: DataView, bFrom: number, length: number): boolean {
  if (length < 8) return sameEach(a, aFrom, b, bFrom, length);
  for (let i = length - 8; ; i = i > 8 ? i - 8 : 0) {
    const x = a.getFloat64(aFrom + i, true);
    // NaN equals nothing and 0 equals −0, though no text holds either.
    if (!(x > 0 || x < 0)) return sameEach(a, aFrom, b, bFrom, length);
    if (x !== b.getFloat64(bFrom + i, true)) return false;
    if (i === 0) return true;
  }
}

function sameEach(a: DataView, aFrom: number, b: DataView, bFrom: number, length: number): boolean {
  for (let i = 0; i < length; i++) if (a.getUint8(aFrom + i) !== b.getUint8(bFrom + i)) return false;
  return true;
}

function hashOf(view: DataView, from: number, to: number): number {
  let hash = to - from;
  if (hash < 4) {
    for (let i = from; i < to; i++) hash = (hash << 8) | view.getUint8(i);
    return mix(hash);
  }
  for (let i = from; i < to - 4; i += 4) hash = mix(hash ^ view.getInt32(i, true));
  return mix(mix(hash ^ view.getInt32(to - 4, true)));
}

function mix(value: number): number {
  const product = Math.imul(value, 0x9e3779b1 | 0);
  return product ^ (product >>> 15);
}
