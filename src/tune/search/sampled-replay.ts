import { allowedShare } from '../../checks/verdict.js';
import { roundMs } from '../../core/duration.js';
import { sumOf } from '../../core/lists.js';
import { percentileOf } from '../../stats/percentile.js';
import { isWeak } from '../caveats.js';
import type { Change } from '../changes/change.js';
import type { Forecaster, Goal } from '../forecaster.js';
import { type Replay, Replayer } from '../replay/replayer.js';
import type { StepPlan } from '../replay/step-plan.js';

/** The sample has about this many calls, but enough runs for a tail where there are that many. */
const [SAMPLE_CALLS, FEWEST_RUNS, RUNS_IN_TAIL] = [20_000, 30, 150];
const MOST_SAMPLE_CALLS = 100_000;
/** A change that takes the answer from more of a step's calls than this is not offered as free. */
const TOLERATED_LOSS = 0.005;
/** A failed run weighs as much as this many of the slowest, so that an answer is worth the wait for a retry. */
const FAILURE_WEIGHT = 20;
/** How far the sample's figures may lie above those of all runs. */
const SAMPLE_SLACK = 0.05;

/** A quick look at a set of changes. It compares sets; no report shows its figures. */
export interface Trial {
  changes: Change[];
  /**
   * Of a run, at the promised percentile. With two promises it is the worse against its limit, in the terms of the first.
   * Without runs, it is of one call of the first changed step.
   */
  ms: number;
  /** A failed run counts as a slow one here, so that mending it is a gain. */
  meanMs: number;
  /** What the changes add to the cost of a run, as a share: of its price, or where nothing has one, of its attempts. */
  addedCost: number;
  /** The largest share of one step's calls that lose their answer, less those that gain one. */
  loss: number;
  failedShare: number;
  /** Whether it keeps the answers, and the cost promise and fixed line items that are kept now. */
  isFree: boolean;
  isWeak: boolean;
  repeatsTool: boolean;
}

/** Tries changes on a fixed sample of the runs, so that a search takes the same time on any ledger. */
export class SampledReplay {
  readonly unchanged: Trial;
  private readonly replayer: Replayer;
  private readonly share: number;
  readonly limitsMs: number[];

  constructor(
    readonly forecaster: Forecaster,
    /** Empty where nothing is promised; trials then go by the run's latency. */
    readonly goal: Goal,
  ) {
    const { recorded } = forecaster;
    const { flow } = recorded.flowRuns;
    const { callCount, runCount } = recorded.table;
    const tailShare = RUNS_IN_TAIL / allowedShare(flow.percentile) / runCount;
    const share = Math.max(
      SAMPLE_CALLS / callCount,
      FEWEST_RUNS / runCount,
      Math.min(tailShare, MOST_SAMPLE_CALLS / callCount),
    );
    this.share = share > 0.5 ? 1 : share;
    this.replayer = this.share === 1 ? forecaster.replayer : new Replayer(recorded, this.share);
    this.limitsMs = goal.map((promise) => (promise === 'latency' ? flow.budgetMs : flow.ttftMs) ?? 0);
    this.unchanged = this.try([]);
  }

  /** Whether a trial's time is within the goal, give or take `slack`. */
  isInTime({ ms }: Trial, slack = this.share < 1 ? SAMPLE_SLACK : 0): boolean {
    return ms <= (this.limitsMs[0] ?? 0) * (1 + slack);
  }

  /** Whether a trial is near enough to the goal to be worth replaying on all runs. */
  isNearGoal(trial: Trial): boolean {
    const { flow } = this.forecaster.recorded.flowRuns;
    const mayFail = flow.budgetMs === undefined ? 1 : allowedShare(flow.percentile) * (this.share < 1 ? 2 : 1);
    return this.isInTime(trial) && !trial.isWeak && trial.failedShare <= mayFail;
  }

  try(changes: Change[]): Trial {
    const { forecaster, replayer, share } = this;
    const { table, flowRuns } = forecaster.recorded;
    const replay = replayer.replay(changes);
    const { plans } = replay;
    const timesMs = this.timesOf(replay);
    const [ms = 0, otherMs = 0] = timesMs.map((values) => percentileOf(values, flowRuns.flow.percentile));
    let totalMs = 0;
    for (const value of timesMs[0] ?? []) totalMs += value;
    const loss = plans.reduce(
      (most, plan) => Math.max(most, -plan.addedAnswers / (replayer.callsOf(plan.step).length || 1)),
      0,
    );
    const failedShare = (flowRuns.failed + replay.addedFailures / share) / (flowRuns.included.length || 1);
    // An error may come from the request itself, so retries are sought for failures only where those break the promise.
    const weighedShare =
      forecaster.before.obstacle === 'failed-runs'
        ? failedShare
        : replay.newlyFailed.length / share / (flowRuns.included.length || 1);
    const [beforeUsd, afterUsd] = [forecaster.before.costUsd ?? 0, forecaster.costOf(replay.addedUsd / share) ?? 0];
    const stepsUsd = sumOf(plans, ({ addedUsd }) => addedUsd);
    const wholeUsd = table.totalUsd * share;
    return {
      changes,
      ms: otherMs > 0 ? Math.max(ms, (otherMs * this.limitsMs[0]) / this.limitsMs[1]) : ms,
      meanMs:
        totalMs / (timesMs[0]?.length ?? 1) + weighedShare * (forecaster.before.latencyMs?.p99 ?? 0) * FAILURE_WEIGHT,
      addedCost: wholeUsd > 0 ? stepsUsd / wholeUsd : replay.addedAttempts / (share * table.row.length || 1),
      loss,
      failedShare,
      isFree:
        loss <= TOLERATED_LOSS &&
        afterUsd <= Math.max(flowRuns.flow.costUsd ?? Infinity, beforeUsd) &&
        !plans.some(breaksLineItem),
      isWeak: plans.some(isWeak),
      repeatsTool: plans.some(({ repeatsTool }) => repeatsTool),
    };
  }

  /** The known times that each promise of the goal is about. */
  private timesOf({ latenciesMs, firstTokensMs, plans }: Replay): Float64Array[] {
    if (latenciesMs.length === 0) return plans[0]?.callsMs.length ? [plans[0].callsMs] : [];
    const known = (): Float64Array => firstTokensMs?.filter((ms) => ms >= 0) ?? new Float64Array(0);
    const lists = this.goal.map((promise) => (promise === 'ttft' ? known() : latenciesMs));
    return lists.length > 0 && lists.every(({ length }) => length > 0) ? lists : [latenciesMs];
  }
}

function breaksLineItem({ step: { designed, latencyMs }, callsMs }: StepPlan): boolean {
  const limitMs = designed?.budgetMs;
  if (limitMs === undefined || callsMs.length === 0 || (latencyMs?.p95 ?? 0) > limitMs) return false;
  return roundMs(percentileOf(callsMs, 95)) > limitMs;
}

/** Quickest first. The mean counts too: where two steps hang, mending either alone does not move the percentile. */
export const bySpeed = (a: Trial, b: Trial): number => a.ms + a.meanMs - b.ms - b.meanMs;

/** The first of some trials that is nearly as fast as the fastest. */
export function firstNearFastest<Tried extends Trial>(trials: readonly Tried[], slack: number): Tried | undefined {
  const fastestMs = Math.min(...trials.map(({ ms }) => ms));
  return trials.find(({ ms }) => ms <= fastestMs * (1 + slack));
}
