import * as Plot from '@observablehq/plot';
import { counted, formatMs } from '../../core/format.js';
import type { RunExample } from '../../core/reports/analyze.js';
import type { FlowPlan } from '../../core/reports/plan.js';
import { budgetMarks, type Color, draw, type Figure, longestOf, paint, rowsOf, timeAxis } from './figure.js';

const MOST_ROWS = 24;

const legendOf = (colors: Color[]): Figure['legend'] =>
  [...new Set(colors)].map((color) => [color === 'bad' ? 'no answer' : color, color]);

/** One run, a row for each attempt. */
export function waterfallFigure(title: string, run: RunExample, budgetMs: number | null): Figure[] {
  const attempts = run.attempts.map((attempt, row) => ({
    ...attempt,
    row,
    color: (attempt.status === 'ok' ? attempt.kind : 'bad') as Color,
  }));
  if (attempts.length === 0 || run.latencyMs === 0) return [];
  const isRung = (call: number): boolean => attempts.filter((attempt) => attempt.call === call).length > 1;
  // A long run is drawn with thin rows, and names only every so often.
  const isDense = attempts.length > MOST_ROWS;
  const labels = attempts.map(({ step, provider, call }, row) =>
    isDense && row % 5 !== 0 ? '' : provider && isRung(call) ? `${step} › ${provider}` : step,
  );
  const labelled = isDense ? [] : attempts;
  const shownBudgetMs = budgetMs !== null && budgetMs < 3 * run.latencyMs ? budgetMs : null;
  const endMs = Math.max(run.latencyMs, shownBudgetMs ?? 0);
  const isLate = ({ endMs: ms }: { endMs: number }): boolean => ms > 0.8 * endMs;
  const label = {
    y: 'row',
    text: (attempt: RunExample['attempts'][number]) => formatMs(attempt.endMs - attempt.startMs),
    fill: paint('muted'),
    stroke: 'var(--card)',
    fontSize: 10,
  };
  const svg = draw({
    ...rowsOf(labels, isDense ? 4 : 17),
    x: timeAxis(endMs),
    marks: [
      Plot.barX(attempts, {
        y: 'row',
        x1: 'startMs',
        x2: (attempt) => Math.max(attempt.endMs, attempt.startMs + endMs / 200),
        fill: ({ color }) => paint(color),
        fillOpacity: ({ onCriticalPath }) => (onCriticalPath ? 1 : 0.35),
        rx: 2,
      }),
      Plot.text(
        labelled.filter((attempt) => !isLate(attempt)),
        { ...label, x: 'endMs', textAnchor: 'start', dx: 5 },
      ),
      Plot.text(
        labelled.filter((attempt) => isLate(attempt) && attempt.startMs > 0.2 * endMs),
        { ...label, x: 'startMs', textAnchor: 'end', dx: -5 },
      ),
      ...budgetMarks(shownBudgetMs),
    ],
  });
  const leftOut = run.attemptsLeftOut;
  const notes = [
    run.isTimed
      ? attempts.some(({ onCriticalPath }) => !onCriticalPath)
        ? 'Pale bars are off the critical path.'
        : 'Every call is on the critical path.'
      : 'The ledger has no exact times, so calls are drawn back to back.',
    leftOut > 0 ? `${counted(leftOut, 'later attempt')} left out.` : '',
  ];
  return [
    {
      title: `${title}: ${run.id}, ${formatMs(run.latencyMs)}`,
      svg,
      note: notes.join(' '),
      legend: legendOf(attempts.map(({ color }) => color)),
    },
  ];
}

/** A design, each step as long as its line items. */
export function designFigure({ steps, budgetMs }: FlowPlan): Figure[] {
  const rows = steps.slice(0, MOST_ROWS).map((step, row) => ({ ...step, row }));
  if (!rows.some(({ endMs }) => endMs > 0)) return [];
  const needs = rows.flatMap(({ row, startMs, endMs, p95Ms, lineItemMs }) =>
    p95Ms !== null && lineItemMs
      ? [{ row, isOver: p95Ms > lineItemMs, fromMs: startMs, toMs: startMs + ((endMs - startMs) * p95Ms) / lineItemMs }]
      : [],
  );
  const svg = draw({
    ...rowsOf(
      rows.map(({ name, times }) => (times.p95 > 1 ? `${name} × ${times.p95}` : name)),
      26,
    ),
    x: timeAxis(longestOf(budgetMs, ...rows.map(({ endMs }) => endMs), ...needs.map(({ toMs }) => toMs))),
    marks: [
      Plot.barX(rows, { y: 'row', x1: 'startMs', x2: 'endMs', fill: ({ kind }) => paint(kind), rx: 2 }),
      Plot.barX(needs, {
        y: 'row',
        x1: 'fromMs',
        x2: 'toMs',
        fill: ({ isOver }) => paint(isOver ? 'bad' : 'ink'),
        insetTop: 8,
        insetBottom: 8,
      }),
      ...budgetMarks(budgetMs),
    ],
  });
  const note = 'Wide bars are the line items. The thin line in each is the time that its calls need at their p95.';
  return [{ title: 'The design against its budget', svg, note, legend: legendOf(rows.map(({ kind }) => kind)) }];
}
