import { sampleStandardDeviation } from 'simple-statistics';
import type { DesignNode } from '../../core/design.js';
import { roundMs } from '../../core/duration.js';
import { joined } from '../../core/lists.js';
import { overAllCalls } from '../../design/path.js';
import { percentileOf } from '../../stats/percentile.js';
import { addedUpMs, type FlowModel, unpredictable } from '../model/flow-model.js';
import { meanTurns } from '../model/turns.js';
import { Simulation } from './simulation.js';

/** Calls to draw for one batch. A design with more calls gets fewer runs, and needs fewer: its sum varies less. */
const USUAL_DRAWS = 500_000;
const FEWEST_RUNS = 16_381;
const [MOST_DRAWS, MOST_RUNS] = [60_000_000, 4_000_000];
/** However many flows share the effort, a batch has this many runs. */
const FEWEST_SHARED_RUNS = 8191;
/** A search simulates many designs, each with this many runs and calls at most. */
const [SEARCH_RUNS, SEARCH_DRAWS] = [8191, 500_000];
/** A standard error of this share keeps the error itself under 1%. */
const WANTED_ERROR = 0.003;

/** The mean number of calls in a run: the work that it takes to simulate one. */
export function callsOfRun(nodes: readonly DesignNode[]): number {
  return overAllCalls(nodes, () => 1, meanTurns);
}

/** How many runs a step of a search may simulate. */
export function runsToSearch(nodes: readonly DesignNode[], { effort }: FlowModel): number {
  return Math.min(SEARCH_RUNS, (Math.max(0.1, effort) * SEARCH_DRAWS) / callsOfRun(nodes));
}

/** The promised percentile of a run of these steps: predicted if it can be, and else added up. */
export function neededMs(
  nodes: readonly DesignNode[],
  model: FlowModel,
  precision: 'full' | 'search' = 'full',
): number {
  if (unpredictable(nodes).length > 0) return addedUpMs(nodes, model.flow);
  const runsMs =
    precision === 'full' ? predictRuns(nodes, model, []) : simulate(nodes, model, runsToSearch(nodes, model));
  return roundMs(percentileOf(runsMs, model.flow.percentile));
}

/** The latencies of one batch of runs of some steps, all of which have a distribution. */
function simulate(nodes: readonly DesignNode[], model: FlowModel, runs: number, seed = 0): Float64Array {
  const simulation = new Simulation(model, runs, seed);
  for (const node of nodes) simulation.run(node);
  return simulation.clockMs;
}

/** The latencies of as many runs as it takes to settle the promised percentile and some others. Long tails take more. */
export function predictRuns(nodes: readonly DesignNode[], model: FlowModel, others = [50, 95, 99]): Float64Array {
  const { flow, effort } = model;
  const percentiles = [...new Set([...others, flow.percentile])];
  const calls = callsOfRun(nodes);
  const affordable = Math.min(MOST_RUNS * effort ** 2, (MOST_DRAWS * effort) / calls);
  const usual = Math.max(Math.min(USUAL_DRAWS / calls, affordable), FEWEST_SHARED_RUNS, effort * FEWEST_RUNS);
  const runs = Math.min(usual, (MOST_DRAWS * effort) / 4 / calls);
  const first = simulate(nodes, model, runs);
  const batches = [first];
  if (2 * first.length > affordable) return first;
  const wanted = percentiles.map((percentile) => (randomError(first, percentile) / WANTED_ERROR) ** 2);
  const estimates = percentiles.map((percentile) => [percentileOf(first, percentile)]);
  const isSettled = (): boolean => estimates.every((values, i) => batches.length >= wanted[i] || agree(values));
  while ((batches.length + 1) * first.length <= affordable && !isSettled()) {
    const batch = simulate(nodes, model, runs, batches.length);
    batches.push(batch);
    for (const [i, percentile] of percentiles.entries()) estimates[i].push(percentileOf(batch, percentile));
  }
  return joined(batches);
}

export function countWithin(latenciesMs: Float64Array, budgetMs: number): number {
  // Half of the microsecond that times are rounded to.
  const limitMs = budgetMs + 0.0005;
  let count = 0;
  for (let run = 0; run < latenciesMs.length; run++) if (latenciesMs[run] < limitMs) count++;
  return count;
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
