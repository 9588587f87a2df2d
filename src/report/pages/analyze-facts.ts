import { MINUTE_MS } from '../../core/duration.js';
import { counted, formatCount, formatMs, formatShare, formatUsd } from '../../core/format.js';
import type { FlowAnalysis, RunFigures, TimeParts, TrendPoint } from '../../core/reports/analyze.js';
import type { RunExample } from '../../core/reports/run-example.js';
import { accountText, reasonsText } from '../../core/unmeasured.js';
import { sparkline } from '../bars.js';
import { type Block, facts } from '../page.js';
import { countRangeText, intervalText, percentilesText } from '../wording.js';
import { driftText, sloText } from './slo.js';

const FEWEST_RUNS = 20;

const BASIS_TEXTS = { record: 'by their own record', clock: 'first start to last end', sum: 'calls added up' };

/** What the runs of a flow look like, a line for each thing that the ledger can tell. */
export function runFacts(flow: FlowAnalysis): Block {
  const { runs, chain, timeMs, slowRuns, slowestRuns, promises } = flow;
  if (!runs) return facts([]);
  const isChain = chain !== null && chain.calls.p99 > 1;
  const hasParts = timeMs !== null && flow.steps.length > 0 && Object.values(timeMs).filter(Boolean).length > 1;
  const hasSlo = runs.count >= FEWEST_RUNS;
  const against = (limit: string | undefined): string => (limit ? `, against ${limit}` : '');
  return facts([
    ['Runs', runsText(runs, flow.budgetMs !== null)],
    ['Latency', runs.count > 1 ? latencyText(runs) : null],
    [
      'First token',
      runs.ttftMs &&
        percentilesText(runs.ttftMs) + against(promises.ttft ? formatMs(promises.ttft.limitMs) : undefined),
    ],
    [
      'Cost',
      runs.costUsd || promises.cost
        ? `${formatUsd(runs.costUsd)} a run${against(promises.cost ? formatUsd(promises.cost.limitUsd) : undefined)}`
        : null,
    ],
    ['Calls', isChain ? chainText(flow) : null],
    ['Rule of thumb', isChain && runs.count > 1 ? thumbText(flow) : null],
    ['Tail', isChain && runs.count >= FEWEST_RUNS ? tailText(flow) : null],
    ['Mean run', hasParts ? partsText(timeMs) : null],
    ['Slow run', hasParts && slowRuns && runs.count >= FEWEST_RUNS ? partsText(slowRuns.timeMs) : null],
    ['Slowest', runs.count > 1 ? slowestText(slowestRuns) : null],
    ['SLO', hasSlo ? sloText(flow.slo) : null],
    ['TTFT SLO', hasSlo ? sloText(flow.ttftSlo) : null],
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

function chainText({ chain, division }: FlowAnalysis): string | null {
  if (!chain) return null;
  const { calls, toolCalls, depth } = chain;

  const range = calls.p50 === calls.p95 ? '' : ' (p50–p95)';
  const tools = toolCalls.p95 > 0 && toolCalls.p50 < calls.p50 ? `, ${countRangeText(toolCalls)} of them tools` : '';
  const inARow =
    depth.p50 === calls.p50 && depth.p95 === calls.p95 ? 'all in a row' : `${countRangeText(depth)} in a row`;
  const share = division ? `; the budget allows ${formatMs(division.perCallMs.p95)} each` : '';
  return `${countRangeText(calls)} a run${range}${tools}, ${inARow}${share}`;
}

function thumbText({ chain, runs }: FlowAnalysis): string | null {
  if (!chain?.timesCallP95Ms) return null;
  const product = `${formatCount(chain.depth.p95)} calls × a p95 of ${formatMs(chain.callP95Ms)}`;
  return `${product} = ${formatMs(chain.timesCallP95Ms.p95)}; the real p95 is ${formatMs(runs?.latencyMs?.p95 ?? null)}`;
}

function tailText({ tail, chain }: FlowAnalysis): string | null {
  if (!tail || !chain) return null;
  const longer =
    chain.calls.p95 > chain.calls.p50 ? `, ${formatShare(tail.atP95)} at ${formatCount(chain.calls.p95)}` : '';
  return `${formatShare(tail.observed)} of runs had a call past its p95; expect ${formatShare(tail.atP50)} at ${counted(chain.calls.p50, 'call')}${longer}`;
}

function slowestText(slowest: RunExample[]): string {
  const named = slowest.map(({ id, latencyMs }) => `${id} (${formatMs(latencyMs)})`);
  return `${named.join(', ')}; see \`budget show\``;
}

export function partsText(timeMs: TimeParts): string {
  return Object.entries(timeMs)
    .filter(([, ms]) => ms > 0)
    .map(([part, ms]) => `${part} ${formatMs(ms)}`)
    .join(' + ');
}

function trendFacts(trend: TrendPoint[] | null): [string, string][] {
  // A test run of a few seconds has no trend to speak of.
  if (!trend || Date.parse(trend[trend.length - 1].to) - Date.parse(trend[0].from) < MINUTE_MS) return [];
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
