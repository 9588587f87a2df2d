/** Every buffer that is scanned goes on for this many bytes after its last. */
export const PADDING = 16;

/** At index 12 + n, the mask that keeps the first n bytes of four. */
export const KEPT_BYTES: Int32Array = new Int32Array(64).fill(-1, 16);
KEPT_BYTES.set([0xff, 0xffff, 0xffffff], 13);

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);

export function grown<TypedArray extends { set(values: ArrayLike<number>): void }>(
  old: ArrayLike<number>,
  larger: TypedArray,
): TypedArray {
  larger.set(old);
  return larger;
}

/** Compares four bytes at a time, and may look at three past the end. */
export function sameBytes(a: DataView, aFrom: number, b: DataView, bFrom: number, length: number): boolean {
  let i = 0;
  for (; i + 4 < length; i += 4) if (a.getInt32(aFrom + i, true) !== b.getInt32(bFrom + i, true)) return false;
  return ((a.getInt32(aFrom + i, true) ^ b.getInt32(bFrom + i, true)) & KEPT_BYTES[length - i + 12]) === 0;
}

/** The index of the lowest byte whose top bit is set. */
export const firstMarked = (marks: number): number => (31 - Math.clz32(marks & -marks)) >> 3;
