import { counted, formatUsd } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { AnalyzeFigures, StepEvidence } from './figures.js';

const spentUsd = ({ rungs }: StepEvidence): number =>
  rungs.reduce((usd, { costUsd, attempts }) => usd + (costUsd ?? 0) * attempts, 0);

export const costOverBudget: Rule<AnalyzeFigures> = {
  id: 'cost-over-budget',
  check({ flow, promises: { cost }, steps }): Draft[] {
    if (!cost || cost.measuredUsd <= cost.limitUsd) return [];
    const [dearest] = steps.toSorted((a, b) => spentUsd(b) - spentUsd(a));
    const chance = cost.runsToSettle
      ? ` Chance alone could explain that; about ${counted(cost.runsToSettle, 'run')} would tell.`
      : '';
    return [
      {
        severity: 'error',
        promise: 'cost',
        location: flow.locations.cost,
        message: `A run costs ${formatUsd(cost.measuredUsd)} on average against a promise of ${formatUsd(cost.limitUsd)}.${chance}`,
        fix: `Make fewer calls or use a cheaper provider${dearest ? `, first in ${dearest.name}, which costs the most` : ''}.`,
      },
    ];
  },
};
