import { counted, formatCount, formatShare } from '../../core/format.js';
import { excessFailures } from '../../tune/failures.js';
import type { Draft, Rule } from '../rule.js';
import type { TuneFigures } from './figures.js';

/** A timeout with nothing behind it meets any budget, by failing. That buys no pass. */
export const failedRuns: Rule<TuneFigures> = {
  id: 'failed-runs',
  check({ flow, flowRuns, tried }): Draft[] {
    const { failed, included } = flowRuns;
    const losing = tried?.runsLosingAnswers ?? 0;
    const runs = included.length;
    const bad = excessFailures(flowRuns, losing);
    if (bad === 0) return [];
    const what = losing > 0 ? `would ${failed > 0 ? 'fail or ' : ''}lose an answer` : 'ended in an error or a timeout';
    return [
      {
        severity: flow.budgetMs === undefined ? 'warning' : 'error',
        location: flow.locations.budget,
        message:
          `${formatCount(bad)} of ${counted(runs, 'run')} (${formatShare(bad / runs)}) ${what}, ` +
          `and p${flow.percentile} leaves room for ${formatShare(1 - flow.percentile / 100)}.`,
        fix: losing > 0 ? 'Keep a rung behind each one that you cap or skip.' : 'Mend the failures first.',
      },
    ];
  },
};
