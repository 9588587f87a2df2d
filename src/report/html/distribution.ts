import * as Plot from '@observablehq/plot';
import { formatMs, formatShare } from '../../core/format.js';
import { sumOf } from '../../core/lists.js';
import type { HistogramBin } from '../../core/reports/common.js';
import { draw, type Figure, paint, timeAxis } from './figure.js';

/** A percentile to point at. */
export interface Landmark {
  ms: number;
  text: string;
}

interface LatencyChart {
  title: string;
  bins: HistogramBin[];
  landmarks: Landmark[];
  budgetMs: number | null;
  /** Another distribution to draw as an outline, and what the two are called. */
  other?: { bins: HistogramBin[]; label: string; ownLabel: string };
}

interface AreaBar {
  fromMs: number;
  toMs: number;
  height: number;
}

const ROUND_TIMES_MS = [
  1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 60_000, 180_000, 600_000, 1_800_000, 7_200_000, 86_400_000,
];
const MOST_TICKS = 7;
/** A chart of more would not fit in the page's size. */
const MOST_BARS = 10_000;
const [BARS_PX, LABEL_PX, LETTER_PX, AXIS_PX] = [130, 17, 6.8, 26];

/** The usual percentiles, and the promised one if that is another. */
export function landmarksOf(usualMs: object | null, percentile: number, promisedMs?: number | null): Landmark[] {
  return Object.entries({ ...usualMs, ...(promisedMs && { [`p${percentile}`]: promisedMs }) }).map(([name, ms]) => ({
    ms: Number(ms),
    text: `${name} ${formatMs(Number(ms))}`,
  }));
}

export function distributionFigure({ title, bins, landmarks, budgetMs, other }: LatencyChart): Figure[] {
  const bounded = bins.filter(({ toMs }) => toMs !== null);
  if (bins.length < 2 || bins.length > MOST_BARS) return [];
  const uppers = [...bounded, ...(other?.bins ?? [])].map(({ fromMs, toMs }) => toMs ?? fromMs).concat(budgetMs ?? []);
  const isLog = Math.min(...uppers) > 0 && Math.max(...uppers) > 8 * Math.min(...uppers);
  const [bars, outline] = [bins, other?.bins ?? []].map((some) => barsOf(some, isLog));
  const [fromMs, toMs] = [Math.min(...[...bars, ...outline].map((bar) => bar.fromMs), ...uppers), Math.max(...uppers)];
  const tallest = Math.max(...[...bars, ...outline].map(({ height }) => height)) || 1;
  // Labels go down like stairs from left to right, so that none crosses another's line.
  const budget = budgetMs === null ? [] : [{ ms: budgetMs, text: `budget ${formatMs(budgetMs)}`, isBudget: true }];
  const heightAt = (step: number): number => tallest * (1 + (step * LABEL_PX) / BARS_PX);
  const marked = [...landmarks.map((landmark) => ({ ...landmark, isBudget: false })), ...budget]
    .sort((a, b) => a.ms - b.ms)
    .map((mark, i, all) => ({
      ...mark,
      ms: Math.min(toMs, Math.max(fromMs, mark.ms)),
      height: heightAt(all.length - i),
    }));
  const round = ROUND_TIMES_MS.filter((ms) => ms >= fromMs && ms <= toMs);
  const ticks = round.filter((_, i) => i % Math.ceil(round.length / MOST_TICKS) === 0);
  const line = { x: 'ms', y1: 0, y2: 'height' };
  const html = draw({
    height: 10 + marked.length * LABEL_PX + BARS_PX + AXIS_PX,
    marginLeft: 20,
    marginTop: 10,
    marginRight: 8 + LETTER_PX * Math.max(3, ...marked.map(({ text }) => text.length)),
    x: { ...timeAxis(toMs, fromMs), grid: false, ...(isLog && { type: 'log', axis: null }) },
    y: { axis: null, domain: [0, heightAt(marked.length)] },
    marks: [
      isLog ? Plot.axisX(ticks, { text: formatMs, label: null }) : null,
      Plot.rectY(bars, {
        x1: 'fromMs',
        x2: 'toMs',
        y: 'height',
        insetRight: bars.length > 60 ? 0 : 0.6,
        fill: (bar) => paint(budgetMs !== null && bar.fromMs >= budgetMs ? 'bad' : 'model'),
      }),
      Plot.line(
        outline.flatMap(({ fromMs: from, toMs: to, height }) => [
          [from, height],
          [to, height],
        ]),
        { stroke: paint('ink'), strokeWidth: 1.2 },
      ),
      Plot.ruleY([0], { stroke: paint('muted') }),
      Plot.ruleX(
        marked.filter(({ isBudget }) => !isBudget),
        { ...line, stroke: paint('muted') },
      ),
      Plot.ruleX(
        marked.filter(({ isBudget }) => isBudget),
        { ...line, stroke: paint('bad'), strokeWidth: 1.5, strokeDasharray: '4 3' },
      ),
      Plot.text(marked, {
        x: 'ms',
        y: 'height',
        text: 'text',
        fill: ({ isBudget }) => paint(isBudget ? 'bad' : 'ink'),
        textAnchor: 'start',
        dx: 4,
      }),
    ],
  });
  const legend: Figure['legend'] = other && [
    [other.ownLabel, 'model'],
    [`${other.label} (outline)`, 'ink'],
  ];
  const open = bins.find((bin) => bin.toMs === null && bin.count > 0);
  const notes = [
    open &&
      `${formatShare(open.count / totalOf(bins))} took longer than ${formatMs(open.fromMs)}, the last boundary, and have no bar.`,
    isLog && 'Time is on a logarithmic scale.',
  ];
  return [{ title, html, legend, note: notes.filter(Boolean).join(' ') }];
}

const totalOf = (bins: readonly HistogramBin[]): number => sumOf(bins, ({ count }) => count);

/** Bins differ in width, so it is a bar's area that stands for its share. A bin without an end cannot be drawn. */
function barsOf(bins: readonly HistogramBin[], isLog: boolean): AreaBar[] {
  const total = totalOf(bins);
  return bins.flatMap(({ toMs, count, ...bin }) => {
    if (toMs === null) return [];
    const fromMs = isLog && bin.fromMs <= 0 ? toMs / 2 : bin.fromMs;
    return { fromMs, toMs, height: count / total / (isLog ? Math.log(toMs / fromMs) : toMs - fromMs) };
  });
}
