import { measureChains } from '../../analysis/figures/chain.js';
import { type FlowRuns, valuesOf } from '../../analysis/flows.js';
import { foldName } from '../../analysis/match-design.js';
import { holdTo, meanCostUsd } from '../../analysis/promises.js';
import { type DesignNode, type Flow, stepsOf } from '../../core/design.js';
import { roundMs } from '../../core/duration.js';
import { percentileOf } from '../../stats/percentile.js';

/** The figures of a flow whose design is the ledger itself. Its runs need no predicting. */
export interface AsRecorded {
  runsMs: Float64Array;
  /** Those that the budget is held against: the successful alone, if quick failures flatter the whole. */
  judgedMs: Float64Array;
  /** At the promised percentile. */
  ttftMs: number | null;
  /** Null where the design has prices of its own. */
  costUsd: number | null;
  calls: number;
  depth: number;
}

/** Null if the design changes anything that bears on latency. `own` is the flow as the ledger shows it. */
export function asRecorded(flowRuns: FlowRuns, flow: Flow, own: Flow): AsRecorded | null {
  if (JSON.stringify(flow.steps.map(shapeOf)) !== JSON.stringify(own.steps.map(shapeOf))) return null;
  const { chain } = measureChains(flowRuns, [], null);
  if (!chain) return null;
  const { runs, counted, successful } = flowRuns;
  // `init` rounds the overhead to a millisecond.
  const addedMs = Math.max(0, Math.trunc((flow.overheadMs ?? 0) - (own.overheadMs ?? 0)));
  const valuesIn = (column: Float64Array, selected: Int32Array): Float64Array =>
    valuesOf(column, selected).map((ms) => ms + addedMs);
  const judged = (column: Float64Array, limitMs?: number): Float64Array =>
    valuesIn(column, holdTo(flowRuns, column, limitMs && limitMs - addedMs)?.successfulOnly ? successful : counted);
  const tokensMs = runs.rows.ttftMs && judged(runs.ttftMs, flow.ttftMs);
  return {
    runsMs: valuesIn(runs.latencyMs, counted),
    judgedMs: judged(runs.latencyMs, flow.budgetMs),
    ttftMs: tokensMs?.length ? roundMs(percentileOf(tokensMs, flow.percentile)) : null,
    costUsd: hasSamePrices(flow, own) ? meanCostUsd(flowRuns) : null,
    calls: chain.calls.p95,
    depth: chain.depth.p95,
  };
}

function shapeOf(node: DesignNode): unknown[] {
  const { p50, p95 } = node.times;
  if (node.type !== 'step') return [node.type, p50, p95, node.children.map(shapeOf)];
  const rungs = node.ladder?.rungs ?? [];
  const limits = [node, ...rungs].map(({ timeoutMs, firstTokenTimeoutMs, hedgeMs, retries = 0, backoffMs }) => [
    timeoutMs,
    firstTokenTimeoutMs,
    hedgeMs,
    retries,
    retries && backoffMs,
  ]);
  return [foldName(node.name), p50, p95, limits, rungs.map(({ provider }) => foldName(provider))];
}

/** To the three digits that `init` writes. */
function hasSamePrices(flow: Flow, own: Flow): boolean {
  const [stated, measured] = [flow, own].map(({ steps }) =>
    stepsOf(steps).flatMap((step) =>
      [step, ...(step.ladder?.rungs ?? [])].map(({ costUsd }) => costUsd?.toPrecision(3)),
    ),
  );
  return stated.every((price, i) => price === undefined || price === measured[i]);
}
