import { causeFix } from '../../core/causes.js';
import { scopesOf, stepsOf } from '../../core/design.js';
import { roundMs } from '../../core/duration.js';
import { changesText, listed, timeAndLimit } from '../../core/format.js';
import { namesOf } from '../../core/lists.js';
import type { Cause, FlowAnalysis } from '../../core/reports/analyze.js';
import type { FlowTuning, Forecast } from '../../core/reports/tune.js';
import { fixedLineItemsMs } from '../../design/division.js';
import type { ReplayFixer } from '../../tune/fixes.js';
import { isHarmless, latencyText, replayedFix } from '../fixes.js';
import { type CheckedFlow, checkOf, type Fix, missed, type Remark } from '../rule.js';
import { histogramFix, missText, promiseText } from '../wording.js';

/** A prediction that misses the budget is `infeasible-chain` instead. */
export function overBudget(checked: CheckedFlow): Remark[] {
  if (checked.plan) return overPromised(checked);
  return missed(checked, 'latency').flatMap((check): Remark[] => {
    if (!check.evidence) return [];
    const message = missText(checked, check, check.evidence);
    if (checked.tuning) return [{ severity: 'error', check, message, ...tunedFix(checked, checked.tuning) }];
    if (!checked.measured) return [{ severity: 'error', check, message, fix: histogramFix(check) }];
    const { step, cause } = slowestPart(checked.measured.analysis);
    const start = step === undefined ? 'Log the calls of each run.' : `Start with ${step}, which takes the most time.`;
    const advice = cause ? causeFix(cause) : start;
    const fix = `${advice} \`budget tune\` ranks changes by what they gain.`;
    return [{ severity: 'error', check, message, fix, replay: (fixer) => fixFor(checked, fixer, advice, cause) }];
  });
}

/** Where a missed budget goes: to what sets the slow runs apart or, if even ordinary runs miss it, to the largest step. */
function slowestPart({ promises: { latency }, slowRuns, steps }: FlowAnalysis): {
  step?: string;
  cause?: Cause;
} {
  const cause = latency && 2 * latency.over < latency.runs ? slowRuns?.causes[0] : undefined;
  if (cause) return { step: cause.step ?? undefined, cause };
  return { step: steps.toSorted((a, b) => (b.timeShare ?? 0) - (a.timeShare ?? 0)).at(0)?.name };
}

/** The change that undoes a cause. The other causes are mended by settings, which `tune` searches. */
const VERBS: Partial<Record<Cause['kind'], string>> = {
  'more-output': 'shorten',
  'more-input': 'trim',
  'other-model': 'swap',
};

/** A change that misses the budget is worth naming only if it gains this share of the percentile. */
const LEAST_GAIN = 0.05;

/** What meets the budget: the change that undoes the cause if there is one, else settings, else harder work. */
function fixFor(checked: CheckedFlow, fixer: ReplayFixer, advice: string, cause: Cause | undefined): Fix | null {
  const verb = cause && VERBS[cause.kind];
  const needed = (): Forecast[] => fixer.needed().filter((forecast) => meets(forecast) && isHarmless(forecast));
  const undoing = verb ? needed().find(({ changes }) => changes.some((change) => change.startsWith(`${verb} `))) : null;
  const settings = undoing ? null : fixer.meet('latency');
  if (settings) return replayedFix(checked, settings);
  // Faster calls would only make up for time that is lost elsewhere.
  const isInCalls = !cause || verb !== undefined || cause.kind === 'slower-step';
  const work = undoing ?? (isInCalls ? needed().at(0) : null);
  if (work) {
    const replayed = replayedFix(checked, work);
    return { ...replayed, fix: `${undoing ? advice : 'No change of configuration is enough.'} ${replayed.fix}` };
  }
  const best = fixer.best();
  if (!best || (best.gainMs ?? 0) < LEAST_GAIN * (best.after.percentileMs ?? 0)) return null;
  const partly = `with ${changesText(best.changes)}, ${latencyText(checked, best)}`;
  const { verdict, obstacle } = best.after;
  if (verdict !== 'over' && obstacle)
    return { fix: `${advice} That alone is no pass: ${partly}. ${OBSTACLES[obstacle]} too.` };
  return { fix: `${advice} No change of configuration is enough: ${partly}.` };
}

const meets = ({ after }: Forecast): boolean => after.verdict !== 'over' && !after.obstacle;

/** Steps that each keep such line items could still miss the budget, however fast they are today. */
function overPromised(checked: CheckedFlow): Remark[] {
  const { steps, budgetMs, overheadMs = 0 } = checked.flow;
  const check = checkOf(checked, 'latency');
  const parts = [...scopesOf(steps), ...stepsOf(steps)];
  const fixed = namesOf(parts.filter((part) => part.budgetMs !== undefined));
  const fixedMs = roundMs(overheadMs + fixedLineItemsMs(steps));
  if (budgetMs === undefined || check?.verdict === 'over' || fixed.length === 0 || fixedMs <= budgetMs) return [];
  const [sum, budget] = timeAndLimit(fixedMs, budgetMs);
  const message =
    `The line items fixed by hand add up to ${sum}${overheadMs ? ' with overhead' : ''}, ` +
    `and the budget is ${budget}.`;
  const fix = `Lower the \`budget\` of ${listed(fixed, 4)}, or promise ${promiseText(fixedMs)}.`;
  return [{ severity: 'error', check, message, fix }];
}

const OBSTACLES = {
  'failed-runs': 'Mend the failures',
  'cost-over-budget': 'Bring the cost within its promise',
  'unmeasured-runs': 'Log what the unmeasured runs lack',
} as const;

function tunedFix(checked: CheckedFlow, { tried, smallestSet, needed, suggestions, before }: FlowTuning): Fix {
  if (tried) return { fix: 'Run `budget tune` without --try for the smallest set of changes that meets the budget.' };
  if (smallestSet) return replayedFix(checked, smallestSet);
  const enough = needed.find(meets);
  if (enough) {
    const replayed = replayedFix(checked, enough);
    return { ...replayed, fix: `No change of configuration is enough. ${replayed.fix}` };
  }
  const best = suggestions[0]?.after ?? before;
  if (best.obstacle) return { fix: `${OBSTACLES[best.obstacle]} first: until then no change passes, however fast.` };
  const bestMs = best.successful?.measuredMs ?? best.percentileMs ?? 0;
  return {
    fix: `No change of configuration is enough. Rework the chain, or promise no less than ${promiseText(bestMs)}.`,
  };
}
