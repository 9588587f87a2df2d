import { counted, formatCount, listed } from '../../core/format.js';
import { SERIES_LIMIT } from '../../fleet/conventions.js';
import type { Family } from '../../fleet/series.js';
import type { CheckedInput, Remark } from '../rule.js';

const NEAR_LIMIT = 0.8 * SERIES_LIMIT;

export function highCardinality({ foldedSteps = [], families = [] }: CheckedInput): Remark[] {
  if (foldedSteps.length === 0) return families.filter(({ mostSeries }) => mostSeries >= NEAR_LIMIT).map(manySeries);
  const classes = foldedSteps
    .toSorted((a, b) => b.names - a.names)
    .map(({ name, names }) => `${name} (${formatCount(names)} names)`);
  const message = `Step names carry ids, and were folded into ${listed(classes, 3)}.`;
  const fix = 'Keep ids out of step names: as metric labels, each would be a series of its own.';
  return [{ severity: 'warning', message, fix }];
}

function manySeries({ name, series, mostSeries }: Family): Remark {
  const values = new Map<string, Set<string>>();
  for (const { labels } of series) {
    for (const [label, value] of labels) values.set(label, (values.get(label) ?? new Set()).add(value));
  }
  // A server has summed most labels away, so the widest that is left may not be the one to blame.
  const [widest] = [...values].filter(([, { size }]) => size ** 2 >= mostSeries).sort((a, b) => b[1].size - a[1].size);
  return {
    severity: 'warning',
    message: `One process has ${formatCount(mostSeries)} series of ${name}, and an OpenTelemetry SDK keeps ${formatCount(SERIES_LIMIT)} apart.`,
    fix: widest
      ? `Drop the label ${widest[0]}, which has ${counted(widest[1].size, 'value')}, or keep ids out of it.`
      : 'Drop the labels that carry ids.',
  };
}
