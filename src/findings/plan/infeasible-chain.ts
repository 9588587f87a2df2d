import { counted, formatCount, formatMs, formatMsBeside, formatShare, listed } from '../../core/format.js';
import type { WaysOut } from '../../core/reports/plan.js';
import type { Draft, Rule } from '../rule.js';
import type { PlanFigures } from './figures.js';

export const infeasibleChain: Rule<PlanFigures> = {
  id: 'infeasible-chain',
  check(figures): Draft[] {
    const { flow, budgetMs, waysOut } = figures;
    if (!waysOut || budgetMs === null) return [];
    return [
      {
        severity: 'error',
        location: flow.locations.budget,
        message: messageOf(figures, budgetMs),
        fix: fixOf(figures, waysOut),
      },
    ];
  },
};

function messageOf({ depth, neededMs, percentile, withinBudget, steps }: PlanFigures, budgetMs: number): string {
  const chain = `A chain of ${counted(depth, 'call')}`;
  const needed = formatMsBeside(neededMs, budgetMs);
  if (withinBudget !== null)
    return `${chain} takes ${needed} at p${percentile}: ${formatShare(1 - withinBudget)} of runs would miss ${formatMs(budgetMs)}.`;
  const unknown = [
    ...new Set(steps.filter(({ p95Ms, isFixed }) => p95Ms === null && !isFixed).map(({ name }) => name)),
  ];
  return unknown.length > 0
    ? `The rest of the run takes ${formatMs(neededMs)} of ${formatMs(budgetMs)}, which leaves no time for ${listed(unknown, 4)}.`
    : `${chain} at their p95 takes ${needed}, and the budget is ${formatMs(budgetMs)}.`;
}

function fixOf(figures: PlanFigures, { count, parallelWidth, budgetMs }: WaysOut): string {
  const { loop, depth, steps, neededMs } = figures;
  const isOpen = steps.some(({ p95Ms, isFixed }) => p95Ms === null && !isFixed);
  const promise = `promise ${isOpen ? `more than ${formatMs(neededMs)}` : formatMs(budgetMs)}`;
  const cut = loop?.maxTurns === count ? loop : null;
  const names = listed(cut?.steps ?? [], 3);
  if (count === 0) {
    const slowest = steps.toSorted((a, b) => (b.p95Ms ?? 0) - (a.p95Ms ?? 0)).at(0)?.name ?? 'any step';
    return `Not even one call of ${names || slowest} fits, at any parallel width: use faster steps, or ${promise}.`;
  }
  const fewer = cut
    ? `Make at most ${counted(count, cut.isGroup ? 'turn' : 'call')} of ${names} instead of ${formatCount(cut.turns.p95)}`
    : `Make at most ${counted(count, 'call')} in a row instead of ${formatCount(depth)}`;
  return parallelWidth === null
    ? `${fewer}, or ${promise}. No parallel width is enough.`
    : `${fewer}, run them ${parallelWidth} at a time (if they do not depend on each other), or ${promise}.`;
}
