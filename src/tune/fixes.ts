import type { FlowRuns } from '../analysis/flows.js';
import { InputError } from '../core/input-error.js';
import type { Forecast } from '../core/reports/tune.js';
import { worstCaseMs } from '../design/ladder-rules.js';
import { MOST_RUNGS } from '../design/limits.js';
import { catalogueOf, parseChange, resolveChanges } from './changes/text.js';
import { Forecaster, type Goal } from './forecaster.js';
import { timeoutsFor } from './ladders/timeouts.js';
import { RecordedFlow, RecordedLedger } from './replay/recorded-flow.js';
import { planOf } from './replay/replayer.js';
import { Advisor, goalOf } from './search/advisor.js';
import { neededCaps } from './search/needed.js';

/** The fixes for a larger flow are replayed on a sample of about this many calls. */
const MOST_CALLS = 40_000;

/** Makes the fixer for any of the flows of one ledger. A model from any of them may take over a step. */
export function fixersOf(flows: readonly FlowRuns[]): (flowRuns: FlowRuns) => ReplayFixer {
  const ledger = new RecordedLedger(flows[0].runs, flows);
  return (flowRuns) => new ReplayFixer(new RecordedFlow(flowRuns, ledger, MOST_CALLS));
}

/** The fixes that findings offer for one flow. Each has been replayed, and `--try` takes its changes. */
export class ReplayFixer {
  private readonly forecaster: Forecaster;
  private readonly advisors = new Map<string, Advisor>();

  constructor(private readonly recorded: RecordedFlow) {
    this.forecaster = new Forecaster(recorded, catalogueOf([recorded]));
  }

  /** Replays changes that are written as for `--try`. Null if these runs cannot forecast them. */
  forecast(changes: readonly string[]): Forecast | null {
    try {
      return this.advisor().adviceOf(resolveChanges(changes.map(parseChange), this.forecaster.catalogue), true)
        .forecast;
    } catch (error) {
      if (error instanceof InputError) return null;
      throw error;
    }
  }

  /** The smallest set of changes of configuration that keeps all promises, or else this one. It also mends failed runs. */
  meet(promise: Goal[number]): Forecast | null {
    return (this.advisor().smallestSet() ?? this.advisor([promise]).smallestSet())?.forecast ?? null;
  }

  /** The largest gain from changes of configuration that is sure and loses no answer. `step` allows only changes to that. */
  best(step?: string): Forecast | null {
    const advisor = this.advisor();
    const best = advisor.suggestions(step).find(({ forecast }) => !forecast.isWeak && forecast.lostAnswers === 0);
    return best ? advisor.completed(best).forecast : null;
  }

  /** Changes that are not free, each of which would keep the promises. None cuts a run short. */
  needed(): Forecast[] {
    const forecasts = this.advisor()
      .needed()
      .map(({ forecast }) => forecast);
    return forecasts.filter(({ runsCutShort }) => runsCutShort === 0);
  }

  /** The loosest cap of a loop under which the percentile fits. The runs that it cuts short have failed. */
  cap(): Forecast | null {
    const forecasts = neededCaps(this.advisor(['latency']).sample).map((changes) => this.forecaster.forecast(changes));
    return forecasts.sort((a, b) => a.droppedCalls - b.droppedCalls)[0] ?? null;
  }

  /** A timeout for every rung of a step that loses no answer, within the line item if that can be. */
  timeouts(name: string, lineItemMs: number | null): { forecast: Forecast; worstCaseMs: number } | null {
    const step = this.recorded.steps.get(name);
    if (!step || step.rungs.length > MOST_RUNGS) return null;
    const advisor = this.advisor();
    const changes = timeoutsFor(step, lineItemMs, advisor.sample);
    const rungs = planOf(this.recorded, step, changes)
      .remaining()
      .map(({ limits }) => limits);
    return { forecast: advisor.adviceOf(changes, true).forecast, worstCaseMs: worstCaseMs({ rungs }) ?? 0 };
  }

  private advisor(goal = goalOf(this.forecaster)): Advisor {
    const advisor = this.advisors.get(goal.join()) ?? new Advisor(this.forecaster, goal);
    this.advisors.set(goal.join(), advisor);
    return advisor;
  }
}
