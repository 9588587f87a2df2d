import { percentileOf } from '../../stats/percentile.js';
import type { Change } from '../changes/change.js';
import type { Forecaster } from '../forecaster.js';
import { planOf, Replayer } from '../replay/replayer.js';

/** The sample has about this many calls, but enough runs for a tail where there are that many. */
const [SAMPLE_CALLS, FEWEST_RUNS, RUNS_IN_TAIL] = [20_000, 30, 150];
const MOST_SAMPLE_CALLS = 100_000;
/** A change that takes the answer from more of a step's calls than this is not offered as free. */
const TOLERATED_LOSS = 0.005;
/** How far the sample's percentile may lie above that of all runs. */
const SAMPLE_SLACK = 0.05;

/** A quick look at a set of changes. It compares sets; no report shows its figures. */
export interface Trial {
  changes: Change[];
  /** Of a run, at the promised percentile. Without runs, of one call of the first changed step. */
  ms: number;
  meanMs: number;
  /** What the changed steps' calls cost in all. */
  stepsUsd: number;
  /** The largest share of one step's calls that lose their answer, less those that gain one. */
  loss: number;
  /** Whether it keeps the answers, and the cost promise if that is kept now. */
  isFree: boolean;
}

/** Tries changes on a fixed sample of the runs, so that a search takes the same time on any ledger. */
export class SampledReplay {
  readonly unchanged: Trial;
  private readonly replayer: Replayer;
  private readonly share: number;

  constructor(private readonly forecaster: Forecaster) {
    const { recorded } = forecaster;
    const { callCount, runCount } = recorded.table;
    const tailShare = (100 * RUNS_IN_TAIL) / (100 - recorded.flowRuns.flow.percentile) / runCount;
    const share = Math.max(
      SAMPLE_CALLS / callCount,
      FEWEST_RUNS / runCount,
      Math.min(tailShare, MOST_SAMPLE_CALLS / callCount),
    );
    this.share = share > 0.5 ? 1 : share;
    this.replayer = this.share === 1 ? forecaster.replayer : new Replayer(recorded, this.share);
    this.unchanged = this.try([]);
  }

  /** Whether a trial is near enough to the budget to be worth replaying on all runs. */
  isPromising({ ms }: Trial): boolean {
    const { budgetMs = 0 } = this.forecaster.recorded.flowRuns.flow;
    return ms <= budgetMs * (this.share < 1 ? 1 + SAMPLE_SLACK : 1);
  }

  /** Whether the changes would leave a step without a provider. */
  skipsAll(changes: readonly Change[], step: string): boolean {
    const recorded = this.forecaster.recorded.steps.get(step);
    return recorded !== undefined && planOf(recorded, changes).rungs.every(({ isSkipped }) => isSkipped);
  }

  try(changes: Change[]): Trial {
    const { forecaster, replayer } = this;
    const { flow } = forecaster.recorded.flowRuns;
    const hasRuns = forecaster.recorded.table.countedRuns > 0;
    const replay = replayer.replay(changes, !hasRuns);
    const values = hasRuns ? replay.latenciesMs : (replay.plans[0]?.callsMs ?? replay.latenciesMs);
    let [totalMs, stepsUsd, loss] = [0, 0, 0];
    for (let i = 0; i < values.length; i++) totalMs += values[i];
    for (const { step, costUsd, addedAnswers } of replay.plans) {
      stepsUsd += costUsd;
      loss = Math.max(loss, -addedAnswers / (replayer.callsOf(step).length || 1));
    }
    const costUsd = forecaster.costOf(replay.addedUsd / this.share) ?? 0;
    const isAffordable = costUsd <= Math.max(flow.costUsd ?? Infinity, forecaster.before.costUsd ?? 0);
    return {
      changes,
      ms: values.length > 0 ? percentileOf(values, flow.percentile) : 0,
      meanMs: totalMs / (values.length || 1),
      stepsUsd,
      loss,
      isFree: isAffordable && loss <= TOLERATED_LOSS,
    };
  }
}

/** The mean counts too: where two steps hang, mending either alone does not move the percentile. */
export const byPromise = (a: Trial, b: Trial): number => a.ms + a.meanMs - b.ms - b.meanMs;

/** The first of some trials that is nearly as fast as the fastest. */
export function firstNearFastest<Tried extends Trial>(trials: readonly Tried[], slack: number): Tried | undefined {
  const fastestMs = Math.min(...trials.map(({ ms }) => ms));
  return trials.find(({ ms }) => ms <= fastestMs * (1 + slack));
}
