/**
 * The upper 32 bits of a positive double rise with its value. Cut to 6 bits of mantissa and to the exponents from 2^-20 to
 * 2^44, they number buckets that are about 1% wide. All that is smaller or larger shares the first or the last.
 */
const SHIFT = 14;
const FIRST_BUCKET = (1023 - 20) << 6;
const BUCKETS = 64 << 6;

function bucketOf(upperBits: number): number {
  const bucket = (upperBits >> SHIFT) - FIRST_BUCKET;
  return bucket < 0 ? 0 : bucket >= BUCKETS ? BUCKETS - 1 : bucket;
}

/** Every odd word is the upper half of a double, on the little-endian machines that Node runs on. */
const wordsOf = ({ buffer, byteOffset, length }: Float64Array): Int32Array =>
  new Int32Array(buffer, byteOffset, 2 * length);

/**
 * For each rank, the few values among which it lies and its rank among those. Counting into buckets takes two passes
 * with no branch to mispredict, which is several times quicker than selecting among millions.
 */
export function narrowToRanks(
  parts: readonly Float64Array[],
  ranks: readonly number[],
): { values: Float64Array; rank: number }[] {
  const counts = new Int32Array(BUCKETS);
  for (const part of parts) count(wordsOf(part), counts);
  const places = ranks.map((rank) => {
    let [bucket, below] = [0, 0];
    while (below + counts[bucket] < rank) below += counts[bucket++];
    return { bucket, rank: rank - below };
  });
  const next = new Int32Array(BUCKETS).fill(-1);
  let kept = 0;
  for (const bucket of new Set(places.map((place) => place.bucket))) {
    next[bucket] = kept;
    kept += counts[bucket];
  }
  const values = new Float64Array(kept);
  for (const part of parts) keep(part, wordsOf(part), next, values);
  return places.map(({ bucket, rank }) => ({
    values: values.subarray(next[bucket] - counts[bucket], next[bucket]),
    rank,
  }));
}

function count(words: Int32Array, counts: Int32Array): void {
  for (let i = 1; i < words.length; i += 2) counts[bucketOf(words[i])]++;
}

function keep(part: Float64Array, words: Int32Array, next: Int32Array, into: Float64Array): void {
  for (let i = 0; i < part.length; i++) {
    const bucket = bucketOf(words[2 * i + 1]);
    if (next[bucket] >= 0) into[next[bucket]++] = part[i];
  }
}
