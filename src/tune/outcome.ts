import { checkRuns } from '../analysis/check-runs.js';
import { type FlowRuns, forCalls, valuesOf } from '../analysis/flows.js';
import { holdPromises, meanCostUsd, type ReplayedRuns } from '../analysis/promises.js';
import type { Check } from '../checks/check.js';
import { isAnswer, Kind } from '../core/call-table.js';
import type { FlowAnalysis } from '../core/reports/analyze.js';
import type { Outcome } from '../core/reports/tune.js';
import { estimatePercentiles } from '../stats/percentile.js';

/** A flow's runs, as recorded or as replayed, held to its promises. */
export interface JudgedRuns extends ReplayedRuns {
  flowRuns: FlowRuns;
  promises: FlowAnalysis['promises'];
  checks: Check[];
}

export function judgeRuns(
  flowRuns: FlowRuns,
  figures: ReplayedRuns,
  source: Check['source'],
  addedFailures = 0,
): JudgedRuns {
  const promises = holdPromises(flowRuns, figures);
  return { ...figures, flowRuns, promises, checks: checkRuns(flowRuns, promises, source, addedFailures) };
}

export function judgeRecorded(flowRuns: FlowRuns): JudgedRuns {
  const { latencyMs, ttftMs } = flowRuns.runs;
  return judgeRuns(flowRuns, { latencyMs, ttftMs, costUsd: meanCostUsd(flowRuns) }, 'ledger');
}

/** The share of a flow's model and tool calls that got an answer. */
export function recordedAnswerRate(flowRuns: FlowRuns): number | null {
  const { kind, status } = flowRuns.runs.calls;
  let [requests, answers] = [0, 0];
  forCalls(flowRuns, (from, to) => {
    for (let call = from; call < to; call++) {
      if (kind[call] === Kind.Queue) continue;
      requests++;
      if (isAnswer(status[call])) answers++;
    }
  });
  return requests > 0 ? answers / requests : null;
}

/** The finding that fails some runs however fast they are. */
export function obstacleIn(checks: readonly Check[]): Outcome['obstacle'] {
  const isOver = (promise: Check['promise']): boolean =>
    checks.some((check) => check.promise === promise && check.verdict === 'over' && !check.isAdvisory);
  if (isOver('failures')) return 'failed-runs';
  if (isOver('cost')) return 'cost-over-budget';
  return checks.some(
    ({ evidence, unmeasuredRuns, verdict }) => (unmeasuredRuns ?? evidence)?.lacksRoom && verdict !== 'over',
  )
    ? 'unmeasured-runs'
    : null;
}

export function outcomeOf(judged: JudgedRuns, answerRate: number | null): Outcome {
  const { flowRuns, promises, checks, costUsd } = judged;
  const { counted, flow, runs } = flowRuns;
  const estimates = (column: Float64Array): ReturnType<typeof estimatePercentiles> => {
    const values = valuesOf(column, counted);
    return values.length > 0 ? estimatePercentiles(values, [50, 95, 99, flow.percentile]) : [];
  };
  const [p50, p95, p99, promised] = estimates(judged.latencyMs);
  const first = runs.rows.ttftMs ? estimates(judged.ttftMs).map(({ value }) => value) : [];
  const { latency, ttft } = promises;
  return {
    latencyMs: p50 ? { p50: p50.value, p95: p95.value, p99: p99.value } : null,
    intervalsMs: p50 ? { p50: p50.interval, p95: p95.interval, p99: p99.interval } : null,
    percentileMs: promised?.value ?? null,
    percentileIntervalMs: promised?.interval ?? null,
    ttftMs: first.length > 0 ? { p50: first[0], p95: first[1], p99: first[2] } : null,
    ttftPercentileMs: ttft?.measuredMs ?? first[3] ?? null,
    ttftVerdict: ttft?.verdict ?? null,
    costUsd,
    answerRate,
    verdict: latency?.verdict ?? null,
    successful: latency?.successfulOnly
      ? { runs: latency.runs, measuredMs: latency.measuredMs, intervalMs: latency.intervalMs }
      : null,
    obstacle: obstacleIn(checks),
  };
}

/** A forecast that rests on a guess: its intervals reach from the fastest that could be to the slowest, and it proves nothing. */
export function weakened(likely: Outcome, ends: readonly Outcome[]): Outcome {
  const widest = (
    of: (outcome: Outcome) => Outcome['percentileIntervalMs'] | undefined,
  ): [number | null, number | null] => {
    const intervals = [likely, ...ends].map((outcome) => of(outcome) ?? [null, null]);
    const farthest = (side: 0 | 1, pick: (...values: number[]) => number): number | null => {
      const known = intervals.flatMap((interval) => interval[side] ?? []);
      return known.length === intervals.length ? pick(...known) : null;
    };
    return [farthest(0, Math.min), farthest(1, Math.max)];
  };
  const [p50, p95, p99] = (['p50', 'p95', 'p99'] as const).map((key) =>
    widest(({ intervalsMs }) => intervalsMs?.[key]),
  );
  const intervalMs = widest(({ successful, percentileIntervalMs }) => successful?.intervalMs ?? percentileIntervalMs);
  return {
    ...likely,
    intervalsMs: likely.intervalsMs && { p50, p95, p99 },
    percentileIntervalMs: likely.percentileIntervalMs && widest(({ percentileIntervalMs }) => percentileIntervalMs),
    successful: likely.successful && { ...likely.successful, intervalMs },
    verdict: likely.verdict === 'within' ? 'unproven' : likely.verdict,
    ttftVerdict: likely.ttftVerdict === 'within' ? 'unproven' : likely.ttftVerdict,
  };
}
