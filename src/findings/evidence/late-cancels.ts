import { counted, formatMs } from '../../core/format.js';
import type { CheckedFlow, Remark } from '../rule.js';

export function lateCancels({ checks }: CheckedFlow): Remark[] {
  return checks.flatMap((check): Remark[] => {
    const { lateCancels: late, limit, source } = check;
    if (!late) return [];
    const message = `Cancelled runs are left out, and ${counted(late, 'run')} had passed ${formatMs(limit)} by then. Counting those would change the verdict.`;
    const flag = source === 'histograms' ? '--cancelled none' : '--status cancelled=timeout';
    const fix = `Users may be giving up because it is slow. To count such runs, add ${flag}.`;
    return [{ severity: 'warning', check, message, fix }];
  });
}
