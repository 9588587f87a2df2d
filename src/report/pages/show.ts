import { causesSummary } from '../../core/causes.js';
import { ALL_RUNS } from '../../core/design.js';
import { counted, formatCount, formatMs, formatMsBeside, formatUsd } from '../../core/format.js';
import type { RunLine } from '../../core/reports/run-example.js';
import type { ShowReport } from '../../core/reports/show.js';
import { type Block, facts, type Page } from '../page.js';
import { sourcesBlock } from '../wording.js';
import { partsText } from './analyze-facts.js';
import { waterfallTable } from './show-waterfall.js';

const MOST_LONG_CALLS = 3;

const OUTCOME_TEXTS: Record<ShowReport['outcome'], string> = {
  done: 'took',
  failed: 'failed after',
  cancelled: 'was cancelled after',
  unfinished: 'never ended, and took at least',
  unmeasured: 'is not whole in the ledger, and took at least',
};

export function showPage(report: ShowReport): Page {
  const { run, timeMs, ttftMs, costUsd, start, design, input } = report;
  const long = run.lines.filter(({ isLong }) => isLong).sort((a, b) => b.latencyMs - a.latencyMs);
  return [
    verdictOf(report),
    ...(run.lines.length > 0 ? [waterfallTable(run)] : []),
    facts([
      ...long.slice(0, MOST_LONG_CALLS).map((line, i): [string, string] => [i ? '' : 'Long calls', longCallText(line)]),
      ['Time', `${partsText(timeMs) || formatMs(0)}, in ${counted(run.calls, 'call')}`],
      ['First token', ttftMs === null ? null : formatMs(ttftMs)],
      ['Cost', costUsd ? formatUsd(costUsd) : null],
      ['Started', start],
    ]),
    sourcesBlock(design, input),
  ];
}

function verdictOf({ flow, run, outcome, budgetMs, runs, causes }: ShowReport): Block {
  const { id, latencyMs } = run;
  const took = budgetMs === null ? formatMs(latencyMs) : formatMsBeside(latencyMs, budgetMs);
  const budget = budgetMs === null ? '' : ` against a budget of ${formatMsBeside(budgetMs, latencyMs)}`;
  const among = `of ${counted(runs.count, 'run')}${flow === ALL_RUNS ? '' : ` of ${flow}`}`;
  const rank = runs.slower === 0 ? `It is the slowest ${among}` : `${formatCount(runs.slower)} ${among} took longer`;
  const others = runs.count > 1 ? ` ${rank}; the median is ${formatMs(runs.latencyMs?.p50 ?? null)}.` : '';
  const isBad = outcome === 'failed' || latencyMs > (budgetMs ?? Infinity);
  return {
    type: 'verdict',
    label: 'RUN',
    tone: isBad ? 'bad' : 'muted',
    text: `${id} ${OUTCOME_TEXTS[outcome]} ${took}${budget}.${others}`,
    lead: [facts([['Why', causesSummary(causes, 'one run')]])],
  };
}

function longCallText({
  name,
  latencyMs,
  usualMs,
  outputTokens,
  usualOutputTokens,
  expectedMs,
  ttftMs,
}: RunLine): string {
  const usual = usualOutputTokens === null ? '' : ` (usually ${formatCount(usualOutputTokens)})`;
  const explained = expectedMs === null ? '' : `, which explain ${formatMs(Math.min(expectedMs, latencyMs))}`;
  return [
    `${name} took ${formatMs(latencyMs)} against the usual ${formatMs(usualMs)}.`,
    ...(outputTokens === null ? [] : [`It wrote ${counted(outputTokens, 'token')}${usual}${explained}.`]),
    ...(ttftMs === null ? [] : [`Its first token came after ${formatMs(ttftMs)}.`]),
  ].join(' ');
}
