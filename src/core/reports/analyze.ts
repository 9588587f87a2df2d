import type { StepKind } from '../design.js';
import type { RunAccount } from '../unmeasured.js';
import type {
  BaseReport,
  Held,
  HistogramBin,
  InputSummary,
  Interval,
  Percentiles,
  TailPoint,
  Verdict,
} from './common.js';
import type { RunExample } from './run-example.js';
import type { Drift, Slo } from './slo.js';

export interface AnalyzeReport extends BaseReport {
  command: 'analyze';
  input: InputSummary;
  baselineInput: InputSummary | null;
  /** The field of `--by`. */
  by: string | null;
  flows: FlowAnalysis[];
}

export interface FlowAnalysis {
  name: string;
  budgetMs: number | null;
  percentile: number;
  /** Null without a budget, or without a run to hold against it. */
  verdict: Verdict | null;
  promises: { latency: PromiseResult | null; ttft: PromiseResult | null; cost: CostResult | null };
  /** Null, like all that follows from runs, where rows have no run id. */
  runs: RunFigures | null;
  chain: ChainFigures | null;
  /** The chance of a call past its own p95, for a chain of p50 and of p95 length, and the share of runs that had one. */
  tail: { atP50: number; atP95: number; observed: number } | null;
  /** The budget ÷ the p50 and the p95 depth. */
  division: { perCallMs: { p50: number; p95: number } } | null;
  /** The mean per run. */
  timeMs: TimeParts | null;
  slowRuns: SlowRuns | null;
  steps: StepFigures[];
  scopes: ScopeFigures[];
  /** Most used first. Empty if the ledger names no model and counts no tokens. */
  models: ModelFigures[];
  slo: Slo | null;
  drift: Drift | null;
  ttftSlo: Slo | null;
  ttftDrift: Drift | null;
  trend: TrendPoint[] | null;
  ttftTrend: TrendPoint[] | null;
  groups: GroupFigures[] | null;
  baseline: Comparison | null;
  typicalRun: RunExample | null;
  slowestRuns: RunExample[];
}

/** A promise on a percentile, held against the runs. */
export interface PromiseResult extends Held {
  limitMs: number;
  measuredMs: number;
  intervalMs: Interval;
}

export interface CostResult {
  limitUsd: number;
  measuredUsd: number;
  withinChance: boolean;
  runsToSettle: number | null;
}

export interface RunFigures extends RunAccount {
  /** The runs in the percentiles. */
  count: number;
  /** Runs that never ended. Each is also in flight, late or unmeasured. */
  unfinished: number;
  /** That of most runs. */
  basis: 'record' | 'clock' | 'sum' | null;
  latencyMs: Percentiles | null;
  intervalsMs: Record<keyof Percentiles, Interval> | null;
  ttftMs: Percentiles | null;
  /** The mean per run. */
  costUsd: number | null;
  /** The same distribution in a few bins and in many. */
  histogram: HistogramBin[];
  fineHistogram: HistogramBin[];
}

export interface ChainFigures {
  calls: Percentiles;
  toolCalls: Percentiles;
  depth: Percentiles;
  /** The p95 of one call, over all steps. */
  callP95Ms: number | null;
  /** The rule of thumb: that, times the p50 and the p95 depth. */
  timesCallP95Ms: { p50: number; p95: number } | null;
  tailCurve: TailPoint[];
  /** Runs by their number of calls. Long chains share a row. */
  byLength: { fromCalls: number; toCalls: number; runs: number; latencyMs: Percentiles }[];
}

export interface TimeParts {
  queue: number;
  model: number;
  tool: number;
  overhead: number;
}

/** `slower-step` is what is left of a step's extra time: it was slower for the same tokens, on the same model. */
export type CauseKind =
  | 'more-calls'
  | 'more-output'
  | 'more-input'
  | 'retries'
  | 'fall-through'
  | 'other-model'
  | 'slower-step'
  | 'queue'
  | 'gaps';

/** One reason why some runs take longer than others, on average. */
export interface Cause {
  kind: CauseKind;
  /** Null for gaps. */
  step: string | null;
  /** The sub-agent or graph node in which it adds the most. For gaps, the innermost span that covers them. */
  scope: string | null;
  /** Small causes of one kind are listed as one. This counts them, and `step` is that of the largest. */
  steps: number;
  /** Negative where it saves time. All causes together add up to the difference between the mean runs. */
  addedMs: number;
  /** Of all the time that the causes add. */
  share: number;
  /** The step in the usual runs or the baseline, and in the slower runs. */
  before: StepUsage;
  after: StepUsage;
}

/** How some runs used a step. */
export interface StepUsage {
  /** Means per run. `rateLimits` counts the attempts that were refused for that reason and followed by another. */
  timeMs: number;
  calls: number;
  retries: number;
  fallThroughs: number;
  rateLimits: number;
  retryMs: number;
  fallThroughMs: number;
  /** Means per call, of the attempt that answered. */
  callMs: number | null;
  ttftMs: number | null;
  inputTokens: number | null;
  cachedTokens: number | null;
  outputTokens: number | null;
  model: string | null;
}

/** The runs at or above the promised percentile, against the others. Figures are means. */
export interface SlowRuns {
  count: number;
  fromMs: number;
  latencyMs: number;
  calls: number;
  timeMs: TimeParts;
  others: { latencyMs: number; calls: number; timeMs: TimeParts };
  /** Largest first. */
  causes: Cause[];
}

export interface StepFigures {
  name: string;
  kind: StepKind;
  calls: number;
  /** Calls that ended in an error or a timeout. */
  failed: number;
  /** Fall-through included. Null if no call was measured. */
  latencyMs: Percentiles | null;
  ttftMs: Percentiles | null;
  /** Of the attempts that answered. Null where none has a count. */
  inputTokens: Percentiles | null;
  outputTokens: Percentiles | null;
  lineItemMs: number | null;
  /** The mean per call. */
  fallThroughMs: number;
  /** The mean per call, all its attempts included. Null if the ledger has no costs. */
  costUsd: number | null;
  /** Per call, against going straight to the last rung. Null unless the step is a ladder with costs. */
  savedUsd: number | null;
  /** Whether some call went from one provider to another. */
  isLadder: boolean;
  /** Of the time of all runs. */
  timeShare: number | null;
  rungs: RungFigures[];
}

export interface RungFigures {
  provider: string;
  attempts: number;
  hitRate: number;
  latencyMs: Percentiles | null;
  /** The longest that the ledger records. */
  timeoutMs: number | null;
  timedOut: number;
  /** The mean per attempt. */
  costUsd: number | null;
}

/** A sub-agent, a graph node, or a tool that wraps an agent. */
export interface ScopeFigures {
  name: string;
  /** How often it ran. */
  count: number;
  /** From its start to its end, with all that is inside it. */
  latencyMs: Percentiles | null;
  lineItemMs: number | null;
  /** The means for each time that it ran: the calls inside it, and its time with none of them running. */
  calls: number;
  idleMs: number;
}

/** A call of a model takes base + output ÷ speed + input × rate. A figure that its calls cannot tell is null. */
export interface ModelFigures {
  name: string;
  /** The calls that it answered. */
  calls: number;
  baseMs: number | null;
  outputTokensPerSecond: number | null;
  msPer1kInputTokens: number | null;
  /** Whether that rate is for the input that was not cached, rather than for all of it. */
  isCacheFree: boolean;
  /** The share of the variance of its calls' latency that tokens explain, from 0 to 1. */
  explained: number | null;
  /** The shares of its time that go to writing output and to reading input. */
  outputShare: number | null;
  inputShare: number | null;
  /** The share of its calls that took over twice as long as their tokens explain. */
  stallShare: number | null;
  /** About 150 of its calls, for a chart. */
  points: { outputTokens: number; inputTokens: number | null; latencyMs: number; expectedMs: number | null }[];
}

export interface TrendPoint {
  /** ISO 8601. */
  from: string;
  to: string;
  runs: number;
  latencyMs: Percentiles | null;
  /** The share of the error budget that the runs up to here had spent. Null without a promise. */
  budgetSpent: number | null;
}

/** The runs that have a row with one value of `--by`, and the calls that have it. */
export interface GroupFigures {
  name: string;
  runs: number;
  latencyMs: Percentiles | null;
  verdict: Verdict | null;
  calls: number;
  callLatencyMs: Percentiles | null;
}

export interface PercentileChange {
  beforeMs: number;
  afterMs: number;
  changeMs: number;
  /** As a share of before. */
  change: number | null;
  intervalMs: Interval;
}

/** A step in the baseline and now. On a side that lacks the step, its figures are null and its calls 0. */
export interface StepChange {
  name: string;
  beforeMs: Percentiles | null;
  afterMs: Percentiles | null;
  beforeCalls: number;
  afterCalls: number;
  beforeCallsPerRun: number;
  afterCallsPerRun: number;
  beforeInputTokens: Percentiles | null;
  afterInputTokens: Percentiles | null;
  beforeOutputTokens: Percentiles | null;
  afterOutputTokens: Percentiles | null;
  /** What it adds to the mean run. */
  addedMs: number;
}

export interface Comparison {
  /** `unclear`: no change shows, but the runs are too few to rule out a large one. */
  verdict: 'slower' | 'faster' | 'unchanged' | 'unclear';
  /** For `slower`: what is. */
  where: 'whole' | 'tail' | null;
  /** The baseline's runs. */
  runs: number;
  successfulOnly: boolean;
  changes: Record<keyof Percentiles, PercentileChange>;
  /** The mean run's change, and for `slower` the causes that add up to it. */
  addedMs: number;
  causes: Cause[];
  steps: StepChange[];
  /** For `unclear`: the runs on each side that would show a slowdown of 30%. */
  runsNeeded: number | null;
  fineHistogram: HistogramBin[];
}
