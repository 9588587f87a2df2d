import { quote } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { type Change, providerOf } from '../changes/change.js';
import type { RecordedRung, RecordedStep } from './recorded-step.js';

/** All the changes to one step, ready for replay, and what the replay found. Lists go by rung. */
export class StepPlan {
  /** Infinite where it is not changed. */
  readonly timeoutMs: Float64Array;
  readonly factor: Float64Array;
  readonly isSkipped: Uint8Array;
  /** The rungs that are left, in their new order. */
  readonly remaining: RecordedRung[];
  isReordered = false;
  isParallel = false;
  mostCalls = Infinity;
  /** Whether a single call can take another time. */
  changesCalls = false;

  /** Visits and retries that were borrowed from other calls. */
  readonly borrowed: Int32Array;
  readonly borrowedRetries: Int32Array;
  /** Timed-out attempts that would have been given longer, or might now have ended in time. */
  readonly unknown: Int32Array;
  joined = 0;
  answers = 0;
  addedAnswers = 0;
  costUsd = 0;
  /** The length of each call made. Filled only if asked for. */
  callsMs: Float64Array | null = null;

  constructor(
    readonly step: RecordedStep,
    changes: readonly Change[],
  ) {
    const { rungs } = step;
    this.timeoutMs = new Float64Array(rungs.length).fill(Infinity);
    this.factor = new Float64Array(rungs.length).fill(1);
    this.isSkipped = new Uint8Array(rungs.length);
    this.borrowed = new Int32Array(rungs.length);
    this.borrowedRetries = new Int32Array(rungs.length);
    this.unknown = new Int32Array(rungs.length);
    let order: string[] = [];
    // A change to one rung beats a change to the whole step.
    for (const change of changes.toSorted((a, b) => Number(providerOf(a) !== null) - Number(providerOf(b) !== null))) {
      if (change.type === 'order') order = change.providers;
      this.apply(change);
    }
    const placeOf = ({ provider, index }: RecordedRung): number =>
      order.includes(provider) ? order.indexOf(provider) : order.length + index;
    this.remaining = rungs.filter(({ index }) => !this.isSkipped[index]).sort((a, b) => placeOf(a) - placeOf(b));
    if (this.remaining.length === 0) {
      const fix = "Leave one. To see runs without the step, cap it at 0 calls: --try 'cap STEP 0'.";
      throw new InputError(`--try skips every provider of ${quote(step.name)}`, fix);
    }
  }

  private apply(change: Change): void {
    if (change.type === 'parallel') this.isParallel = true;
    else if (change.type === 'cap') this.mostCalls = change.calls;
    else this.changesCalls = true;
    if (change.type === 'order') this.isReordered = true;
    if (!('provider' in change)) return;
    for (const { provider, index } of this.step.rungs) {
      if (change.provider !== null && change.provider !== provider) continue;
      if (change.type === 'timeout') this.timeoutMs[index] = change.ms;
      else if (change.type === 'speedup') this.factor[index] = 1 - change.percent / 100;
      else this.isSkipped[index] = 1;
    }
  }
}
