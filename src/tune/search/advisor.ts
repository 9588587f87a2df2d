import { once } from '../../core/once.js';
import type { Forecast } from '../../core/reports/tune.js';
import { MOST_RUNGS } from '../../design/limits.js';
import { rungChange, safeTimeoutMs } from '../changes/candidates.js';
import { type Change, collide } from '../changes/change.js';
import { timeout } from '../changes/definitions/timeout.js';
import { type Forecaster, type Goal, verdictsOn } from '../forecaster.js';
import type { RecordedStep } from '../replay/recorded-step.js';
import { planOf } from '../replay/replayer.js';
import { exampleChanges, neededChanges } from './needed.js';
import { findOptions, type Restriction, UNRESTRICTED } from './options.js';
import { SampledReplay } from './sampled-replay.js';
import { type SearchResult, searchSets } from './sets.js';

const MOST_SUGGESTIONS = 8;
/** A smaller gain, as a share of the percentile, is within the error of a forecast. */
const LEAST_GAIN = 0.01;

/** A set of changes, safeguards included, with its forecast. */
interface Advice {
  changes: Change[];
  forecast: Forecast;
}

/** The promises about time that a flow makes and its runs measure. */
export function goalOf({ before }: Forecaster): Goal {
  return [...(before.verdict ? (['latency'] as const) : []), ...(before.ttftVerdict ? (['ttft'] as const) : [])];
}

/** Finds the advice for one flow. Each part is worked out when it is first asked for. */
export class Advisor {
  readonly sample: SampledReplay;
  private readonly options = once(() => findOptions(this.sample, this.restriction));
  private readonly search = once(
    (): SearchResult => (this.isMissed ? searchSets(this.options(), this.sample) : { changes: [], meetsGoal: false }),
  );

  constructor(
    private readonly forecaster: Forecaster,
    private readonly goal: Goal,
    private readonly restriction: Restriction = UNRESTRICTED,
  ) {
    this.sample = new SampledReplay(forecaster, goal);
  }

  /** Whether the runs miss the goal, or too many of them fail. */
  get isMissed(): boolean {
    const { before } = this.forecaster;
    return verdictsOn(this.goal, before).includes('over') || before.obstacle === 'failed-runs';
  }

  /** The smallest set of changes of configuration that meets a missed goal. */
  smallestSet(): Advice | null {
    const { changes, meetsGoal } = this.search();
    return meetsGoal && changes.length > 0 ? this.adviceOf(changes, true) : null;
  }

  /** The changes of configuration that help, and the best set of them, largest gain first. `step` keeps only its own. */
  suggestions(step?: string): Advice[] {
    const singles = this.options()
      .offered.filter(({ changes }) => step === undefined || changes[0].step === step)
      .slice(0, MOST_SUGGESTIONS)
      .map(({ changes }) => changes);
    const set = step === undefined ? this.search().changes : [];
    const isTheSet = (changes: Change[]): boolean =>
      changes.length === set.length && changes.every((change) => set.some((other) => collide(change, other)));
    const smallest = step === undefined ? this.smallestSet() : null;
    const others = [
      ...(smallest || set.length === 0 ? [] : [this.adviceOf(set, true)]),
      ...singles.filter((changes) => !isTheSet(changes)).map((changes) => this.adviceOf(changes, false)),
    ];
    return this.byGain([...(smallest ? [smallest] : []), ...others.filter((advice) => this.isWorthwhile(advice))]);
  }

  /** The changes that are not free and would meet a missed goal: alone, or on top of the best set if no set does. */
  needed(): Advice[] {
    if (!this.isMissed) return [];
    const { changes: set, meetsGoal } = this.search();
    const base = meetsGoal ? [] : set;
    if (this.forecaster.isQuickEnough(base, this.goal)) return [];
    const all = neededChanges(base, !meetsGoal, this.sample).map((changes) =>
      this.adviceOf([...changes, ...base], true),
    );
    // A cap that cuts most runs short is no shorter loop: it does away with the agent.
    return all.filter(({ forecast }) => 2 * forecast.runsCutShort <= this.forecaster.recorded.table.countedRuns);
  }

  /** What to do. Runs that keep their goal need only the timeouts that their rungs lack. */
  advised(): Advice | null {
    if (this.isMissed || this.goal.length === 0) {
      const best = this.smallestSet() ?? this.suggestions().find(({ forecast }) => !forecast.isWeak);
      return best ? this.completed(best) : null;
    }
    const advice = this.guarded([], () => true);
    return advice.changes.length > 0 ? advice : null;
  }

  /** The same advice with the safeguards of every ladder. */
  completed({ changes, forecast }: Advice): Advice {
    return this.adviceOf(changes.slice(0, changes.length - forecast.safeguards.length), true);
  }

  /** What the changes that are not free would buy, where there is no goal for them to reach. */
  examples(): Advice[] {
    const all = exampleChanges(this.forecaster.recorded).map((changes) => this.adviceOf(changes, false));
    return this.byGain(all.filter((advice) => this.isWorthwhile(advice)));
  }

  /**
   * Adds a timeout that cuts off no answer to each rung of a ladder that lacks one, since `analyze` reports such a rung as
   * an error once timeouts are logged. That goes for the ladders that are changed, and with `isWhole` for all of them.
   */
  adviceOf(changes: Change[], isWhole: boolean): Advice {
    const limited = new Set(changes.filter(({ definition }) => definition.write).map(({ step }) => step));
    return this.guarded(changes, ({ name }) => limited.has(name) || (isWhole && limited.size > 0));
  }

  private guarded(changes: Change[], needsGuard: (step: RecordedStep) => boolean): Advice {
    const { recorded } = this.forecaster;
    const safeguards = [...recorded.steps.values()]
      .filter(needsGuard)
      .filter(({ ladder, rungs, designed }) => (ladder.length > 1 || designed?.ladder) && rungs.length <= MOST_RUNGS)
      .flatMap((step) =>
        planOf(recorded, step, changes)
          .remaining()
          .filter((rung) => rung.limits.timeoutMs === undefined && (rung.recorded.isInLadder || step.designed?.ladder))
          .map(({ recorded: rung }) => rungChange(timeout, step, rung, safeTimeoutMs(rung))),
      )
      .filter((change) => this.restriction.allows([change]));
    return { changes: [...changes, ...safeguards], forecast: this.forecaster.forecast(changes, safeguards) };
  }

  /** The gain as a share of the figure that is promised, or of the larger of two. */
  private gainOf({ forecast: { gainMs, ttftGainMs } }: Advice): number {
    const { percentileMs, ttftPercentileMs } = this.forecaster.before;
    const gains = { latency: (gainMs ?? 0) / (percentileMs || 1), ttft: (ttftGainMs ?? 0) / (ttftPercentileMs || 1) };
    return this.goal.length > 0 ? Math.max(...this.goal.map((promise) => gains[promise])) : gains.latency;
  }

  private isWorthwhile(advice: Advice): boolean {
    const mends = this.forecaster.before.obstacle === 'failed-runs' && advice.forecast.after.obstacle !== 'failed-runs';
    return mends || this.gainOf(advice) > LEAST_GAIN;
  }

  private byGain(advice: Advice[]): Advice[] {
    return advice.sort((a, b) => this.gainOf(b) - this.gainOf(a));
  }
}
