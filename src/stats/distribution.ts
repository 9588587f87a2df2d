import { normalQuantile, normalShare } from './normal.js';

const Z_AT_P95 = 1.6448536269514722;

export interface Distribution {
  /** The value with this share, from 0 to less than 1, below it. */
  quantile(share: number): number;
  shareAbove(value: number): number;
}

export class LogNormal implements Distribution {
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

  shareAbove(value: number): number {
    return this.sigma === 0 ? Number(this.p50 > value) : 1 - normalShare(Math.log(value / this.p50) / this.sigma);
  }
}

/** Measured values, each as likely as the next. */
export class Empirical implements Distribution {
  private readonly values: Float64Array;

  constructor(values: Float64Array) {
    this.values = values.toSorted();
  }

  quantile(share: number): number {
    return this.values[Math.floor(share * this.values.length)];
  }

  shareAbove(value: number): number {
    return 1 - this.countBefore(value, true) / this.values.length;
  }

  /** Where a value stands, as a standard normal score. Equal values share the middle of their ranks. */
  scoreOf(value: number): number {
    return normalQuantile((this.countBefore(value, false) + this.countBefore(value, true)) / 2 / this.values.length);
  }

  /** By bisection, written out because it is asked for half a million calls. */
  private countBefore(value: number, withEqual: boolean): number {
    const { values } = this;
    let from = 0;
    for (let to = values.length; from < to; ) {
      const middle = (from + to) >>> 1;
      if (values[middle] < value || (withEqual && values[middle] === value)) from = middle + 1;
      else to = middle;
    }
    return from;
  }
}
