import * as Plot from '@observablehq/plot';
import { formatMs } from '../../core/format.js';
import type { HistogramBin, Percentiles } from '../../core/reports/common.js';
import { budgetMarks, draw, type Figure, paint, timeAxis } from './figure.js';

export interface Distribution {
  title: string;
  bins: HistogramBin[];
  percentiles: Percentiles | null;
  budgetMs: number | null;
  /** Another distribution to draw as an outline, and what the two are called. */
  other?: { bins: HistogramBin[]; label: string; ownLabel: string };
}

interface Bar {
  fromMs: number;
  toMs: number;
  height: number;
}

const ROUND_TIMES_MS = [
  1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 60_000, 180_000, 600_000, 1_800_000, 7_200_000, 86_400_000,
];

export function distributionFigure({ title, bins, percentiles, budgetMs, other }: Distribution): Figure[] {
  if (bins.length < 2) return [];
  const all = [...bins, ...(other?.bins ?? [])];
  const uppers = [...all.map(({ fromMs, toMs }) => toMs ?? 2 * fromMs), budgetMs ?? bins[0].toMs ?? 1];
  const isLog = Math.max(...uppers) > 8 * Math.min(...uppers);
  const bars = barsOf(bins, isLog);
  const outline = other ? barsOf(other.bins, isLog) : [];
  const [fromMs, toMs] = [Math.min(...[...bars, ...outline].map((bar) => bar.fromMs), ...uppers), Math.max(...uppers)];
  const tallest = Math.max(...[...bars, ...outline].map(({ height }) => height));
  // Labels stand like stairs, on the side with more room, so that none crosses another's line.
  const { p50 = fromMs, p99 = fromMs } = percentiles ?? {};
  const labelsLeft = isLog ? p50 / fromMs > toMs / p99 : p50 - fromMs > toMs - p99;
  const marked = Object.entries(percentiles ?? {}).map(([name, ms], i) => ({
    name,
    ms: Math.max(fromMs, ms),
    height: tallest * (labelsLeft ? 1.12 + 0.12 * i : 1.36 - 0.12 * i),
  }));
  const ticks = ROUND_TIMES_MS.filter((ms) => ms >= fromMs && ms <= toMs);
  const svg = draw({
    height: 220,
    marginLeft: 34,
    marginTop: 20,
    x: { ...timeAxis(toMs, fromMs), grid: false, ...(isLog && { type: 'log', axis: null }) },
    y: { axis: null, domain: [0, 1.45 * tallest] },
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
      Plot.ruleX(marked, { x: 'ms', y1: 0, y2: 'height', stroke: paint('muted') }),
      ...budgetMarks(budgetMs),
      Plot.text(marked, {
        x: 'ms',
        y: 'height',
        text: ({ name, ms }) => `${name} ${formatMs(ms)}`,
        fill: paint('ink'),
        stroke: 'var(--card)',
        strokeWidth: 4,
        textAnchor: labelsLeft ? 'end' : 'start',
        dx: labelsLeft ? -4 : 4,
      }),
    ],
  });
  const legend: Figure['legend'] = other && [
    [other.ownLabel, 'model'],
    [`${other.label} (outline)`, 'ink'],
  ];
  return [{ title, svg, legend, note: isLog ? 'Time is on a logarithmic scale.' : undefined }];
}

/** Bins differ in width, so it is a bar's area that stands for its share. */
function barsOf(bins: readonly HistogramBin[], isLog: boolean): Bar[] {
  const total = bins.reduce((sum, { count }) => sum + count, 0);
  return bins.map((bin) => {
    const toMs = bin.toMs ?? 2 * bin.fromMs;
    const fromMs = isLog && bin.fromMs <= 0 ? toMs / 2 : bin.fromMs;
    return { fromMs, toMs, height: bin.count / total / (isLog ? Math.log(toMs / fromMs) : toMs - fromMs) };
  });
}
