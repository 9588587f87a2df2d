import { counted, formatMs } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import { aboutPromise, type MetricFigures } from './figures.js';

export const lateCancels: Rule<MetricFigures> = {
  id: 'late-cancels',
  check(figures): Draft[] {
    if (figures.lateCancels === 0) return [];
    return [
      {
        severity: 'warning',
        ...aboutPromise(figures),
        message: `Counting the ${counted(figures.lateCancels, 'run')} cancelled after more than ${formatMs(figures.metric.budgetMs)} would miss the budget.`,
        fix: 'Users may be giving up on slow runs. Add --cancelled none to count them.',
      },
    ];
  },
};
