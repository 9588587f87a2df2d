import * as Plot from '@observablehq/plot';
import { formatMs } from '../../core/format.js';
import type { FlowAnalysis, TimeParts } from '../../core/reports/analyze.js';
import { draw, type Figure, longestOf, paint, rowsOf, timeAxis } from './figure.js';

const MOST_STEPS = 15;
const PARTS = ['queue', 'model', 'tool', 'overhead'] as const;

export function stepsFigure({ steps }: FlowAnalysis): Figure[] {
  const heaviest = new Set(steps.toSorted((a, b) => (b.timeShare ?? 0) - (a.timeShare ?? 0)).slice(0, MOST_STEPS));
  const rows = steps
    .flatMap((step) => (step.latencyMs && heaviest.has(step) ? [{ ...step, ...step.latencyMs }] : []))
    .map((step, row) => ({
      ...step,
      row,
      color: step.lineItemMs !== null && step.p95 > step.lineItemMs ? ('bad' as const) : step.kind,
    }));
  if (rows.length === 0) return [];
  const items = rows.filter(({ lineItemMs }) => lineItemMs !== null);
  const svg = draw({
    ...rowsOf(
      rows.map(({ name }) => name),
      24,
    ),
    marginRight: 48,
    x: timeAxis(longestOf(...rows.flatMap(({ p95, lineItemMs }) => [p95, lineItemMs]))),
    marks: [
      Plot.barX(rows, { y: 'row', x: 'p95', fill: ({ color }) => paint(color), fillOpacity: 0.45, rx: 2 }),
      Plot.barX(rows, { y: 'row', x: 'p50', fill: ({ color }) => paint(color), rx: 2 }),
      Plot.tickX(items, { y: 'row', x: 'lineItemMs', stroke: paint('ink'), strokeWidth: 2.5, inset: -2 }),
      Plot.text(rows, {
        y: 'row',
        x: ({ p95, lineItemMs }) => Math.max(p95, lineItemMs ?? 0),
        text: ({ p95 }) => formatMs(p95),
        textAnchor: 'start',
        dx: 6,
      }),
    ],
  });
  const colors = [...new Set(rows.map(({ color }) => color))];
  return [
    {
      title: items.length > 0 ? 'Steps against their line items' : 'Steps',
      note: `Solid to the p50, pale to the p95${items.length > 0 ? '. The upright mark is the line item' : ''}.`,
      legend: colors.map((color) => [color === 'bad' ? 'over its line item' : color, color]),
      svg,
    },
  ];
}

export function timeFigure({ timeMs, slowRuns, runs }: FlowAnalysis): Figure[] {
  if (!timeMs) return [];
  const kinds: [string, TimeParts][] =
    slowRuns && (runs?.count ?? 0) >= 10
      ? [
          ['typical runs', slowRuns.others.timeMs],
          ['slow runs', slowRuns.timeMs],
        ]
      : [['all runs', timeMs]];
  const parts = PARTS.filter((part) => kinds.some(([, ms]) => ms[part] > 0));
  if (parts.length < 2) return [];
  const pieces = kinds.flatMap(([, ms], row) => parts.map((part) => ({ row, part, ms: ms[part] })));
  const longestMs = longestOf(...kinds.map(([, ms]) => ms.queue + ms.model + ms.tool + ms.overhead));
  const svg = draw({
    ...rowsOf(
      kinds.map(([label]) => label),
      40,
    ),
    x: timeAxis(longestMs),
    marks: [
      Plot.barX(pieces, { y: 'row', x: 'ms', fill: ({ part }) => paint(part) }),
      Plot.text(
        pieces,
        Plot.stackX({
          y: 'row',
          x: 'ms',
          text: ({ ms }) => (ms > 0.14 * longestMs ? formatMs(ms) : ''),
          fill: 'var(--card)',
          fontWeight: 600,
        }),
      ),
    ],
  });
  const note =
    slowRuns && kinds.length > 1
      ? `Means per run. Slow runs took ${formatMs(slowRuns.fromMs)} or more.`
      : 'The mean per run.';
  return [{ title: 'Where the time goes', svg, note, legend: parts.map((part) => [part, part]) }];
}
