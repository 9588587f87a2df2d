import { formatMs } from '../../core/format.js';
import type { CheckedFlow, Remark } from '../rule.js';

export function percentileDrift({ checks }: CheckedFlow): Remark[] {
  return checks.flatMap((check): Remark[] => {
    const { promise, drift } = check;
    if (!drift?.drifting) return [];
    const message =
      `${promise === 'ttft' ? 'First-token' : 'Run'} p95 is ${formatMs(drift.recentMs)} in the last 5 minutes, ` +
      `${drift.ratio?.toFixed(1)}× the ${formatMs(drift.earlierMs)} of the hour before them.`;
    const fix = 'Check the latest release and the providers now, before the error budget pays for it.';
    return [{ severity: 'warning', check, message, fix }];
  });
}
