import { type DesignNode, type Flow, type Step, stepsOf } from '../../core/design.js';
import { roundMs } from '../../core/duration.js';
import { rungWorstCaseMs } from '../../design/ladder.js';
import { longestPath } from '../../design/path.js';
import { percentileOf } from '../../stats/percentile.js';
import type { Dependence } from '../measured/dependence.js';
import { type Measurements, recordNamed } from '../measured/measurements.js';
import { predictRuns, simulate } from '../simulate/predict-runs.js';
import { Simulation } from '../simulate/simulation.js';
import { type ModelledStep, modelIn, modelOf } from './call-model.js';

/** Runs to simulate for a side figure, where the prediction itself takes more. */
export const FEW_RUNS = 16_381;
/** The least time that a step of unknown latency needs, so that leaving it none does not fit. */
const A_MOMENT_MS = 0.001;

/** A flow made ready to predict. The p50 and p95 of its steps are those of a whole call. */
export interface FlowModel {
  flow: Flow;
  dependence: Dependence | null;
}

export function modelFlow(flow: Flow, measurements: Measurements | null): FlowModel {
  const names = stepsOf(flow.steps).map(({ name }) => name);
  const resolve = (node: DesignNode): DesignNode[] => {
    if (node.times.p95 === 0) return [];
    if (node.type !== 'step') {
      const children = node.children.flatMap(resolve);
      return children.length > 0 ? [{ ...node, children }] : [];
    }
    const step = { ...node, model: modelOf(node, measurements ? recordNamed(measurements, node.name) : undefined) };
    const standsAlone = flow.steps.includes(node) && names.indexOf(node.name) === names.lastIndexOf(node.name);
    return [{ ...step, ...callLatency(step), standsAlone } as ModelledStep];
  };
  return { flow: { ...flow, steps: flow.steps.flatMap(resolve) }, dependence: measurements?.dependence ?? null };
}

function callLatency(step: ModelledStep): Pick<Step, 'p50Ms' | 'p95Ms'> {
  const { rungs, record, isPlain, isLadder } = step.model;
  const stated = { p50Ms: record?.latencyMs.p50 ?? step.p50Ms, p95Ms: record?.latencyMs.p95 ?? step.p95Ms };
  const isUncut = step.timeoutMs === undefined || (stated.p95Ms ?? 0) <= step.timeoutMs;
  if (!rungs) return isUncut ? stated : { ...stated, p95Ms: rungWorstCaseMs(step) ?? undefined };
  if (isPlain || (isUncut && !record && !isLadder)) return stated;
  const simulation = new Simulation(null, FEW_RUNS, 0);
  simulation.turn(step);
  const [p50Ms, p95Ms] = [50, 95].map((percentile) => roundMs(percentileOf(simulation.clockMs, percentile)));
  return { p50Ms, p95Ms };
}

/** The steps, among these, that have no distribution. */
export function unpredictable(nodes: readonly DesignNode[]): Step[] {
  return stepsOf(nodes).filter((step) => !modelIn(step).rungs);
}

/** All that is known of some steps, added along the longest path, with the flow's overhead. */
export function addedUpMs(nodes: readonly DesignNode[], { overheadMs = 0 }: Flow): number {
  return roundMs(overheadMs + longestPath(nodes, (step) => step.p95Ms ?? step.budgetMs ?? step.p50Ms ?? A_MOMENT_MS));
}

/** The promised percentile of a run of these steps: predicted if it can be, and else added up. `runs` asks for a quick estimate. */
export function neededMs(nodes: readonly DesignNode[], model: FlowModel, runs?: number): number {
  const { flow, dependence } = model;
  if (unpredictable(nodes).length > 0) return addedUpMs(nodes, flow);
  const runsMs = runs === undefined ? predictRuns(nodes, dependence, flow) : simulate(nodes, dependence, flow, runs);
  return roundMs(percentileOf(runsMs, flow.percentile));
}
