import { holdTo, meanCostUsd } from '../analysis/promises.js';
import { MANY_BINS } from '../analysis/run-figures.js';
import { roundUsd } from '../analysis/rungs.js';
import { roundMs } from '../core/duration.js';
import type { PromiseResult } from '../core/reports/analyze.js';
import type { HistogramBin } from '../core/reports/common.js';
import type { Forecast, Outcome } from '../core/reports/tune.js';
import { binValues } from '../stats/histogram.js';
import { percentileInterval, percentileOf, percentilesOf } from '../stats/percentile.js';
import { planCaveats } from './caveats.js';
import { type Change, keyOf } from './changes/change.js';
import { type Catalogue, printChange } from './changes/text.js';
import { excessFailures } from './failures.js';
import type { RecordedFlow } from './replay/recorded-flow.js';
import { type Replay, Replayer } from './replay/replayer.js';

/** Gives the figures that a report shows. Unlike the search, it always replays every run. */
export class Forecaster {
  readonly replayer: Replayer;
  readonly before: Outcome;
  private readonly recordedUsd: number | null;
  /** Replayed latencies by the run table's own indexes, which is how a promise is held against runs. */
  private readonly column: Float64Array;
  private readonly known = new Map<string, Forecast>();

  constructor(
    readonly recorded: RecordedFlow,
    private readonly catalogue: Catalogue,
    column: Float64Array,
  ) {
    this.replayer = new Replayer(recorded);
    this.recordedUsd = meanCostUsd(recorded.flowRuns);
    this.column = column;
    this.before = this.outcomeOf(this.replayer.replay([]));
  }

  forecast(changes: readonly Change[]): Forecast {
    const key = changes.map(keyOf).join();
    const forecast = this.known.get(key) ?? this.describe(changes);
    this.known.set(key, forecast);
    return forecast;
  }

  /** Whether `--try` would pass: all runs, and the successful ones alone, keep the budget, and nothing else fails them. */
  meets(changes: readonly Change[]): boolean {
    const { flow, failed } = this.recorded.flowRuns;
    const replay = this.replayer.replay(changes);
    if (this.obstacleIn(replay)) return false;
    if (failed > 0) return this.hold(replay)?.verdict !== 'over';
    return percentileOf(replay.latenciesMs, flow.percentile) <= (flow.budgetMs ?? Infinity);
  }

  promise(changes: readonly Change[]): PromiseResult | null {
    return this.hold(this.replayer.replay(changes));
  }

  histogram(changes: readonly Change[]): HistogramBin[] {
    return binValues(this.replayer.replay(changes).latenciesMs, MANY_BINS, this.recorded.flowRuns.flow.budgetMs);
  }

  write(changes: readonly Change[]): string[] {
    return changes.map((change) => printChange(change, this.catalogue));
  }

  /** The mean cost of a run, if all counted runs together cost `addedUsd` more. */
  costOf(addedUsd: number): number | null {
    const { recordedUsd, recorded } = this;
    return recordedUsd === null ? null : roundUsd(Math.max(0, recordedUsd + addedUsd / recorded.table.countedRuns));
  }

  private describe(changes: readonly Change[]): Forecast {
    const replay = this.replayer.replay(changes, true);
    const { plans, lostAnswers, runsLosingAnswers, droppedCalls, runsCutShort } = replay;
    const after = this.outcomeOf(replay);
    const [beforeMs, afterMs] = [this.before.percentileMs, after.percentileMs];
    return {
      changes: this.write(changes),
      after,
      gainMs: beforeMs === null || afterMs === null ? null : roundMs(beforeMs - afterMs),
      lostAnswers,
      runsLosingAnswers,
      droppedCalls,
      runsCutShort,
      steps: plans.map(({ step, callsMs }) => ({
        step: step.name,
        beforeMs: step.latencyMs,
        afterMs: callsMs && percentilesOf(callsMs),
      })),
      caveats: plans.flatMap(planCaveats),
    };
  }

  private outcomeOf(replay: Replay): Outcome {
    const { table, flowRuns } = this.recorded;
    const { percentile } = flowRuns.flow;
    const { latenciesMs } = replay;
    // First, because the percentiles reorder the latencies.
    const held = this.hold(replay);
    const latencyMs = percentilesOf(latenciesMs);
    const [p50, p95, p99] = [50, 95, 99].map((rank) => percentileInterval(latenciesMs, rank));
    const requests = table.requests + replay.addedRequests;
    return {
      latencyMs,
      intervalsMs: latencyMs && { p50, p95, p99 },
      percentileMs: latencyMs && percentileOf(latenciesMs, percentile),
      percentileIntervalMs: latencyMs && (percentile === 95 ? p95 : percentileInterval(latenciesMs, percentile)),
      costUsd: this.costOf(replay.addedUsd),
      answerRate: requests > 0 ? (table.answers + replay.addedAnswers) / requests : null,
      verdict: held?.verdict ?? null,
      successful: held?.successfulOnly
        ? { runs: held.runs, measuredMs: held.measuredMs, intervalMs: held.intervalMs }
        : null,
      obstacle: this.obstacleIn(replay),
    };
  }

  private obstacleIn({ runsLosingAnswers, addedUsd }: Replay): Outcome['obstacle'] {
    const { flowRuns } = this.recorded;
    const { budgetMs, costUsd = Infinity } = flowRuns.flow;
    if (budgetMs !== undefined && excessFailures(flowRuns, runsLosingAnswers) > 0) return 'failed-runs';
    return (this.costOf(addedUsd) ?? 0) > costUsd ? 'cost-over-budget' : null;
  }

  private hold({ latenciesMs }: Replay): PromiseResult | null {
    const { flowRuns } = this.recorded;
    return holdTo(flowRuns, this.columnOf(latenciesMs), flowRuns.flow.budgetMs);
  }

  private columnOf(latenciesMs: Float64Array): Float64Array {
    const { counted } = this.recorded.flowRuns;
    for (let i = 0; i < counted.length; i++) this.column[counted[i]] = latenciesMs[i];
    return this.column;
  }
}
