import { roundMs } from '../../core/duration.js';
import { formatMs, formatMsBeside, listed } from '../../core/format.js';
import { longestPath } from '../../design/path.js';
import type { Draft, Rule } from '../rule.js';
import type { PlanFigures } from './figures.js';

/** Steps that each keep such line items could still miss the budget, however fast they are today. */
export const overBudget: Rule<PlanFigures> = {
  id: 'over-budget',
  check({ flow, budgetMs, overheadMs, verdict, steps }): Draft[] {
    const fixed = [...new Set(steps.filter(({ isFixed }) => isFixed).map(({ name }) => name))];
    const fixedMs = roundMs((overheadMs ?? 0) + longestPath(flow.steps, (step) => step.budgetMs ?? 0));
    if (budgetMs === null || verdict === 'infeasible' || fixed.length === 0 || fixedMs <= budgetMs) return [];
    return [
      {
        severity: 'error',
        location: flow.locations.budget,
        message:
          `The line items fixed by hand add up to ${formatMsBeside(fixedMs, budgetMs)}${overheadMs ? ' with overhead' : ''}, ` +
          `and the budget is ${formatMs(budgetMs)}.`,
        fix: `Lower the \`budget\` of ${listed(fixed, 4)}, or promise ${formatMs(fixedMs)}.`,
      },
    ];
  },
};
