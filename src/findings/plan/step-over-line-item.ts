import { stepsOf } from '../../core/design.js';
import { formatMs, formatMsBeside } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { PlanFigures } from './figures.js';

export const stepOverLineItem: Rule<PlanFigures> = {
  id: 'step-over-line-item',
  check({ flow, steps, verdict }): Draft[] {
    const designed = stepsOf(flow.steps);
    // In these the steps are over as a whole, which the verdict has said.
    const isSqueezed = verdict === 'tight' || verdict === 'infeasible';
    return steps.flatMap(({ name, p95Ms, lineItemMs, isFixed }, i): Draft[] => {
      if (p95Ms === null || lineItemMs === null || p95Ms <= lineItemMs || (isSqueezed && !isFixed)) return [];
      return [
        {
          severity: isFixed ? 'error' : 'warning',
          step: name,
          location: designed[i].location,
          message: `Its p95 is ${formatMsBeside(p95Ms, lineItemMs)} against a line item of ${formatMs(lineItemMs)}.`,
          fix: isFixed
            ? 'Make it faster, or raise its `budget`.'
            : 'Make it faster, or fix its line item with `budget`.',
        },
      ];
    });
  },
};
