import * as Plot from '@observablehq/plot';
import { causeText } from '../../core/causes.js';
import { counted, formatCount, formatMs, formatShare } from '../../core/format.js';
import type { Cause, Comparison, ModelFigures } from '../../core/reports/analyze.js';
import { draw, type Figure, leftOutText, longestOf, mostImportant, paint, timeAxis } from './figure.js';
import { type ChartRow, percentileBars, rowsChart } from './rows.js';

const [MOST_CAUSES, MOST_STEPS] = [6, 8];
const SMALLEST_SHARE = 0.02;
const FEWEST_POINTS = 5;

/** What each cause adds to the mean of the slower runs. */
export function causesFigure(title: string, causes: readonly Cause[]): Figure[] {
  const rows = causes
    .filter(({ addedMs, share }) => addedMs > 0 && share >= SMALLEST_SHARE)
    .slice(0, MOST_CAUSES)
    .map(
      (cause, i): ChartRow => ({
        label: causeText(cause),
        figure: `+${formatMs(cause.addedMs)}, ${formatShare(cause.share)}`,
        isStrong: i === 0,
        bars: [{ fromMs: 0, toMs: cause.addedMs, color: 'bad', look: i === 0 ? undefined : 'pale' }],
      }),
    );
  return rows.length === 0 ? [] : [{ title, html: rowsChart(rows), note: 'The time that each cause adds to a run.' }];
}

export function stepChangesFigure({ steps }: Comparison): Figure[] {
  const shown = mostImportant(steps, MOST_STEPS, ({ addedMs }) => Math.abs(addedMs));
  const rows = shown.flatMap(({ name, beforeMs, afterMs }) =>
    (
      [
        ['baseline', beforeMs, 'overhead'],
        ['now', afterMs, 'model'],
      ] as const
    ).map(
      ([when, ms, color]): ChartRow => ({
        label: `${name}, ${when}`,
        figure: ms ? `p50 ${formatMs(ms.p50)}, p95 ${formatMs(ms.p95)}` : 'no calls',
        bars: ms ? percentileBars(ms, color) : [],
      }),
    ),
  );
  if (rows.length === 0) return [];
  const note = `Solid to the p50, pale to the p95.${leftOutText(steps.length - shown.length, 'step')}`;
  return [{ title: 'Steps before and after', html: rowsChart(rows), note }];
}

/** Whether a model is slow because of its tokens or in spite of them. */
export function modelFigure({ name, calls, points, outputTokensPerSecond, explained }: ModelFigures): Figure[] {
  if (points.length < FEWEST_POINTS || points.every(({ outputTokens }) => outputTokens === points[0].outputTokens))
    return [];
  const isStall = ({ latencyMs, expectedMs }: ModelFigures['points'][number]): boolean =>
    expectedMs !== null && latencyMs > 2 * expectedMs;
  const html = draw({
    marginBottom: 36,
    x: { label: 'tokens written', labelArrow: false, ticks: 4, tickFormat: formatCount, zero: true, inset: 6 },
    y: { ...timeAxis(longestOf(...points.map(({ latencyMs }) => latencyMs))), insetTop: 6 },
    marks: [
      outputTokensPerSecond === null
        ? null
        : Plot.linearRegressionY(points, {
            x: 'outputTokens',
            y: 'expectedMs',
            ci: 0,
            stroke: paint('ink'),
            strokeWidth: 1,
            clip: true,
          }),
      Plot.dot(points, {
        x: 'outputTokens',
        y: 'latencyMs',
        r: 2.5,
        fill: (point) => paint(isStall(point) ? 'bad' : 'model'),
        fillOpacity: 0.7,
      }),
    ],
  });
  const notes = [
    `Each dot is a call${points.length < calls ? `, ${formatCount(points.length)} of ${formatCount(calls)}` : ''}.`,
    outputTokensPerSecond !== null &&
      `It writes ${counted(Math.round(outputTokensPerSecond), 'token')} a second, and the line is what tokens alone would take.`,
    explained !== null && `Tokens explain ${formatShare(explained)} of the spread.`,
  ];
  const legend: Figure['legend'] = points.some(isStall) ? [['over twice what its tokens explain', 'bad']] : undefined;
  return [{ title: `Latency against tokens: ${name}`, html, legend, note: notes.filter(Boolean).join(' ') }];
}
