import type { Family } from '../../fleet/series.js';
import type { Rule } from '../rule.js';
import { coarseBuckets } from './coarse-buckets.js';
import { failedRuns } from './failed-runs.js';
import type { FlowFigures, MetricFigures } from './figures.js';
import { highCardinality } from './high-cardinality.js';
import { lateCancels } from './late-cancels.js';
import { coarseLineItem, stepOverLineItem } from './line-items.js';
import { metricOverflow } from './metric-overflow.js';
import { noData } from './no-data.js';
import { overBudget, ttftOverBudget } from './over-budget.js';
import { summaryNotMergeable } from './summary-not-mergeable.js';
import { summedRuns, tooFewRuns } from './unproven.js';

export const METRIC_RULES: readonly Rule<MetricFigures>[] = [
  overBudget,
  ttftOverBudget,
  failedRuns,
  coarseBuckets,
  tooFewRuns,
  summedRuns,
  lateCancels,
];

export const FLOW_RULES: readonly Rule<FlowFigures>[] = [noData, stepOverLineItem, coarseLineItem];

export const FAMILY_RULES: readonly Rule<Family>[] = [metricOverflow, highCardinality, summaryNotMergeable];
