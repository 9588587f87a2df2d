import { counted, formatCount } from '../../core/format.js';
import { SERIES_LIMIT } from '../../fleet/conventions.js';
import type { Family } from '../../fleet/series.js';
import type { Draft, Rule } from '../rule.js';

export const metricOverflow: Rule<Family> = {
  id: 'metric-overflow',
  check({ name, overflowed }): Draft[] {
    const count = Math.round(overflowed);
    if (count === 0) return [];
    return [
      {
        severity: 'warning',
        message:
          `${name} ran out of series, and otel.metric.overflow holds ${counted(count, 'value')} without their labels. ` +
          'Totals are right; whatever is filtered or grouped by a label misses them.',
        fix: `Drop the labels that carry ids with a view, or raise the SDK's limit of ${formatCount(SERIES_LIMIT)} series.`,
      },
    ];
  },
};
