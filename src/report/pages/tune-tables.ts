import { formatMs, formatShare, formatUsd, UNKNOWN } from '../../core/format.js';
import type { Interval } from '../../core/reports/common.js';
import type { FlowTuning, Forecast, Outcome } from '../../core/reports/tune.js';
import { type Block, type Cell, table } from '../page.js';
import { verdictCell } from '../wording.js';

export function intervalInWords(interval: Interval | null): string {
  const [low, high] = interval ?? [null, null];
  if (low === null) return high === null ? '' : `up to ${formatMs(high)}`;
  if (high === null) return `${formatMs(low)} or more`;
  return low === high ? '' : `${formatMs(low)} to ${formatMs(high)}`;
}

/** With a digit more than other shares: half a percent of answers is worth seeing. */
export function answerRateText(share: number | null): string {
  return share === null ? UNKNOWN : `${Math.floor(share * 1000 + 1e-9) / 10}%`;
}

export const per1000 = (usd: number | null): number | null => (usd === null ? null : Number((1000 * usd).toFixed(6)));

/** The three usual percentiles and the promised one, in order. */
function percentileColumns({
  percentile,
}: FlowTuning): { head: string; cell: (outcome: Outcome) => Cell; interval: (outcome: Outcome) => Interval | null }[] {
  return [...new Set([50, 95, 99, percentile])]
    .sort((a, b) => a - b)
    .map((rank) => {
      const key = `p${rank}` as 'p50' | 'p95' | 'p99';
      if (rank !== percentile) {
        return {
          head: key,
          cell: ({ latencyMs }) => formatMs(latencyMs?.[key] ?? null),
          interval: ({ intervalsMs }) => intervalsMs?.[key] ?? null,
        };
      }
      return {
        head: key,
        cell: ({ percentileMs, verdict }) => verdictCell(formatMs(percentileMs), verdict),
        interval: ({ percentileIntervalMs }) => percentileIntervalMs,
      };
    });
}

function answersCell(before: Outcome, after: Outcome): Cell {
  const text = answerRateText(after.answerRate);
  return (after.answerRate ?? 0) < (before.answerRate ?? 0) ? { text, tone: 'warn' } : text;
}

function firstTokenCell({ ttftPercentileMs, ttftVerdict }: Outcome): Cell {
  return verdictCell(formatMs(ttftPercentileMs), ttftVerdict);
}

/** The changes that bring the gain. */
export function mainChanges({ changes, safeguards }: Forecast): string[] {
  return changes.slice(0, changes.length - safeguards.length);
}

/** A row for each forecast, after one for the runs as recorded if `withRecorded`. */
export function forecastTable(flow: FlowTuning, forecasts: readonly Forecast[], withRecorded: boolean): Block {
  const { before, runs } = flow;
  const columns = percentileColumns(flow);
  const showsAnswers = forecasts.some(({ after }) => after.answerRate !== 1 || before.answerRate !== 1);
  const figures = (outcome: Outcome, gainMs: number | null, runsCutShort: number): Cell[] => [
    ...columns.map(({ cell }) => cell(outcome)),
    gainMs === null ? '' : formatMs(gainMs),
    flow.ttftLimitMs === null ? '' : firstTokenCell(outcome),
    formatUsd(per1000(outcome.costUsd)),
    showsAnswers || withRecorded ? answersCell(before, outcome) : '',
    runsCutShort > 0 ? formatShare(Math.min(1, runsCutShort / (runs ?? 1))) : '',
  ];
  const rows = forecasts.flatMap((forecast) => {
    const { after, gainMs, runsCutShort } = forecast;
    const cells = [...figures(after, gainMs, runsCutShort), forecast.isWeak ? 'no' : ''];
    return mainChanges(forecast).map((name, i) =>
      i === 0 ? [name, ...cells] : [`  + ${name}`, ...cells.map(() => '')],
    );
  });
  const head = [
    'change',
    ...columns.map(({ head }) => head),
    'gain',
    'first token',
    '$/1k runs',
    'answered',
    'runs cut',
    'sure',
  ];
  const recorded: Cell[] = [{ text: 'as recorded', tone: 'muted' }, ...figures(before, null, 0), ''];
  return table(head, withRecorded ? [recorded, ...rows] : rows);
}

/** A row for each figure. */
export function beforeAndAfter(flow: FlowTuning, { after, steps }: Forecast): Block {
  const { before } = flow;
  const rows: Cell[][] = [
    ...percentileColumns(flow).map(({ head, cell, interval }) => [
      `run ${head}`,
      cell(before),
      cell(after),
      intervalInWords(interval(after)),
    ]),
    [`first token p${flow.percentile}`, firstTokenCell(before), firstTokenCell(after), ''],
    ['cost of 1,000 runs', formatUsd(per1000(before.costUsd)), formatUsd(per1000(after.costUsd)), ''],
    ['calls answered', answerRateText(before.answerRate), answersCell(before, after), ''],
    ...steps.map(({ step, beforeMs, afterMs }) => [
      `p95 of one ${step} call`,
      formatMs(beforeMs?.p95 ?? null),
      formatMs(afterMs?.p95 ?? null),
      '',
    ]),
  ];
  return table(
    ['', 'before', 'after', '95% interval'],
    rows.filter((row) => row[1] !== UNKNOWN),
  );
}
