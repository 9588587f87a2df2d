import type { Rule } from '../rule.js';
import { costOverBudget } from './cost-over-budget.js';
import { failedRuns } from './failed-runs.js';
import type { AnalyzeFigures } from './figures.js';
import { infeasibleChain } from './infeasible-chain.js';
import { lateCancels } from './late-cancels.js';
import { noData } from './no-data.js';
import { overBudget } from './over-budget.js';
import { queueWait } from './queue-wait.js';
import { regression } from './regression.js';
import { rungWithoutCeiling } from './rung-without-timeout.js';
import { stepOverLineItem } from './step-over-line-item.js';
import { summedRuns } from './summed-runs.js';
import { timeoutNotEnforced } from './timeout-not-enforced.js';
import { tooFewRuns } from './too-few-runs.js';
import { ttftOverBudget } from './ttft-over-budget.js';
import { unexplainedTime } from './unexplained-time.js';

/** In the order in which a report shows findings of one severity. */
export const ANALYZE_RULES: readonly Rule<AnalyzeFigures>[] = [
  noData,
  overBudget,
  infeasibleChain,
  ttftOverBudget,
  costOverBudget,
  regression,
  failedRuns,
  timeoutNotEnforced,
  rungWithoutCeiling,
  queueWait,
  unexplainedTime,
  stepOverLineItem,
  lateCancels,
  summedRuns,
  tooFewRuns,
];
