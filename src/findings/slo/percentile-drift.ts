import { formatMs } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { SloFigures } from './figures.js';

export const percentileDrift: Rule<SloFigures> = {
  id: 'percentile-drift',
  check({ promise, drift, location }): Draft[] {
    if (!drift?.drifting) return [];
    return [
      {
        severity: 'warning',
        promise,
        location,
        message:
          `${promise ? 'First-token' : 'Run'} p95 is ${formatMs(drift.recentMs)} in the last 5 minutes, ` +
          `${drift.ratio?.toFixed(1)}× the ${formatMs(drift.earlierMs)} of the hour before them.`,
        fix: 'Check the latest release and the providers now, before the error budget pays for it.',
      },
    ];
  },
};
