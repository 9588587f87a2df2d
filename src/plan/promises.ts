import { type DesignNode, ONCE, type Step, stepsOf } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import type { FlowPlan } from '../core/reports/plan.js';
import type { AsRecorded } from './measured/as-recorded.js';
import { type ModelledStep, modelIn, modelOf } from './model/call-model.js';
import { costOfRun } from './model/cost.js';
import { type FlowModel, neededMs } from './model/flow-model.js';
import { withTurns } from './ways-out/longest-loop.js';

/** The run's cost and time to first token, and how they stand to what is promised. */
export function predictPromises(
  model: FlowModel,
  recorded: AsRecorded | null,
): Pick<FlowPlan, 'ttftMs' | 'costUsd' | 'promises'> {
  const { steps, ttftMs: ttftLimit, costUsd: costLimit } = model.flow;
  const costUsd = recorded?.costUsd ?? costOfRun(steps);
  const ttft = ttftLimit === undefined ? null : { limit: ttftLimit, ...firstToken(model, recorded) };
  const cost =
    costLimit === undefined ? null : { limit: costLimit, expected: costUsd ?? 0, lacks: costLacks(steps, costUsd) };
  return { ttftMs: ttft?.lacks.length === 0 ? ttft.expected : null, costUsd, promises: { ttft, cost } };
}

function costLacks(nodes: readonly DesignNode[], costUsd: number | null): string[] {
  if (costUsd === null) return ['a `cost` on the steps or rungs that are paid for'];
  return stepsOf(nodes).flatMap((step) =>
    modelIn(step)
      .priced.slice(0, -1)
      .flatMap(({ hitRate }, i) => (hitRate === null ? [`a \`hitRate\` on ${step.ladder?.rungs[i].provider}`] : [])),
  );
}

function firstToken(model: FlowModel, recorded: AsRecorded | null): { expected: number; lacks: string[] } {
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

/** A stated TTFT is a p95, and is taken to vary as the whole call does. */
function waitForToken(step: Step, lacks: Set<string>): ModelledStep {
  const measured = modelIn(step).record?.ttftMs;
  if (!measured && step.ttftMs === undefined) lacks.add(`a \`ttft\` on ${step.name}`);
  const p95Ms = measured?.p95 ?? step.ttftMs?.p95 ?? 0;
  const p50Ms = measured?.p50 || (step.p50Ms && step.p95Ms ? (p95Ms * step.p50Ms) / step.p95Ms : p95Ms);
  const wait: Step = { type: 'step', kind: 'model', name: step.name, times: ONCE, p50Ms, p95Ms };
  return { ...wait, model: modelOf(wait, undefined) };
}
