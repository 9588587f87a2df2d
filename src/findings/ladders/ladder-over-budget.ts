import { formatMs, formatMsBeside } from '../../core/format.js';
import { worstCaseMs } from '../../design/ladder.js';
import type { CheckedFlow, Remark } from '../rule.js';
import { type CheckedLadder, laddersOf, resizeFix } from './ladders.js';

export const ladderOverBudget = (checked: CheckedFlow): Remark[] => laddersOf(checked).flatMap(remarksOn);

function remarksOn({ step, ladder, lineItemMs, sizeSeverity }: CheckedLadder): Remark[] {
  const worstMs = worstCaseMs(ladder);
  if (worstMs === null || lineItemMs === null || worstMs <= lineItemMs) return [];
  const hasRetries = ladder.rungs.some(({ retries }) => retries);
  return [
    {
      severity: sizeSeverity,
      step,
      location: ladder.location,
      message:
        `The timeouts${hasRetries ? ' and retries' : ''} of ${step} add up to ` +
        `${formatMsBeside(worstMs, lineItemMs)}, and its line item is ${formatMs(lineItemMs)}.`,
      fix: resizeFix(ladder, lineItemMs),
    },
  ];
}
