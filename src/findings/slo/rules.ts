import type { Rule } from '../rule.js';
import { errorBudgetBurn } from './error-budget-burn.js';
import type { SloFigures } from './figures.js';
import { percentileDrift } from './percentile-drift.js';

export const SLO_RULES: readonly Rule<SloFigures>[] = [errorBudgetBurn, percentileDrift];
