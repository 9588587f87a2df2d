import type { Check } from '../../checks/check.js';
import { causeFix } from '../../core/causes.js';
import { stepsOf } from '../../core/design.js';
import { roundMs } from '../../core/duration.js';
import { formatMs, formatMsBeside, listed, quote } from '../../core/format.js';
import type { FlowTuning } from '../../core/reports/tune.js';
import { longestPath } from '../../design/path.js';
import { type CheckedFlow, checkOf, missed, type Remark } from '../rule.js';
import { histogramFix, missText } from '../wording.js';

/** A prediction that misses the budget is `infeasible-chain` instead. */
export function overBudget(checked: CheckedFlow): Remark[] {
  if (checked.plan) return overPromised(checked);
  return missed(checked, 'latency').flatMap((check) =>
    check.evidence
      ? [{ severity: 'error', check, message: missText(checked, check, check.evidence), fix: fixOf(checked, check) }]
      : [],
  );
}

/** Steps that each keep such line items could still miss the budget, however fast they are today. */
function overPromised(checked: CheckedFlow): Remark[] {
  const { steps, budgetMs, overheadMs = 0 } = checked.flow;
  const check = checkOf(checked, 'latency');
  const fixed = [...new Set(stepsOf(steps).flatMap((step) => (step.budgetMs === undefined ? [] : [step.name])))];
  const fixedMs = roundMs(overheadMs + longestPath(steps, (step) => step.budgetMs ?? 0));
  if (budgetMs === undefined || check?.verdict === 'over' || fixed.length === 0 || fixedMs <= budgetMs) return [];
  const message =
    `The line items fixed by hand add up to ${formatMsBeside(fixedMs, budgetMs)}${overheadMs ? ' with overhead' : ''}, ` +
    `and the budget is ${formatMs(budgetMs)}.`;
  const fix = `Lower the \`budget\` of ${listed(fixed, 4)}, or promise ${formatMs(fixedMs)}.`;
  return [{ severity: 'error', check, message, fix }];
}

function fixOf({ measured, tuning }: CheckedFlow, check: Check): string {
  if (tuning) return tunedFix(tuning);
  if (!measured || !check.evidence) return histogramFix(check);
  const { slowRuns, steps } = measured.analysis;
  // Where even ordinary runs miss the budget, what sets the slow ones apart is beside the point.
  const cause = 2 * check.evidence.over < check.evidence.runs ? slowRuns?.causes[0] : undefined;
  const [largest] = steps.toSorted((a, b) => (b.timeShare ?? 0) - (a.timeShare ?? 0));
  const start = cause ? causeFix(cause) : largest && `Start with ${largest.name}, which takes the most time.`;
  return `${start ?? 'Log the calls of each run.'} \`budget tune\` ranks changes by what they gain.`;
}

function tunedFix({ tried, smallestSet, needed, suggestions, before }: FlowTuning): string {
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
