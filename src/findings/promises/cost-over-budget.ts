import { counted, usdAndLimit } from '../../core/format.js';
import type { StepFigures } from '../../core/reports/analyze.js';
import { type CheckedFlow, missed, type Remark } from '../rule.js';
import { leadText } from '../wording.js';

const spentUsd = ({ costUsd, calls }: Pick<StepFigures, 'costUsd' | 'calls'>): number => (costUsd ?? 0) * calls;

export function costOverBudget(checked: CheckedFlow): Remark[] {
  const { measured, plan } = checked;
  return missed(checked, 'cost').map((check) => {
    const dearest = measured?.steps.toSorted((a, b) => spentUsd(b) - spentUsd(a)).at(0);
    const runsToSettle = measured?.analysis.promises.cost?.runsToSettle;
    const [cost, limit] = usdAndLimit(check.measured, check.limit);
    const lead = leadText(checked);
    return {
      severity: 'error',
      check,
      message:
        `${lead ? `${lead}a` : 'A'} run ${plan ? 'would cost' : 'costs'} ${cost} on average ` +
        `against a promise of ${limit}.` +
        (runsToSettle ? ` Chance alone could explain that; about ${counted(runsToSettle, 'run')} would tell.` : ''),
      fix: `Make fewer calls or use a cheaper provider${dearest ? `, first in ${dearest.name}, which costs the most` : ''}.`,
    };
  });
}
