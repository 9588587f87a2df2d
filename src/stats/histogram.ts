import type { HistogramBin } from '../core/reports/common.js';

const ROUND_STEPS = [[1], [1, 3], [1, 2, 5], [1, 1.5, 2, 3, 5, 7], [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8]];

/** At most about `most` bins with round edges. `markMs` becomes an edge, so that no bin lies on both sides of it. */
export function binValues(values: Float64Array, most: number, markMs?: number): HistogramBin[] {
  if (values.length === 0) return [];
  let [least, greatest] = [values[0], values[0]];
  for (let i = 1; i < values.length; i++) {
    if (values[i] < least) least = values[i];
    if (values[i] > greatest) greatest = values[i];
  }
  let edges = greatest > 5 * least ? logEdges(least, greatest, most) : evenEdges(least, greatest, most);
  if (markMs !== undefined && markMs > edges[0] && markMs < edges[edges.length - 1]) {
    edges = [...new Set([...edges, markMs])].sort((a, b) => a - b);
  }
  const uppers = Float64Array.from(edges.slice(1));
  const counts = new Uint32Array(uppers.length);
  for (let i = 0; i < values.length; i++) {
    let bin = 0;
    while (bin < uppers.length - 1 && values[i] > uppers[bin]) bin++;
    counts[bin]++;
  }
  return Array.from(counts, (count, bin) => ({ fromMs: edges[bin], toMs: uppers[bin], count }));
}

const tidy = (value: number): number => Number(value.toPrecision(12));

function evenEdges(least: number, greatest: number, most: number): number[] {
  // Edges closer than 1% would look equal once they are rounded for display.
  const narrowest = Math.max((greatest - least) / (most - 1), greatest / 100, 0.001);
  const decade = 10 ** Math.floor(Math.log10(narrowest));
  const width = ([1, 2, 5].find((step) => step * decade >= narrowest) ?? 10) * decade;
  const first = Math.max(0, Math.ceil(least / width) - 1);
  const count = Math.max(1, Math.ceil(greatest / width) - first);
  return Array.from({ length: count + 1 }, (_, i) => tidy((first + i) * width));
}

function logEdges(least: number, greatest: number, most: number): number[] {
  // A few near-zero values should not cost the rest their resolution: they share a first bin that starts at 0.
  const floor = Math.max(least, greatest / 1e4);
  const firstDecade = Math.floor(Math.log10(floor)) - 1;
  const choices = ROUND_STEPS.map((steps) => {
    const all = Array.from({ length: 7 }, (_, i) => steps.map((step) => tidy(step * 10 ** (firstDecade + i)))).flat();
    return all.slice(
      all.findLastIndex((edge) => edge < floor),
      all.findIndex((edge) => edge >= greatest) + 1,
    );
  });
  const edges = choices.findLast((choice) => choice.length <= most + 1) ?? choices[0];
  return edges[0] < least ? edges : edges.with(0, 0);
}
