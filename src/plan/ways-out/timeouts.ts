import { type Ladder, type Step, stepsOf } from '../../core/design.js';
import type { PlannedLadder, TimeoutAdvice } from '../../core/reports/plan.js';
import { allBackoffsMs, rulesOf, rungWorstCaseMs, worstCaseMs } from '../../design/ladder-rules.js';
import { type SuggestedTimeouts, suggestTimeouts } from '../../design/suggest-timeouts.js';
import { predictFailures } from '../failures.js';
import { modelIn, walksLadder } from '../model/call-model.js';
import { type FlowModel, unpredictable, withChangedSteps } from '../model/flow-model.js';
import { neededMs } from '../simulate/predict-runs.js';

/** The ladders of a flow's steps. Steps that share a ladder get the same advice, which fits the least of their line items. */
export function planLadders(model: FlowModel, lineItemsMs: Map<Step, number>): Map<Step, PlannedLadder> {
  const users = new Map<Ladder, Step[]>();
  for (const step of stepsOf(model.flow.steps))
    if (step.ladder && !users.get(step.ladder)?.push(step)) users.set(step.ladder, [step]);
  const walkMs = (step: Step): number =>
    ((lineItemsMs.get(step) ?? Number.POSITIVE_INFINITY) - allBackoffsMs(step)) / ((step.retries ?? 0) + 1);
  const isFaulty = (step: Step): boolean =>
    step.ladder?.rungs.some(({ timeoutMs }) => timeoutMs === undefined) ||
    (worstCaseMs(rulesOf(step)) ?? 0) > (lineItemsMs.get(step) ?? Number.POSITIVE_INFINITY);
  const shared = { ...model, effort: model.effort / Math.max(1, users.size / 4) ** 2 };
  return new Map(
    [...users].flatMap(([ladder, steps]) => {
      const availableMs = steps.reduce((least, step) => Math.min(least, walkMs(step)), Number.POSITIVE_INFINITY);
      const timed = withLatencies(ladder, steps);
      const suggested = Number.isFinite(availableMs) ? suggestTimeouts(timed, availableMs) : null;
      const advice =
        Number.isFinite(availableMs) && steps.some(isFaulty)
          ? advise(shared, ladder, timed, suggested, availableMs)
          : null;
      return steps.map((step) => [step, toPlanned(step, ladder, suggested, advice)] as const);
    }),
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

/** Plays the design with the suggested timeouts. If they fit only without the retries, it plays that. */
function advise(
  model: FlowModel,
  ladder: Ladder,
  timed: Ladder,
  suggested: SuggestedTimeouts | null,
  availableMs: number,
): TimeoutAdvice | null {
  const unretried = suggestTimeouts(
    { ...timed, rungs: timed.rungs.map((rung) => ({ ...rung, retries: 0 })) },
    availableMs,
  );
  const dropsRetries = !suggested?.fits && unretried?.fits === true;
  const chosen = dropsRetries ? unretried : suggested;
  if (!chosen) return null;
  const rungs = ladder.rungs.map((rung, i) => ({
    ...rung,
    timeoutMs: chosen.timeoutsMs[i],
    retries: dropsRetries ? 0 : rung.retries,
  }));
  const changed = withChangedSteps(model, (step) =>
    step.ladder === ladder ? { ...step, ladder: { ...ladder, rungs } } : null,
  );
  const { steps } = changed.flow;
  const isPlayed = stepsOf(steps).some((step) => step.ladder?.rungs === rungs && walksLadder(modelIn(step)));
  const unrecorded = {
    ...changed,
    measurements: changed.measurements && { ...changed.measurements, asRecorded: null },
  };
  return {
    ...chosen,
    dropsRetries,
    worstCaseMs: worstCaseMs({ rungs }) ?? 0,
    neededMs: isPlayed && unpredictable(steps).length === 0 ? neededMs(steps, changed) : null,
    failedShare: isPlayed ? predictFailures(unrecorded).failedShare : null,
  };
}

function toPlanned(
  step: Step,
  ladder: Ladder,
  suggested: SuggestedTimeouts | null,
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
