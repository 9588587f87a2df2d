import type { Limits } from '../../design/ladder-rules.js';
import type { Model } from './models.js';
import type { RecordedRung, RecordedStep } from './recorded-step.js';

/** The changes to one rung, and what their replay had to assume. A limit that is not changed is undefined. */
export class RungPlan implements Limits {
  timeoutMs: number | undefined = undefined;
  firstTokenTimeoutMs: number | undefined = undefined;
  hedgeMs: number | undefined = undefined;
  retries: number | undefined = undefined;
  isSkipped = false;
  timeFactor = 1;
  outputFactor = 1;
  inputFactor = 1;
  /** The model that takes over. */
  model: Model | null = null;

  /** Visits that were borrowed from other calls, and those that came after a miss, for a call that now starts on another rung. */
  borrowedVisits = 0;
  biasedVisits = 0;
  /** Retries and hedges that were borrowed from other calls. */
  secondAttempts = 0;
  /** Timed-out attempts that are given longer, and those that might now end in time because they are faster. */
  raisedTimeouts = 0;
  unknownEnds = 0;

  constructor(readonly recorded: RecordedRung) {}

  get changesTokens(): boolean {
    return this.outputFactor !== 1 || this.inputFactor !== 1 || this.model !== null;
  }

  /** The limits that hold once the changes are made. */
  get limits(): Limits {
    const present = this.recorded.limits;
    return {
      ...present,
      timeoutMs: this.timeoutMs ?? present.timeoutMs,
      firstTokenTimeoutMs: this.firstTokenTimeoutMs ?? present.firstTokenTimeoutMs,
      hedgeMs: this.hedgeMs ?? present.hedgeMs,
      retries: this.retries ?? present.retries,
    };
  }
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
  addedAnswers = 0;
  addedUsd = 0;
  /** The length of each call made, not yet rounded. */
  callsMs: Float64Array = new Float64Array(0);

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

  /** Whether a tool that is not known to be safe to repeat would be called again. */
  get repeatsTool(): boolean {
    const { kind, designed } = this.step;
    const repeats = ({ hedgeMs, retries = 0, recorded, secondAttempts }: RungPlan): boolean =>
      hedgeMs !== undefined || retries > recorded.retries || secondAttempts > 0;
    return kind === 'tool' && !designed?.repeatable && this.rungs.some(repeats);
  }
}
