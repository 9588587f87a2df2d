import type { RecordedRung, RecordedStep } from './recorded-step.js';

/** The changes to one rung, and what their replay had to assume. */
export class RungPlan {
  /** Infinite where it is not changed. */
  timeoutMs = Infinity;
  timeFactor = 1;
  isSkipped = false;

  /** Visits and retries that were borrowed from other calls. */
  borrowedVisits = 0;
  borrowedRetries = 0;
  /** Timed-out attempts that would have been given longer, or might now have ended in time. */
  unknownEnds = 0;

  constructor(readonly recorded: RecordedRung) {}
}

/** All the changes to one step, ready for replay, and what the replay found. */
export class StepPlan {
  /** In the order of the step's rungs. */
  readonly rungs: RungPlan[];
  /** The providers to try first; null where the order is not changed. */
  order: string[] | null = null;
  isParallel = false;
  mostCalls = Infinity;
  /** Whether a single call can take another time. */
  changesCalls = false;

  joined = 0;
  answers = 0;
  addedAnswers = 0;
  costUsd = 0;
  /** The length of each call made. Filled only if asked for. */
  callsMs: Float64Array | null = null;

  constructor(readonly step: RecordedStep) {
    this.rungs = step.rungs.map((rung) => new RungPlan(rung));
  }

  /** The rungs that a change is to set: one provider's, or with null all of them. */
  change(provider: string | null): RungPlan[] {
    this.changesCalls = true;
    return this.rungs.filter(({ recorded }) => provider === null || recorded.provider === provider);
  }

  reorder(providers: string[]): void {
    this.changesCalls = true;
    this.order = providers;
  }

  /** The rungs that are left, in their new order. */
  remaining(): RungPlan[] {
    const places = new Map(this.order?.map((provider, place) => [provider, place]));
    const placeOf = ({ recorded }: RungPlan): number => places.get(recorded.provider) ?? places.size + recorded.index;
    return this.rungs.filter(({ isSkipped }) => !isSkipped).sort((a, b) => placeOf(a) - placeOf(b));
  }
}
