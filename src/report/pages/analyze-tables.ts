import { changeText } from '../../core/causes.js';
import { counted, formatCount, formatMs, formatShare, formatUsd } from '../../core/format.js';
import type { FlowAnalysis, StepFigures } from '../../core/reports/analyze.js';
import type { Percentiles } from '../../core/reports/common.js';
import { type Block, type Cell, table } from '../page.js';
import { intervalText, VERDICT_LABELS } from '../wording.js';

const MOST_ROWS = 12;

const at = (percentiles: Percentiles | null, name: keyof Percentiles): string => formatMs(percentiles?.[name] ?? null);
const unlessNone = (value: number | null, format: (value: number) => string): string => (value ? format(value) : '');

/** The first rows, and one that counts the rest. */
function few(rows: Cell[][], what: string): Cell[][] {
  if (rows.length <= MOST_ROWS + 1) return rows;
  const rest: Cell = { text: `${formatCount(rows.length - MOST_ROWS)} more ${what} in --json`, tone: 'muted' };
  return [...rows.slice(0, MOST_ROWS), rows[0].map((_, i) => (i === 0 ? rest : ''))];
}

/** In the order of the run if all fit, else those that take the most time. */
function byInterest(steps: StepFigures[]): StepFigures[] {
  return steps.length <= MOST_ROWS + 1
    ? steps
    : steps.toSorted((a, b) => (b.timeShare ?? 0) - (a.timeShare ?? 0) || b.calls - a.calls);
}

export function stepTable({ steps }: FlowAnalysis): Block {
  const rows = byInterest(steps).map(
    ({ name, kind, calls, failed, latencyMs, ttftMs, lineItemMs, timeShare }): Cell[] => [
      name,
      kind,
      formatCount(calls),
      unlessNone(failed, formatCount),
      at(latencyMs, 'p50'),
      latencyMs && lineItemMs !== null && latencyMs.p95 > lineItemMs
        ? { text: `▲ ${at(latencyMs, 'p95')}`, tone: 'bad' }
        : at(latencyMs, 'p95'),
      formatMs(lineItemMs),
      at(ttftMs, 'p95'),
      steps.length > 1 ? formatShare(timeShare) : '',
    ],
  );
  return table(
    ['step', 'kind', 'calls', 'failed', 'p50', 'p95', 'line item', 'TTFT p95', 'of time'],
    few(rows, 'steps'),
    2,
  );
}

export function rungTable({ steps }: FlowAnalysis): Block {
  const rows = byInterest(steps)
    .filter(({ isLadder, fallThroughMs }) => isLadder || fallThroughMs > 0)
    .flatMap(({ name, rungs, fallThroughMs, savedUsd }) =>
      rungs.map(({ provider, attempts, hitRate, latencyMs, timeoutMs }, i): Cell[] => [
        provider === name ? name : `${name} › ${provider}`,
        formatCount(attempts),
        formatShare(hitRate),
        at(latencyMs, 'p50'),
        at(latencyMs, 'p95'),
        formatMs(timeoutMs),
        i === 0 ? formatMs(fallThroughMs) : '',
        i === 0 && savedUsd !== null ? formatUsd(savedUsd) : '',
      ]),
    );
  return table(['rung', 'tries', 'hits', 'p50', 'p95', 'timeout', 'lost/call', 'saved/call'], few(rows, 'rungs'));
}

export function groupTable({ groups }: FlowAnalysis, by: string | null): Block[] {
  if (!groups || !by) return [];
  const rows = groups.map(({ name, runs, latencyMs, verdict, calls, callLatencyMs }): Cell[] => [
    name,
    unlessNone(runs, formatCount),
    at(latencyMs, 'p50'),
    at(latencyMs, 'p95'),
    verdict ? { text: verdict, tone: VERDICT_LABELS[verdict].tone } : '',
    formatCount(calls),
    at(callLatencyMs, 'p50'),
    at(callLatencyMs, 'p95'),
  ]);
  return [table([by, 'runs', 'p50', 'p95', 'verdict', 'calls', 'call p50', 'call p95'], few(rows, 'values'))];
}

export function baselineTable({ baseline }: FlowAnalysis): Block[] {
  if (!baseline) return [];
  const signedMs = (ms: number): string => `${ms > 0 ? '+' : ''}${formatMs(ms)}`;
  const rows = Object.entries(baseline.changes).map(
    ([name, { beforeMs, afterMs, change, changeMs, intervalMs }]): Cell[] => [
      name,
      formatMs(beforeMs),
      formatMs(afterMs),
      changeText(change),
      signedMs(changeMs) + intervalText(intervalMs, signedMs, ' to '),
    ],
  );
  const title = `${baseline.verdict} against ${counted(baseline.runs, baseline.successfulOnly ? 'successful run' : 'run')}`;
  return [table([title, 'before', 'now', 'change', 'with 95% interval'], rows)];
}
