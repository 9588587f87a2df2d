import * as Plot from '@observablehq/plot';
import { formatShare } from '../../core/format.js';
import type { TrendPoint } from '../../core/reports/analyze.js';
import { type Color, draw, type Figure, limitLine, longestOf, paint, timeAxis } from './figure.js';

const LINES = [
  ['p99', 'tool'],
  ['p95', 'queue'],
  ['p50', 'model'],
] as const;
const DATE_AXIS: Plot.ScaleOptions = { type: 'utc', label: null, ticks: 4 };

/** Percentiles over time, and with an SLO the error budget. */
export function trendFigures(
  what: string,
  trend: TrendPoint[] | null,
  limitMs: number | null,
  hasSlo: boolean,
): Figure[] {
  if (!trend) return [];
  const points = trend.map(({ to, latencyMs, budgetSpent }) => ({ at: new Date(to), budgetSpent, ...latencyMs }));
  const limit: [string, Color][] = limitMs === null ? [] : [['promise', 'bad']];
  const percentiles = draw({
    marginBottom: 34,
    x: DATE_AXIS,
    y: timeAxis(longestOf(limitMs, ...points.map(({ p99 }) => p99))),
    marks: [
      limitLine(limitMs),
      ...LINES.map(([name, color]) => Plot.line(points, { x: 'at', y: name, stroke: paint(color), marker: 'dot' })),
    ],
  });
  const figures: Figure[] = [
    {
      title: `${what} over time`,
      html: percentiles,
      note: 'Times are UTC.',
      legend: [...LINES.toReversed().map(([name, color]): [string, Color] => [name, color]), ...limit],
    },
  ];
  if (!hasSlo) return figures;
  const spent = [{ at: new Date(trend[0].from), budgetSpent: 0 }, ...points];
  const html = draw({
    marginBottom: 34,
    x: DATE_AXIS,
    y: { label: null, ticks: 4, tickFormat: formatShare, grid: true },
    marks: [
      Plot.areaY(spent, { x: 'at', y: 'budgetSpent', fill: paint('model'), fillOpacity: 0.15 }),
      Plot.line(spent, { x: 'at', y: 'budgetSpent', stroke: paint('model') }),
      limitLine(1),
    ],
  });
  return [
    ...figures,
    {
      title: `${what}: error budget spent`,
      html,
      note: 'At 100%, as many runs were late as the promise allows for the whole ledger.',
    },
  ];
}
