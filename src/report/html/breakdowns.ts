import { formatMs } from '../../core/format.js';
import type { FlowAnalysis, StepFigures, TimeParts } from '../../core/reports/analyze.js';
import type { FlowPlan, PlannedStep } from '../../core/reports/plan.js';
import { hasManyRuns, isOverLineItem } from '../wording.js';
import { type Color, type Figure, leftOutText, legendOf, mostImportant } from './figure.js';
import { type ChartRow, percentileBars, rowsChart, type TimeBar } from './rows.js';

const MOST_STEPS = 12;
const PARTS = ['queue', 'model', 'tool', 'overhead'] as const;

const besideLineItem = (p95Ms: number | null, lineItemMs: number | null): string =>
  [p95Ms !== null && `p95 ${formatMs(p95Ms)}`, lineItemMs !== null && `line item ${formatMs(lineItemMs)}`]
    .filter(Boolean)
    .join(', ');

function percentilesRow(
  label: string,
  ms: { p50: number; p95: number },
  lineItemMs: number | null,
  color: Color,
): ChartRow {
  return { label, figure: besideLineItem(ms.p95, lineItemMs), markMs: lineItemMs, bars: percentileBars(ms, color) };
}

export function stepsFigure({ steps, slowRuns }: FlowAnalysis): Figure[] {
  const measured = steps.flatMap((step) => (step.latencyMs ? [{ ...step, ...step.latencyMs }] : []));
  const shown = mostImportant(
    measured,
    MOST_STEPS,
    (step) =>
      (step.timeShare ?? 0) + Number(isOverLineItem(step)) + 2 * Number(step.name === slowRuns?.causes[0]?.step),
  );
  if (shown.length === 0) return [];
  const colorOf = (step: StepFigures): Color => (isOverLineItem(step) ? 'bad' : step.kind);
  const rows = shown.map((step) => percentilesRow(step.name, step, step.lineItemMs, colorOf(step)));
  const hasItems = shown.some(({ lineItemMs }) => lineItemMs !== null);
  return [
    {
      title: hasItems ? 'Steps against their line items' : 'Steps',
      note: `Solid to the p50, pale to the p95.${hasItems ? " The upright mark is the line item, a call's share of the budget." : ''}${leftOutText(measured.length - shown.length, 'step')}`,
      legend: legendOf(shown.map(colorOf), 'over its line item'),
      html: rowsChart(rows),
    },
  ];
}

export function scopesFigure({ scopes }: FlowAnalysis): Figure[] {
  const measured = scopes.flatMap((scope) => (scope.latencyMs ? [{ ...scope, ...scope.latencyMs }] : []));
  const shown = mostImportant(measured, MOST_STEPS, ({ p95 }) => p95);
  if (shown.length === 0) return [];
  const rows = shown.map(({ name, p50, p95, lineItemMs }) =>
    percentilesRow(name, { p50, p95 }, lineItemMs, p95 > (lineItemMs ?? p95) ? 'bad' : 'queue'),
  );
  const note = `Each with all that runs inside it. Solid to the p50, pale to the p95.${leftOutText(measured.length - shown.length, 'scope')}`;
  return [{ title: 'Sub-agents and graph nodes', html: rowsChart(rows), note }];
}

export function timeFigure(flow: FlowAnalysis): Figure[] {
  const { timeMs, slowRuns } = flow;
  if (!timeMs) return [];
  const isSplit = slowRuns !== null && hasManyRuns(flow);
  const kinds: [string, TimeParts][] = isSplit
    ? [
        ['usual runs', slowRuns.others.timeMs],
        ['slow runs', slowRuns.timeMs],
      ]
    : [['all runs', timeMs]];
  const parts = PARTS.filter((part) => kinds.some(([, ms]) => ms[part] > 0));
  if (parts.length < 2) return [];
  const rows = kinds.map(([label, ms]): ChartRow => {
    const bars: TimeBar[] = [];
    for (const part of parts.filter((some) => ms[some] > 0)) {
      const fromMs = bars.at(-1)?.toMs ?? 0;
      bars.push({ fromMs, toMs: fromMs + ms[part], color: part });
    }
    return { label, bars, figure: parts.map((part) => `${part} ${formatMs(ms[part])}`).join(', ') };
  });
  const note = isSplit ? `Means per run. Slow runs took ${formatMs(slowRuns.fromMs)} or more.` : 'The mean per run.';
  return [{ title: 'Where the time goes', html: rowsChart(rows), note, legend: legendOf(parts) }];
}

/** A design, each step as long as its line items. */
export function designFigure({ steps, budgetMs }: FlowPlan): Figure[] {
  if (!steps.some(({ endMs }) => endMs > 0)) return [];
  const needMs = ({ startMs, endMs, p95Ms, lineItemMs }: PlannedStep): number | null =>
    p95Ms !== null && lineItemMs ? ((endMs - startMs) * p95Ms) / lineItemMs : null;
  const shown = mostImportant(steps, 2 * MOST_STEPS, (step) => Math.max(needMs(step) ?? 0, step.endMs - step.startMs));
  const rows = shown.map((step): ChartRow => {
    const { name, kind, times, startMs, endMs, p95Ms, lineItemMs } = step;
    const neededMs = needMs(step);
    const bars: TimeBar[] = [{ fromMs: startMs, toMs: endMs, color: kind, look: 'pale' }];
    if (neededMs !== null) {
      const color = neededMs > endMs - startMs ? 'bad' : 'ink';
      bars.push({ fromMs: startMs, toMs: startMs + neededMs, color, look: 'thin' });
    }
    return { label: times.p95 > 1 ? `${name} × ${times.p95}` : name, figure: besideLineItem(p95Ms, lineItemMs), bars };
  });
  return [
    {
      title: 'The design against its budget',
      html: rowsChart(rows, budgetMs),
      note: `Wide bars are the line items, each step's share of the budget. The thin line is what its calls need at their p95.${leftOutText(steps.length - shown.length, 'step')}`,
      legend: legendOf(shown.map(({ kind }) => kind)),
    },
  ];
}
