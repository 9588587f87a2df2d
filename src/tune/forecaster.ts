import { meanCostUsd } from '../analysis/promises.js';
import type { Check } from '../checks/check.js';
import { hasPromise } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import { roundUsd } from '../core/format.js';
import type { HistogramBin } from '../core/reports/common.js';
import type { Forecast, Outcome } from '../core/reports/tune.js';
import { binValues, MANY_BINS } from '../stats/histogram.js';
import { percentilesOf } from '../stats/percentile.js';
import { isWeak, planCaveats } from './caveats.js';
import { type Change, keyOf } from './changes/change.js';
import { type Catalogue, printChange } from './changes/text.js';
import { type JudgedRuns, judgeRuns, obstacleIn, outcomeOf, weakened } from './outcome.js';
import type { RecordedFlow } from './replay/recorded-flow.js';
import { planOf, type Replay, Replayer } from './replay/replayer.js';

/** The promises about time that advice is to keep. */
export type Goal = readonly ('latency' | 'ttft')[];

export function verdictsOn(goal: Goal, { verdict, ttftVerdict }: Outcome): Outcome['verdict'][] {
  return goal.map((promise) => (promise === 'latency' ? verdict : ttftVerdict));
}

/** Gives the figures that a report shows. Unlike the search, it replays every run of its `RecordedFlow`. */
export class Forecaster {
  readonly replayer: Replayer;
  readonly before: Outcome;
  private readonly recordedUsd: number | null;
  private readonly known = new Map<string, Forecast>();

  constructor(
    readonly recorded: RecordedFlow,
    readonly catalogue: Catalogue,
  ) {
    this.replayer = new Replayer(recorded);
    this.recordedUsd = meanCostUsd(recorded.flowRuns);
    this.before = this.outcomeOf(this.replayer.replay([]));
  }

  /** `safeguards` are made with the changes, and named apart in the forecast. */
  forecast(changes: readonly Change[], safeguards: readonly Change[] = []): Forecast {
    const key = [changes, safeguards].map((some) => some.map(keyOf)).join(' ');
    const forecast = this.known.get(key) ?? this.describe([...changes, ...safeguards], safeguards);
    this.known.set(key, forecast);
    return forecast;
  }

  /** Whether the changes keep the goal's promises and nothing else fails the runs. A weak forecast never does. */
  meets(changes: readonly Change[], goal: Goal): boolean {
    const replay = this.replayer.replay(changes);
    if (replay.plans.some(isWeak)) return false;
    const { checks } = this.judge(replay);
    return obstacleIn(checks) === null && this.areInTime(checks, goal);
  }

  /** Whether the runs would be quick enough, whatever else becomes of them. */
  isQuickEnough(changes: readonly Change[], goal: Goal): boolean {
    const replay = this.replayer.replay(changes);
    return !replay.plans.some(isWeak) && this.areInTime(this.judge(replay, []).checks, goal);
  }

  /** Whether the changes would leave a step without a provider. */
  skipsAll(changes: readonly Change[]): boolean {
    return [...new Set(changes.map(({ step }) => step))].some((name) => {
      const step = this.recorded.steps.get(name);
      return step !== undefined && planOf(this.recorded, step, changes).rungs.every(({ isSkipped }) => isSkipped);
    });
  }

  checks(changes: readonly Change[]): Check[] {
    const replay = this.replayer.replay(changes);
    const { checks } = this.judge(replay);
    if (!replay.plans.some(isWeak)) return checks;
    const isProven = ({ promise, verdict }: Check): boolean =>
      verdict === 'within' && (promise === 'latency' || promise === 'ttft');
    return checks.map((check) => (isProven(check) ? { ...check, verdict: 'unproven' } : check));
  }

  histogram(changes: readonly Change[]): HistogramBin[] {
    return binValues(this.replayer.replay(changes).latenciesMs, MANY_BINS, this.recorded.flowRuns.flow.budgetMs);
  }

  print(changes: readonly Change[]): string[] {
    return changes.map((change) => printChange(change, this.catalogue));
  }

  /** The mean cost of a run, if all counted runs together cost `addedUsd` more. */
  costOf(addedUsd: number): number | null {
    const { recordedUsd, recorded } = this;
    return recordedUsd === null ? null : roundUsd(Math.max(0, recordedUsd + addedUsd / recorded.table.countedRuns));
  }

  /** A sample has to prove a promise, since the other runs might tip it. */
  private areInTime(checks: readonly Check[], goal: Goal): boolean {
    const isKept = ({ verdict }: Check): boolean =>
      verdict === 'within' || (verdict === 'unproven' && !this.recorded.isSampled);
    return goal.every((promise) => checks.some((check) => check.promise === promise && isKept(check)));
  }

  private describe(changes: readonly Change[], safeguards: readonly Change[]): Forecast {
    const { recorded, replayer, before } = this;
    const replay = replayer.replay(changes);
    const { plans, lostAnswers, runsLosingAnswers, droppedCalls, runsCutShort, runsMended } = replay;
    const likely = this.outcomeOf(replay);
    const ends = plans.some(isWeak)
      ? (['fast', 'slow'] as const).map((assumption) => this.outcomeOf(replayer.replay(changes, assumption)))
      : [];
    const gainOf = (beforeMs: number | null, afterMs: number | null): number | null =>
      beforeMs === null || afterMs === null ? null : roundMs(beforeMs - afterMs);
    return {
      changes: this.print(changes),
      safeguards: this.print(safeguards),
      after: ends.length > 0 ? weakened(likely, ends) : likely,
      isWeak: ends.length > 0,
      gainMs: gainOf(before.percentileMs, likely.percentileMs),
      ttftGainMs: gainOf(before.ttftPercentileMs, likely.ttftPercentileMs),
      lostAnswers,
      runsLosingAnswers,
      droppedCalls,
      runsCutShort,
      runsMended,
      details: changes.flatMap((change) => {
        const step = recorded.steps.get(change.step);
        return (step && change.definition.describe?.(step, change, recorded)) ?? [];
      }),
      steps: plans.map(({ step, callsMs }) => ({
        step: step.name,
        beforeMs: step.latencyMs,
        afterMs: percentilesOf(callsMs.map(roundMs)),
      })),
      caveats: plans.flatMap((plan) => planCaveats(plan, recorded)),
    };
  }

  private outcomeOf(replay: Replay): Outcome {
    const { requests, answers } = this.recorded.table;
    const made = requests + replay.addedRequests;
    return outcomeOf(this.judge(replay), made > 0 ? (answers + replay.addedAnswers) / made : null);
  }

  private judge(replay: Replay, newlyFailed = replay.newlyFailed): JudgedRuns {
    const { latenciesMs, firstTokensMs, addedUsd, runsMended } = replay;
    const { flowRuns, ledger, table } = this.recorded;
    const { sourceRun, countedRuns } = table;
    for (let i = 0; i < countedRuns; i++) ledger.latencyMs[sourceRun[i]] = latenciesMs[i];
    for (let i = 0; firstTokensMs && i < countedRuns; i++) ledger.ttftMs[sourceRun[i]] = firstTokensMs[i];
    // A run that now fails gives no first token, however soon it is given up.
    for (const run of firstTokensMs ? newlyFailed : []) ledger.ttftMs[run] = Number.NaN;
    // Runs that now fail early must not make the successful ones look quick.
    const failed = new Set(newlyFailed);
    const successful = failed.size > 0 ? flowRuns.successful.filter((run) => !failed.has(run)) : flowRuns.successful;
    const figures = { latencyMs: ledger.latencyMs, ttftMs: ledger.ttftMs, costUsd: this.costOf(addedUsd) };
    const replayed = { ...flowRuns, successful, failed: flowRuns.failed + failed.size };
    const judged = judgeRuns(replayed, figures, 'replay', -runsMended);
    // Giving runs up keeps any promise, so new failures count even without a budget.
    const isStrict = failed.size > runsMended && hasPromise(flowRuns.flow);
    for (const check of judged.checks) if (isStrict && check.promise === 'failures') check.isAdvisory = false;
    return judged;
  }
}
