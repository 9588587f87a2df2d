import { checkRuns } from '../analysis/check-runs.js';
import { rungNamed, unnamedModelSteps } from '../analysis/match-design.js';
import { holdPromises } from '../analysis/promises.js';
import { type Check, compared, openCheck } from '../checks/check.js';
import { allowedShare, hold } from '../checks/verdict.js';
import { type Flow, type Step, scopesOf, stepsOf } from '../core/design.js';
import type { FlowPlan, PlannedStep } from '../core/reports/plan.js';
import type { Measurements } from './measured/measurements.js';
import { modelIn } from './model/call-model.js';

/** A share that is simulated from stated figures is known only to about a fiftieth of itself. */
const SAMPLING_ERROR = 0.02;

/** The checks of a plan. `flow` has the plan's steps, in the same order. */
export function checkPlan(flow: Flow, plan: FlowPlan, measurements: Measurements | null, isGate: boolean): Check[] {
  // A design may well be drafted before its figures are known. A ledger or a gate is expected to have them.
  const isDraft = measurements === null && !isGate;
  const recorded = measurements ? checkRuns(measurements.flowRuns, holdPromises(measurements.flowRuns)) : [];
  const recordedOf = (promise: Check['promise']): Check | undefined =>
    recorded.find((check) => check.promise === promise);
  const unnamed = unnamedModelSteps(flow, measurements?.records.map(({ step }) => step) ?? []);
  const predicted = [
    checkLatency(flow, plan, isDraft),
    ...(['ttft', 'cost'] as const).map((promise) => checkPromise(flow, plan, promise, isDraft)),
  ];
  const recordedFailures = measurements?.asRecorded && !plan.pastDeadline ? recordedOf('failures') : undefined;
  return [
    ...predicted.map((check) =>
      withEvidence(check, recordedOf(check.promise), plan, Boolean(measurements?.asRecorded)),
    ),
    recordedFailures ?? checkFailures(flow, plan, measurements !== null),
    ...stepsOf(flow.steps).flatMap((step, i) => [
      ...checkLineItem(step, plan.steps[i], plan, measurements, unnamed),
      ...unmeasuredRungs(step),
    ]),
    ...plan.scopes.map(
      ({ name, p95Ms, lineItemMs }): Check => ({
        promise: 'line-item',
        source: 'prediction',
        step: name,
        location: scopesOf(measurements?.flowRuns.flow.steps ?? flow.steps).find((scope) => scope.name === name)
          ?.location,
        ...compared(p95Ms, lineItemMs),
      }),
    ),
  ];
}

/** The plan, with the verdict `unproven` where its ledger does not show that it holds. */
export function provenPlan(plan: FlowPlan, [latency]: readonly Check[]): FlowPlan {
  return latency.evidence && latency.verdict === 'unproven' && plan.verdict !== 'open'
    ? { ...plan, verdict: 'unproven' }
    : plan;
}

/** A prediction from a ledger proves no more than the ledger's runs would if they came out as predicted. */
function withEvidence(check: Check, recorded: Check | undefined, plan: FlowPlan, isAsRecorded: boolean): Check {
  const isFromLedger = isAsRecorded || plan.steps.some(({ source }) => source === 'ledger');
  if (!recorded || !isFromLedger || check.verdict === 'over' || check.verdict === null) return check;
  const { unmeasuredRuns } = recorded;
  if (!recorded.evidence) return unmeasuredRuns ? { ...check, unmeasuredRuns, verdict: 'unproven' } : check;
  const { runs, unmeasuredBy: unmeasured } = recorded.evidence;
  const lateShare = check.promise === 'latency' ? 1 - (plan.withinBudget ?? 1) : 0;
  const evidence =
    isAsRecorded && recorded.verdict !== 'over'
      ? recorded.evidence
      : hold({ runs, over: Math.floor(lateShare * runs), unmeasured }, plan.percentile);
  return { ...check, evidence, verdict: evidence.verdict === 'within' ? check.verdict : 'unproven' };
}

function checkLatency(flow: Flow, { verdict, neededMs, steps, predictedMs }: FlowPlan, isDraft: boolean): Check {
  const check = openCheck(flow, 'latency', 'prediction');
  if (verdict === null) return check;
  const isEmpty = steps.length === 0 && !predictedMs && !isDraft;
  return {
    ...check,
    ...compared(neededMs, check.limit),
    ...(verdict === 'open' && { verdict: 'unproven' }),
    ...(isEmpty && { verdict: null, missing: { what: 'steps' } }),
  };
}

function checkPromise(flow: Flow, plan: FlowPlan, promise: 'ttft' | 'cost', isDraft: boolean): Check {
  const check = openCheck(flow, promise, 'prediction');
  const planned = plan.promises[promise];
  if (!planned) return check;
  const held = { ...check, ...compared(planned.expected, planned.limit) };
  if (planned.lacks.length === 0 || held.verdict === 'over') return held;
  return { ...check, missing: { what: 'figures', needed: planned.lacks }, isAdvisory: isDraft };
}

function checkFailures(flow: Flow, { failedShare, failingStep, pastDeadline }: FlowPlan, isMeasured: boolean): Check {
  const tolerated = allowedShare(flow.percentile) * (1 + (isMeasured ? 1e-9 : SAMPLING_ERROR));
  return {
    ...openCheck(flow, 'failures', 'prediction'),
    measured: failedShare,
    verdict: compared(failedShare, tolerated).verdict,
    blamed: failingStep ?? undefined,
    // Stated figures are guesses, so they fail a design only where most of its runs would fail, or its deadline ends too many.
    isAdvisory:
      flow.budgetMs === undefined || (!isMeasured && (failedShare ?? 0) <= 0.5 && (pastDeadline ?? 0) <= tolerated),
  };
}

function checkLineItem(
  { name, kind, location }: Step,
  { p95Ms, lineItemMs, isFixed, source }: PlannedStep,
  { verdict }: FlowPlan,
  measurements: Measurements | null,
  unnamed: string[],
): Check[] {
  const check: Check = {
    promise: 'line-item',
    source: 'prediction',
    step: name,
    location,
    ...compared(p95Ms, lineItemMs),
  };
  if (kind === 'model' && source !== 'ledger' && unnamed.length > 0)
    return [{ ...check, missing: { what: 'renamed', steps: unnamed }, isAdvisory: source !== null }];
  if (measurements && source === null)
    return [{ ...check, missing: { what: 'step', known: measurements.records.map(({ step }) => step.name) } }];
  if (isFixed) return [check];
  // In a tight or infeasible plan the steps are over as a whole, which its verdict has said.
  const standsOut = check.verdict === 'over' && verdict !== 'tight' && verdict !== 'infeasible';
  return standsOut ? [{ ...check, isAdvisory: true }] : [];
}

/** One rung of unknown latency keeps all of its ladder's timeouts out of the prediction. */
function unmeasuredRungs(step: Step): Check[] {
  const { ladder } = step;
  const { record, ladder: rungs } = modelIn(step);
  const measured = record?.step.rungs.filter(({ code }) => code !== 0) ?? [];
  if (!ladder || !rungs || measured.length === 0) return [];
  const known = measured.map(({ provider }) => provider).filter((provider) => !rungNamed(ladder, provider));
  return ladder.rungs
    .filter((_, i) => !rungs[i].replies)
    .map(({ provider, location }) => ({
      promise: 'line-item',
      source: 'prediction',
      step: step.name,
      location,
      ...compared(null, null),
      missing: { what: 'rung', rung: provider, known },
      // Where the ladder names every measured provider, this is a fallback that no call has needed yet.
      isAdvisory: known.length === 0,
    }));
}
