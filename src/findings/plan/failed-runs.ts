import { allowedShare } from '../../checks/verdict.js';
import { formatShare } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { PlanFigures } from './figures.js';

/** A share that is simulated from stated figures is known only to about a fiftieth of itself. */
const SAMPLING_ERROR = 0.02;

export const failedRuns: Rule<PlanFigures> = {
  id: 'failed-runs',
  check({ flow, failedShare, failingStep, percentile, budgetMs, measuredSteps }): Draft[] {
    const isMeasured = measuredSteps !== null;
    const allowed = allowedShare(percentile);
    if (failedShare === null || failedShare <= allowed * (1 + (isMeasured ? 1e-9 : SAMPLING_ERROR))) return [];
    return [
      {
        // Stated figures are guesses, so they fail a design only where most of its runs would fail.
        severity: budgetMs !== null && (isMeasured || failedShare > 0.5) ? 'error' : 'warning',
        location: flow.locations.budget,
        message:
          `${formatShare(failedShare)} of runs would ${isMeasured ? 'fail or ' : ''}have a call time out on its last attempt, ` +
          `and p${percentile} leaves room for ${formatShare(allowed)}.`,
        fix:
          failingStep === null
            ? 'Mend the failures first.'
            : `${isMeasured ? 'Mend' : 'Speed up'} ${failingStep}, or give it more time, a retry or a fallback.`,
      },
    ];
  },
};
