import { formatUsd } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { TuneFigures } from './figures.js';

export const costOverBudget: Rule<TuneFigures> = {
  id: 'cost-over-budget',
  check({ flow, judged: { costUsd }, lead }): Draft[] {
    if (flow.costUsd === undefined || costUsd === null || costUsd <= flow.costUsd) return [];
    return [
      {
        severity: 'error',
        promise: 'cost',
        location: flow.locations.cost,
        message: `${lead} a run costs ${formatUsd(costUsd)} on average against a promise of ${formatUsd(flow.costUsd)}.`,
        fix: 'Give the free rungs longer, or make fewer paid calls.',
      },
    ];
  },
};
