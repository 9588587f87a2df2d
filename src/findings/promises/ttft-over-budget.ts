import { formatMs, timeAndLimit } from '../../core/format.js';
import type { Forecast } from '../../core/reports/tune.js';
import type { ReplayFixer } from '../../tune/fixes.js';
import { replayedFix } from '../fixes.js';
import { type CheckedFlow, type Fix, missed, type Remark } from '../rule.js';
import { histogramFix, missText } from '../wording.js';

const FIX = 'Shorten what runs before the last model call, or that call’s prompt.';

export function ttftOverBudget(checked: CheckedFlow): Remark[] {
  const { flow, plan, tuning } = checked;
  const fixOf = (forecast: Forecast | null | undefined): Fix | null => {
    if (!forecast || forecast.after.ttftVerdict === 'over') return null;
    const result = `the first token takes ${formatMs(forecast.after.ttftPercentileMs)} at p${flow.percentile}`;
    return replayedFix(checked, forecast, result);
  };
  const replay = (fixer: ReplayFixer): Fix | null => fixOf(fixer.meet('ttft'));
  return missed(checked, 'ttft').map((check) => {
    const [time, limit] = timeAndLimit(check.measured, check.limit);
    const atLeast = plan?.promises.ttft?.lacks.length ? 'at least ' : '';
    const message = check.evidence
      ? missText(checked, check, check.evidence)
      : `The first token would take ${atLeast}${time} at p${flow.percentile}, against a promise of ${limit}.`;
    return {
      severity: 'error',
      check,
      message,
      fix: check.source === 'histograms' ? histogramFix(check) : FIX,
      ...fixOf(tuning?.smallestSet),
      replay,
    };
  });
}
