import { formatMs, formatMsBeside } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { PlanFigures } from './figures.js';

export const ttftOverBudget: Rule<PlanFigures> = {
  id: 'ttft-over-budget',
  check({ flow, percentile, promises: { ttft } }): Draft[] {
    if (!ttft || ttft.expected <= ttft.limit) return [];
    return [
      {
        severity: 'error',
        promise: 'ttft',
        location: flow.locations.ttft,
        message:
          `The first token would take ${ttft.lacks.length > 0 ? 'at least ' : ''}${formatMsBeside(ttft.expected, ttft.limit)} ` +
          `at p${percentile}, against a promise of ${formatMs(ttft.limit)}.`,
        fix: 'Do less before the last model call, or promise a later first token.',
      },
    ];
  },
};
