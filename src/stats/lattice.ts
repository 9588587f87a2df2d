import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';

/**
 * Prime numbers of points, each with a multiplier that is a primitive root of it. The larger ones come from a search for
 * multipliers whose first ten powers have small partial quotients, so that any two nearby axes fill their square evenly.
 */
const KOROBOV_RULES = [
  [65_521, 28_428],
  [32_749, 5005],
  [16_381, 2634],
  [8191, 2146],
  [4093, 1395],
  [1021, 40],
  [251, 46],
  [61, 17],
] as const;
/**
 * The first axes start each slice at its lower edge, so that a lone call gives back its nearest-rank percentiles exactly.
 * Later ones start anywhere in it, so that many calls together reach further into the tail than one slice does.
 */
const ALIGNED_AXES = 6;
const SEED = 0x5eed_1e55;

/** One random quantity: point `i` has the share `shareAt(axis, i)`. */
export interface Axis {
  stride: number;
  shift: number;
}

export function shareAt({ stride, shift }: Axis, point: number): number {
  const turns = point * stride + shift;
  return turns - Math.floor(turns);
}

/**
 * A shifted Korobov lattice: seeded draws that are far more even than random ones. Each axis visits each of `size` equal
 * slices of 0 to 1 once, and axes are spread evenly against each other.
 */
export class Lattice {
  readonly size: number;
  private readonly multiplier: number;
  private readonly random: ReturnType<typeof xoroshiro128plus>;
  private generator = 1;
  private axes = 0;

  /** The largest lattice with at most this many points, or else the smallest. */
  constructor(mostPoints: number, seed: number) {
    const rule = KOROBOV_RULES.find(([size]) => size <= mostPoints) ?? KOROBOV_RULES[KOROBOV_RULES.length - 1];
    [this.size, this.multiplier] = rule;
    this.random = xoroshiro128plus(SEED + seed);
    // Its first draws from neighbouring seeds are alike.
    this.random.jump();
  }

  nextAxis(): Axis {
    const { size, generator } = this;
    this.generator = (generator * this.multiplier) % size;
    const slices = size * uniformFloat64(this.random);
    return {
      stride: generator / size,
      shift: (this.axes++ < ALIGNED_AXES ? Math.floor(slices) + 1e-4 : slices) / size,
    };
  }
}
