import { isMeasured } from '../../analysis/call-tally.js';
import type { FlowRuns } from '../../analysis/flows.js';
import { normalQuantile } from '../../stats/normal.js';
import type { Remainder } from './remainder.js';
import type { StepRecord } from './step-record.js';

const FEWEST_RUNS = 100;
const MOST_CALLS = 500_000;
const FITTING_ROUNDS = 12;
/** Two calls with a loading below this correlate by less than a quarter of a percent. */
const FAINT_LOADING = 0.05;
const GOLDEN = 0.6180339887498949;

/**
 * How the calls of a run are slow together. Recorded runs are drawn whole as far as they go. For calls beyond them, each run
 * has one hidden slowness, and each step follows it by its own loading (a one-factor Gaussian copula).
 */
export interface Dependence {
  /** The recorded runs, fastest first. Run `r` holds the calls from `firstCall[r]` up to `firstCall[r + 1]`. */
  firstCall: Int32Array;
  step: Int32Array;
  latencyMs: Float64Array;
  /** By run: its time outside the design's steps. Null if that does not count. */
  remainderMs: Float64Array | null;
  /** By step code: from 0, for a step that ignores the run's slowness, to 1. */
  loadings: Map<number, number>;
  /** By run: its slowness as far as its calls show it, and the standard deviation of what they leave open. */
  slowness: Float64Array;
  doubt: number;
}

type RunSample = Pick<Dependence, 'firstCall' | 'step' | 'latencyMs' | 'remainderMs'>;

export function measureDependence(
  flowRuns: FlowRuns,
  steps: readonly StepRecord[],
  remainder: Remainder | null,
): Dependence {
  const sample = sampleRuns(flowRuns, remainder);
  // The fit numbers the flow's own steps, which may be few among those of the ledger.
  const indexes = new Map(steps.map(({ step }, i) => [step.code, i]));
  const numbered = { ...sample, step: sample.step.map((code) => indexes.get(code) ?? 0) };
  const scores = scoresOf(numbered, steps);
  const loadings = fitLoadings(numbered, scores, steps.length);
  return {
    ...sample,
    loadings: new Map(steps.map(({ step }, i) => [step.code, loadings[i] < FAINT_LOADING ? 0 : loadings[i]])),
    ...slownessOf(numbered, scores, loadings),
  };
}

function sampleRuns({ runs, counted }: FlowRuns, remainder: Remainder | null): RunSample {
  const { calls } = runs;
  const most = Math.max(FEWEST_RUNS, Math.floor((MOST_CALLS * runs.count) / Math.max(1, calls.count)));
  // Golden-ratio steps thin a large ledger evenly without falling in with any rhythm that it has.
  const chosen = counted.filter((_, i) => (i * GOLDEN) % 1 < most / counted.length);
  chosen.sort((a, b) => runs.latencyMs[a] - runs.latencyMs[b]);
  const firstCall = new Int32Array(chosen.length + 1);
  const kept: number[] = [];
  for (const [i, run] of chosen.entries()) {
    for (let call = runs.firstCall[run]; call < runs.firstCall[run + 1]; call++) {
      if (isMeasured(calls.latencyMs[call], calls.status[call])) kept.push(call);
    }
    firstCall[i + 1] = kept.length;
  }
  return {
    firstCall,
    remainderMs: remainder && Float64Array.from(chosen, remainder),
    step: new Int32Array(kept).map((call) => calls.step[call]),
    latencyMs: new Float64Array(kept).map((call) => calls.latencyMs[call]),
  };
}

/** Each call's normal score within its step, scaled to a mean of 0 and a variance of 1, which ties would spoil. */
function scoresOf({ step, latencyMs }: RunSample, steps: readonly StepRecord[]): Float64Array {
  const latencies = steps.map(({ latency }) => latency());
  const scores = latencyMs.map((ms, call) => latencies[step[call]].scoreOf(ms));
  const [counts, sums, squares] = Array.from({ length: 3 }, () => new Float64Array(steps.length));
  scores.forEach((score, call) => {
    counts[step[call]]++;
    sums[step[call]] += score;
    squares[step[call]] += score * score;
  });
  return scores.map((score, call) => {
    const mean = sums[step[call]] / counts[step[call]];
    const variance = squares[step[call]] / counts[step[call]] - mean * mean;
    return variance > 1e-9 ? (score - mean) / Math.sqrt(variance) : 0;
  });
}

/** Least squares for "two calls of a run correlate by the product of their loadings", one step against the others in turn. */
function fitLoadings({ firstCall, step }: RunSample, scores: Float64Array, stepCount: number): Float64Array {
  let loadings = new Float64Array(stepCount).fill(0.5);
  for (let round = 0; round < FITTING_ROUNDS; round++) {
    const [products, weights] = [new Float64Array(stepCount), new Float64Array(stepCount)];
    for (let run = 0; run + 1 < firstCall.length; run++) {
      const from = firstCall[run];
      const to = firstCall[run + 1];
      if (to - from < 2) continue;
      let sum = 0;
      let squares = 0;
      for (let call = from; call < to; call++) {
        sum += loadings[step[call]] * scores[call];
        squares += loadings[step[call]] ** 2;
      }
      for (let call = from; call < to; call++) {
        const own = loadings[step[call]];
        products[step[call]] += (scores[call] * (sum - own * scores[call])) / (to - from - 1);
        weights[step[call]] += (squares - own * own) / (to - from - 1);
      }
    }
    // Half steps, because whole ones swing between too high and too low.
    loadings = loadings.map((old, code) =>
      weights[code] > 1e-9 ? (old + Math.min(1, Math.max(0, products[code] / weights[code]))) / 2 : 0,
    );
  }
  return loadings;
}

function slownessOf(
  { firstCall, step }: RunSample,
  scores: Float64Array,
  loadings: Float64Array,
): Pick<Dependence, 'slowness' | 'doubt'> {
  const estimates = new Float64Array(firstCall.length - 1);
  let unexplained = 0;
  for (let run = 0; run < estimates.length; run++) {
    let precision = 1;
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
      const loading = loadings[step[call]];
      const noise = Math.max(1e-3, 1 - loading * loading);
      estimates[run] += (loading * scores[call]) / noise;
      precision += (loading * loading) / noise;
    }
    estimates[run] /= precision;
    unexplained += 1 / precision / estimates.length;
  }
  // Spread by rank, ties in order, so that slowness is normal and each step keeps its measured distribution.
  const order = Int32Array.from(estimates, (_, run) => run).sort((a, b) => estimates[a] - estimates[b]);
  const scale = Math.sqrt(Math.max(0, 1 - unexplained));
  const slowness = new Float64Array(estimates.length);
  for (const [rank, run] of order.entries()) slowness[run] = scale * normalQuantile((rank + 0.5) / order.length);
  return { slowness, doubt: Math.sqrt(unexplained) };
}
