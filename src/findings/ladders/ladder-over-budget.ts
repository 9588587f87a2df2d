import { timeAndLimit } from '../../core/format.js';
import { worstCaseMs } from '../../design/ladder-rules.js';
import type { CheckedFlow, Remark } from '../rule.js';
import { type CheckedLadder, laddersOf } from './ladders.js';

export const ladderOverBudget = (checked: CheckedFlow): Remark[] => laddersOf(checked).flatMap(remarksOn);

function remarksOn({ step, ladder, rules, lineItemMs, isSized, sizeSeverity, fix }: CheckedLadder): Remark[] {
  const worstMs = worstCaseMs(rules);
  if (worstMs === null || lineItemMs === null || !isSized || worstMs <= lineItemMs) return [];
  const [worstCase, lineItem] = timeAndLimit(worstMs, lineItemMs);
  const hasRetries = [...rules.rungs, rules.walk].some(({ retries }) => retries);
  return [
    {
      severity: sizeSeverity,
      step,
      location: ladder.location,
      message:
        `The timeouts${hasRetries ? ' and retries' : ''} of ${step} add up to ` +
        `${worstCase}, and its line item is ${lineItem}.`,
      ...fix,
    },
  ];
}
