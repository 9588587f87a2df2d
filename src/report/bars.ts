import { formatCount, formatMs } from '../core/format.js';
import type { HistogramBin } from '../core/reports/common.js';
import type { Tone } from './page.js';

const BAR_COLUMNS = 40;

interface BarRow {
  text: string;
  tone?: Tone;
}

/** A histogram drawn in characters, a row for each bin and one for the budget. */
export function barRows(bins: readonly HistogramBin[], budgetMs: number | null): BarRow[] {
  if (bins.length < 2) return [];
  const labels = bins.map(({ fromMs, toMs }) => (toMs === null ? `> ${formatMs(fromMs)}` : `≤ ${formatMs(toMs)}`));
  const width = Math.max(...labels.map((label) => label.length)) + 2;
  const tallest = Math.max(...bins.map(({ count }) => count));
  const rows = bins.map(({ fromMs, count }, i): BarRow => {
    const bar = '█'.repeat(Math.round((BAR_COLUMNS * count) / tallest)) || '▏';
    const text = `${labels[i].padStart(width)}${count > 0 ? ` ${bar} ${formatCount(count)}` : ''}`;
    return { text, tone: budgetMs !== null && fromMs >= budgetMs ? 'bad' : undefined };
  });
  if (budgetMs === null) return rows;
  const within = bins.filter(({ toMs }) => toMs !== null && toMs <= budgetMs).length;
  const mark = `${' '.repeat(width)} ${`╌╌ budget ${formatMs(budgetMs)} `.padEnd(BAR_COLUMNS, '╌')}`;
  return rows.toSpliced(within, 0, { text: mark, tone: 'warn' });
}

/** What `sparkline` draws, and the space after it. */
export const SPARKLINE: RegExp = /·*[▁-█][▁-█·]* ?/g;

/** A character for each value, on a scale from zero. */
export function sparkline(values: readonly (number | null)[]): string {
  const highest = Math.max(...values.map((value) => value ?? 0)) || 1;
  return values.map((value) => (value === null ? '·' : '▁▂▃▄▅▆▇█'[Math.round((7 * value) / highest)])).join('');
}
