import { chainAtMediansMs } from '../../analysis/figures/chain.js';
import type { Check } from '../../checks/check.js';
import { counted, formatCount, formatMs, formatShare, listed, timeAndLimit } from '../../core/format.js';
import { namesOf } from '../../core/lists.js';
import type { FlowPlan, PlannedLoop, PlannedStep, WaysOut } from '../../core/reports/plan.js';
import type { ReplayFixer } from '../../tune/fixes.js';
import { replayedFix } from '../fixes.js';
import { type CheckedFlow, type Fix, missed, type Remark } from '../rule.js';
import { promiseText } from '../wording.js';

export function infeasibleChain(checked: CheckedFlow): Remark[] {
  const { plan } = checked;
  return missed(checked, 'latency').flatMap((check): Remark[] => {
    if (!plan?.waysOut) return tooLongAtMedians(checked, check);
    const replay = (fixer: ReplayFixer): Fix | null => {
      const forecast = fixer.meet('latency');
      return forecast && replayedFix(checked, forecast);
    };
    return [
      { severity: 'error', check, message: messageOf(plan, check.limit ?? 0), fix: fixOf(plan, plan.waysOut), replay },
    ];
  });
}

function tooLongAtMedians(checked: CheckedFlow, check: Check): Remark[] {
  const { flow, measured } = checked;
  const { budgetMs = 0, percentile } = flow;
  if (!measured?.analysis.chain) return [];
  const chainMs = chainAtMediansMs(measured.flowRuns, measured.steps);
  if (chainMs <= budgetMs) return [];
  const { p50, p95, p99 } = measured.analysis.chain.depth;
  const tail = percentile > 95 ? p99 : p95;
  const depth = Math.max(1, percentile <= 50 ? p50 : tail);
  const [chain, budget] = timeAndLimit(chainMs, budgetMs);
  const promise = `promise ${promiseText(check.measured ?? chainMs)}`;
  const fitsOneCall = chainMs / depth <= budgetMs;
  const replay = (fixer: ReplayFixer): Fix | null => {
    const forecast = fixer.meet('latency') ?? fixer.cap();
    const replayed = forecast && replayedFix(checked, forecast);
    return replayed && { ...replayed, fix: `${replayed.fix} Or ${promise}.` };
  };
  return [
    {
      severity: 'error',
      check,
      message: `Even with every call at its median, ${counted(depth, 'call')} in a row would take ${chain}. No timeout can fit that into ${budget}.`,
      fix: fitsOneCall
        ? `Make fewer calls in a row, run some side by side, or ${promise}.`
        : `Not even one call fits, at any parallel width: use faster steps, or ${promise}.`,
      replay,
    },
  ];
}

function messageOf({ depth, neededMs, percentile, withinBudget, steps }: FlowPlan, budgetMs: number): string {
  const chain = depth < 2 ? 'A run' : `A chain of ${counted(depth, 'call')}`;
  const [needed, budget] = timeAndLimit(neededMs, budgetMs);
  if (withinBudget !== null)
    return `${chain} takes ${needed} at p${percentile}: ${formatShare(1 - withinBudget)} of runs would miss ${budget}.`;
  const medians = namesOf(steps.filter(({ p50Ms, p95Ms, isFixed }) => p50Ms !== null && p95Ms === null && !isFixed));
  if (medians.length > 0)
    return `${chain} takes ${needed} even with ${listed(medians, 4)} at the median, and the budget is ${budget}.`;
  const unknown = namesOf(steps.filter(({ p95Ms, isFixed }) => p95Ms === null && !isFixed));
  return unknown.length > 0
    ? `The rest of the run takes ${formatMs(neededMs)} of ${formatMs(budgetMs)}, which leaves no time for ${listed(unknown, 4)}.`
    : `With each call at its p95, ${chain.toLowerCase()} takes ${needed}, and the budget is ${budget}.`;
}

function fixOf(plan: FlowPlan, { count, parallelWidth, budgetMs, maxOutputTokens, writingStep }: WaysOut): string {
  const { loop, depth, steps, neededMs } = plan;
  const isOpen = steps.some(({ p95Ms, isFixed }) => p95Ms === null && !isFixed);
  const promise = `promise ${isOpen ? `more than ${formatMs(neededMs)}` : formatMs(budgetMs)}`;
  const cut = loop?.maxTurns === count ? loop : null;
  const names = listed(cut?.steps ?? [], 3);
  const shorter =
    maxOutputTokens === null
      ? null
      : `Cut the output of ${writingStep} to at most ${counted(maxOutputTokens, 'token')}`;
  if (count === 0 && shorter) return `${shorter}, or ${promise}.`;
  if (count === 0) return `${withoutShorterChain(plan, cut)}, or ${promise}.`;
  const fewer = cut
    ? `Make at most ${counted(count, cut.isGroup ? 'turn' : 'call')} of ${names} instead of ${formatCount(cut.turns.p95)}`
    : `Make at most ${counted(count, 'call')} in a row instead of ${formatCount(depth)}`;
  const first = shorter ? `${shorter}, ${fewer.replace('Make', 'make')}` : fewer;
  return parallelWidth === null
    ? `${first}, or ${promise}. No parallel width is enough.`
    : `${first}, run them ${parallelWidth} at a time (if they do not depend on each other), or ${promise}.`;
}

/** What is left to do where fewer calls in a row are no way out. */
function withoutShorterChain({ steps, calls, depth, budgetMs, overheadMs }: FlowPlan, cut: PlannedLoop | null): string {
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
