import type { Check } from '../../checks/check.js';
import { counted, formatCount } from '../../core/format.js';
import type { Held } from '../../core/reports/common.js';
import { reasonsOf, reasonsText, UNMEASURED_REASONS } from '../../core/unmeasured.js';
import type { CheckedFlow, Remark } from '../rule.js';
import { roomText, shareText } from '../wording.js';

/** What is unknown counts against the promise. Runs that are lost to every promise are named once, at the first. */
export function unmeasuredRuns({ flow, checks }: CheckedFlow): Remark[] {
  const byReasons = new Map<string, Remark>();
  for (const check of checks) {
    const held = check.unmeasuredRuns ?? check.evidence;
    if (!held?.lacksRoom) continue;
    const reasons = `${check.histogram?.metric} ${reasonsText(held.unmeasuredBy)}`;
    if (!byReasons.has(reasons)) byReasons.set(reasons, remarkOn(check, held, flow.percentile));
  }
  return [...byReasons.values()];
}

function remarkOn(check: Check, { runs, over, unmeasured, unmeasuredBy }: Held, percentile: number): Remark {
  const allRuns = runs + unmeasured - (unmeasuredBy['lost-rows'] ?? 0);
  const whose = check.promise === 'baseline' && check.blamed ? ` of ${check.blamed}` : '';
  const share = unmeasured > allRuns ? `All ${counted(allRuns, 'run')}` : shareText(unmeasured, allRuns);
  const late = over > 0 ? `With the ${formatCount(over)} known to be late, they` : 'They';
  return {
    severity: 'error',
    check,
    message:
      `${share}${whose} could not be measured: ${reasonsText(unmeasuredBy)}. ` +
      `${late} count against the promise, and ${roomText(percentile)}.`,
    fix: reasonsOf(unmeasuredBy)
      .map(([reason]) => UNMEASURED_REASONS[reason].fix)
      .join(' '),
  };
}
