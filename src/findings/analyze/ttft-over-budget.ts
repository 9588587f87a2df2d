import type { Draft, Rule } from '../rule.js';
import { type AnalyzeFigures, missText } from './figures.js';

export const ttftOverBudget: Rule<AnalyzeFigures> = {
  id: 'ttft-over-budget',
  check({ flow, promises: { ttft } }): Draft[] {
    if (ttft?.verdict !== 'over') return [];
    return [
      {
        severity: 'error',
        promise: 'ttft',
        location: flow.locations.ttft,
        message: `First-token ${missText(ttft, flow.percentile, 'a promise')}`,
        fix: 'Shorten what runs before the last model call, or that call’s prompt.',
      },
    ];
  },
};
