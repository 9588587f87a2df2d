import { designOfRun } from '../analysis/design-of-run.js';
import type { FlowRuns } from '../analysis/flows.js';
import { meansOf, profileOf } from '../analysis/profile.js';
import { ladderOf } from '../analysis/rungs.js';
import { type MeasuredStep, measureSteps } from '../analysis/steps.js';
import { findTypicalRun } from '../analysis/typical-run.js';
import { type DesignNode, type Flow, type Ladder, ONCE, stepsOf } from '../core/design.js';
import { groupBy } from '../core/lists.js';
import { MOST_RETRIES, MOST_RUNGS } from '../design/limits.js';
import { callsPerRun } from '../plan/measured/calls-per-run.js';
import { withAlternatives } from './alternatives.js';
import { withLongCallApart } from './long-call.js';
import { describeSteps } from './observations.js';

/** Less time than this share of a run between calls is not worth a line. */
const NOTABLE_SHARE = 0.01;

/** A flow as the ledger shows it, with the figures of each step. The promises stay the user's. */
export function flowOfLedger(flowRuns: FlowRuns): Flow {
  const { flow } = flowRuns;
  const measured = measureSteps(flowRuns);
  const steps = stepsOfLedger(flowRuns, measured);
  describeSteps(stepsOf(steps), flowRuns, measured);
  return { ...flow, steps, overheadMs: flow.overheadMs ?? overheadOf(flowRuns) };
}

/** The typical run, with loops as long as they were, and each step's limits and prices. */
export function stepsOfLedger(flowRuns: FlowRuns, allSteps: readonly MeasuredStep[]): DesignNode[] {
  const measured = allSteps.filter(({ latencyMs }) => latencyMs);
  const typical = findTypicalRun(flowRuns);
  const nodes = typical === null ? [] : designOfRun(flowRuns.runs, typical, measured).flatMap(pruned);
  const placed = groupBy(stepsOf(nodes), ({ name }) => name);
  const counts = callsPerRun(flowRuns, measured);
  const order = new Map(measured.map(({ name }, i) => [name, i]));
  for (const [i, step] of measured.entries()) {
    const { p50, p95 } = counts.get(step.code) ?? ONCE;
    const times = { p50, p95 };
    const alike = placed.get(step.name) ?? [];
    if (alike.length === 0 && times.p95 > 0) {
      alike.push({ type: 'step', kind: step.kind, name: step.name, times });
      const next = nodes.findIndex((node) => stepsOf([node]).every(({ name }) => (order.get(name) ?? 0) > i));
      nodes.splice(next < 0 ? nodes.length : next, 0, alike[0]);
    }
    const figures = { costUsd: step.costUsd || undefined, ladder: ladderFor(step) };
    for (const node of alike) Object.assign(node, figures);
    const at = alike.length === 1 && times.p95 > 0 ? nodes.indexOf(alike[0]) : -1;
    if (at >= 0) nodes.splice(at, 1, ...withLongCallApart({ ...alike[0], times }, step.code, flowRuns));
  }
  return withAlternatives(nodes, flowRuns);
}

/** Without the groups that failures without a measurement leave empty. */
function pruned(node: DesignNode): DesignNode[] {
  if (node.type === 'step') return [node];
  const children = node.children.flatMap(pruned);
  return children.length > 1 ? [{ ...node, children }] : children;
}

function ladderFor({ name, rungs: all }: MeasuredStep): Ladder | undefined {
  const rungs = ladderOf(all).slice(0, MOST_RUNGS);
  // Timeouts that the ledger does not record cannot be written down, and a ladder without them is a fault.
  if (rungs.length === 0 || rungs.some(({ timeoutMs }) => timeoutMs === null)) return undefined;
  return {
    name,
    rungs: rungs.map(({ provider, timeoutMs, mostRetries, backoffMs, costUsd, answers, attempts, timedOut }) => ({
      provider,
      timeoutMs: timeoutMs ?? undefined,
      retries: Math.min(mostRetries, MOST_RETRIES) || undefined,
      backoffMs: backoffMs !== null && backoffMs > 0 ? backoffMs : undefined,
      hitRate: answers / Math.max(1, attempts - timedOut),
      costUsd: costUsd ?? undefined,
    })),
  };
}

/** The mean time of a run in which no call is running, if it is notable. */
export function overheadOf({ runs, counted }: FlowRuns): number | undefined {
  if (counted.length === 0) return undefined;
  const profile = profileOf(runs, counted);
  const { overhead } = meansOf(profile).timeMs;
  return overhead * profile.runs > NOTABLE_SHARE * profile.latencyMs ? overhead : undefined;
}
