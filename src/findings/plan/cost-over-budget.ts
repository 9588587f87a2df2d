import { formatUsd } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { PlanFigures } from './figures.js';

export const costOverBudget: Rule<PlanFigures> = {
  id: 'cost-over-budget',
  check({ flow, promises: { cost } }): Draft[] {
    if (!cost || cost.expected <= cost.limit) return [];
    return [
      {
        severity: 'error',
        promise: 'cost',
        location: flow.locations.cost,
        message: `A run would cost ${formatUsd(cost.expected)} on average, against a promise of ${formatUsd(cost.limit)}.`,
        fix: 'Make fewer paid calls, or put a free rung before the paid one.',
      },
    ];
  },
};
