import { roundMs } from '../core/duration.js';
import { roundUsd } from '../core/format.js';
import type { FlowAnalysis, StepFigures } from '../core/reports/analyze.js';
import { compareWithBaseline } from './baseline/compare.js';
import { profileRuns } from './causes/slow-runs.js';
import { designOfRun } from './design-of-run.js';
import { measureChains } from './figures/chain.js';
import { measureGroups } from './figures/groups.js';
import { measureRuns } from './figures/run-figures.js';
import { measureScopes, scopeLimits } from './figures/scopes.js';
import { type FlowRuns, valuesOf } from './flows.js';
import { lineItemsByName } from './match-design.js';
import { fitModels, modelFigures } from './models/speeds.js';
import { type Coverage, measureOverTime } from './over-time.js';
import { meansOf, timeSharesOf } from './profile.js';
import { holdPromises } from './promises.js';
import { ladderOf } from './rungs.js';
import { type MeasuredStep, measureCalls } from './steps.js';
import { findTypicalRun } from './typical-run.js';
import { describeRun, findSlowestRuns } from './waterfall/describe-run.js';

const SLOWEST_RUNS = 3;

/** A flow's figures, and the measurements behind those of its steps. */
export interface MeasuredFlow {
  analysis: FlowAnalysis;
  steps: MeasuredStep[];
}

export function measureFlow(flowRuns: FlowRuns, coverage: Coverage | null, baseline?: FlowRuns): MeasuredFlow {
  const { flow, runs, counted, hasRuns } = flowRuns;
  const { steps, callMs } = measureCalls(flowRuns);
  const speeds = fitModels(flowRuns);
  const latenciesMs = valuesOf(runs.latencyMs, counted);
  const runFigures = hasRuns ? measureRuns(flowRuns, latenciesMs) : null;
  const promises = holdPromises(flowRuns);
  const { latency } = promises;
  const time = counted.length > 0 ? profileRuns(flowRuns, latenciesMs, speeds) : null;
  const timeShares = time && timeSharesOf(time.all);
  const { chain, tail } = measureChains(flowRuns, steps, callMs?.p95 ?? null);

  const typical = findTypicalRun(flowRuns);
  const usual = { steps: new Map(steps.map((step) => [step.code, step])), speeds };
  const scopes = measureScopes(flowRuns);
  const isInferred = flow.steps.length === 0 && flow.budgetMs !== undefined && typical !== null;
  const lineItemNamed = lineItemsByName(isInferred ? { ...flow, steps: designOfRun(runs, typical, steps) } : flow);
  const limits = scopeLimits(flowRuns, steps, scopes);
  const lineItemOf = (name: string): number | null => (limits.isForCalls(name) ? (lineItemNamed(name) ?? null) : null);
  const perCallMs = (depth: number): number => roundMs((flow.budgetMs ?? 0) / Math.max(1, depth));

  const firstToken =
    runFigures?.ttftMs && flow.ttftMs !== undefined
      ? measureOverTime(flowRuns, runs.ttftMs, flow.ttftMs, coverage)
      : null;
  const analysis: FlowAnalysis = {
    name: flow.name,
    budgetMs: flow.budgetMs ?? null,
    percentile: flow.percentile,
    verdict: latency?.verdict ?? null,
    promises,
    runs: runFigures,
    chain,
    tail,
    division: chain && latency && { perCallMs: { p50: perCallMs(chain.depth.p50), p95: perCallMs(chain.depth.p95) } },
    timeMs: time && meansOf(time.all).timeMs,
    slowRuns: time?.slowRuns ?? null,
    steps: steps.map((step) => stepFigures(step, lineItemOf(step.name), timeShares?.get(step.name) ?? null)),
    scopes: scopes.map((scope) => ({ ...scope, lineItemMs: limits.of(scope.name)?.budgetMs ?? null })),
    models: Array.from(speeds.values(), modelFigures),
    ...measureOverTime(flowRuns, runs.latencyMs, flow.budgetMs, coverage),
    ttftSlo: firstToken?.slo ?? null,
    ttftDrift: firstToken?.drift ?? null,
    ttftTrend: firstToken?.trend ?? null,
    groups: runs.rows.group && measureGroups(flowRuns, runs.rows.group),
    baseline: baseline ? compareWithBaseline({ flowRuns, steps, speeds }, baseline) : null,
    typicalRun: typical === null ? null : describeRun(runs, typical, usual),
    slowestRuns: findSlowestRuns(runs, counted, SLOWEST_RUNS).map((run) => describeRun(runs, run, usual)),
  };
  return { analysis, steps };
}

function stepFigures(step: MeasuredStep, lineItemMs: number | null, timeShare: number | null): StepFigures {
  const { name, kind, calls, failed, latencyMs, ttftMs, fallThroughMs, costUsd, rungs } = step;
  const ladder = ladderOf(rungs);
  const lastRungUsd = ladder.at(-1)?.costUsd;
  return {
    name,
    kind,
    calls,
    failed,
    latencyMs,
    ttftMs,
    inputTokens: step.inputTokens,
    outputTokens: step.outputTokens,
    lineItemMs,
    fallThroughMs,
    costUsd,
    savedUsd: lastRungUsd ? roundUsd(lastRungUsd - (costUsd ?? 0)) : null,
    isLadder: ladder.length > 0,
    timeShare,
    rungs: rungs
      .filter(({ code, attempts }) => code !== 0 || attempts > calls || rungs.length > 1)
      .map(({ provider, attempts, hitRate, latencyMs, timeoutMs, timedOut, costUsd }) => ({
        provider,
        attempts,
        hitRate,
        latencyMs,
        timeoutMs,
        timedOut,
        costUsd,
      })),
  };
}
