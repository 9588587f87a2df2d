import { type DesignNode, type Flow, type Group, ONCE, type Step, stepsOf } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import { rulesOf, worstCaseMs } from './ladder-rules.js';
import { longestPath, longestTurn } from './path.js';
import { usualP95Ms } from './stated-latency.js';

interface Division {
  /** For one call of each step. Without a budget, only the line items that are fixed by hand. */
  lineItemsMs: Map<Step, number>;
  /** The equal share of the calls that divide what the first shares leave. Null if there is no such call. */
  perToolCallMs: number | null;
}

type LineItems = Map<Step, number>;

/** Far below the microsecond that times are rounded to, and far above the error of adding them. */
const SLACK_MS = 1e-5;
const BISECTIONS = 80;

/** Divides a flow's budget into a line item for each step. Those on the longest path add up to the budget. */
export function divide({ steps, budgetMs, overheadMs = 0 }: Flow): Division {
  return divideAmong(steps, budgetMs === undefined ? undefined : Math.max(0, budgetMs - overheadMs));
}

/** The line items that are fixed by hand, added along the longest path. */
export function fixedLineItemsMs(nodes: readonly DesignNode[]): number {
  return longestPath(withScopesClosed(nodes, new Map()), (step) => step.budgetMs ?? 0);
}

/** A scope with a line item of its own counts as one fixed step. `scopes` gets the group that each such step stands for. */
function withScopesClosed(nodes: readonly DesignNode[], scopes: Map<Step, Group>): DesignNode[] {
  return nodes.map((node) => {
    if (node.type === 'step') return node;
    if (node.scope?.budgetMs === undefined) return { ...node, children: withScopesClosed(node.children, scopes) };
    const step: Step = { type: 'step', kind: 'tool', times: node.times, ...node.scope };
    scopes.set(step, { ...node, times: ONCE, scope: undefined });
    return step;
  });
}

function divideAmong(designed: readonly DesignNode[], availableMs: number | undefined): Division {
  const scopes = new Map<Step, Group>();
  const division = divideSteps(withScopesClosed(designed, scopes), availableMs);
  for (const [step, group] of scopes) {
    division.lineItemsMs.delete(step);
    for (const [inner, ms] of divideAmong([group], step.budgetMs).lineItemsMs) division.lineItemsMs.set(inner, ms);
  }
  return division;
}

function divideSteps(nodes: readonly DesignNode[], availableMs: number | undefined): Division {
  const steps = stepsOf(nodes);
  if (availableMs === undefined) {
    const fixed = steps.flatMap((step) => (step.budgetMs === undefined ? [] : [[step, step.budgetMs] as const]));
    return { lineItemsMs: new Map(fixed), perToolCallMs: null };
  }
  const shareMs = roundMs(largestThatFits(nodes, availableMs, availableMs, (step, ms) => firstShareMs(step) ?? ms));
  const items = lineItems(nodes, availableMs, shareMs);
  return {
    lineItemsMs: new Map(steps.map((step) => [step, roundMs(items.get(step) ?? 0)])),
    perToolCallMs: steps.some((step) => firstShareMs(step) === undefined) ? shareMs : null,
  };
}

function lineItems(nodes: readonly DesignNode[], availableMs: number, shareMs: number): LineItems {
  if (longestPath(nodes, needMs) <= availableMs + SLACK_MS) {
    const needsTime = stepsOf(nodes).some((step) => step.budgetMs === undefined && needMs(step) > 0);
    return inProportion(nodes, availableMs, needsTime ? needMs : () => 1);
  }
  const items: LineItems =
    shareMs > 0
      ? new Map(stepsOf(nodes).map((step) => [step, firstShareMs(step) ?? 0]))
      : inProportion(nodes, availableMs, (step) => usualP95Ms(step) ?? 0);
  topUp(nodes, availableMs, items);
  return items;
}

/** What a step takes before the rest is shared; undefined for a step that shares the rest. */
function firstShareMs(step: Step): number | undefined {
  return step.budgetMs ?? (step.kind === 'tool' ? undefined : usualP95Ms(step));
}

function needMs(step: Step): number {
  return (
    firstShareMs(step) ?? (step.ladder && worstCaseMs(rulesOf(step))) ?? usualP95Ms(step) ?? Number.POSITIVE_INFINITY
  );
}

/** Stretches or shrinks by one factor all that is not fixed by hand, until the longest path fills the available time. */
function inProportion(nodes: readonly DesignNode[], availableMs: number, weightOf: (step: Step) => number): LineItems {
  const steps = stepsOf(nodes);
  const itemMs = (step: Step, factor: number): number => step.budgetMs ?? factor * weightOf(step);
  const lightest = steps.reduce((least, step) => Math.min(least, weightOf(step) || 1), 1);
  const factor = largestThatFits(nodes, availableMs, availableMs / lightest, itemMs);
  return new Map(steps.map((step) => [step, itemMs(step, factor)]));
}

/** Raises line items to one level, but none past its need, until the longest path fills the available time. */
function topUp(nodes: readonly DesignNode[], availableMs: number, items: LineItems): void {
  const heldMs = (step: Step): number => items.get(step) ?? 0;
  const itemMs = (step: Step, levelMs: number): number => Math.max(heldMs(step), Math.min(levelMs, needMs(step)));
  const levelMs = largestThatFits(nodes, availableMs, availableMs, itemMs);
  for (const step of stepsOf(nodes)) items.set(step, itemMs(step, levelMs));

  // The short branches of a parallel group have as long as its longest, at no cost to the run.
  const visit = (node: DesignNode): void => {
    if (node.type === 'sequence') node.children.forEach(visit);
    if (node.type !== 'parallel') return;
    const slotMs = longestTurn(node, heldMs);
    for (const branch of node.children) topUp([branch], slotMs, items);
  };
  nodes.forEach(visit);
}

/** The largest value, from 0 to `most`, at which the longest path of `itemMs` stays within the available time. */
function largestThatFits(
  nodes: readonly DesignNode[],
  availableMs: number,
  most: number,
  itemMs: (step: Step, value: number) => number,
): number {
  const fits = (value: number): boolean => longestPath(nodes, (step) => itemMs(step, value)) <= availableMs + SLACK_MS;
  if (fits(most)) return most;
  let [low, high] = [0, most];
  for (let i = 0; i < BISECTIONS && high - low > low * 1e-13; i++) {
    const middle = (low + high) / 2;
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}
