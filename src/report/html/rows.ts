import { formatMs } from '../../core/format.js';
import { escaped } from './escaped.js';
import { type Color, longestOf, paint, tickText, timeTicks } from './figure.js';

export interface TimeBar {
  fromMs: number;
  /** Null where the end is unknown. Such a bar runs to the edge, and is dotted. */
  toMs: number | null;
  color: Color;
  look?: 'pale' | 'thin';
}

export interface ChartRow {
  label: string;
  /** The row's own figure, in words. */
  figure: string;
  bars: TimeBar[];
  /** An upright mark, such as a line item. */
  markMs?: number | null;
  /** How deep it lies in other rows. */
  depth?: number;
  isStrong?: boolean;
}

const DEEPEST = 6;

/** Solid to the p50, and pale to the p95. */
export function percentileBars({ p50, p95 }: { p50: number; p95: number }, color: Color): TimeBar[] {
  return [
    { fromMs: 0, toMs: p95, color, look: 'pale' },
    { fromMs: 0, toMs: p50, color },
  ];
}

/**
 * A chart with a row for each item, on one time axis. Each name and figure is ordinary text above its own bar, so that the
 * browser wraps it, and none is ever cut or drawn over another.
 */
export function rowsChart(rows: readonly ChartRow[], budgetMs: number | null = null): string {
  const endsMs = rows.flatMap(({ bars, markMs }) => [markMs, ...bars.map(({ fromMs, toMs }) => toMs ?? 1.15 * fromMs)]);
  const widthMs = longestOf(budgetMs, ...endsMs);
  const at = (ms: number): string => `${Number(((100 * ms) / widthMs).toFixed(2))}%`;
  const barOf = ({ fromMs, toMs, color, look }: TimeBar): string => {
    if (toMs === null)
      return `<line class="open" x1="${at(fromMs)}" x2="100%" y1="6" y2="6" stroke="${paint(color)}"/>`;
    // A very short call still shows as a sliver.
    const width = at(Math.max(toMs - fromMs, widthMs / 250));
    const box = look === 'thin' ? 'y="5" height="2"' : 'y="1" height="10" rx="2"';
    return `<rect${look === 'pale' ? ' class="pale"' : ''} x="${at(fromMs)}" width="${width}" ${box} fill="${paint(color)}"/>`;
  };
  const upright = (kind: string, ms: number | null | undefined): string =>
    ms === null || ms === undefined ? '' : `<line class="${kind}" x1="${at(ms)}" x2="${at(ms)}" y1="-1" y2="13"/>`;
  const html = rows.map(({ label, figure, bars, markMs, depth = 0, isStrong }) => {
    const indent = depth > 0 ? ` style="padding-left:${Math.min(depth, DEEPEST) * 10}px"` : '';
    const shapes = bars.map(barOf).join('') + upright('mark', markMs) + upright('budget', budgetMs);
    return (
      `<div class="row${isStrong ? ' strong' : ''}"><span class="label"${indent}>${escaped(label)}</span> ` +
      `<span class="figure">${escaped(figure)}</span><svg>${shapes}</svg></div>`
    );
  });
  const ticks = timeTicks(widthMs).map((ms) => {
    const inner = ms > 0.93 * widthMs ? 'end' : 'middle';
    const anchor = ms === 0 ? 'start' : inner;
    return `<text x="${at(ms)}" y="12" text-anchor="${anchor}">${tickText(ms)}</text>`;
  });
  const key = budgetMs === null ? '' : `<p class="budget-key">budget ${formatMs(budgetMs)}</p>`;
  return `<div class="rows">${html.join('')}<svg class="axis">${ticks.join('')}</svg></div>${key}`;
}
