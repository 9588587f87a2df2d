import * as Plot from '@observablehq/plot';
import { formatMs, formatUsd } from '../../core/format.js';
import type { FlowTuning, LadderAdvice, Outcome } from '../../core/reports/tune.js';
import { budgetMarks, type Color, draw, type Figure, longestOf, paint, rowsOf, timeAxis } from './figure.js';

const VERSION_COLORS = { recorded: 'bad', hurried: 'model', patient: 'tool' } as const;

interface ChangeRow {
  label: string;
  color: Color;
  ms: number;
  lowMs: number | null;
  highMs: number | null;
}

/** The promised percentile as recorded and under each change. */
export function changesFigure({ before, tried, suggestions, needed, percentile, budgetMs }: FlowTuning): Figure[] {
  const row = (label: string, { percentileMs, percentileIntervalMs }: Outcome, color: Color): ChangeRow => ({
    label,
    color,
    ms: percentileMs ?? 0,
    lowMs: percentileIntervalMs?.[0] ?? percentileMs,
    highMs: percentileIntervalMs?.[1] ?? percentileMs,
  });
  const rows = [
    row('as recorded', before, 'overhead'),
    ...[...(tried ? [tried] : []), ...suggestions].map(({ changes, after }) =>
      row(changes.join(' + '), after, 'model'),
    ),
    ...needed.map(({ changes, after }) => row(changes.join(' + '), after, 'queue')),
  ].map((item, index) => ({ ...item, index }));
  if (rows.length < 2 || before.percentileMs === null) return [];
  const svg = draw({
    ...rowsOf(
      rows.map(({ label }) => label),
      26,
    ),
    marginRight: 48,
    x: timeAxis(longestOf(budgetMs, ...rows.map(({ highMs }) => highMs))),
    marks: [
      Plot.barX(rows, { y: 'index', x: 'ms', fill: ({ color }) => paint(color), rx: 2 }),
      Plot.ruleY(rows, { y: 'index', x1: 'lowMs', x2: 'highMs', stroke: paint('ink'), strokeWidth: 1.5 }),
      ...budgetMarks(budgetMs),
      Plot.text(rows, {
        y: 'index',
        x: 'highMs',
        text: ({ ms }) => formatMs(ms),
        textAnchor: 'start',
        dx: 6,
        fill: paint('ink'),
        stroke: 'var(--card)',
      }),
    ],
  });
  const legend: Figure['legend'] =
    needed.length > 0
      ? [
          ['configuration', 'model'],
          ['not free', 'queue'],
        ]
      : undefined;
  return [{ title: `p${percentile} under each change`, svg, legend, note: 'The thin line is the 95% interval.' }];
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
  const svg = draw({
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
      Plot.ruleY(budgetMs === null ? [] : [budgetMs], { stroke: paint('bad'), strokeDasharray: '4 3' }),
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
      svg,
      legend,
      note: 'Lower and further left is better.',
    },
  ];
}
