import { counted, formatMs } from '../../core/format.js';
import type { RunExample, RunLine } from '../../core/reports/run-example.js';
import { lineLabel } from '../pages/show-waterfall.js';
import { type Color, type Figure, legendOf } from './figure.js';
import { type ChartRow, rowsChart, type TimeBar } from './rows.js';

/** A budget this many times the run would squeeze the run into a corner. */
const FARTHEST_BUDGET = 3;

/** One run, a row for each of its lines. */
export function waterfallFigure(title: string, run: RunExample, budgetMs: number | null): Figure[] {
  const { id, lines, latencyMs, isTimed } = run;
  if (lines.length === 0 || latencyMs === 0) return [];
  const rows = lines.map(
    (line): ChartRow => ({
      label: lineLabel(line),
      figure: figureOf(line),
      depth: line.depth,
      isStrong: line.isLong,
      bars: [{ fromMs: line.startMs, toMs: line.endMs, color: colorOf(line), look: lookOf(line) }],
    }),
  );
  const notes = [
    lines.some((line) => lookOf(line) === 'pale') &&
      'Pale bars ran beside another call, or stand for many ordinary ones.',
    lines.some(({ type }) => type === 'scope') && 'A thin line is a sub-agent or a graph node.',
    !isTimed && 'The ledger has no exact times, so calls are drawn back to back.',
  ];
  return [
    {
      title: `${title}: ${id}, ${formatMs(latencyMs)}`,
      html: rowsChart(rows, budgetMs !== null && budgetMs < FARTHEST_BUDGET * latencyMs ? budgetMs : null),
      note: notes.filter(Boolean).join(' '),
      legend: legendOf(lines.filter(({ type }) => type !== 'scope' && type !== 'fold').map(colorOf), 'no answer'),
    },
  ];
}

function figureOf({ latencyMs, isLong, usualMs, outputTokens }: RunLine): string {
  const usual = isLong ? ` (usually ${formatMs(usualMs)})` : '';
  return `${formatMs(latencyMs)}${usual}${outputTokens ? `, wrote ${counted(outputTokens, 'token')}` : ''}`;
}

function colorOf({ type, kind, status }: RunLine): Color {
  if (type === 'scope') return 'ink';
  if (status !== null && status !== 'ok') return 'bad';
  return kind ?? 'overhead';
}

function lookOf({ type, onCriticalPath }: RunLine): TimeBar['look'] {
  if (type === 'scope') return 'thin';
  const isAside = (type === 'call' || type === 'attempt') && !onCriticalPath;
  return isAside || type === 'fold' ? 'pale' : undefined;
}
