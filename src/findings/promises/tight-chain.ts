import { formatMs } from '../../core/format.js';
import { type CheckedFlow, checkOf, type Remark } from '../rule.js';

export function tightChain(checked: CheckedFlow): Remark[] {
  if (checked.plan?.verdict !== 'tight') return [];
  const { sumP95Ms, overheadMs, budgetMs, neededMs, percentile } = checked.plan;
  const addedUp = `${formatMs((sumP95Ms ?? 0) + (overheadMs ?? 0))}${overheadMs ? ' with overhead' : ''}`;
  const message =
    `The p95s add up to ${addedUp}, over the budget of ${formatMs(budgetMs)}. The run holds, with a ` +
    `p${percentile} of ${formatMs(neededMs)}, only because its calls are seldom all slow at once.`;
  const fix = 'Keep the p95 of each step under what it "holds up to", and check real runs with `budget analyze`.';
  return [{ severity: 'warning', check: checkOf(checked, 'latency'), message, fix }];
}
