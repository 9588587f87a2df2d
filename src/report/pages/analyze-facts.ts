import { causeText } from '../../core/causes.js';
import { counted, formatCount, formatMs, formatShare, formatUsd, listed } from '../../core/format.js';
import type { FlowAnalysis, RunFigures, TimeParts, TrendPoint } from '../../core/reports/analyze.js';
import { accountText, reasonsText } from '../../core/unmeasured.js';
import { sparkline } from '../bars.js';
import { type Block, facts } from '../page.js';
import { intervalText, percentilesText } from '../wording.js';
import { driftText, sloText } from './slo.js';

const BASIS_TEXTS = { record: 'by their own record', clock: 'first start to last end', sum: 'calls added up' };

/** What the runs of a flow look like, a line for each thing that the ledger can tell. */
export function runFacts(flow: FlowAnalysis): Block {
  const { runs, chain, timeMs, slowRuns, slowestRuns, promises } = flow;
  if (!runs) return facts([]);
  const isChain = chain !== null && chain.calls.p99 > 1;
  const hasParts = timeMs !== null && flow.steps.length > 0 && Object.values(timeMs).filter(Boolean).length > 1;
  const against = (limit: string | undefined): string => (limit ? `, against ${limit}` : '');
  return facts([
    ['Runs', runsText(runs, flow.budgetMs !== null)],
    ['Latency', runs.count > 1 ? latencyText(runs) : null],
    [
      'TTFT',
      runs.ttftMs &&
        percentilesText(runs.ttftMs) + against(promises.ttft ? formatMs(promises.ttft.limitMs) : undefined),
    ],
    [
      'Cost',
      runs.costUsd || promises.cost
        ? `${formatUsd(runs.costUsd)} a run${against(promises.cost ? formatUsd(promises.cost.limitUsd) : undefined)}`
        : null,
    ],
    ['Chain', isChain ? chainText(flow) : null],
    ['Tail', isChain && runs.count >= 20 ? tailText(flow) : null],
    ['Time', hasParts ? `${partsText(timeMs)} a run` : null],
    ['Slow runs', slowRuns && runs.count >= 10 && isChain ? slowText(flow, hasParts) : null],
    [
      'Slowest',
      runs.count > 1 ? slowestRuns.map(({ id, latencyMs }) => `${id} (${formatMs(latencyMs)})`).join(', ') : null,
    ],
    ['SLO', runs.count >= 20 ? sloText(flow.slo) : null],
    ['TTFT SLO', runs.count >= 20 ? sloText(flow.ttftSlo) : null],
    ['Drift', flow.drift?.drifting ? driftText(flow.drift) : null],
    ...trendFacts(flow.trend),
  ]);
}

/** The account of all runs, where it has more to say than the verdict. */
function runsText(runs: RunFigures, hasBudget: boolean): string {
  const { total, inTime, late, basis, unmeasuredBy } = runs;
  const how = basis ? ` (${BASIS_TEXTS[basis]})` : '';
  const account =
    inTime + late === total
      ? `${formatCount(total)} measured${how}`
      : `${formatCount(total)}${how}: ${accountText(runs, hasBudget)}`;
  return [account, reasonsText(unmeasuredBy)].filter(Boolean).join('. ');
}

function latencyText({ latencyMs, intervalsMs }: RunFigures): string | null {
  if (!latencyMs || !intervalsMs) return null;
  return (['p50', 'p95', 'p99'] as const)
    .map((name) => `${name} ${formatMs(latencyMs[name])}${intervalText(intervalsMs[name], formatMs)}`)
    .join(', ');
}

function chainText({ chain, division, runs }: FlowAnalysis): string | null {
  if (!chain) return null;
  const { calls, toolCalls, depth, callP95Ms, timesCallP95Ms } = chain;
  const both = ({ p50, p95 }: { p50: number; p95: number }): string =>
    p50 === p95 ? formatCount(p50) : `${formatCount(p50)}–${formatCount(p95)}`;
  const range = calls.p50 === calls.p95 ? '' : ' (p50–p95)';
  const tools = toolCalls.p95 > 0 && toolCalls.p50 < calls.p50 ? `, ${both(toolCalls)} of them tools` : '';
  const inARow = depth.p50 === calls.p50 && depth.p95 === calls.p95 ? 'all in a row' : `${both(depth)} in a row`;
  const share = division ? `. The budget allows ${formatMs(division.perCallMs.p95)} a call` : '';
  const thumb = timesCallP95Ms
    ? `. ${formatCount(depth.p95)} × a call's p95 of ${formatMs(callP95Ms)} is ${formatMs(timesCallP95Ms.p95)}, and the real p95 ${formatMs(runs?.latencyMs?.p95 ?? null)}${share}`
    : '';
  return `${both(calls)} calls${range}${tools}, ${inARow}${thumb}`;
}

function tailText({ tail, chain }: FlowAnalysis): string | null {
  if (!tail || !chain) return null;
  const longer =
    chain.calls.p95 > chain.calls.p50 ? `, ${formatShare(tail.atP95)} at ${formatCount(chain.calls.p95)}` : '';
  return `${formatShare(tail.observed)} of runs had a call past its p95; expect ${formatShare(tail.atP50)} at ${counted(chain.calls.p50, 'call')}${longer}`;
}

function partsText(timeMs: TimeParts): string {
  return Object.entries(timeMs)
    .filter(([, ms]) => ms > 0)
    .map(([part, ms]) => `${part} ${formatMs(ms)}`)
    .join(' + ');
}

function slowText({ slowRuns }: FlowAnalysis, hasParts: boolean): string | null {
  if (!slowRuns || slowRuns.causes.length === 0) return null;
  const causes = slowRuns.causes.slice(0, 2).map((cause) => `${formatShare(cause.share)} ${causeText(cause)}`);
  return `${hasParts ? partsText(slowRuns.timeMs) : `${formatMs(slowRuns.latencyMs)} on average`}. The extra time is ${listed(causes)}`;
}

function trendFacts(trend: TrendPoint[] | null): [string, string][] {
  if (!trend) return [];
  return (['p50', 'p95', 'p99'] as const).map((name) => {
    const values = trend.map(({ latencyMs }) => latencyMs?.[name] ?? null);
    const known = values.filter((ms) => ms !== null);
    const period = {
      p50: `from ${minuteOf(trend[0].from)}`,
      p95: '',
      p99: `to ${minuteOf(trend[trend.length - 1].to)}`,
    }[name];
    return [
      name === 'p50' ? 'Over time' : '',
      `${name} ${sparkline(values)} ${formatMs(known[0])} → ${formatMs(known[known.length - 1])} ${period}`.trim(),
    ];
  });
}

const minuteOf = (iso: string): string => `${iso.slice(0, 16)}Z`;
