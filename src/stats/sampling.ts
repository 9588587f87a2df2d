/**
 * Whether the item at an index belongs to a share of a list that is spread evenly over it. Taking every nth item
 * would fall into step with a ledger that repeats itself, which multiples of an irrational number cannot do.
 */
export function isInSample(index: number, share: number): boolean {
  return (index * Math.SQRT1_2) % 1 < share;
}

/**
 * A number from 0 up to 1 that looks random and depends only on its arguments (MurmurHash3's finaliser). A call thus
 * has the same luck under every change, which a stream of random numbers would not give it.
 */
export function scatter(item: number, salt: number): number {
  let bits = item + Math.imul(salt + 1, 0x9e3779b9);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}
