import type { FindingId } from '../core/finding.js';
import { errorBudgetBurn } from './causes/error-budget-burn.js';
import { percentileDrift } from './causes/percentile-drift.js';
import { queueWait } from './causes/queue-wait.js';
import { regression } from './causes/regression.js';
import { unexplainedTime } from './causes/unexplained-time.js';
import { coarseBuckets } from './evidence/coarse-buckets.js';
import { highCardinality } from './evidence/high-cardinality.js';
import { lateCancels } from './evidence/late-cancels.js';
import { metricOverflow } from './evidence/metric-overflow.js';
import { noData } from './evidence/no-data.js';
import { summaryNotMergeable } from './evidence/summary-not-mergeable.js';
import { summedRuns } from './evidence/summed-runs.js';
import { tooFewRuns } from './evidence/too-few-runs.js';
import { unmeasuredRuns } from './evidence/unmeasured-runs.js';
import { ladderMode } from './ladders/ladder-mode.js';
import { ladderOverBudget } from './ladders/ladder-over-budget.js';
import { retriesNotEnforced } from './ladders/retries-not-enforced.js';
import { rungStarvesFallback } from './ladders/rung-starves-fallback.js';
import { rungWithoutTimeout } from './ladders/rung-without-timeout.js';
import { timeoutNotEnforced } from './ladders/timeout-not-enforced.js';
import { unreadSetting } from './ladders/unread-setting.js';
import { costOverBudget } from './promises/cost-over-budget.js';
import { failedRuns } from './promises/failed-runs.js';
import { infeasibleChain } from './promises/infeasible-chain.js';
import { noBudget } from './promises/no-budget.js';
import { overBudget } from './promises/over-budget.js';
import { stepOverLineItem } from './promises/step-over-line-item.js';
import { tightChain } from './promises/tight-chain.js';
import { ttftOverBudget } from './promises/ttft-over-budget.js';
import type { InputRule, Rule } from './rule.js';

type InputFindingId = 'metric-overflow' | 'high-cardinality' | 'summary-not-mergeable';

/** One rule for each id, in the order in which a report shows findings of one severity. */
export const FLOW_RULES: Record<Exclude<FindingId, InputFindingId>, Rule> = {
  'no-data': noData,
  'unmeasured-runs': unmeasuredRuns,
  'over-budget': overBudget,
  'infeasible-chain': infeasibleChain,
  'tight-chain': tightChain,
  'ttft-over-budget': ttftOverBudget,
  'cost-over-budget': costOverBudget,
  regression: regression,
  'failed-runs': failedRuns,
  'timeout-not-enforced': timeoutNotEnforced,
  'retries-not-enforced': retriesNotEnforced,
  'unread-setting': unreadSetting,
  'rung-without-timeout': rungWithoutTimeout,
  'queue-wait': queueWait,
  'unexplained-time': unexplainedTime,
  'step-over-line-item': stepOverLineItem,
  'coarse-buckets': coarseBuckets,
  'late-cancels': lateCancels,
  'summed-runs': summedRuns,
  'too-few-runs': tooFewRuns,
  'rung-starves-fallback': rungStarvesFallback,
  'ladder-over-budget': ladderOverBudget,
  'ladder-mode': ladderMode,
  'error-budget-burn': errorBudgetBurn,
  'percentile-drift': percentileDrift,
  'no-budget': noBudget,
};

/** The rules about the input as a whole, rather than one flow. */
export const INPUT_RULES: Record<InputFindingId, InputRule> = {
  'metric-overflow': metricOverflow,
  'high-cardinality': highCardinality,
  'summary-not-mergeable': summaryNotMergeable,
};
