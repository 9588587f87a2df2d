import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import { clip, formatMs, printable } from '../../core/format.js';

/** A colour of the style sheet, which has one value for light and one for dark. */
export type Color = 'model' | 'tool' | 'queue' | 'overhead' | 'good' | 'bad' | 'ink' | 'muted';

export const paint = (color: Color): string => `var(--${color})`;

export interface Figure {
  title: string;
  /** How to read it. */
  note?: string;
  legend?: [label: string, color: Color][];
  svg: string;
}

/** Narrow enough to be read unscaled on a phone; wider screens set figures side by side. */
const WIDTH = 400;
const LABEL_CHARACTERS = 26;

const { document } = parseHTML('<!doctype html><html><body></body></html>');

export function draw(options: Plot.PlotOptions): string {
  const defaults = {
    width: WIDTH,
    height: 200,
    marginLeft: 46,
    marginRight: 30,
    marginTop: 14,
    marginBottom: 26,
    className: 'plot',
  };
  const svg = Plot.plot({ ...defaults, ...options, document });
  svg.querySelector('style')?.remove();
  svg.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
  // Coordinates to a tenth of a pixel look the same at half the size.
  return String(svg.outerHTML).replace(/(?<= (?:d|x|y|x1|x2|y1|y2|cx|cy|width|height|transform)=")[^"]*/g, (value) =>
    value.replace(/\d+\.\d{2,}/g, (number) => Number(number).toFixed(1)),
  );
}

const TICK_STEPS_MS = [
  ...[0.01, 0.1, 1, 10, 100, 1000].flatMap((unit) => [unit, 2 * unit, 5 * unit]),
  ...[1000, 60_000].flatMap((unit) => [10 * unit, 20 * unit, 30 * unit, 60 * unit, 120 * unit, 300 * unit]),
  86_400_000,
  604_800_000,
];

/** A time axis with at most about five ticks, at times that are round on a clock. */
export function timeAxis(toMs: number, fromMs = 0): Plot.ScaleOptions {
  const stepMs = TICK_STEPS_MS.find((ms) => 5 * ms >= toMs - fromMs) ?? toMs;
  const ticks = Array.from({ length: 6 }, (_, i) => (Math.ceil(fromMs / stepMs) + i) * stepMs).filter(
    (ms) => ms <= toMs,
  );
  return {
    label: null,
    domain: [fromMs, toMs],
    ticks,
    tickFormat: (ms: number) => (ms === 0 ? '0' : formatMs(ms)),
    grid: true,
  };
}

/** The largest of some times, of which any may be unknown. */
export const longestOf = (...timesMs: (number | null | undefined)[]): number =>
  Math.max(0.001, ...timesMs.map((ms) => ms ?? 0));

/** The options for a chart with a labelled row for each item. Marks take the item's index as `y`. */
export function rowsOf(labels: string[], rowHeight = 20): Plot.PlotOptions {
  const shown = labels.map((label) => clip(printable(label), LABEL_CHARACTERS));
  return {
    height: 44 + rowHeight * labels.length,
    marginTop: 18,
    marginLeft: 12 + 6.4 * Math.max(...shown.map((label) => label.length)),
    y: {
      type: 'band',
      domain: [...labels.keys()],
      tickFormat: (i: number) => shown[i],
      label: null,
      tickSize: 0,
      padding: 0.22,
    },
  };
}

/** A dashed upright line at the budget, with its label. */
export function budgetMarks(budgetMs: number | null): Plot.Markish[] {
  if (budgetMs === null) return [];
  return [
    Plot.ruleX([budgetMs], { stroke: paint('bad'), strokeWidth: 1.5, strokeDasharray: '4 3' }),
    Plot.text([budgetMs], {
      x: (ms) => ms,
      frameAnchor: 'top',
      dy: -12,
      text: () => `budget ${formatMs(budgetMs)}`,
      fill: paint('bad'),
      fontWeight: 600,
    }),
  ];
}
