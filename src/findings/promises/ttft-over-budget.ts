import { formatMs } from '../../core/format.js';
import type { Fixer } from '../fixer.js';
import { replayedFix } from '../fixes.js';
import { type CheckedFlow, type Fix, missed, type Remark } from '../rule.js';
import { histogramFix, missText, timeAndLimit } from '../wording.js';

const FIX = 'Shorten what runs before the last model call, or that call’s prompt.';

export function ttftOverBudget(checked: CheckedFlow): Remark[] {
  const { flow, plan } = checked;
  const replay = (fixer: Fixer): Fix | null => {
    const forecast = fixer.meet('ttft');
    return (
      forecast &&
      replayedFix(
        checked,
        forecast,
        `the first token comes within ${formatMs(flow.ttftMs ?? null)} at p${flow.percentile}`,
      )
    );
  };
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
      replay,
    };
  });
}
