import type { Spread, StepKind, Times } from '../design.js';
import type { BaseReport, HistogramBin, InputSummary, Percentiles, TailPoint } from './common.js';

/**
 * `tight` holds although its p95s add up to more than the budget; `open` has time left for steps of unknown latency;
 * `unproven` would hold, on a ledger that is too small or too rough to show it.
 */
export type PlanVerdict = 'fits' | 'tight' | 'open' | 'unproven' | 'infeasible';

export interface PlannedRung {
  provider: string;
  timeoutMs: number | null;
  firstTokenTimeoutMs: number | null;
  hedgeMs: number | null;
  retries: number;
  worstCaseMs: number | null;
  /** Of its timely replies. */
  p95Ms: number | null;
  /** The share of timely replies that are answers. */
  hitRate: number | null;
}

/** Timeouts for a ladder that is at fault, and what the design would do with them. */
export interface TimeoutAdvice {
  /** One for each rung. None is below its rung's p95. */
  timeoutsMs: number[];
  /** Whether the worst case then stays within the line item. */
  fits: boolean;
  /** They fit only without the rungs' retries, so the figures are for none. */
  dropsRetries: boolean;
  worstCaseMs: number;
  /** Other ladders of the flow have advice too, and the two figures below are for all of it together. */
  isWithOthers: boolean;
  /** The run's promised percentile, and the share of runs that would fail. Null where latencies are lacking. */
  neededMs: number | null;
  failedShare: number | null;
  /** The run misses its budget now, and would then keep it without too many failures. */
  mendsRun: boolean;
}

export interface PlannedLadder {
  name: string;
  mode: 'hurried' | 'patient' | null;
  /** Of one call, under its step's own limits too. Null if nothing bounds it. */
  worstCaseMs: number | null;
  /** One for each rung, filling the line item but never below the rung's p95. Empty without a line item, or if its waits use it up. */
  suggestedTimeoutsMs: number[];
  advice: TimeoutAdvice | null;
  rungs: PlannedRung[];
}

export interface PlannedStep {
  name: string;
  kind: StepKind;
  /** Its calls in a run, the turns of the groups around it included. */
  times: Times;
  /** Of one call, with its timeouts, retries and fall-through. */
  p50Ms: number | null;
  p95Ms: number | null;
  source: 'design' | 'ledger' | null;
  /** For one call. */
  lineItemMs: number | null;
  isFixed: boolean;
  /** In a tight design: the p95 that a call may have, if all steps slow down alike, before the run misses its budget. */
  holdsUpToMs: number | null;
  /** When its first call starts, and its last one ends, if every call takes its line item (without one, its p95). */
  startMs: number;
  endMs: number;
  isParallel: boolean;
  /** The longest that one call can take. Null if nothing bounds it. */
  worstCaseMs: number | null;
  /** Where the design states them. */
  outputTokens: Spread | null;
  ladder: PlannedLadder | null;
}

/** A sub-agent or graph node with a line item of its own. */
export interface PlannedScope {
  name: string;
  lineItemMs: number;
  /** Of one pass through it: measured, predicted, or else all that is known, added up. */
  p95Ms: number;
}

/** The repeated step or group that takes most of the run. */
export interface PlannedLoop {
  steps: string[];
  isGroup: boolean;
  turns: Times;
  /** The most turns that fit if every run makes that many. Null if the rest of the run is over the budget by itself. */
  maxTurns: number | null;
}

/** Each of these alone makes an infeasible chain fit. */
export interface WaysOut {
  /** Turns of the `loop` where it has `maxTurns`; otherwise calls in a row. */
  count: number;
  /** How many of them to run at a time; null if no width is enough. */
  parallelWidth: number | null;
  /** The most tokens that a call of `writingStep` may write. Null if no step is stated in tokens, or no number is enough. */
  maxOutputTokens: number | null;
  writingStep: string | null;
  budgetMs: number;
}

/** A promise beside what the design would give. */
export interface PlannedPromise {
  /** In milliseconds or US dollars. */
  limit: number;
  /** If something is lacking, the least that it can be. */
  expected: number;
  /** What the design would have to say for the promise to be judged. */
  lacks: string[];
}

export interface FlowPlan {
  name: string;
  budgetMs: number | null;
  percentile: number;
  overheadMs: number | null;
  deadlineMs: number | null;
  /** Null without a budget. */
  verdict: PlanVerdict | null;
  /** Model and tool calls in a run, and the most of them in a row, with loops at their p95 length. */
  calls: number;
  depth: number;
  tailProbability: number;
  tailCurve: TailPoint[];
  /** The percentile that each call must hold for the run to hold its own. */
  perCallPercentile: number;
  /** The known p95s along the longest path, without overhead. Null if none is known. */
  sumP95Ms: number | null;
  /** What the verdict holds against the budget: the predicted percentile, or else all that is known, added up. */
  neededMs: number;
  /** With every call at its worst case and loops at their p95 length, or the deadline. Null if nothing bounds it. */
  worstCaseMs: number | null;
  perToolCallMs: number | null;
  maxToolCalls: number | null;
  loop: PlannedLoop | null;
  waysOut: WaysOut | null;
  /** Null unless every step has a distribution. */
  predictedMs: Percentiles | null;
  /** The predicted share of runs within the budget. */
  withinBudget: number | null;
  /** The share of runs that would fail, or have a call time out on its last attempt. Null if nothing tells. */
  failedShare: number | null;
  /** The step that most of them fail in. */
  failingStep: string | null;
  /** The share of runs that the deadline would end. They are among the failed. */
  pastDeadline: number | null;
  /** Of the predicted runs; counts are per 1,000 runs. */
  histogram: HistogramBin[];
  fineHistogram: HistogramBin[];
  /** The steps that stand in the way of a prediction. */
  unpredictable: string[];
  /** At the promised percentile. */
  ttftMs: number | null;
  /** The mean of a run. */
  costUsd: number | null;
  promises: { ttft: PlannedPromise | null; cost: PlannedPromise | null };
  steps: PlannedStep[];
  scopes: PlannedScope[];
  /** What the prediction takes for granted. */
  assumptions: string[];
}

export interface PlanReport extends BaseReport {
  command: 'plan';
  /** The file is a gateway's configuration, and each flow is one call to a model group. */
  isGateway: boolean;
  /** Only with a ledger. */
  input?: InputSummary;
  flows: FlowPlan[];
}
