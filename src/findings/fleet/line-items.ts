import type { Draft, Rule } from '../rule.js';
import { coarseDraft } from './coarse-buckets.js';
import { type FlowFigures, overText } from './figures.js';

export const stepOverLineItem: Rule<FlowFigures> = {
  id: 'step-over-line-item',
  check: ({ lineItems }): Draft[] =>
    lineItems.flatMap(({ step: { name, location }, held }) => {
      if (held?.verdict !== 'over') return [];
      const fix = `Give ${name} a timeout and a fallback, or a larger line item.`;
      return [{ severity: 'error', step: name, location, message: `${overText(held, 'call')}, its line item.`, fix }];
    }),
};

export const coarseLineItem: Rule<FlowFigures> = {
  id: 'coarse-buckets',
  check: ({ lineItems }): Draft[] =>
    lineItems.flatMap(({ step: { name, location }, held }) =>
      held?.doubt === 'coarse-buckets'
        ? [{ ...coarseDraft(held, 'a bucket', `the histogram of ${name}`), step: name, location }]
        : [],
    ),
};
