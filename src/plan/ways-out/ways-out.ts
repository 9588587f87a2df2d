import { type DesignNode, type Flow, ONCE, type Step, stepsOf } from '../../core/design.js';
import type { FlowPlan, PlannedLoop, WaysOut } from '../../core/reports/plan.js';
import { longestPath } from '../../design/path.js';
import { leastWhole } from '../../stats/binomial.js';
import { addedUpMs, FEW_RUNS, type FlowModel, neededMs } from '../model/flow-model.js';
import { runsFor } from '../simulate/predict-runs.js';
import { mostTurns, withTurns } from './longest-loop.js';

const WIDEST = 256;
/** A loop longer than this is not simulated whole for each width. */
const LONG_LOOP = 200;

type Affordable = Pick<FlowPlan, 'loop' | 'maxToolCalls' | 'waysOut'>;

const isTool = ({ kind }: Step): number => Number(kind === 'tool');
const isKnown = ({ p95Ms }: Step): boolean => p95Ms !== undefined;

/** How long a chain the budget affords, and for one that is too long the ways out. */
export function findWaysOut(model: FlowModel, runMs: number, depth: number): Affordable {
  const { budgetMs, steps } = model.flow;
  const isOver = runMs > (budgetMs ?? runMs);
  if (budgetMs === undefined || !(isOver || stepsOf(steps).every(isKnown))) {
    return { loop: null, maxToolCalls: null, waysOut: null };
  }
  const nodes = flatten(steps);
  const node = mainLoop(nodes);
  const rest = nodes.filter((other) => other !== node);
  const loop = node ? loopOf(node, mostTurns(node, rest, model, budgetMs), isOver) : null;
  if (!node || !loop || loop.maxTurns === null) {
    const waysOut = isOver ? shorterChain(model, budgetMs, runMs, depth) : null;
    return { loop, maxToolCalls: averageToolCalls(model, budgetMs), waysOut };
  }
  const count = loop.maxTurns;
  return {
    loop,
    maxToolCalls: stepsOf([node]).some(isTool)
      ? longestPath([...rest, withTurns(node, count)], isTool)
      : averageToolCalls(model, budgetMs),
    waysOut: isOver
      ? { count, parallelWidth: leastWidth(node, rest, count, model, budgetMs), budgetMs: roundUp(runMs) }
      : null,
  };
}

function flatten(nodes: readonly DesignNode[]): DesignNode[] {
  return nodes.flatMap((node) =>
    node.type === 'sequence' && node.times.p50 === 1 && node.times.p95 === 1 ? flatten(node.children) : [node],
  );
}

/** The repeated node that takes longest, those with tools first; without one, a run's only tool step. */
function mainLoop(nodes: readonly DesignNode[]): DesignNode | undefined {
  const timeOf = (node: DesignNode): number => longestPath([node], ({ p95Ms = 0 }) => p95Ms);
  const hasTools = (node: DesignNode): boolean => stepsOf([node]).some(isTool);
  const known = nodes.filter((node) => stepsOf([node]).every(isKnown) && timeOf(node) > 0);
  const loops = known
    .filter(({ times }) => times.p95 > 1)
    .sort((a, b) => Number(hasTools(b)) - Number(hasTools(a)) || timeOf(b) - timeOf(a));
  return loops.at(0) ?? (stepsOf(nodes).filter(isTool).length === 1 ? known.find(hasTools) : undefined);
}

function loopOf(node: DesignNode, turns: number | null, isOver: boolean): PlannedLoop {
  const { times } = node;
  // The search draws fewer runs than the verdict did, and must not contradict it by a hair.
  const agreed = (most: number): number =>
    isOver ? Math.min(most, times.p95 - 1) : Math.max(most, times.p50 === times.p95 ? times.p95 : 0);
  return {
    steps: [...new Set(stepsOf([node]).map(({ name }) => name))],
    isGroup: node.type !== 'step',
    turns: times,
    maxTurns: turns === null ? null : agreed(turns),
  };
}

/** How many of the design's average tool calls fit, each at its p95, beside its other steps. */
function averageToolCalls({ flow }: FlowModel, budgetMs: number): number | null {
  const calls = longestPath(flow.steps, isTool);
  const toolsMs = longestPath(flow.steps, (step) => isTool(step) * (step.p95Ms ?? 0));
  if (toolsMs === 0 || stepsOf(flow.steps).some((step) => isTool(step) && !isKnown(step))) return null;
  const leftMs = budgetMs - (addedUpMs(flow.steps, flow) - toolsMs);
  return Math.max(0, Math.floor((leftMs * calls) / toolsMs + 1e-9));
}

/** The fewest turns to run at a time. The slowest of several is slower than one, so each width is predicted. */
function leastWidth(
  node: DesignNode,
  rest: DesignNode[],
  count: number,
  model: FlowModel,
  budgetMs: number,
): number | null {
  if (count === 0) return null;
  const { p50, p95 } = node.times;
  const fits = (width: number): boolean => {
    const children = Array.from({ length: width }, () => ({ ...node, times: ONCE }));
    const times = { p50: Math.ceil(p50 / width), p95: Math.ceil(p95 / width) };
    const group: DesignNode = { type: 'parallel', times, children };
    if (p95 > LONG_LOOP) return (mostTurns(group, rest, model, budgetMs) ?? 0) >= times.p95;
    const nodes = [...rest, group];
    return neededMs(nodes, model, Math.min(FEW_RUNS, runsFor(nodes))) <= budgetMs;
  };
  const narrowest = Math.ceil(p95 / count);
  if (fits(narrowest)) return narrowest;
  const widest = Math.min(p95, Math.max(WIDEST, 2 * narrowest));
  const width = leastWhole(narrowest + 1, widest + 1, fits);
  return width <= widest ? width : null;
}

/** Without a loop to cut, the calls that are kept may be the slowest. Those of a very long chain are taken as alike. */
function shorterChain(model: FlowModel, budgetMs: number, runMs: number, depth: number): WaysOut {
  const { flow } = model;
  const { overheadMs = 0, steps } = flow;
  const share = Math.max(0, budgetMs - overheadMs) / Math.max(runMs - overheadMs, Number.MIN_VALUE);
  const isOneTooSlow = stepsOf(steps).some(({ p95Ms = 0 }) => overheadMs + p95Ms > budgetMs);
  const most = isOneTooSlow ? 0 : Math.max(0, Math.min(depth - 1, Math.floor(depth * share + 1e-9)));
  const chain = longestPath(steps, () => 1) > LONG_LOOP ? [] : stagesOf(steps, flow);
  const slowest = chain.toSorted((a, b) => addedUpMs([b], flow) - addedUpMs([a], flow));
  const fits = (nodes: DesignNode[]): boolean =>
    nodes.length === 0 || neededMs(nodes, model, Math.min(FEW_RUNS, runsFor(nodes))) <= budgetMs;
  const count = leastWhole(1, most + 1, (calls) => !fits(slowest.slice(0, calls))) - 1;
  const width =
    count === 0 ? depth + 1 : leastWhole(Math.ceil(depth / count), depth + 1, (calls) => fits(atATime(chain, calls)));
  return { count, parallelWidth: width <= depth ? width : null, budgetMs: roundUp(runMs) };
}

/** The calls of the longest path, one entry each. Single calls side by side stay together. */
function stagesOf(nodes: readonly DesignNode[], flow: Flow): DesignNode[] {
  return nodes.flatMap((node) => {
    const once = withTurns(node, 1);
    let turn = [once];
    if (node.type !== 'step' && longestPath([once], () => 1) > 1) {
      const longest = node.children.toSorted((a, b) => addedUpMs([b], flow) - addedUpMs([a], flow)).slice(0, 1);
      turn = stagesOf(node.type === 'sequence' ? node.children : longest, flow);
    }
    return Array.from({ length: node.times.p95 }, () => turn).flat();
  });
}

function atATime(chain: readonly DesignNode[], width: number): DesignNode[] {
  return Array.from({ length: Math.ceil(chain.length / width) }, (_, i) => ({
    type: 'parallel',
    times: ONCE,
    children: chain.slice(i * width, (i + 1) * width),
  }));
}

/** Up to three digits, so that the budget that is shown is enough. */
function roundUp(ms: number): number {
  const unit = ms >= 119_500 ? 1000 * (ms >= 3_600_000 ? 60 : 1) : 10 ** (Math.floor(Math.log10(ms)) - 2);
  return Number((Math.ceil(ms / unit - 1e-9) * unit).toPrecision(12));
}
