import { allowedShare, exceeds } from '../../analysis/verdict.js';
import { counted, formatCount, formatShare } from '../../core/format.js';
import { LABELS } from '../../fleet/conventions.js';
import type { Draft, Rule } from '../rule.js';
import { aboutPromise, type MetricFigures } from './figures.js';

export const failedRuns: Rule<MetricFigures> = {
  id: 'failed-runs',
  check(figures): Draft[] {
    const { role, failed, count, percentile, budgetMs } = figures.metric;
    if (role !== 'run' || failed === 0 || !exceeds(failed, count, percentile)) return [];
    return [
      {
        severity: budgetMs === null ? 'warning' : 'error',
        ...aboutPromise(figures),
        message: `${formatCount(failed)} of ${counted(count, 'run')} (${formatShare(failed / count)}) carry an ${LABELS.error}, and p${percentile} leaves room for ${formatShare(allowedShare(percentile))}.`,
        fix: `See which with --by ${LABELS.error}. If some were cancelled by their users, name them with --cancelled.`,
      },
    ];
  },
};
