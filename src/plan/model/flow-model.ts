import { type DesignNode, type Flow, type Step, stepsOf } from '../../core/design.js';
import { roundMs } from '../../core/duration.js';
import { rulesOf, worstCaseMs } from '../../design/ladder-rules.js';
import { longestPath } from '../../design/path.js';
import { usualP95Ms } from '../../design/stated-latency.js';
import type { Measurements } from '../measured/measurements.js';
import { type CallModel, type ModelledStep, modelCall, modelIn, walksLadder } from './call-model.js';

/** The least time that a step of unknown latency needs, so that leaving it none does not fit. */
const A_MOMENT_MS = 0.001;
/** The calls of one step that are played under its limits, and of all the steps of a flow together. */
const [FEWEST_PLAYED, USUAL_PLAYED, MOST_PLAYED, PLAYED_IN_FLOW] = [1021, 16_381, 65_521, 500_000];

/** A flow made ready to predict. The p50 and p95 of its steps are those of a whole call. */
export interface FlowModel {
  flow: Flow;
  measurements: Measurements | null;
  /** The share of the usual draws that it may have: less than 1 where many flows are planned at once. */
  effort: number;
  sampleSize: number;
}

export function modelFlow(flow: Flow, measurements: Measurements | null, effort: number): FlowModel {
  const steps = stepsOf(flow.steps);
  const wanted = flow.percentile > 99 ? MOST_PLAYED : USUAL_PLAYED;
  const sampleSize = Math.max(FEWEST_PLAYED, Math.min(wanted, (effort * PLAYED_IN_FLOW) / steps.length));
  const uses = new Map<string, number>();
  for (const { name } of steps) uses.set(name, (uses.get(name) ?? 0) + 1);
  const model = { flow, measurements, effort, sampleSize };
  const resolve = (node: DesignNode, isOutermost: boolean): DesignNode[] => {
    if (node.times.p95 === 0) return [];
    if (node.type === 'step') return [modelStep(node, model, isOutermost && uses.get(node.name) === 1)];
    const children = node.children.flatMap((child) => resolve(child, false));
    return children.length > 0 ? [{ ...node, children }] : [];
  };
  return { ...model, flow: { ...flow, steps: flow.steps.flatMap((node) => resolve(node, true)) } };
}

/** The same flow with some steps changed. `change` is given each step as designed, and returns null to leave it. */
export function withChangedSteps(model: FlowModel, change: (step: Step) => Step | null): FlowModel {
  const visit = (node: DesignNode): DesignNode => {
    if (node.type !== 'step') return { ...node, children: node.children.map(visit) };
    const { designed, standsAlone } = node as ModelledStep;
    const changed = change(designed);
    return changed ? modelStep(changed, model, standsAlone) : node;
  };
  return { ...model, flow: { ...model.flow, steps: model.flow.steps.map(visit) } };
}

function modelStep(step: Step, { measurements, sampleSize }: FlowModel, standsAlone = false): ModelledStep {
  // A sub-agent's model calls go by its name too, and are only a part of it.
  const record = step.isScope && step.p95Ms !== undefined ? undefined : measurements?.recordNamed(step.name);
  const model = modelCall(step, record, sampleSize);
  return { ...step, ...callLatency(step, model), model, designed: step, standsAlone };
}

function callLatency(step: Step, model: CallModel): Pick<Step, 'p50Ms' | 'p95Ms'> {
  const { record, latency, isPlain } = model;
  const measured = record?.step.latencyMs;
  const p95Ms = measured?.p95 ?? usualP95Ms(step);
  const p50Ms = measured?.p50 ?? step.p50Ms;
  const isUncut = (p95Ms ?? 0) <= (step.timeoutMs ?? Number.POSITIVE_INFINITY);
  if (!latency) return { p50Ms, p95Ms: isUncut ? p95Ms : (worstCaseMs(rulesOf(step)) ?? undefined) };
  const isAsStated =
    isUncut && !record && !walksLadder(model) && (step.hedgeMs ?? step.firstTokenTimeoutMs ?? step.hangs) === undefined;
  if (isPlain || isAsStated) return { p50Ms: p50Ms ?? roundMs(latency(0.5)), p95Ms };
  return { p50Ms: roundMs(latency(0.5)), p95Ms: roundMs(latency(0.95)) };
}

/** The steps, among these, that have no distribution. */
export function unpredictable(nodes: readonly DesignNode[]): Step[] {
  return stepsOf(nodes).filter((step) => !modelIn(step).latency);
}

/** All that is known of some steps, added along the longest path, with the flow's overhead. */
export function addedUpMs(nodes: readonly DesignNode[], { overheadMs = 0 }: Flow): number {
  return roundMs(overheadMs + longestPath(nodes, (step) => step.p95Ms ?? step.budgetMs ?? step.p50Ms ?? A_MOMENT_MS));
}
