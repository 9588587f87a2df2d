import type { Rule } from '../rule.js';
import type { LadderFigures } from './figures.js';
import { ladderMode } from './ladder-mode.js';
import { ladderOverBudget } from './ladder-over-budget.js';
import { rungStarvesFallback } from './rung-starves-fallback.js';
import { rungWithoutTimeout } from './rung-without-timeout.js';

export type { LadderFigures };

export const LADDER_RULES: readonly Rule<LadderFigures>[] = [
  rungWithoutTimeout,
  rungStarvesFallback,
  ladderOverBudget,
  ladderMode,
];
