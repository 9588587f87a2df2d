import { formatMs } from '../../core/format.js';
import type { RunExample } from '../../core/reports/analyze.js';
import { type Figure, legendOf } from './figure.js';
import { type ChartRow, rowsChart } from './rows.js';

/** One run, a row for each attempt. */
export function waterfallFigure(title: string, run: RunExample, budgetMs: number | null): Figure[] {
  const rows = run.attempts.map(
    ({ step, startMs, endMs, status, kind, onCriticalPath }): ChartRow => ({
      label: step,
      figure: formatMs(endMs - startMs),
      bars: [
        {
          fromMs: startMs,
          toMs: endMs,
          color: status === 'ok' ? kind : 'bad',
          look: onCriticalPath ? undefined : 'pale',
        },
      ],
    }),
  );
  if (rows.length === 0) return [];
  return [
    {
      title: `${title}: ${run.id}, ${formatMs(run.latencyMs)}`,
      html: rowsChart(rows, budgetMs !== null && budgetMs < 3 * run.latencyMs ? budgetMs : null),
      legend: legendOf(
        rows.map(({ bars }) => bars[0].color),
        'no answer',
      ),
    },
  ];
}
