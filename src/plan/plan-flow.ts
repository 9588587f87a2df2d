import { MANY_BINS } from '../analysis/run-figures.js';
import { type Step, stepsOf } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import type { HistogramBin } from '../core/reports/common.js';
import type { FlowPlan, PlanVerdict } from '../core/reports/plan.js';
import { divide } from '../design/division.js';
import { longestPath, overAllCalls } from '../design/path.js';
import { binValues } from '../stats/histogram.js';
import { percentileOf } from '../stats/percentile.js';
import { percentileForEach, tailCurve, tailProbability } from '../stats/tail.js';
import { assumptionsOf } from './assumptions.js';
import { predictFailures } from './failures.js';
import type { Measurements } from './measured/measurements.js';
import { addedUpMs, type FlowModel, unpredictable } from './model/flow-model.js';
import { planSteps } from './planned-steps.js';
import { predictPromises } from './promises.js';
import { predictRuns } from './simulate/predict-runs.js';
import { countWithin } from './ways-out/longest-loop.js';
import { findWaysOut } from './ways-out/ways-out.js';

const FEW_BINS = 7;
const HISTOGRAM_RUNS = 1000;

const isCall = ({ kind }: Step): number => Number(kind !== 'queue');

/** Divides a flow's budget, and predicts its runs where every step has a distribution. */
export function planFlow(model: FlowModel, measurements: Measurements | null): FlowPlan {
  const { flow, dependence } = model;
  const { name, steps, percentile, budgetMs = null, overheadMs = 0 } = flow;
  const lacking = unpredictable(steps);
  const recorded = measurements?.asRecorded ?? null;
  const runsMs =
    recorded?.runsMs ?? (steps.length > 0 && lacking.length === 0 ? predictRuns(steps, dependence, flow) : null);
  const judgedMs = recorded?.judgedMs ?? runsMs;
  const at = (ms: Float64Array, p: number): number => roundMs(percentileOf(ms, p));
  const neededMs = judgedMs ? at(judgedMs, percentile) : addedUpMs(steps, flow);
  const verdict = verdictOf(model, neededMs, runsMs !== null);
  const { calls, depth } = recorded ?? { calls: overAllCalls(steps, isCall), depth: longestPath(steps, isCall) };
  const { lineItemsMs, perToolCallMs } = divide(flow);
  const headroom =
    verdict === 'tight' && budgetMs !== null && neededMs > overheadMs
      ? (budgetMs - overheadMs) / (neededMs - overheadMs)
      : null;
  const hasP95 = stepsOf(steps).some(({ p95Ms }) => p95Ms !== undefined);
  return {
    name,
    budgetMs,
    percentile,
    overheadMs: flow.overheadMs ?? null,
    verdict,
    calls,
    depth,
    tailProbability: tailProbability(calls),
    tailCurve: tailCurve(calls),
    perCallPercentile: percentileForEach(calls, percentile),
    sumP95Ms: hasP95 ? roundMs(longestPath(steps, ({ p95Ms = 0 }) => p95Ms)) : null,
    neededMs,
    perToolCallMs,
    ...findWaysOut(model, neededMs, depth),
    predictedMs: runsMs && { p50: at(runsMs, 50), p95: at(runsMs, 95), p99: at(runsMs, 99) },
    withinBudget: judgedMs && budgetMs !== null ? countWithin(judgedMs, budgetMs) / judgedMs.length : null,
    ...predictFailures(model, measurements),
    ...histogramsOf(runsMs, flow.budgetMs),
    unpredictable: [...new Set(lacking.map((step) => step.name))],
    ...predictPromises(model, recorded),
    steps: planSteps(flow, lineItemsMs, headroom),
    assumptions: runsMs ? assumptionsOf(flow, measurements) : [],
  };
}

function verdictOf({ flow }: FlowModel, neededMs: number, isPredicted: boolean): PlanVerdict | null {
  if (flow.budgetMs === undefined) return null;
  if (neededMs > flow.budgetMs) return 'infeasible';
  if (isPredicted) return addedUpMs(flow.steps, flow) > flow.budgetMs ? 'tight' : 'fits';
  const steps = stepsOf(flow.steps);
  return steps.length > 0 && steps.every(({ p95Ms }) => p95Ms !== undefined) ? 'fits' : 'open';
}

/** Of a thousand runs that stand evenly among the simulated ones. */
function histogramsOf(
  runsMs: Float64Array | null,
  budgetMs?: number,
): Record<'histogram' | 'fineHistogram', HistogramBin[]> {
  if (!runsMs) return { histogram: [], fineHistogram: [] };
  const sorted = runsMs.slice().sort();
  const shown = new Float64Array(HISTOGRAM_RUNS).map((_, i) =>
    roundMs(sorted[Math.floor(((i + 0.5) * sorted.length) / HISTOGRAM_RUNS)]),
  );
  return { histogram: binValues(shown, FEW_BINS, budgetMs), fineHistogram: binValues(shown, MANY_BINS, budgetMs) };
}
