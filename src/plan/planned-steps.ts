import { type DesignNode, type Flow, ONCE, type Step, type Times } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import type { PlannedLadder, PlannedStep } from '../core/reports/plan.js';
import { rulesOf, worstCaseMs } from '../design/ladder-rules.js';
import { longestPath, longestTurn } from '../design/path.js';
import { modelIn } from './model/call-model.js';

/** Where a node stands: when it first starts, how much later its last turn does, and how often it is reached. */
interface Position {
  startMs: number;
  laterMs: number;
  times: Times;
  isParallel: boolean;
}

/** A flow's steps in reading order. `headroom` is the factor by which all of a tight design's steps may slow down. */
export function planSteps(
  flow: Flow,
  lineItemsMs: Map<Step, number>,
  ladders: Map<Step, PlannedLadder>,
  headroom: number | null,
): PlannedStep[] {
  const slotMs = (step: Step): number => lineItemsMs.get(step) ?? step.p95Ms ?? 0;
  const visit = (node: DesignNode, place: Position): PlannedStep[] => {
    const turnMs = longestTurn(node, slotMs);
    const times = { p50: place.times.p50 * node.times.p50, p95: place.times.p95 * node.times.p95 };
    const inner = { ...place, times, laterMs: place.laterMs + (node.times.p95 - 1) * turnMs };
    if (node.type === 'step')
      return [
        {
          ...planStep(node, inner, turnMs, lineItemsMs.get(node) ?? null, headroom),
          ladder: ladders.get(node) ?? null,
        },
      ];
    if (node.type === 'parallel') return node.children.flatMap((child) => visit(child, { ...inner, isParallel: true }));
    let { startMs } = place;
    return node.children.flatMap((child) => {
      const steps = visit(child, { ...inner, startMs });
      startMs += longestPath([child], slotMs);
      return steps;
    });
  };
  const start = { startMs: 0, laterMs: 0, times: ONCE, isParallel: false };
  return visit({ type: 'sequence', times: ONCE, children: flow.steps }, start);
}

function planStep(
  step: Step,
  place: Position,
  slotMs: number,
  lineItemMs: number | null,
  headroom: number | null,
): Omit<PlannedStep, 'ladder'> {
  const { name, kind, p50Ms = null, p95Ms = null } = step;
  const stated = (p50Ms ?? p95Ms) === null ? null : 'design';
  return {
    name,
    kind,
    times: place.times,
    p50Ms,
    p95Ms,
    source: modelIn(step).record ? 'ledger' : stated,
    lineItemMs,
    isFixed: step.budgetMs !== undefined,
    holdsUpToMs: headroom === null || p95Ms === null ? null : roundMs(headroom * p95Ms),
    startMs: roundMs(place.startMs),
    endMs: roundMs(place.startMs + place.laterMs + slotMs),
    isParallel: place.isParallel,
    worstCaseMs: worstCaseMs(rulesOf(step)),
    outputTokens: step.writing?.tokens ?? null,
  };
}
