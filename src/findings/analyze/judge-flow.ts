import { chainAtMediansMs } from '../../analysis/chain.js';
import type { FlowRuns } from '../../analysis/flows.js';
import { matchDesign } from '../../analysis/match-design.js';
import type { MeasuredFlow } from '../../analysis/measure-flow.js';
import { isSummed } from '../../analysis/promises.js';
import { verdictOf } from '../../checks/verdict.js';
import { locationOf } from '../../core/call-table.js';
import { stepsOf } from '../../core/design.js';
import type { Finding } from '../../core/finding.js';
import { RunOutcome } from '../../core/run-table.js';
import { LADDER_RULES } from '../ladder/rules.js';
import { noBudget } from '../no-budget.js';
import { judge } from '../rule.js';
import { SLO_RULES } from '../slo/rules.js';
import type { AnalyzeFigures, StepEvidence } from './figures.js';
import { laddersOf } from './ladders.js';
import { ANALYZE_RULES } from './rules.js';

export interface Circumstances {
  ledgerFlows: string[];
  hasBaseline: boolean;
  isGate: boolean;
}

export function judgeFlow(flowRuns: FlowRuns, measured: MeasuredFlow, circumstances: Circumstances): Finding[] {
  const figures = figuresOf(flowRuns, measured, circumstances);
  const { flow, slo, drift, ttftSlo, ttftDrift, hasBaseline } = figures;
  const { name, locations } = flow;
  const promises = [flow.budgetMs, flow.ttftMs, flow.costUsd, ...stepsOf(flow.steps).map(({ budgetMs }) => budgetMs)];
  const isPromised = promises.some((promise) => promise !== undefined);
  if (!figures.hasRows) return isPromised ? judge(ANALYZE_RULES, figures, name) : [];
  return [
    ...judge(ANALYZE_RULES, figures, name),
    ...laddersOf(figures).flatMap((ladder) => judge(LADDER_RULES, ladder, name)),
    ...judge(SLO_RULES, { limitMs: figures.budgetMs, slo, drift, location: locations.budget }, name),
    ...judge(
      SLO_RULES,
      { promise: 'ttft', limitMs: flow.ttftMs ?? null, slo: ttftSlo, drift: ttftDrift, location: locations.ttft },
      name,
    ),
    ...judge([noBudget], { isChecked: isPromised || hasBaseline, isGate: circumstances.isGate }, name),
  ];
}

function figuresOf(
  flowRuns: FlowRuns,
  measured: MeasuredFlow,
  { ledgerFlows, hasBaseline }: Circumstances,
): AnalyzeFigures {
  const { flow, runs, counted, included, hasRuns } = flowRuns;
  const { analysis } = measured;
  const match = matchDesign(flow, runs.rows);
  const loose =
    included.length === counted.length ? [] : included.filter((run) => runs.outcome[run] === RunOutcome.Loose);
  const isUnproven = analysis.verdict === 'unproven' || analysis.promises.ttft?.verdict === 'unproven';
  return {
    ...analysis,
    flow,
    ledgerFlows,
    hasBaseline,
    hasRows: hasRuns || included.length > 0,
    recordsTimeouts: runs.rows.timeoutMs !== null,
    steps: analysis.steps.map(
      (step, i): StepEvidence => ({
        ...step,
        designed: match.stepNamed(step.name),
        rungs: measured.steps[i].rungs.map((rung) => ({
          ...rung,
          overrunLocation: rung.worstOverrun ? locationOf(runs.rows, rung.worstOverrun.row) : undefined,
        })),
      }),
    ),
    endedRuns: included.length - loose.length,
    summedRuns: isUnproven ? counted.filter((run) => isSummed(flowRuns, run)).length : 0,
    lateCancels: lateCancels(flowRuns, measured),
    chainAtMediansMs: analysis.verdict === 'over' ? chainAtMediansMs(flowRuns, measured.steps) : null,
    looseCalls: looseCalls(flowRuns, loose),
  };
}

function lateCancels({ runs, cancelled, flow }: FlowRuns, { analysis: { promises } }: MeasuredFlow): number {
  if (!promises.latency) return 0;
  const { over, runs: count, limitMs } = promises.latency;
  const late = cancelled.filter((run) => runs.latencyMs[run] > limitMs).length;
  return verdictOf(over + late, count + late, flow.percentile) === verdictOf(over, count, flow.percentile) ? 0 : late;
}

function looseCalls({ runs: { firstCall, calls } }: FlowRuns, loose: Iterable<number>): AnalyzeFigures['looseCalls'] {
  let [count, longestMs] = [0, 0];
  for (const run of loose) {
    count += firstCall[run + 1] - firstCall[run];
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++)
      longestMs = Math.max(longestMs, calls.latencyMs[call] || 0);
  }
  return { count, longestMs };
}
