import { type DesignNode, type Flow, type Step, stepsOf } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import { namesOf } from '../core/lists.js';
import type { HistogramBin } from '../core/reports/common.js';
import type { FlowPlan, PlannedScope, PlanVerdict } from '../core/reports/plan.js';
import { divide } from '../design/division.js';
import { rulesOf, worstCaseMs } from '../design/ladder-rules.js';
import { longestPath, overAllCalls } from '../design/path.js';
import { binValues, FEW_BINS, MANY_BINS } from '../stats/histogram.js';
import { nearestRank } from '../stats/percentile.js';
import { percentileForEach, tailCurve, tailProbability } from '../stats/tail.js';
import { assumptionsOf } from './assumptions.js';
import { predictFailures } from './failures.js';
import { addedUpMs, type FlowModel, unpredictable } from './model/flow-model.js';
import { withTurns } from './model/turns.js';
import { planSteps } from './planned-steps.js';
import { predictPromises } from './promises.js';
import { countWithin, neededMs as neededMsOf, predictRuns } from './simulate/predict-runs.js';
import { planLadders } from './ways-out/timeouts.js';
import { findWaysOut } from './ways-out/ways-out.js';

const HISTOGRAM_RUNS = 1000;

const isCall = ({ kind }: Step): number => Number(kind !== 'queue');
const percentileMsOf = (sortedMs: Float64Array, percentile: number): number =>
  roundMs(sortedMs[nearestRank(sortedMs.length, percentile) - 1]);

/** Divides a flow's budget, and predicts its runs where every step has a distribution. */
export function planFlow(model: FlowModel): FlowPlan {
  const { flow, measurements } = model;
  const { name, steps, percentile, budgetMs = null, overheadMs = 0 } = flow;
  const lacking = unpredictable(steps);
  const recorded = measurements?.asRecorded ?? null;
  const runsMs = (
    recorded?.runsMs ?? (steps.length > 0 && lacking.length === 0 ? predictRuns(steps, model) : null)
  )?.sort();
  const judgedMs = recorded?.judgedMs.sort() ?? runsMs;
  const neededMs = judgedMs ? percentileMsOf(judgedMs, percentile) : addedUpMs(steps, flow);
  const verdict = verdictOf(flow, neededMs, runsMs !== undefined);
  const { calls, depth } = recorded ?? { calls: overAllCalls(steps, isCall), depth: longestPath(steps, isCall) };
  const { lineItemsMs, perToolCallMs } = divide(flow);
  const headroom =
    verdict === 'tight' && budgetMs !== null && neededMs > overheadMs
      ? (budgetMs - overheadMs) / (neededMs - overheadMs)
      : null;
  const hasP95 = stepsOf(steps).some(({ p95Ms }) => p95Ms !== undefined);
  // A run that its deadline ends has no answer, so it is not in time however early that is.
  const inTimeMs = Math.min(budgetMs ?? 0, flow.deadlineMs ?? Number.POSITIVE_INFINITY);
  return {
    name,
    budgetMs,
    percentile,
    overheadMs: flow.overheadMs ?? null,
    deadlineMs: flow.deadlineMs ?? null,
    verdict,
    calls,
    depth,
    tailProbability: tailProbability(calls),
    tailCurve: tailCurve(calls),
    perCallPercentile: percentileForEach(calls, percentile),
    sumP95Ms: hasP95 ? roundMs(longestPath(steps, ({ p95Ms = 0 }) => p95Ms)) : null,
    neededMs,
    worstCaseMs: worstRunMs(flow),
    perToolCallMs,
    ...findWaysOut(model, neededMs, depth),
    ...describeRuns(runsMs, flow),
    withinBudget: judgedMs && budgetMs !== null ? countWithin(judgedMs, inTimeMs) / judgedMs.length : null,
    ...failuresOf(model, runsMs),
    unpredictable: namesOf(lacking),
    ...predictPromises(model),
    steps: planSteps(flow, lineItemsMs, planLadders(model, lineItemsMs, verdict === 'infeasible'), headroom),
    scopes: [...planScopes(steps, model), ...(measurements?.scopes ?? [])],
    assumptions: runsMs ? assumptionsOf(model) : [],
  };
}

function verdictOf(flow: Flow, neededMs: number, isPredicted: boolean): PlanVerdict | null {
  if (flow.budgetMs === undefined) return null;
  if (neededMs > flow.budgetMs) return 'infeasible';
  if (isPredicted) return addedUpMs(flow.steps, flow) > flow.budgetMs ? 'tight' : 'fits';
  const steps = stepsOf(flow.steps);
  return steps.length > 0 && steps.every(({ p95Ms }) => p95Ms !== undefined) ? 'fits' : 'open';
}

/** With every call at its worst case and every loop at its p95 length. */
function worstRunMs({ steps, overheadMs = 0, deadlineMs = Number.POSITIVE_INFINITY }: Flow): number | null {
  const callsMs = longestPath(steps, (step) => worstCaseMs(rulesOf(step)) ?? Number.POSITIVE_INFINITY);
  const worstMs = Math.min(deadlineMs, steps.length > 0 ? overheadMs + callsMs : Number.POSITIVE_INFINITY);
  return Number.isFinite(worstMs) ? roundMs(worstMs) : null;
}

/** The histograms are of a thousand runs that stand evenly among all. The deadline ends the slow ones. */
function describeRuns(
  sortedMs: Float64Array | undefined,
  { budgetMs, deadlineMs = Number.POSITIVE_INFINITY }: Flow,
): Pick<FlowPlan, 'predictedMs'> & Record<'histogram' | 'fineHistogram', HistogramBin[]> {
  if (!sortedMs) return { predictedMs: null, histogram: [], fineHistogram: [] };
  const at = (percentile: number): number => Math.min(deadlineMs, percentileMsOf(sortedMs, percentile));
  const shown = new Float64Array(HISTOGRAM_RUNS).map((_, i) => at((100 * (i + 0.5)) / HISTOGRAM_RUNS));
  return {
    predictedMs: { p50: at(50), p95: at(95), p99: at(99) },
    histogram: binValues(shown, FEW_BINS, budgetMs),
    fineHistogram: binValues(shown, MANY_BINS, budgetMs),
  };
}

function failuresOf(
  model: FlowModel,
  runsMs: Float64Array | undefined,
): Pick<FlowPlan, 'failedShare' | 'failingStep' | 'pastDeadline'> {
  const { deadlineMs } = model.flow;
  const inCalls = predictFailures(model);
  if (!runsMs || deadlineMs === undefined) return { ...inCalls, pastDeadline: null };
  const pastDeadline = 1 - countWithin(runsMs, deadlineMs) / runsMs.length;
  const callShare = inCalls.failedShare ?? 0;
  return {
    failedShare: 1 - (1 - callShare) * (1 - pastDeadline),
    failingStep: callShare > pastDeadline ? inCalls.failingStep : null,
    pastDeadline,
  };
}

/** The groups that have a line item of their own, each as a flow of one pass through it. */
function planScopes(nodes: readonly DesignNode[], model: FlowModel): PlannedScope[] {
  return nodes.flatMap((node) => {
    if (node.type === 'step') return [];
    const inner = planScopes(node.children, model);
    if (node.scope?.budgetMs === undefined) return inner;
    const measurements = model.measurements && { ...model.measurements, keepsRemainder: false };
    const alone = {
      ...model,
      measurements,
      flow: { ...model.flow, percentile: 95, overheadMs: 0 },
      effort: model.effort / 4,
    };
    return [
      { name: node.scope.name, lineItemMs: node.scope.budgetMs, p95Ms: neededMsOf([withTurns(node, 1)], alone) },
      ...inner,
    ];
  });
}
