import { Ascii, isDigit } from './ascii.js';
import { cells } from './cells.js';
import { NamePool } from './name-pool.js';
import { MOST_DECIMALS, POWERS_OF_TEN } from './numbers.js';

const MOST_MINUTES = 4096;

/**
 * Speeds up dates in any spelling that has a time like 14:05:09. Most rows share their minute with many others, so
 * all but the seconds is worked out once, and afterwards known by its bytes.
 */
export class MinuteCache {
  private readonly pool = new NamePool();
  private readonly minutesMs = new Float64Array(MOST_MINUTES);
  private readonly seconds = new Uint8Array(3 + MOST_DECIMALS);
  private dateOrder = cells.notation.dateOrder;

  /** The instant in a cell. `parse` reads that cell the slow way. */
  read(cell: number, parse: () => number): number {
    const { pool, seconds } = this;
    const { bytes } = cells;
    const from = secondsIn(cell);
    if (from < 0) return parse();
    let to = from + 2;
    let ms = 1000 * (10 * (bytes[from] - Ascii.Zero) + bytes[from + 1] - Ascii.Zero);
    if ((bytes[to] === Ascii.Point || bytes[to] === Ascii.Comma) && to + 1 < cells.to[cell]) {
      let fraction = 0;
      for (to++; to < from + seconds.length && isDigit(bytes[to]); to++)
        fraction = 10 * fraction + bytes[to] - Ascii.Zero;
      if (isDigit(bytes[to])) return parse();
      ms += (1000 * fraction) / POWERS_OF_TEN[to - from - 3];
    }
    if (pool.size === MOST_MINUTES || this.dateOrder !== cells.notation.dateOrder) pool.clear();
    this.dateOrder = cells.notation.dateOrder;

    // The minute is looked up with zeros in place of the seconds, which are then put back.
    const known = pool.size;
    for (let at = from; at < to; at++) {
      seconds[at - from] = bytes[at];
      if (at !== from + 2) bytes[at] = Ascii.Zero;
    }
    const code = pool.intern(cell);
    for (let at = from; at < to; at++) bytes[at] = seconds[at - from];
    if (code >= known) this.minutesMs[code] = Number.NaN;
    if (Number.isNaN(this.minutesMs[code])) this.minutesMs[code] = Math.round(parse() - ms);
    return this.minutesMs[code] + ms;
  }
}

/** Where the seconds of the first time of day in a cell start; -1 if it has none. */
function secondsIn(cell: number): number {
  const { bytes, from, to } = cells;
  for (let at = from[cell] + 5; at + 2 <= to[cell]; at++) {
    if (bytes[at - 1] !== Ascii.Colon || bytes[at - 4] !== Ascii.Colon || bytes[at + 2] === Ascii.Colon) continue;
    // In `2026:14:05`, the first number is a year and the time has no seconds.
    if (isDigit(bytes[at - 6]) && isDigit(bytes[at - 7])) continue;
    return isDigit(bytes[at]) && bytes[at] < Ascii.Zero + 6 && isDigit(bytes[at + 1]) && !isDigit(bytes[at + 2])
      ? at
      : -1;
  }
  return -1;
}
