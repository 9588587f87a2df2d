import { normalQuantile } from './normal.js';

export const Z_AT_P95 = 1.6448536269514722;

/** Here and in `Empirical`, a quantile is the value that has a share, from 0 to less than 1, below it. */
export class LogNormal {
  private readonly sigma: number;

  constructor(
    private readonly p50: number,
    p95: number,
  ) {
    this.sigma = p95 > p50 ? Math.log(p95 / p50) / Z_AT_P95 : 0;
  }

  quantile(share: number): number {
    return this.p50 * Math.exp(this.sigma * normalQuantile(share));
  }
}

/** Measured values, each as likely as the next. */
export class Empirical {
  private readonly values: Float64Array;
  private ties: Ties | undefined;

  constructor(values: Float64Array) {
    this.values = values.toSorted();
  }

  quantile(share: number): number {
    return this.values[Math.floor(share * this.values.length)];
  }

  /** Where a value stands, as a standard normal score. Equal values share the middle of their ranks. */
  scoreOf(value: number): number {
    this.ties ??= tiesOf(this.values);
    const { distinct, below } = this.ties;
    const upTo = countUpTo(distinct, value);
    const before = distinct[upTo - 1] === value ? upTo - 1 : upTo;
    return normalQuantile((below[before] + below[upTo]) / 2 / this.values.length);
  }
}

/** Each value once, and how many lie below it. Times in whole milliseconds have few, which are quick to search. */
interface Ties {
  distinct: Float64Array;
  below: Int32Array;
}

function tiesOf(sorted: Float64Array): Ties {
  const distinct = new Float64Array(sorted.length);
  const below = new Int32Array(sorted.length + 1);
  let count = 0;
  for (let i = 0; i < sorted.length; i++) {
    if (i === 0 || sorted[i] !== sorted[i - 1]) distinct[count++] = sorted[i];
    below[count] = i + 1;
  }
  return { distinct: distinct.subarray(0, count), below };
}

/** By bisection, written out because it is asked for half a million calls. */
function countUpTo(sorted: Float64Array, value: number): number {
  let from = 0;
  for (let to = sorted.length; from < to; ) {
    const middle = (from + to) >>> 1;
    if (sorted[middle] <= value) from = middle + 1;
    else to = middle;
  }
  return from;
}
