import { allowedShare } from '../../checks/verdict.js';
import { type Ladder, type Step, stepsOf } from '../../core/design.js';
import { addTo } from '../../core/lists.js';
import { once } from '../../core/once.js';
import type { PlannedLadder, TimeoutAdvice } from '../../core/reports/plan.js';
import { allBackoffsMs, rulesOf, rungWorstCaseMs, worstCaseMs } from '../../design/ladder-rules.js';
import { type SuggestedTimeouts, suggestTimeouts } from '../../design/suggest-timeouts.js';
import { predictFailures } from '../failures.js';
import { modelIn, walksLadder } from '../model/call-model.js';
import { type FlowModel, unpredictable, withChangedSteps } from '../model/flow-model.js';
import { neededMs } from '../simulate/predict-runs.js';

type NewTimeouts = Pick<TimeoutAdvice, 'timeoutsMs' | 'fits' | 'dropsRetries' | 'worstCaseMs'>;
type AdviceOutcome = Pick<TimeoutAdvice, 'neededMs' | 'failedShare' | 'mendsRun'>;

const UNKNOWN_OUTCOME: AdviceOutcome = { neededMs: null, failedShare: null, mendsRun: false };

/** The ladders of a flow's steps. Steps that share a ladder get the same advice, which fits the least of their line items. */
export function planLadders(
  model: FlowModel,
  lineItemsMs: Map<Step, number>,
  isOver: boolean,
): Map<Step, PlannedLadder> {
  const users = new Map<Ladder, Step[]>();
  for (const step of stepsOf(model.flow.steps)) if (step.ladder) addTo(users, step.ladder, step);
  const lineItemOf = (step: Step): number => lineItemsMs.get(step) ?? Number.POSITIVE_INFINITY;
  const walkMs = (step: Step): number => (lineItemOf(step) - allBackoffsMs(step)) / ((step.retries ?? 0) + 1);
  const isFaulty = (step: Step): boolean =>
    step.ladder?.rungs.some(({ timeoutMs }) => timeoutMs === undefined) ||
    (worstCaseMs(rulesOf(step)) ?? 0) > lineItemOf(step);

  const [suggested, advised] = [new Map<Ladder, SuggestedTimeouts | null>(), new Map<Ladder, NewTimeouts>()];
  for (const [ladder, steps] of users) {
    const availableMs = steps.reduce((least, step) => Math.min(least, walkMs(step)), Number.POSITIVE_INFINITY);
    if (!Number.isFinite(availableMs)) continue;
    const timed = withLatencies(ladder, steps);
    suggested.set(ladder, suggestTimeouts(timed, availableMs));
    const timeouts = steps.some(isFaulty) && chooseTimeouts(timed, availableMs);
    if (timeouts) advised.set(ladder, timeouts);
  }
  const outcome = once(() => simulateAdvice(model, advised, isOver));
  const adviceFor = (step: Step, ladder: Ladder): TimeoutAdvice | null => {
    const timeouts = advised.get(ladder);
    return timeouts
      ? {
          ...timeouts,
          isWithOthers: advised.size > 1,
          ...(walksLadder(modelIn(step)) ? outcome() : UNKNOWN_OUTCOME),
        }
      : null;
  };
  return new Map(
    [...users].flatMap(([ladder, steps]) =>
      steps.map((step) => [step, toPlanned(step, ladder, suggested.get(ladder), adviceFor(step, ladder))] as const),
    ),
  );
}

/** A model seldom answers within the cap of an early rung, so its ladder is patient unless it says otherwise. */
function withLatencies(ladder: Ladder, steps: readonly Step[]): Ladder {
  const p95Of = (i: number): number =>
    steps.reduce((most, step) => Math.max(most, modelIn(step).ladder?.[i].p95Ms ?? 0), 0);
  return {
    ...ladder,
    mode: ladder.mode ?? (steps[0].kind === 'model' ? 'patient' : undefined),
    rungs: rulesOf(steps[0]).rungs.map((rung, i) => ({ ...rung, p95Ms: p95Of(i) || undefined })),
  };
}

/** Retries go if the timeouts fit only without them, or if they are a gateway's and would leave models of unknown speed less time. */
function chooseTimeouts(ladder: Ladder, availableMs: number): NewTimeouts | null {
  const retried = suggestTimeouts(ladder, availableMs);
  const unretried = suggestTimeouts(
    { ...ladder, rungs: ladder.rungs.map((rung) => ({ ...rung, retries: 0 })) },
    availableMs,
  );
  const isBlind = ladder.rungs.some(({ origin, retries, p95Ms }) => origin?.format === 'litellm' && retries && !p95Ms);
  const dropsRetries = (isBlind || !retried?.fits) && unretried?.fits === true;
  const chosen = dropsRetries ? unretried : retried;
  return (
    chosen && {
      ...chosen,
      dropsRetries,
      worstCaseMs: worstCaseMs(withTimeouts(ladder, chosen.timeoutsMs, dropsRetries)) ?? 0,
    }
  );
}

function withTimeouts(ladder: Ladder, timeoutsMs: number[], dropsRetries: boolean): Ladder {
  const rungs = ladder.rungs.map((rung, i) => ({
    ...rung,
    timeoutMs: timeoutsMs[i],
    retries: dropsRetries ? 0 : rung.retries,
  }));
  return { ...ladder, rungs };
}

/** The flow with the advice for all of its ladders applied at once. */
function simulateAdvice(model: FlowModel, advised: Map<Ladder, NewTimeouts>, isOver: boolean): AdviceOutcome {
  const measurements = model.measurements && { ...model.measurements, asRecorded: null };
  const changed = withChangedSteps({ ...model, measurements }, (step) => {
    const timeouts = step.ladder && advised.get(step.ladder);
    return step.ladder && timeouts
      ? { ...step, ladder: withTimeouts(step.ladder, timeouts.timeoutsMs, timeouts.dropsRetries) }
      : null;
  });
  const { steps, budgetMs = 0, percentile } = changed.flow;
  const runMs = unpredictable(steps).length === 0 ? neededMs(steps, changed) : null;
  const { failedShare } = predictFailures(changed);
  const holds = runMs !== null && runMs <= budgetMs && (failedShare ?? 0) <= allowedShare(percentile);
  return { neededMs: runMs, failedShare, mendsRun: isOver && holds };
}

function toPlanned(
  step: Step,
  ladder: Ladder,
  suggested: SuggestedTimeouts | null | undefined,
  advice: TimeoutAdvice | null,
): PlannedLadder {
  const rules = rulesOf(step);
  return {
    name: ladder.name,
    mode: ladder.mode ?? null,
    worstCaseMs: worstCaseMs(rules),
    suggestedTimeoutsMs: suggested?.timeoutsMs ?? [],
    advice,
    rungs: rules.rungs.map((rung, i) => ({
      provider: rung.provider,
      timeoutMs: rung.timeoutMs ?? null,
      firstTokenTimeoutMs: rung.firstTokenTimeoutMs ?? null,
      hedgeMs: rung.hedgeMs ?? null,
      retries: rung.retries ?? 0,
      worstCaseMs: rungWorstCaseMs(rung),
      p95Ms: modelIn(step).ladder?.[i].p95Ms ?? null,
      hitRate: modelIn(step).ladder?.[i].hitRate ?? null,
    })),
  };
}
