import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom/worker';
import { counted, formatMs } from '../../core/format.js';

/** A colour of the style sheet, which has one value for light and one for dark. */
export type Color = 'model' | 'tool' | 'queue' | 'overhead' | 'good' | 'bad' | 'ink' | 'muted';

export const paint = (color: Color): string => `var(--${color})`;

export interface Figure {
  title: string;
  /** How to read it. */
  note?: string;
  legend?: [label: string, color: Color][];
  html: string;
}

/** Narrow enough to be read unscaled on a phone; wider screens set figures side by side. */
const WIDTH = 400;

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

/** At most six times that are round on a clock. */
export function timeTicks(toMs: number, fromMs = 0): number[] {
  const stepMs = TICK_STEPS_MS.find((ms) => 5 * ms >= toMs - fromMs) ?? toMs;
  return Array.from({ length: 6 }, (_, i) => (Math.ceil(fromMs / stepMs) + i) * stepMs).filter((ms) => ms <= toMs);
}

export const tickText = (ms: number): string => (ms === 0 ? '0' : formatMs(ms));

export function timeAxis(toMs: number, fromMs = 0): Plot.ScaleOptions {
  return { label: null, domain: [fromMs, toMs], ticks: timeTicks(toMs, fromMs), tickFormat: tickText, grid: true };
}

/** The largest of some times, of which any may be unknown. */
export const longestOf = (...timesMs: (number | null | undefined)[]): number =>
  Math.max(0.001, ...timesMs.map((ms) => ms ?? 0));

/** A key for each colour in use. `bad` says what red means in this chart. */
export function legendOf(colors: readonly Color[], bad = ''): Figure['legend'] {
  return [...new Set(colors)].map((color) => [color === 'bad' ? bad : color, color]);
}

/** The `most` items of greatest weight, in their own order. */
export function mostImportant<Item>(items: readonly Item[], most: number, weightOf: (item: Item) => number): Item[] {
  const kept = new Set(items.toSorted((a, b) => weightOf(b) - weightOf(a)).slice(0, most));
  return items.filter((item) => kept.has(item));
}

export function leftOutText(count: number, noun: string): string {
  return count > 0 ? ` ${counted(count, `smaller ${noun}`)} left out.` : '';
}

/** A dashed level line at a limit. */
export function limitLine(limit: number | null): Plot.Markish {
  return Plot.ruleY(limit === null ? [] : [limit], { stroke: paint('bad'), strokeDasharray: '4 3' });
}
