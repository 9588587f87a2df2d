import { checkAnalysis } from '../analysis/check-runs.js';
import type { FlowRuns } from '../analysis/flows.js';
import { measureFlow } from '../analysis/measure-flow.js';
import { type Check, compared } from '../checks/check.js';
import { scopesOf, stepsOf } from '../core/design.js';
import type { Forecast } from '../core/reports/tune.js';

/** The line items fixed by hand, as `analyze` checks them, with the p95 of each step that `made` changes. */
export function checkFixedLineItems(flowRuns: FlowRuns, made: Forecast | null): Check[] {
  const { steps } = flowRuns.flow;
  if ([...stepsOf(steps), ...scopesOf(steps)].every(({ budgetMs }) => budgetMs === undefined)) return [];
  const { analysis } = measureFlow(flowRuns, null);
  const fixed = checkAnalysis(flowRuns, analysis, false).filter(
    ({ promise, isAdvisory }) => promise === 'line-item' && !isAdvisory,
  );
  return fixed.map((check): Check => {
    if (!made || check.missing) return check;
    // A replay does not time scopes, so their recorded figures can only warn.
    if (analysis.scopes.some(({ name, lineItemMs }) => name === check.step && lineItemMs !== null))
      return { ...check, isAdvisory: true };
    const changed = made.steps.find(({ step }) => step === check.step);
    if (!changed) return check;
    const held = compared(changed.afterMs?.p95 ?? 0, check.limit);
    const isUnproven = held.verdict === 'within' && (made.isWeak || check.unmeasuredRuns !== undefined);
    return { ...check, ...held, source: 'replay', ...(isUnproven && { verdict: 'unproven' }) };
  });
}
