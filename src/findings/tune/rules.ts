import { noBudget } from '../no-budget.js';
import type { Rule } from '../rule.js';
import { costOverBudget } from './cost-over-budget.js';
import { failedRuns } from './failed-runs.js';
import type { TuneFigures } from './figures.js';
import { noData } from './no-data.js';
import { overBudget } from './over-budget.js';
import { summedRuns } from './summed-runs.js';
import { tooFewRuns } from './too-few-runs.js';

/** Advice needs no budget, so its absence is a finding only in a gate. */
const noBudgetInGate: Rule<TuneFigures> = {
  id: noBudget.id,
  check: ({ flow, isGate }) =>
    noBudget.check({ isGate, isChecked: !isGate || (flow.budgetMs ?? flow.costUsd) !== undefined }),
};

/** In the order in which a report shows findings of one severity. */
export const TUNE_RULES: readonly Rule<TuneFigures>[] = [
  noData,
  overBudget,
  costOverBudget,
  failedRuns,
  summedRuns,
  tooFewRuns,
  noBudgetInGate,
];
