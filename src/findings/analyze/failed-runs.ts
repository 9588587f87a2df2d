import { exceeds } from '../../checks/verdict.js';
import { counted, formatCount, formatShare } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { AnalyzeFigures } from './figures.js';

export const failedRuns: Rule<AnalyzeFigures> = {
  id: 'failed-runs',
  check({ flow, runs, endedRuns, steps }): Draft[] {
    if (!runs?.failed || !exceeds(runs.failed, endedRuns, flow.percentile)) return [];
    const [worst] = steps.filter(({ failed }) => failed > 0).sort((a, b) => b.failed - a.failed);
    return [
      {
        severity: flow.budgetMs === undefined ? 'warning' : 'error',
        location: flow.locations.budget,
        message:
          `${formatCount(runs.failed)} of ${counted(endedRuns, 'run')} (${formatShare(runs.failed / endedRuns)}) ended in an error or a ` +
          `timeout, and p${flow.percentile} leaves room for ${formatShare(1 - flow.percentile / 100)}.`,
        fix: worst
          ? `Mend ${worst.name}, which failed ${counted(worst.failed, 'time')}, or give it a fallback.`
          : 'Mend the failures first.',
      },
    ];
  },
};
