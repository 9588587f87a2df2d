import { type DesignNode, type Flow, type Ladder, ONCE, type Step, type Times } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import type { PlannedLadder, PlannedStep } from '../core/reports/plan.js';
import { rungWorstCaseMs, suggestedTimeoutsMs, worstCaseMs } from '../design/ladder.js';
import { longestPath, longestTurn } from '../design/path.js';
import { modelIn } from './model/call-model.js';

/** Where a node stands: when it first starts, how much later its last turn does, and how often it is reached. */
interface Place {
  startMs: number;
  laterMs: number;
  times: Times;
  isParallel: boolean;
}

/** A flow's steps in reading order. `headroom` is the factor by which all of a tight design's steps may slow down. */
export function planSteps(flow: Flow, lineItemsMs: Map<Step, number>, headroom: number | null): PlannedStep[] {
  const slotMs = (step: Step): number => lineItemsMs.get(step) ?? step.p95Ms ?? 0;
  const visit = (node: DesignNode, place: Place): PlannedStep[] => {
    const turnMs = longestTurn(node, slotMs);
    const times = { p50: place.times.p50 * node.times.p50, p95: place.times.p95 * node.times.p95 };
    const inner = { ...place, times, laterMs: place.laterMs + (node.times.p95 - 1) * turnMs };
    if (node.type === 'step') return [planStep(node, inner, turnMs, lineItemsMs.get(node) ?? null, headroom)];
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
  place: Place,
  slotMs: number,
  lineItemMs: number | null,
  headroom: number | null,
): PlannedStep {
  const { name, kind, p50Ms = null, p95Ms = null } = step;
  const isStated = (p50Ms ?? p95Ms) !== null;
  return {
    name,
    kind,
    times: place.times,
    p50Ms,
    p95Ms,
    source: modelIn(step).record ? 'ledger' : isStated ? 'design' : null,
    lineItemMs,
    isFixed: step.budgetMs !== undefined,
    holdsUpToMs: headroom === null || p95Ms === null ? null : roundMs(headroom * p95Ms),
    startMs: roundMs(place.startMs),
    endMs: roundMs(place.startMs + place.laterMs + slotMs),
    isParallel: place.isParallel,
    ladder: step.ladder ? planLadder(step, step.ladder, lineItemMs) : null,
  };
}

function planLadder(step: Step, ladder: Ladder, lineItemMs: number | null): PlannedLadder {
  const { record } = modelIn(step);
  return {
    name: ladder.name,
    mode: ladder.mode ?? null,
    worstCaseMs: worstCaseMs(ladder),
    suggestedTimeoutsMs: (lineItemMs === null ? null : suggestedTimeoutsMs(ladder, lineItemMs)) ?? [],
    rungs: ladder.rungs.map((rung) => ({
      provider: rung.provider,
      timeoutMs: rung.timeoutMs ?? null,
      retries: rung.retries ?? 0,
      worstCaseMs: rungWorstCaseMs(rung),
      hitRate: record?.rungs.get(rung.provider.toLowerCase())?.hitRate ?? rung.hitRate ?? null,
    })),
  };
}
