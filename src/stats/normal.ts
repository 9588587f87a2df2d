import { errorFunction, probit } from 'simple-statistics';

const CELLS = 2048;
/** In this many cells at each end the curve bends too much to interpolate. */
const STEEP_CELLS = 6;
const FARTHEST = 1e-9;

const exactly = (share: number): number => probit(Math.min(1 - FARTHEST, Math.max(FARTHEST, share)));
let table: Float64Array | undefined;

/** The standard normal value with this share below it. From a table, because a prediction asks a million times. */
export function normalQuantile(share: number): number {
  const place = share * CELLS;
  const cell = Math.floor(place);
  if (cell < STEEP_CELLS || cell >= CELLS - STEEP_CELLS) return exactly(share);
  table ??= Float64Array.from({ length: CELLS + 1 }, (_, edge) => exactly(edge / CELLS));
  return table[cell] + (place - cell) * (table[cell + 1] - table[cell]);
}

/** The share of a standard normal below `z`; always less than 1. */
export function normalShare(z: number): number {
  return Math.min(1 - FARTHEST, (1 + errorFunction(z / Math.SQRT2)) / 2);
}
