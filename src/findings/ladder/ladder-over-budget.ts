import { formatMs, formatMsBeside } from '../../core/format.js';
import { worstCaseMs } from '../../design/ladder.js';
import type { Draft, Rule } from '../rule.js';
import { type LadderFigures, resizeFix, sizeSeverity } from './figures.js';

export const ladderOverBudget: Rule<LadderFigures> = {
  id: 'ladder-over-budget',
  check(figures): Draft[] {
    const { step, ladder, lineItemMs } = figures;
    const worstMs = worstCaseMs(ladder);
    if (worstMs === null || lineItemMs === null || worstMs <= lineItemMs) return [];
    const hasRetries = ladder.rungs.some(({ retries }) => retries);
    return [
      {
        severity: sizeSeverity(figures),
        step,
        location: ladder.location,
        message:
          `The timeouts${hasRetries ? ' and retries' : ''} of ${step} add up to ` +
          `${formatMsBeside(worstMs, lineItemMs)}, and its line item is ${formatMs(lineItemMs)}.`,
        fix: resizeFix(ladder, lineItemMs),
      },
    ];
  },
};
