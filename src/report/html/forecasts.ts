import * as Plot from '@observablehq/plot';
import { formatMs, formatUsd } from '../../core/format.js';
import type { FlowTuning, Forecast, LadderAdvice } from '../../core/reports/tune.js';
import { mainChanges } from '../pages/tune-tables.js';
import { intervalText } from '../wording.js';
import { type Color, draw, type Figure, limitLine, longestOf, paint, timeAxis } from './figure.js';
import { type ChartRow, rowsChart, type TimeBar } from './rows.js';

const VERSION_COLORS = { recorded: 'bad', hurried: 'model', patient: 'tool' } as const;

/** The promised percentile as recorded and under each change. */
export function changesFigure({ before, tried, suggestions, needed, percentile, budgetMs }: FlowTuning): Figure[] {
  const row = (label: string, { percentileMs, percentileIntervalMs }: FlowTuning['before'], color: Color): ChartRow => {
    const ms = percentileMs ?? 0;
    const [lowMs, highMs] = percentileIntervalMs ?? [ms, ms];
    const bars: TimeBar[] = [
      { fromMs: 0, toMs: ms, color, look: 'pale' },
      { fromMs: lowMs ?? 0, toMs: highMs ?? ms, color: 'ink', look: 'thin' },
    ];
    if (highMs === null) bars.push({ fromMs: ms, toMs: null, color: 'ink' });
    return { label, figure: formatMs(ms) + intervalText([lowMs, highMs], formatMs), bars };
  };
  const changeRow = (forecast: Forecast, color: Color): ChartRow =>
    row(mainChanges(forecast).join(' + '), forecast.after, color);
  const rows = [
    row('as recorded', before, 'overhead'),
    ...[...(tried ? [tried] : []), ...suggestions].map((forecast) => changeRow(forecast, 'model')),
    ...needed.map((forecast) => changeRow(forecast, 'queue')),
  ];
  if (rows.length < 2 || before.percentileMs === null) return [];
  const html = rowsChart(rows, budgetMs);
  const legend: Figure['legend'] =
    needed.length > 0
      ? [
          ['configuration', 'model'],
          ['not free', 'queue'],
        ]
      : undefined;
  return [
    {
      title: `p${percentile} under each change`,
      html,
      legend,
      note: 'The thin line is the 95% interval. It is dotted where the runs are too few to give it an end.',
    },
  ];
}

export function tradeFigure({ step, trade }: LadderAdvice, { percentile, budgetMs }: FlowTuning): Figure[] {
  const points = trade.flatMap(({ version, percentileMs, callP95Ms, costPer1000RunsUsd, costPer1000CallsUsd }) => {
    const [ms, usd] = [percentileMs ?? callP95Ms, costPer1000RunsUsd ?? costPer1000CallsUsd];
    return ms === null || usd === null
      ? []
      : [{ ms, usd, color: version ? VERSION_COLORS[version] : ('overhead' as const) }];
  });
  if (points.length < 2) return [];
  const isOfRuns = trade[0].percentileMs !== null;
  const html = draw({
    marginBottom: 36,
    x: {
      label: `cost of 1,000 ${isOfRuns ? 'runs' : 'calls'}`,
      labelArrow: false,
      ticks: 4,
      tickFormat: formatUsd,
      inset: 14,
    },
    y: { ...timeAxis(longestOf(budgetMs, ...points.map(({ ms }) => ms))), insetTop: 8 },
    marks: [
      limitLine(budgetMs),
      // A ring shows the patient version even where the hurried one lies on top of it.
      Plot.dot(
        points.filter(({ color }) => color === VERSION_COLORS.patient),
        { x: 'usd', y: 'ms', r: 7, stroke: paint(VERSION_COLORS.patient) },
      ),
      Plot.dot(points, { x: 'usd', y: 'ms', r: 5, fill: ({ color }) => paint(color), stroke: 'var(--card)' }),
    ],
  });
  const legend: Figure['legend'] = [...Object.entries(VERSION_COLORS), ['other timeouts', 'overhead']];
  return [
    {
      title: `Cost against p${isOfRuns ? percentile : 95}: ${step}`,
      html,
      legend,
      note: 'Lower and further left is better.',
    },
  ];
}
