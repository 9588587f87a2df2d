import { allowedShare } from '../../checks/verdict.js';
import type { Ladder } from '../../core/design.js';
import { SECOND_MS, writeDuration } from '../../core/duration.js';
import { formatMs, formatShare, listed, timeAndLimit } from '../../core/format.js';
import type { FlowPlan, PlannedStep, TimeoutAdvice } from '../../core/reports/plan.js';
import { nameInChange } from '../fixes.js';
import type { Fix } from '../rule.js';

/** A smaller share of failed runs is within the error of a simulation. */
const LEAST_FAILED_SHARE = 0.001;

/** A plan's fix for a ladder's timeouts, with what the simulator makes of it. */
export function plannedFix(plan: FlowPlan, { name, lineItemMs, ladder: planned }: PlannedStep, ladder: Ladder): Fix {
  if (lineItemMs === null) return { fix: 'Give each rung a timeout above its own p95.' };
  if (!planned?.advice)
    return { fix: `No timeouts fit ${formatMs(lineItemMs)}: drop a rung, or give the step more of the budget.` };
  const { advice } = planned;
  const timeoutsMs = new Map(ladder.rungs.map(({ provider }, i) => [provider, advice.timeoutsMs[i]]));
  const isLiteLlm = ladder.rungs[0].origin?.format === 'litellm';
  const settings = [...timeoutsMs].map(([provider, ms]) =>
    isLiteLlm ? `\`timeout: ${ms / SECOND_MS}\` for ${provider}` : `${provider} ${writeDuration(ms)}`,
  );
  const named = listed(settings, settings.length);
  const change = isLiteLlm
    ? `In litellm_params, set ${named}${advice.dropsRetries ? ', each with `num_retries: 0`' : ''}`
    : `${advice.dropsRetries ? 'Drop the retries, and set' : 'Set'} the timeouts to ${named}`;
  const unknown = [...new Set(planned.rungs.filter(({ p95Ms }) => p95Ms === null).map(({ provider }) => provider))];
  const excess = `No timeouts that leave each rung its p95 fit ${formatMs(lineItemMs)}`;
  const worstCase = formatMs(advice.worstCaseMs);
  const outcome = [
    ...outcomeOf(plan, advice),
    ...(unknown.length > 0
      ? [`No p95 is known for ${listed(unknown, 4)}: check that this leaves time to answer.`]
      : []),
  ];
  // Timeouts that outlast the line item are still worth setting where they are what brings the run within its budget.
  if (!advice.fits && !advice.mendsRun) {
    const tried = `${excess}: with ${named}, a call can take ${worstCase}.`;
    return { fix: [tried, ...outcome, 'Drop a rung, use faster ones, or give the step more of the budget.'].join(' ') };
  }
  const sentences = [
    `${change}.`,
    ...outcome,
    ...(advice.fits ? [] : [`${excess}, so one call can still take ${worstCase}.`]),
  ];
  const isWhole = !advice.dropsRetries && !isHarmful(plan, advice);
  const changes = [...timeoutsMs].map(
    ([provider, ms]) => `timeout ${nameInChange(name)}/${nameInChange(provider)} ${writeDuration(ms)}`,
  );
  return { fix: sentences.join(' '), ...(isWhole && { changes }) };
}

function isHarmful({ percentile, budgetMs, neededMs, failedShare }: FlowPlan, advice: TimeoutAdvice): boolean {
  const failsMore = (advice.failedShare ?? 0) > Math.max(allowedShare(percentile), failedShare ?? 0);
  return failsMore || (advice.neededMs ?? 0) > Math.max(budgetMs ?? Number.POSITIVE_INFINITY, neededMs);
}

function outcomeOf(
  { percentile, budgetMs }: FlowPlan,
  { neededMs, failedShare, isWithOthers }: TimeoutAdvice,
): string[] {
  const results: string[] = [];
  if (neededMs !== null) {
    const [needed, budget] = timeAndLimit(neededMs, budgetMs);
    const against = budgetMs === null ? '' : `, ${neededMs > budgetMs ? 'over' : 'within'} the budget of ${budget}`;
    results.push(`p${percentile} is then ${needed}${against}`);
  }
  if (failedShare !== null && failedShare >= LEAST_FAILED_SHARE) {
    const excess = failedShare > allowedShare(percentile) ? `, which is more than p${percentile} allows` : '';
    results.push(`${formatShare(failedShare)} of runs get no answer${excess}`);
  }
  const others = isWithOthers ? " with the other ladders' fixes too" : '';
  return results.length > 0 ? [`Simulated${others}, ${results.join(', and ')}.`] : [];
}
