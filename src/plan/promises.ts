import { type DesignNode, ONCE, type Step, stepsOf } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import type { FlowPlan } from '../core/reports/plan.js';
import { type ModelledStep, modelCall, modelIn } from './model/call-model.js';
import { costOfRun, pricedRungs } from './model/cost.js';
import type { FlowModel } from './model/flow-model.js';
import { statedFirstToken } from './model/replies.js';
import { withTurns } from './model/turns.js';
import { neededMs } from './simulate/predict-runs.js';

/** The run's cost and time to first token, and how they stand to what is promised. */
export function predictPromises(model: FlowModel): Pick<FlowPlan, 'ttftMs' | 'costUsd' | 'promises'> {
  const { steps, ttftMs: ttftLimit, costUsd: costLimit } = model.flow;
  const costUsd = model.measurements?.asRecorded?.costUsd ?? costOfRun(steps);
  const ttft = ttftLimit === undefined ? null : { limit: ttftLimit, ...firstToken(model) };
  const cost =
    costLimit === undefined ? null : { limit: costLimit, expected: costUsd ?? 0, lacks: costLacks(steps, costUsd) };
  // Without hit rates the first rung is taken to answer every call, and a free one would make the run look free.
  const isUnknown = costUsd === 0 && costLacks(steps, costUsd).length > 0;
  return {
    ttftMs: ttft?.lacks.length === 0 ? ttft.expected : null,
    costUsd: isUnknown ? null : costUsd,
    promises: { ttft, cost },
  };
}

function costLacks(nodes: readonly DesignNode[], costUsd: number | null): string[] {
  if (costUsd === null) return ['a `cost` on the steps or rungs that are paid for'];
  return stepsOf(nodes).flatMap((step) => {
    const rungs = pricedRungs(step);
    // A tool without a price is taken to be free, and a model is not.
    const isUnpriced = step.kind === 'model' && rungs.some((rung) => (rung.costUsd ?? step.costUsd) === undefined);
    return [
      ...(isUnpriced ? [`a \`cost\` on ${step.name}`] : []),
      ...rungs
        .slice(0, -1)
        .flatMap(({ hitRate }, i) => (hitRate === null ? [`a \`hitRate\` on ${step.ladder?.rungs[i].provider}`] : [])),
    ];
  });
}

function firstToken(model: FlowModel): { expected: number; lacks: string[] } {
  const recorded = model.measurements?.asRecorded;
  if (recorded && recorded.ttftMs !== null) return { expected: recorded.ttftMs, lacks: [] };
  const lacks = new Set<string>();
  const nodes = untilFirstToken(model.flow.steps, lacks);
  if (!nodes) return { expected: 0, lacks: ['a model step'] };
  for (const { name, p95Ms } of stepsOf(nodes)) if (p95Ms === undefined) lacks.add(`a \`p95\` on ${name}`);
  return { expected: roundMs(neededMs(nodes, model)), lacks: [...lacks] };
}

/** All that runs before the first token of the last model call. Null if there is no model call. */
function untilFirstToken(nodes: readonly DesignNode[], lacks: Set<string>): DesignNode[] | null {
  const last = nodes.findLastIndex((node) => stepsOf([node]).some(({ kind }) => kind === 'model'));
  if (last < 0) return null;
  const node = nodes[last];
  const earlier = node.times.p95 > 1 ? [withTurns(node, node.times.p95 - 1, Math.max(0, node.times.p50 - 1))] : [];
  const before = [...nodes.slice(0, last), ...earlier];
  if (node.type === 'step') return [...before, waitForToken(node, lacks)];
  if (node.type === 'sequence') return [...before, ...(untilFirstToken(node.children, lacks) ?? [])];
  const children = node.children.map(
    (branch): DesignNode => ({ type: 'sequence', times: ONCE, children: untilFirstToken([branch], lacks) ?? [] }),
  );
  return [...before, { type: 'parallel', times: ONCE, children }];
}

/** The part of a model call before its first token, as a step. Hedges, retries and fall-through come before it. */
function waitForToken(step: Step, lacks: Set<string>): Step {
  const { rungs, latency, isPlain, record, sample } = modelIn(step);
  const isPlayed = latency && (record || !isPlain) && rungs.every(({ replies }) => replies?.streams);
  const played = isPlayed ? sample().firstToken() : null;
  const waitMs = played ? (share: number): number => played.quantile(share) : statedFirstToken(step);
  if (!waitMs) lacks.add(`a \`ttft\` on ${step.name}`);
  const bare: Step = { type: 'step', kind: 'model', name: step.name, times: ONCE };
  const p95Ms = played ? roundMs(played.quantile(0.95)) : (step.ttftMs?.p95 ?? 0);
  const model = { ...modelCall(bare, undefined, 0), latency: waitMs ?? ((): number => 0) };
  const wait: ModelledStep = { ...bare, p95Ms, designed: bare, model };
  return wait;
}
