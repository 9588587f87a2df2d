import { counted, formatCount } from '../../core/format.js';
import { SERIES_LIMIT } from '../../fleet/conventions.js';
import { countValues } from '../../fleet/hold.js';
import type { CheckedInput, Remark } from '../rule.js';

export function metricOverflow({ families = [] }: CheckedInput): Remark[] {
  return families
    .map(({ name, overflow }) => ({ name, overflowed: countValues(overflow) }))
    .filter(({ overflowed }) => overflowed > 0)
    .map(({ name, overflowed }) => ({
      severity: 'warning',
      message:
        `${name} ran out of series, and otel.metric.overflow holds ${counted(overflowed, 'value')} without their labels. ` +
        'Totals are right; whatever is filtered or grouped by a label misses them.',
      fix: `Drop the labels that carry ids with a view, or raise the SDK's limit of ${formatCount(SERIES_LIMIT)} series.`,
    }));
}
