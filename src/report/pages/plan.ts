import {
  counted,
  formatCount,
  formatMs,
  formatMsBeside,
  formatShare,
  formatUsd,
  listed,
  UNKNOWN,
} from '../../core/format.js';
import type { FlowPlan, PlannedStep, PlanReport, PlanVerdict } from '../../core/reports/plan.js';
import { type Block, type Cell, facts, type Page, type Tone, table } from '../page.js';
import { percentilesText, sourcesBlock } from '../wording.js';

const TONES: Record<PlanVerdict, Tone> = {
  fits: 'good',
  tight: 'warn',
  open: 'warn',
  unproven: 'warn',
  infeasible: 'bad',
};

export function planPage({ flows, findings, design, input }: PlanReport): Page {
  return [
    ...flows.flatMap((flow): Block[] => [
      verdictOf(flow, findings.filter((finding) => finding.flow === flow.name && finding.severity === 'error').length),
      { type: 'histogram', bins: flow.histogram, budgetMs: flow.budgetMs },
      ...(flow.steps.length > 0 ? [planFacts(flow), stepTable(flow), rungTable(flow)] : []),
    ]),
    { type: 'findings', findings },
    ...(design || input ? [sourcesBlock(design, input)] : []),
  ];
}

function verdictOf(flow: FlowPlan, errors: number): Block {
  const { name, verdict } = flow;
  // A green label must not stand above a gate that fails for another reason.
  const isFailing = errors > 0 && verdict !== 'infeasible';
  const others = isFailing
    ? ` ${errors === 1 ? 'An error finding stands' : `${errors} error findings stand`} below.`
    : '';
  return {
    type: 'verdict',
    label: verdict?.toUpperCase() ?? 'NO BUDGET',
    tone: verdict && !isFailing ? TONES[verdict] : 'warn',
    text: `${name === 'all' ? '' : `${name}: `}${summaryOf(flow)}${others}`,
  };
}

function summaryOf({
  verdict,
  budgetMs,
  neededMs,
  percentile,
  predictedMs,
  withinBudget,
  steps,
  overheadMs,
}: FlowPlan): string {
  if (steps.length === 0 && !predictedMs)
    return `no steps to divide ${budgetMs === null ? 'a budget' : formatMs(budgetMs)} among.`;
  const needed =
    budgetMs === null ? formatMs(neededMs) : `${formatMsBeside(neededMs, budgetMs)} against ${formatMs(budgetMs)}`;
  if (predictedMs) {
    const share =
      withinBudget === null
        ? ''
        : ` ${withinBudget > 0.999 ? 'Over 99.9%' : formatShare(withinBudget)} of runs would be in time.`;
    return `p${percentile} would be ${needed}.${share}`;
  }
  const unknown = steps.filter(({ p95Ms }) => p95Ms === null);
  if (unknown.length === 0) return `the p95s${overheadMs ? ' and overhead' : ''} add up to ${needed}.`;
  if (verdict === null) return `no p95 is known for ${listed([...new Set(unknown.map(({ name }) => name))], 4)}.`;
  if (verdict === 'infeasible')
    return `what is known of the run already takes ${formatMs(neededMs)} of ${formatMs(budgetMs)}.`;
  const items = new Set(unknown.map(({ name, lineItemMs }) => `${name} to ${formatMs(lineItemMs)}`));
  return `${formatMs(budgetMs)} has room if you hold ${listed([...items], 4)} a call.`;
}

function planFacts(flow: FlowPlan): Block {
  const { predictedMs, calls, depth, sumP95Ms, percentile, overheadMs, perToolCallMs, ttftMs, costUsd, promises } =
    flow;
  const sum = predictedMs && sumP95Ms !== null ? `; the p95s add up to ${formatMs(sumP95Ms)}` : '';
  const each = Number(
    flow.perCallPercentile.toFixed(Math.max(1, Math.ceil(-Math.log10(100 - flow.perCallPercentile)))),
  );
  return facts([
    ['Predicted', predictedMs ? `${percentilesText(predictedMs)} (bars: of 1,000 runs)` : null],
    [
      'Failing',
      flow.failedShare && flow.failedShare >= 0.001
        ? `${formatShare(flow.failedShare)} of runs${flow.failingStep === null ? '' : `, most in ${flow.failingStep}`}`
        : null,
    ],
    [
      'Chain',
      `${counted(calls, 'call')}${calls < 2 ? '' : `, ${depth === calls ? 'all' : formatCount(depth)} in a row`}${sum}`,
    ],
    [
      'Tail',
      calls > 1
        ? `${formatShare(flow.tailProbability)} of runs have a call past its p95. For ${percentile}% of runs to have none past a limit, each call must hold it at p${each}`
        : null,
    ],
    ['Division', perToolCallMs ? `an equal share is ${formatMs(perToolCallMs)} a call` : null],
    ['Overhead', overheadMs ? `${formatMs(overheadMs)} a run` : null],
    ['Room for', roomText(flow)],
    [
      'TTFT',
      ttftMs === null ? null : `p${percentile} ${formatMs(ttftMs)} against ${formatMs(promises.ttft?.limit ?? null)}`,
    ],
    [
      'Cost',
      costUsd === null
        ? null
        : `${formatUsd(costUsd)} a run${promises.cost ? ` against ${formatUsd(promises.cost.limit)}` : ''}`,
    ],
    ['Assumed', flow.assumptions.join(' ')],
    ['To predict', predictedMs ? null : `give a p50 and a p95 for ${listed(flow.unpredictable, 4)}, or add --ledger`],
  ]);
}

function roomText({ loop, maxToolCalls }: FlowPlan): string | null {
  if (!loop || loop.maxTurns === null) return maxToolCalls ? `${counted(maxToolCalls, 'tool call')} in a row` : null;
  const turns = `${counted(loop.maxTurns, loop.isGroup ? 'turn' : 'call')} of ${listed(loop.steps, 3)} in a row`;
  return `${turns}; the design has ${timesText(loop.turns)}`;
}

function timesText({ p50, p95 }: PlannedStep['times']): string {
  return p50 === p95 ? formatCount(p50) : `${formatCount(p50)}–${formatCount(p95)}`;
}

function stepTable({ steps }: FlowPlan): Block {
  const p95Cell = ({ p95Ms, lineItemMs, holdsUpToMs }: PlannedStep): Cell =>
    p95Ms !== null && p95Ms > (holdsUpToMs ?? lineItemMs ?? p95Ms)
      ? { text: `▲ ${formatMs(p95Ms)}`, tone: 'bad' }
      : formatMs(p95Ms);
  const rows = steps.map((step) => [
    `${step.isParallel ? '∥ ' : ''}${step.name}`,
    step.kind,
    timesText(step.times),
    formatMs(step.p50Ms),
    p95Cell(step),
    `${step.isFixed ? 'fixed ' : ''}${formatMs(step.lineItemMs)}`,
    formatMs(step.holdsUpToMs),
    formatMs(step.ladder?.worstCaseMs ?? null),
  ]);
  return table(['step', 'kind', 'calls', 'p50', 'p95', 'line item', 'holds up to', 'worst case'], rows, 2);
}

function rungTable({ steps }: FlowPlan): Block {
  const rows = steps.flatMap(({ name, ladder }) =>
    (ladder?.rungs ?? []).map(({ provider, hitRate, timeoutMs, retries }, i): Cell[] => [
      `${name} › ${provider}`,
      formatShare(hitRate),
      timeoutMs === null ? { text: 'none', tone: 'bad' } : formatMs(timeoutMs),
      retries > 0 ? String(retries) : UNKNOWN,
      formatMs(ladder?.suggestedTimeoutsMs[i] ?? null),
    ]),
  );
  return table(['rung', 'hits', 'timeout', 'retries', 'to fill the line item'], rows);
}
