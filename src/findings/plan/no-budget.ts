import type { Draft, Rule } from '../rule.js';
import type { PlanFigures } from './figures.js';

export const noBudget: Rule<PlanFigures> = {
  id: 'no-budget',
  check({ flow, budgetMs, promises, steps, isGate }): Draft[] {
    if (budgetMs !== null || promises.ttft || promises.cost || steps.some(({ isFixed }) => isFixed)) return [];
    return [
      {
        severity: isGate ? 'error' : 'warning',
        location: flow.locations.flow,
        message: 'There is no budget to divide or to hold this design against.',
        fix: 'Say what you promise your users, like --budget 10s, or set `budget` in the flow.',
      },
    ];
  },
};
