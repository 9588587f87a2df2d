import type { FlowRuns } from '../analysis/flows.js';
import { meansOf, profileOf } from '../analysis/profile.js';
import { ladderOf, type MeasuredRung } from '../analysis/rungs.js';
import { type MeasuredStep, measureSteps } from '../analysis/steps.js';
import { designOfRun, findTypicalRun } from '../analysis/typical-run.js';
import { type DesignNode, type Flow, type Ladder, ONCE, type Step, stepsOf } from '../core/design.js';
import { MOST_RUNGS } from '../design/limits.js';
import { callsPerRun } from '../plan/measured/calls-per-run.js';
import { LogNormal } from '../stats/distribution.js';
import { withAlternatives } from './alternatives.js';
import { withLongCallApart } from './long-call.js';

/** Less time than this share of a run between calls is not worth a line. */
const NOTABLE_SHARE = 0.01;

/** A flow as the ledger shows it: its typical run, with loops as long as they were. The promises stay the user's. */
export function flowOfLedger(flowRuns: FlowRuns): Flow {
  const { flow, runs } = flowRuns;
  const measured = measureSteps(flowRuns).filter(({ latencyMs }) => latencyMs);
  const typical = findTypicalRun(flowRuns);
  const nodes = typical === null ? [] : designOfRun(runs, typical, measured).flatMap(pruned);
  const placed = stepsOf(nodes);
  const counts = callsPerRun(flowRuns, measured);
  for (const [i, step] of measured.entries()) {
    const { p50, p95 } = counts.get(step.code) ?? ONCE;
    const times = { p50, p95 };
    const alike = placed.filter(({ name }) => name === step.name);
    if (alike.length === 1 && nodes.includes(alike[0]) && times.p95 > 0) alike[0].times = times;
    if (alike.length === 0 && times.p95 > 0) {
      alike.push({ type: 'step', kind: step.kind, name: step.name, times });
      const later = new Set(measured.slice(i + 1).map(({ name }) => name));
      const next = nodes.findIndex((node) => stepsOf([node]).every(({ name }) => later.has(name)));
      nodes.splice(next < 0 ? nodes.length : next, 0, alike[0]);
    }
    const figures = figuresOf(step, step.rungs);
    for (const node of alike) Object.assign(node, figures);
    const at = alike.length === 1 ? nodes.indexOf(alike[0]) : -1;
    if (at >= 0) nodes.splice(at, 1, ...withLongCallApart(alike[0], step.code, flowRuns));
  }
  return { ...flow, steps: withAlternatives(nodes, flowRuns), overheadMs: flow.overheadMs ?? overheadOf(flowRuns) };
}

/** Without the groups that failures without a measurement leave empty. */
function pruned(node: DesignNode): DesignNode[] {
  if (node.type === 'step') return [node];
  const children = node.children.flatMap(pruned);
  return children.length > 1 ? [{ ...node, children }] : children;
}

function figuresOf(step: MeasuredStep, rungs: MeasuredRung[]): Partial<Step> {
  const usd = rungs.reduce((total, { costUsd, attempts }) => total + (costUsd ?? 0) * attempts, 0);
  const ladder = ladderFor(step.name, ladderOf(rungs).slice(0, MOST_RUNGS));
  return {
    ...latencyOf(step),
    ttftMs: step.kind === 'model' && step.ttftMs?.p95 ? { p95: step.ttftMs.p95 } : undefined,
    costUsd: usd > 0 ? usd / step.calls : undefined,
    ladder,
  };
}

/** A log-normal cannot have a median of zero. */
function latencyOf({ latencyMs }: Pick<MeasuredStep, 'latencyMs'>): Pick<Step, 'p50Ms' | 'p95Ms'> {
  return latencyMs ? { p50Ms: latencyMs.p50 || Math.min(1, latencyMs.p95), p95Ms: latencyMs.p95 } : {};
}

function ladderFor(name: string, rungs: MeasuredRung[]): Ladder | undefined {
  // Timeouts that the ledger does not record cannot be written down, and a ladder without them is a fault.
  if (rungs.length === 0 || rungs.some(({ timeoutMs }) => timeoutMs === null)) return undefined;
  return {
    name,
    rungs: rungs.map((rung) => ({
      provider: rung.provider,
      timeoutMs: rung.timeoutMs ?? undefined,
      hitRate: hitRateOf(rung),
      costUsd: rung.costUsd ?? undefined,
      ...latencyOf(rung),
    })),
  };
}

/** The rate at which a log-normal of the rung's p50 and p95, cut at its timeout, answers as often as the rung did. */
function hitRateOf(rung: MeasuredRung): number {
  const { p50Ms = 0, p95Ms = 0 } = latencyOf(rung);
  const late = rung.timeoutMs === null ? 0 : new LogNormal(p50Ms, p95Ms).shareAbove(rung.timeoutMs);
  return late < 1 ? Math.min(1, rung.hitRate / (1 - late)) : rung.hitRate;
}

/** The mean time of a run in which no call is running, if it is notable. */
export function overheadOf({ runs, counted }: FlowRuns): number | undefined {
  if (counted.length === 0) return undefined;
  const profile = profileOf(runs, counted);
  const { overhead } = meansOf(profile).timeMs;
  return overhead * profile.runs > NOTABLE_SHARE * profile.latencyMs ? overhead : undefined;
}
