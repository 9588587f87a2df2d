import { formatMs, listed, quote } from '../../core/format.js';
import { missText } from '../analyze/figures.js';
import type { Draft, Rule } from '../rule.js';
import type { TuneFigures } from './figures.js';

export const overBudget: Rule<TuneFigures> = {
  id: 'over-budget',
  check(figures): Draft[] {
    const { flow, promise, lead } = figures;
    if (promise?.verdict !== 'over') return [];
    const message = `${lead} ${missText(promise, flow.percentile, 'a budget')}`;
    return [{ severity: 'error', location: flow.locations.budget, message, fix: fixOf(figures) }];
  },
};

function fixOf({ tried, smallestSet, needed, suggestions, before }: TuneFigures): string {
  const named = (changes: string[]): string => listed(changes.map(quote));
  if (tried) return 'Run `budget tune` without --try for the smallest set of changes that meets the budget.';
  if (smallestSet) {
    const isConditional = smallestSet.caveats.some(({ kind }) => kind === 'independent-calls');
    return `Apply ${named(smallestSet.changes)}${isConditional ? ', if those calls are independent' : ''}; then record new runs.`;
  }
  const enough = needed.find(({ after }) => after.verdict !== 'over' && !after.obstacle);
  if (enough) return `No change of configuration is enough. It would take ${named(enough.changes)}.`;
  const best = suggestions[0]?.after ?? before;
  if (best.obstacle) {
    const first = best.obstacle === 'failed-runs' ? 'Mend the failures' : 'Bring the cost within its promise';
    return `${first} first: until then no change passes, however fast.`;
  }
  const bestMs = best.successful?.measuredMs ?? best.percentileMs;
  return `No change of configuration is enough. Rework the chain, or promise no less than ${formatMs(bestMs)}.`;
}
