import { causeFix } from '../../core/causes.js';
import { scopesOf, stepsOf } from '../../core/design.js';
import { roundMs } from '../../core/duration.js';
import { listed } from '../../core/format.js';
import type { Cause } from '../../core/reports/analyze.js';
import type { FlowTuning, Forecast } from '../../core/reports/tune.js';
import { fixedLineItemsMs } from '../../design/division.js';
import type { Fixer } from '../fixer.js';
import { changesText, isHarmless, latencyText, replayedFix } from '../fixes.js';
import { type CheckedFlow, checkOf, type Fix, missed, type Remark } from '../rule.js';
import { histogramFix, missText, promiseText, timeAndLimit } from '../wording.js';

/** A prediction that misses the budget is `infeasible-chain` instead. */
export function overBudget(checked: CheckedFlow): Remark[] {
  if (checked.plan) return overPromised(checked);
  return missed(checked, 'latency').flatMap((check): Remark[] => {
    if (!check.evidence) return [];
    const message = missText(checked, check, check.evidence);
    if (checked.tuning) return [{ severity: 'error', check, message, ...tunedFix(checked, checked.tuning) }];
    if (!checked.measured) return [{ severity: 'error', check, message, fix: histogramFix(check) }];
    const { slowRuns, steps } = checked.measured.analysis;
    // Where even ordinary runs miss the budget, what sets the slow ones apart is beside the point.
    const cause = 2 * check.evidence.over < check.evidence.runs ? slowRuns?.causes[0] : undefined;
    const [largest] = steps.toSorted((a, b) => (b.timeShare ?? 0) - (a.timeShare ?? 0));
    const start = largest ? `Start with ${largest.name}, which takes the most time.` : 'Log the calls of each run.';
    const advice = cause ? causeFix(cause) : start;
    const fix = `${advice} \`budget tune\` ranks changes by what they gain.`;
    return [{ severity: 'error', check, message, fix, replay: (fixer) => fixFor(checked, fixer, advice, cause) }];
  });
}

/** The change that undoes a cause. The other causes are mended by settings, which `tune` searches. */
const VERBS: Partial<Record<Cause['kind'], string>> = {
  'more-output': 'shorten',
  'more-input': 'trim',
  'other-model': 'swap',
};

/** What meets the budget: the change that undoes the cause if there is one, else settings, else harder work. */
function fixFor(checked: CheckedFlow, fixer: Fixer, advice: string, cause: Cause | undefined): Fix | null {
  const verb = cause && VERBS[cause.kind];
  const needed = (): Forecast[] => fixer.needed().filter((forecast) => meets(forecast) && isHarmless(forecast));
  const undoing = verb ? needed().find(({ changes }) => changes.some((change) => change.startsWith(`${verb} `))) : null;
  const settings = undoing ? null : fixer.meet('latency');
  if (settings) return replayedFix(checked, settings);
  const work = undoing ?? needed().at(0);
  if (work) {
    const replayed = replayedFix(checked, work);
    return { ...replayed, fix: `${advice} ${replayed.fix}` };
  }
  const best = fixer.best();
  return (
    best && { fix: `${advice} No setting is enough: with ${changesText(best.changes)}, ${latencyText(checked, best)}.` }
  );
}

const meets = ({ after }: Forecast): boolean => after.verdict !== 'over' && !after.obstacle;

/** Steps that each keep such line items could still miss the budget, however fast they are today. */
function overPromised(checked: CheckedFlow): Remark[] {
  const { steps, budgetMs, overheadMs = 0 } = checked.flow;
  const check = checkOf(checked, 'latency');
  const parts = [...scopesOf(steps), ...stepsOf(steps)];
  const fixed = [...new Set(parts.flatMap((part) => (part.budgetMs === undefined ? [] : [part.name])))];
  const fixedMs = roundMs(overheadMs + fixedLineItemsMs(steps));
  if (budgetMs === undefined || check?.verdict === 'over' || fixed.length === 0 || fixedMs <= budgetMs) return [];
  const [sum, budget] = timeAndLimit(fixedMs, budgetMs);
  const message =
    `The line items fixed by hand add up to ${sum}${overheadMs ? ' with overhead' : ''}, ` +
    `and the budget is ${budget}.`;
  const fix = `Lower the \`budget\` of ${listed(fixed, 4)}, or promise ${promiseText(fixedMs)}.`;
  return [{ severity: 'error', check, message, fix }];
}

function tunedFix(checked: CheckedFlow, { tried, smallestSet, needed, suggestions, before }: FlowTuning): Fix {
  if (tried) return { fix: 'Run `budget tune` without --try for the smallest set of changes that meets the budget.' };
  if (smallestSet) return replayedFix(checked, smallestSet);
  const enough = needed.find(meets);
  if (enough) {
    const replayed = replayedFix(checked, enough);
    return { ...replayed, fix: `No change of configuration is enough. ${replayed.fix}` };
  }
  const best = suggestions[0]?.after ?? before;
  if (best.obstacle) {
    const first = best.obstacle === 'cost-over-budget' ? 'Bring the cost within its promise' : 'Mend the other errors';
    return {
      fix: `${best.obstacle === 'failed-runs' ? 'Mend the failures' : first} first: until then no change passes, however fast.`,
    };
  }
  const bestMs = best.successful?.measuredMs ?? best.percentileMs ?? 0;
  return {
    fix: `No change of configuration is enough. Rework the chain, or promise no less than ${promiseText(bestMs)}.`,
  };
}
