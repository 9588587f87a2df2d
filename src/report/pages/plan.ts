import type { Finding } from '../../core/finding.js';
import { counted, formatCount, formatMs, formatShare, formatUsd, listed, UNKNOWN } from '../../core/format.js';
import { groupBy } from '../../core/lists.js';
import type { FlowPlan, PlannedRung, PlannedStep, PlanReport } from '../../core/reports/plan.js';
import { type Block, type Cell, facts, muted, type Page, table } from '../page.js';
import { countRangeText, markedOver, percentilesText, sourcesBlock } from '../wording.js';
import { gatewayVerdict, planVerdict, spentMs } from './plan-lead.js';

/** A longer table keeps the steps at fault and those that take the most time. */
const MOST_STEPS_SHOWN = 12;

const GATEWAY_NOTE =
  "The worst case has every attempt time out, with LiteLLM's waits before retries at their longest. " +
  'Where two fixes name one model group, take the shorter timeout.';

export function planPage({ flows, findings, design, input, isGateway }: PlanReport): Page {
  const byFlow = groupBy(findings, ({ flow }) => flow);
  const own = ({ name }: FlowPlan): Finding[] => byFlow.get(name) ?? [];
  const hasHiddenTime = findings.some(({ id, severity }) => id === 'unread-setting' && severity === 'error');
  const body: Page = isGateway
    ? [...flows.map((flow) => gatewayVerdict(flow, hasHiddenTime)), gatewayTable(flows), muted(GATEWAY_NOTE)]
    : flows.flatMap((flow): Block[] => [
        planVerdict(flow, own(flow)),
        { type: 'histogram', bins: flow.histogram, budgetMs: flow.budgetMs },
        ...(flow.steps.length > 0
          ? [planFacts(flow), ...stepTables(flow, new Set(own(flow).map(({ step }) => step)))]
          : []),
      ]);
  return [...body, { type: 'findings', findings }, ...(design || input ? [sourcesBlock(design, input)] : [])];
}

function planFacts(flow: FlowPlan): Block {
  const { predictedMs, percentile, overheadMs, perToolCallMs, ttftMs, costUsd, promises, worstCaseMs } = flow;
  const costLimit = promises.cost ? ` against ${formatUsd(promises.cost.limit)}` : '';
  const hasUnknown = flow.steps.some(({ p95Ms }) => p95Ms === null);
  return facts([
    [
      'Predicted',
      predictedMs && `${percentilesText(predictedMs)}${flow.histogram.length > 1 ? ' (bars: of 1,000 runs)' : ''}`,
    ],
    ['Failing', failingText(flow)],
    [
      'First token',
      ttftMs === null ? null : `p${percentile} ${formatMs(ttftMs)} against ${formatMs(promises.ttft?.limit ?? null)}`,
    ],
    ['Cost', costUsd === null ? null : `${formatUsd(costUsd)} a run${costLimit}`],
    [
      'Worst case',
      worstCaseMs === null
        ? null
        : `${formatMs(worstCaseMs)}${worstCaseMs === flow.deadlineMs ? ', the deadline' : ', if every attempt times out'}`,
    ],
    ['Calls', callsText(flow)],
    ['Tail', tailText(flow)],
    ['Division', perToolCallMs && hasUnknown ? `an equal share is ${formatMs(perToolCallMs)} a call` : null],
    ['Overhead', overheadMs ? `${formatMs(overheadMs)} a run between calls` : null],
    ['Time for', affordableText(flow)],
    ['Assumed', flow.assumptions.join(' ')],
    ['To predict', predictedMs ? null : `give a p50 and a p95 for ${listed(flow.unpredictable, 4)}, or add --ledger`],
  ]);
}

function failingText({ failedShare, failingStep, pastDeadline }: FlowPlan): string | null {
  if (failedShare === null || failedShare < 0.001) return null;
  const atDeadline = pastDeadline ? ', most at the deadline' : '';
  return `${formatShare(failedShare)} of runs${failingStep === null ? atDeadline : `, most in ${failingStep}`}`;
}

function callsText({ calls, depth, predictedMs, sumP95Ms }: FlowPlan): string | null {
  if (calls < 2) return null;
  const sum = predictedMs && sumP95Ms !== null ? `; their p95s add up to ${formatMs(sumP95Ms)}` : '';
  return `${formatCount(calls)}, ${depth === calls ? 'all' : formatCount(depth)} in a row${sum}`;
}

function tailText({ calls, tailProbability, perCallPercentile, percentile }: FlowPlan): string | null {
  if (calls < 2) return null;
  const each = Number(perCallPercentile.toFixed(Math.max(1, Math.ceil(-Math.log10(100 - perCallPercentile)))));
  return `${formatShare(tailProbability)} of runs have a call past its p95; ${formatShare(1 - percentile / 100)} have one past its p${each}`;
}

function affordableText({ loop, maxToolCalls }: FlowPlan): string | null {
  if (!loop || loop.maxTurns === null) return maxToolCalls ? `${counted(maxToolCalls, 'tool call')} in a row` : null;
  const turns = `${counted(loop.maxTurns, loop.isGroup ? 'turn' : 'call')} of ${listed(loop.steps, 3)} in a row`;
  return `${turns}; the design has ${countRangeText(loop.turns)}`;
}

/** `blamed` has the steps that findings name. */
function stepTables({ steps, scopes }: FlowPlan, blamed: Set<string | undefined>): Block[] {
  const isBlamed = ({ name }: PlannedStep): number => Number(blamed.has(name));
  const kept = new Set(
    steps
      .toSorted((a, b) => isBlamed(b) - isBlamed(a) || spentMs(b) - spentMs(a))
      .slice(0, steps.length > MOST_STEPS_SHOWN + 1 ? MOST_STEPS_SHOWN : undefined),
  );
  const shown = steps.filter((step) => kept.has(step));
  const rows = [
    ...shown.map((step) => [
      `${step.isParallel ? '∥ ' : ''}${step.name}`,
      step.kind,
      countRangeText(step.times),
      formatMs(step.p50Ms),
      markedOver(step.p95Ms, step.holdsUpToMs ?? step.lineItemMs),
      `${step.isFixed ? 'fixed ' : ''}${formatMs(step.lineItemMs)}`,
      formatMs(step.holdsUpToMs),
      formatMs(step.worstCaseMs),
    ]),
    ...scopes.map(({ name, p95Ms, lineItemMs }) => [
      name,
      'scope',
      UNKNOWN,
      UNKNOWN,
      markedOver(p95Ms, lineItemMs),
      `fixed ${formatMs(lineItemMs)}`,
      UNKNOWN,
      UNKNOWN,
    ]),
  ];
  const notes = [
    shown.length < steps.length &&
      `${counted(steps.length - shown.length, 'more step')} are left out; the JSON report has them all.`,
    rows.some((row) => typeof row[4] !== 'string') && '▲ is more than the step may take.',
    shown.some(({ isParallel }) => isParallel) && '∥ runs beside other steps.',
    shown.some(({ holdsUpToMs }) => holdsUpToMs !== null) &&
      'The budget is kept while each p95 stays under what it "holds up to".',
  ].filter(Boolean);
  const rungs = shown.flatMap(({ name, ladder }) =>
    (ladder?.rungs ?? []).map((rung, i) => [
      `${name} › ${rung.provider}`,
      formatShare(rung.hitRate),
      formatMs(rung.p95Ms),
      ...limitCells(rung),
      formatMs(ladder?.advice?.timeoutsMs[i] ?? null),
    ]),
  );
  return [
    table(['step', 'kind', 'calls', 'p50', 'p95', 'line item', 'holds up to', 'worst case'], rows, 2),
    ...(notes.length > 0 ? [muted(notes.join(' '))] : []),
    table(['rung', 'answers', 'p95', ...LIMIT_HEADS, 'suggested'], rungs),
  ];
}

const LIMIT_HEADS = ['timeout', 'first token', 'hedge', 'retries'];

function limitCells({ timeoutMs, firstTokenTimeoutMs, hedgeMs, retries }: PlannedRung): Cell[] {
  return [
    timeoutMs === null ? { text: 'none', tone: 'bad' } : formatMs(timeoutMs),
    formatMs(firstTokenTimeoutMs),
    formatMs(hedgeMs),
    retries > 0 ? String(retries) : UNKNOWN,
  ];
}

function gatewayTable(flows: readonly FlowPlan[]): Block {
  const rungs = new Map(
    flows.flatMap(({ steps }) => steps[0].ladder?.rungs ?? []).map((rung) => [rung.provider, rung]),
  );
  const rows = [...rungs.values()].map((rung) => [rung.provider, ...limitCells(rung), formatMs(rung.worstCaseMs)]);
  return table(['model group', ...LIMIT_HEADS, 'worst case alone'], rows);
}
