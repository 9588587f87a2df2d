import { formatMs } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import { addedUpText, type PlanFigures } from './figures.js';

export const tightChain: Rule<PlanFigures> = {
  id: 'tight-chain',
  check(figures): Draft[] {
    const { flow, verdict, budgetMs, neededMs, percentile } = figures;
    if (verdict !== 'tight') return [];
    return [
      {
        severity: 'warning',
        location: flow.locations.budget,
        message:
          `The p95s add up to ${addedUpText(figures)}, over the budget of ${formatMs(budgetMs)}. The run holds, with a ` +
          `p${percentile} of ${formatMs(neededMs)}, only because its calls are seldom all slow at once.`,
        fix: 'Keep the p95 of each step under what it "holds up to", and check real runs with `budget analyze`.',
      },
    ];
  },
};
