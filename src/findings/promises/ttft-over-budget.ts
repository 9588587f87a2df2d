import { formatMs, formatMsBeside } from '../../core/format.js';
import { type CheckedFlow, missed, type Remark } from '../rule.js';
import { histogramFix, missText } from '../wording.js';

export function ttftOverBudget(checked: CheckedFlow): Remark[] {
  return missed(checked, 'ttft').map((check) => {
    const { evidence, source, measured, limit } = check;
    const atLeast = checked.plan?.promises.ttft?.lacks.length ? 'at least ' : '';
    return {
      severity: 'error',
      check,
      message: evidence
        ? missText(checked, check, evidence)
        : `The first token would take ${atLeast}${formatMsBeside(measured ?? 0, limit ?? 0)} at p${checked.flow.percentile}, ` +
          `against a promise of ${formatMs(limit)}.`,
      fix:
        source === 'histograms'
          ? histogramFix(check)
          : 'Shorten what runs before the last model call, or that call’s prompt.',
    };
  });
}
