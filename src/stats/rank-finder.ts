import { quickselect } from 'simple-statistics';
import { joined } from '../core/lists.js';
import { leastWhole } from './bisect.js';

/** Values are counted into 64 narrow bands for each doubling, from a sixteenth up. */
const BAND_BITS = 11;
export const BANDS: number = 2 ** BAND_BITS;
/** With many keys or few values, neighbouring bands are merged, so that walking them costs less than it saves. */
const MOST_BANDS = 2 ** 18;
const VALUES_A_BAND = 4;
/** Up to here, sorting is quicker than selecting. */
const FEW_VALUES = 1024;
/** In sixteenths, this is the first value that does not fit 31 bits. */
const LARGEST_VALUE = 2 ** 27;
const LAST_BAND = BANDS - 1;

/**
 * A value's band, from the place of its highest bit and the six bits after that. A greater value never has a lesser
 * band. Values too small or too large for 31 bits share the first or the last.
 */
export function bandOf(value: number): number {
  if (value >= LARGEST_VALUE) return LAST_BAND;
  const sixteenths = value > 0 ? (value * 16) | 1 : 1;
  const zeros = Math.clz32(sixteenths);
  return ((31 - zeros) << 6) | (((sixteenths << zeros) >>> 25) & 63);
}

/** The value at a rank, counted from 1. It reorders `scratch`, so pass it a copy. */
export function selectRank(scratch: Float64Array, rank: number): number {
  if (scratch.length <= FEW_VALUES) scratch.sort();
  else quickselect(scratch as unknown as number[], rank - 1);
  return scratch[rank - 1];
}

/**
 * Finds exact ranks among millions of values, under many keys, without sorting or moving them. It counts them into
 * bands, and once all ranks have been asked for, copies out only those in a band that holds one.
 */
export class RankFinder {
  private readonly bandsAKey: number;
  /** The band of each value. The bands of one key lie together. */
  private readonly bands: Int32Array;
  /** By band: the values in all bands before it. */
  private readonly below: Int32Array;
  /** By band: 1 + where its next value is kept, or 0 if it is not wanted. */
  private readonly next: Int32Array;
  private keptCount = 0;
  private kept: Float64Array | null = null;

  /** `scratchKeys[i]` is the key of `values[i]`. The finder takes that array over for its own use. */
  constructor(
    private readonly values: Float64Array,
    scratchKeys: Int32Array,
    keyCount: number,
  ) {
    const affordable = Math.min(MOST_BANDS, 1 + values.length / VALUES_A_BAND) / keyCount;
    const bits = Math.max(0, Math.min(BAND_BITS, Math.floor(Math.log2(affordable))));
    this.bandsAKey = 2 ** bits;
    this.bands = scratchKeys;
    this.below = new Int32Array(keyCount * this.bandsAKey + 1);
    this.next = new Int32Array(keyCount * this.bandsAKey);
    countIntoBands(values, scratchKeys, bits, this.below);
    for (let band = 1; band < this.below.length; band++) this.below[band] += this.below[band - 1];
  }

  /** How many values these keys have, or have in their first so many bands. */
  count(keys: readonly number[], bands: number = this.bandsAKey): number {
    const { below, bandsAKey } = this;
    return keys.reduce((count, key) => count + below[key * bandsAKey + bands] - below[key * bandsAKey], 0);
  }

  /** Asks for a rank among the values of some keys. Ask for all before taking the first answer. */
  ask(keys: readonly number[], rank: number): () => number {
    const { below, next, bandsAKey } = this;
    const sizeOf = (band: number): number => below[band + 1] - below[band];
    const offset = leastWhole(0, bandsAKey - 1, (last) => this.count(keys, last + 1) >= rank);
    const bands = keys.map((key) => key * bandsAKey + offset).filter(sizeOf);
    for (const band of bands.filter((wanted) => next[wanted] === 0)) {
      next[band] = this.keptCount + 1;
      this.keptCount += sizeOf(band);
    }
    return () => {
      this.kept ??= keepWanted(this.values, this.bands, next, new Float64Array(this.keptCount));
      const { kept } = this;
      const parts = bands.map((band) => kept.subarray(next[band] - 1 - sizeOf(band), next[band] - 1));
      return selectRank(parts.length === 1 ? parts[0] : joined(parts), rank - this.count(keys, offset));
    };
  }
}

/** Turns each key into its value's band, and counts band `b` in `counts[b + 1]`. */
function countIntoBands(values: Float64Array, keys: Int32Array, bits: number, counts: Int32Array): void {
  for (let i = 0; i < values.length; i++) {
    const band = (keys[i] << bits) | (bandOf(values[i]) >> (BAND_BITS - bits));
    keys[i] = band;
    counts[band + 1]++;
  }
}

function keepWanted(values: Float64Array, bands: Int32Array, next: Int32Array, kept: Float64Array): Float64Array {
  for (let i = 0; i < values.length; i++) if (next[bands[i]] !== 0) kept[next[bands[i]]++ - 1] = values[i];
  return kept;
}
