import { type DesignNode, type Flow, ONCE, type Step, stepsOf } from '../../core/design.js';
import { tidy } from '../../core/format.js';
import { namesOf } from '../../core/lists.js';
import type { FlowPlan, PlannedLoop, WaysOut } from '../../core/reports/plan.js';
import { longestPath } from '../../design/path.js';
import { leastWhole } from '../../stats/bisect.js';
import { addedUpMs, type FlowModel } from '../model/flow-model.js';
import { withTurns } from '../model/turns.js';
import { neededMs } from '../simulate/predict-runs.js';
import { confirmed, mostTurns } from './longest-loop.js';
import { fewerTokens } from './output-tokens.js';

const WIDEST = 256;

type Affordable = Pick<FlowPlan, 'loop' | 'maxToolCalls' | 'waysOut'>;
type ShorterChain = Pick<WaysOut, 'count' | 'parallelWidth'>;

const isTool = ({ kind }: Step): number => Number(kind === 'tool');
const isKnown = ({ p95Ms }: Step): boolean => p95Ms !== undefined;

/** How long a chain the budget affords, and for one that is too long the ways out. `runMs` is what the run needs now. */
export function findWaysOut(model: FlowModel, runMs: number, depth: number): Affordable {
  const { budgetMs, steps } = model.flow;
  const isOver = runMs > (budgetMs ?? runMs);
  if (budgetMs === undefined || !(isOver || stepsOf(steps).every(isKnown))) {
    return { loop: null, maxToolCalls: null, waysOut: null };
  }
  // Where the ledger's own runs are slower than their simulation, a way out must beat the budget by as much.
  const simulatedMs = isOver && model.measurements?.asRecorded ? neededMs(steps, model, 'search') : runMs;
  const targetMs = simulatedMs < 0.99 * runMs ? (budgetMs * simulatedMs) / runMs : budgetMs;
  const waysOut = (shorter: () => ShorterChain): WaysOut | null =>
    isOver ? { ...shorter(), ...fewerTokens(model, targetMs), budgetMs: roundUp(runMs) } : null;

  const nodes = flatten(steps);
  const node = mainLoop(nodes);
  const rest = nodes.filter((other) => other !== node);
  const loop = node ? planLoop(node, rest, model, targetMs, isOver) : null;
  if (!node || !loop || loop.maxTurns === null) {
    return {
      loop,
      maxToolCalls: averageToolCalls(model.flow, budgetMs),
      waysOut: waysOut(() => shorterChain(model, targetMs, Math.min(runMs, simulatedMs), depth)),
    };
  }
  const count = loop.maxTurns;
  return {
    loop,
    maxToolCalls: stepsOf([node]).some(isTool)
      ? longestPath([...rest, withTurns(node, count)], isTool)
      : averageToolCalls(model.flow, budgetMs),
    waysOut: waysOut(() => ({ count, parallelWidth: loopWidth(node, rest, count, model, targetMs) })),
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

function planLoop(
  node: DesignNode,
  rest: DesignNode[],
  model: FlowModel,
  budgetMs: number,
  isOver: boolean,
): PlannedLoop {
  const { times } = node;
  const fits = (turns: number): boolean => neededMs([...rest, withTurns(node, turns)], model) <= budgetMs;
  // The search draws fewer runs than the verdict did, and must not contradict it by a hair.
  const agreed = (most: number): number => {
    if (!isOver) return Math.max(most, times.p50 === times.p95 ? times.p95 : 0);
    return confirmed(Math.min(most + 1, times.p95 - 1), fits);
  };
  const turns = mostTurns(node, rest, model, budgetMs);
  return {
    steps: namesOf(stepsOf([node])),
    isGroup: node.type !== 'step',
    turns: times,
    maxTurns: turns === null ? null : agreed(turns),
  };
}

/** How many of the design's average tool calls fit, each at its p95, beside its other steps. */
function averageToolCalls(flow: Flow, budgetMs: number): number | null {
  const calls = longestPath(flow.steps, isTool);
  const toolsMs = longestPath(flow.steps, (step) => isTool(step) * (step.p95Ms ?? 0));
  if (toolsMs === 0 || stepsOf(flow.steps).some((step) => isTool(step) && !isKnown(step))) return null;
  const leftMs = budgetMs - (addedUpMs(flow.steps, flow) - toolsMs);
  return Math.max(0, Math.floor((leftMs * calls) / toolsMs + 1e-9));
}

/** The fewest turns of a loop to run at a time. */
function loopWidth(
  node: DesignNode,
  rest: DesignNode[],
  count: number,
  model: FlowModel,
  budgetMs: number,
): number | null {
  if (count === 0) return null;
  const { p50, p95 } = node.times;
  const narrowest = Math.ceil(p95 / count);
  return leastWidth(narrowest, Math.min(p95, Math.max(WIDEST, 2 * narrowest)), model, budgetMs, (width) => [
    ...rest,
    {
      type: 'parallel',
      times: { p50: Math.ceil(p50 / width), p95: Math.ceil(p95 / width) },
      children: Array.from({ length: width }, () => withTurns(node, 1)),
    },
  ]);
}

/** The slowest of several calls is slower than one, so each width is predicted. Null if none is enough. */
function leastWidth(
  narrowest: number,
  widest: number,
  model: FlowModel,
  budgetMs: number,
  nodesAt: (width: number) => DesignNode[],
): number | null {
  const fits = (width: number, precision: 'full' | 'search' = 'search'): boolean =>
    neededMs(nodesAt(width), model, precision) <= budgetMs;
  const found = fits(narrowest) ? narrowest : leastWhole(narrowest + 1, widest + 1, fits);
  return [found, found + 1, 2 * found].find((width) => width <= widest && fits(width, 'full')) ?? null;
}

/** Without a loop to cut, the calls that are kept may be the slowest. */
function shorterChain(model: FlowModel, budgetMs: number, runMs: number, depth: number): ShorterChain {
  const { flow } = model;
  const { overheadMs = 0, steps } = flow;
  const share = Math.max(0, budgetMs - overheadMs) / Math.max(runMs - overheadMs, Number.MIN_VALUE);
  const isOneTooSlow = stepsOf(steps).some(({ p95Ms = 0 }) => overheadMs + p95Ms > budgetMs);
  const most = isOneTooSlow ? 0 : Math.max(0, Math.min(depth - 1, Math.floor(depth * share + 1e-9)));
  if (most === 0) return { count: 0, parallelWidth: null };
  const chain = stagesOf(steps, flow);
  const slowest = slowestFirst(chain, flow);
  const fits = (calls: number, precision: 'full' | 'search'): boolean =>
    neededMs(slowest.slice(0, calls), model, precision) <= budgetMs;
  const count = confirmed(leastWhole(1, most + 1, (calls) => !fits(calls, 'search')) - 1, (calls) =>
    fits(calls, 'full'),
  );
  if (count === 0) return { count, parallelWidth: null };
  return {
    count,
    parallelWidth: leastWidth(Math.ceil(depth / count), depth, model, budgetMs, (width) => atATime(chain, width)),
  };
}

function slowestFirst(nodes: readonly DesignNode[], flow: Flow): DesignNode[] {
  const timed = nodes.map((node) => ({ node, ms: addedUpMs([node], flow) }));
  return timed.sort((a, b) => b.ms - a.ms).map(({ node }) => node);
}

/** The calls of the longest path, one entry each. Single calls side by side stay together. */
function stagesOf(nodes: readonly DesignNode[], flow: Flow): DesignNode[] {
  return nodes.flatMap((node) => {
    let turn = [withTurns(node, 1)];
    if (node.type !== 'step' && longestPath(turn, () => 1) > 1)
      turn = stagesOf(node.type === 'sequence' ? node.children : slowestFirst(node.children, flow).slice(0, 1), flow);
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
  return tidy(Math.ceil(ms / unit - 1e-9) * unit);
}
