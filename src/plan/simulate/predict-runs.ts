import { sampleStandardDeviation } from 'simple-statistics';
import type { DesignNode, Flow } from '../../core/design.js';
import { percentileOf } from '../../stats/percentile.js';
import type { Dependence } from '../measured/dependence.js';
import { attemptsOfRun } from '../model/cost.js';
import { Simulation } from './simulation.js';

/** Calls to draw for one batch. A design with more calls gets fewer runs, and needs fewer: its sum varies less. */
const USUAL_DRAWS = 500_000;
const FEWEST_RUNS = 16_381;
const [MOST_DRAWS, MOST_RUNS] = [60_000_000, 4_000_000];
/** A standard error of this share keeps the error itself under 1%. */
const WANTED_ERROR = 0.003;

/** How many runs of these steps to simulate in a batch. */
export function runsFor(nodes: readonly DesignNode[]): number {
  const calls = attemptsOfRun(nodes);
  return Math.max(USUAL_DRAWS / calls, Math.min(FEWEST_RUNS, MOST_DRAWS / 4 / calls));
}

/** The latencies of one batch of runs of some steps, all of which have a distribution. */
export function simulate(
  nodes: readonly DesignNode[],
  dependence: Dependence | null,
  { overheadMs = 0 }: Flow,
  runs: number,
  seed = 0,
): Float64Array {
  const simulation = new Simulation(dependence, runs, overheadMs, seed);
  for (const node of nodes) simulation.run(node);
  return simulation.clockMs;
}

/** The latencies of as many runs as it takes to settle the percentiles that are reported. Long tails take more. */
export function predictRuns(nodes: readonly DesignNode[], dependence: Dependence | null, flow: Flow): Float64Array {
  const percentiles = [...new Set([50, 95, 99, flow.percentile])];
  const runs = runsFor(nodes);
  const first = simulate(nodes, dependence, flow, runs);
  const wanted = percentiles.map((percentile) => (randomError(first, percentile) / WANTED_ERROR) ** 2);
  const most = Math.min(MOST_RUNS, MOST_DRAWS / attemptsOfRun(nodes)) / first.length;
  const batches = [first];
  const estimates = percentiles.map((percentile) => [percentileOf(first, percentile)]);
  const isSettled = (): boolean => estimates.every((values, i) => batches.length >= wanted[i] || agree(values));
  while (batches.length + 1 <= most && !isSettled()) {
    const batch = simulate(nodes, dependence, flow, runs, batches.length);
    batches.push(batch);
    for (const [i, percentile] of percentiles.entries()) estimates[i].push(percentileOf(batch, percentile));
  }
  const all = new Float64Array(batches.length * first.length);
  for (const [i, batch] of batches.entries()) all.set(batch, i * first.length);
  return all;
}

/** The standard error that a percentile would have if the runs were drawn at random, as a share of it. */
function randomError(values: Float64Array, percentile: number): number {
  const reach = 2 * Math.sqrt((percentile * (100 - percentile)) / values.length);
  const [low, high] = [percentileOf(values, percentile - reach), percentileOf(values, percentile + reach)];
  return high === 0 ? 0 : (high - low) / (2 * (high + low));
}

/** A lattice often does far better than random draws. A few batches show it only roughly, so they must agree closely. */
function agree(estimates: number[]): boolean {
  const { length } = estimates;
  if (length < 3) return false;
  const error = sampleStandardDeviation(estimates) / Math.sqrt(length);
  return error <= WANTED_ERROR * estimates[0] * Math.min(0.8, (length / 12) ** 2);
}
