import { extent } from 'simple-statistics';
import { tidy } from '../core/format.js';
import type { HistogramBin } from '../core/reports/common.js';
import { BANDS, bandOf } from './rank-finder.js';

/** The bins of a histogram in a terminal, and of one in a chart. */
export const FEW_BINS = 7;
export const MANY_BINS = 40;
const ROUND_STEPS = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
/** With more bins than this nobody reads the edges, and round ones would be too far apart. */
const MOST_LABELLED_BINS = 12;

/** At most about `mostBins` bins with round edges. `markMs` becomes an edge, so that no bin lies on both sides of it. */
export function binValues(values: Float64Array, mostBins: number, markMs?: number): HistogramBin[] {
  if (values.length === 0) return [];
  // Many bins for few values would show only noise.
  const most = Math.min(mostBins, Math.max(MOST_LABELLED_BINS + 1, Math.round(1.5 * Math.sqrt(values.length))));
  const [least, greatest] = extent(values as unknown as number[]);
  let edges = greatest > 3 * least ? logEdges(least, greatest, most) : evenEdges(least, greatest, most);
  if (markMs !== undefined && markMs > edges[0] && markMs < edges[edges.length - 1]) {
    edges = [...new Set([...edges, markMs])].sort((a, b) => a - b);
  }
  const uppers = Float64Array.from(edges.slice(1));
  return Array.from(countInto(uppers, values), (count, bin) => ({ fromMs: edges[bin], toMs: uppers[bin], count }));
}

function countInto(uppers: Float64Array, values: Float64Array): Uint32Array {
  // A value's band tells the first bin that it can be in, which is nearly always the one.
  const firstBins = new Uint8Array(BANDS);
  for (let bin = 1; bin < uppers.length; bin++) firstBins.fill(bin, bandOf(uppers[bin - 1]) + 1);
  const counts = new Uint32Array(uppers.length);
  for (let i = 0; i < values.length; i++) {
    let bin = firstBins[bandOf(values[i])];
    while (values[i] > uppers[bin] && bin < uppers.length - 1) bin++;
    counts[bin]++;
  }
  return counts;
}

function evenEdges(least: number, greatest: number, most: number): number[] {
  // Edges closer than 1% would look equal once they are rounded for display.
  const narrowest = Math.max((greatest - least) / (most - 1), greatest / 100, 0.001);
  const decade = 10 ** Math.floor(Math.log10(narrowest));
  const width = ([1, 2, 5].find((step) => step * decade >= narrowest) ?? 10) * decade;
  const first = Math.max(0, Math.ceil(least / width) - 1);
  const count = Math.max(1, Math.ceil(greatest / width) - first);
  return Array.from({ length: count + 1 }, (_, i) => tidy((first + i) * width));
}

/** Round numbers of milliseconds and seconds, and from two minutes on of minutes. */
const ROUND_EDGES_MS = [1e-3, 0.01, 0.1, 1, 10, 100, 1000, 1e4, 6e4, 6e5, 6e6, 6e7, 6e8].flatMap((unit) =>
  ROUND_STEPS.map((step) => tidy(step * unit)).filter((ms) => (unit < 6e4 ? ms < 9e4 : ms >= 9e4)),
);

function logEdges(least: number, greatest: number, most: number): number[] {
  // A few near-zero values should not cost the rest their resolution: they share the first bin.
  const floor = Math.max(least, greatest / 1e4);
  const roundUp = (ms: number): number =>
    (most <= MOST_LABELLED_BINS && ROUND_EDGES_MS.find((edge) => edge >= ms)) || Math.ceil(ms * 1000) / 1000;
  const uppers = Array.from({ length: most }, (_, i) =>
    i === most - 1 ? greatest : floor * (greatest / floor) ** ((i + 1) / most),
  );
  return [...new Set([floor > least ? 0 : Math.max(0, tidy(least - 0.001)), ...uppers.map(roundUp)])];
}
