import { counted, formatCount, formatMs, formatMsBeside, formatShare, listed } from '../../core/format.js';
import type { PlannedLoop, PlannedStep, WaysOut } from '../../core/reports/plan.js';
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
  const chain = depth === 0 ? 'A run' : `A chain of ${counted(depth, 'call')}`;
  const needed = formatMsBeside(neededMs, budgetMs);
  if (withinBudget !== null)
    return `${chain} takes ${needed} at p${percentile}: ${formatShare(1 - withinBudget)} of runs would miss ${formatMs(budgetMs)}.`;
  const medians = [
    ...new Set(
      steps.filter(({ p50Ms, p95Ms, isFixed }) => p50Ms !== null && p95Ms === null && !isFixed).map(({ name }) => name),
    ),
  ];
  if (medians.length > 0)
    return `${chain} takes ${needed} even with ${listed(medians, 4)} at the median, and the budget is ${formatMs(budgetMs)}.`;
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
  if (count === 0) return `${withoutShorterChain(figures, cut)}, or ${promise}.`;
  const fewer = cut
    ? `Make at most ${counted(count, cut.isGroup ? 'turn' : 'call')} of ${names} instead of ${formatCount(cut.turns.p95)}`
    : `Make at most ${counted(count, 'call')} in a row instead of ${formatCount(depth)}`;
  return parallelWidth === null
    ? `${fewer}, or ${promise}. No parallel width is enough.`
    : `${fewer}, run them ${parallelWidth} at a time (if they do not depend on each other), or ${promise}.`;
}

/** What is left to do where fewer calls in a row are no way out. */
function withoutShorterChain(
  { steps, calls, depth, budgetMs, overheadMs }: PlanFigures,
  cut: PlannedLoop | null,
): string {
  const notOne = (what: string): string => `Not even one ${what} fits, at any parallel width: use faster steps`;
  if (cut) return notOne(`${cut.isGroup ? 'turn' : 'call'} of ${listed(cut.steps, 3)}`);
  const callMs = ({ p95Ms, p50Ms, isFixed, lineItemMs }: PlannedStep): number =>
    p95Ms ?? (isFixed ? lineItemMs : p50Ms) ?? 0;
  const slowest = steps.toSorted((a, b) => callMs(b) - callMs(a)).at(0);
  if (slowest && callMs(slowest) + (overheadMs ?? 0) > (budgetMs ?? 0)) return notOne(`call of ${slowest.name}`);
  return calls > depth
    ? 'Each call fits alone, but the slowest of several does not: make fewer calls side by side, use faster steps'
    : 'Shorten the slowest calls and the time between calls (`budget analyze` shows which)';
}
