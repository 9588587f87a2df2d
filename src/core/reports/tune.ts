import type { Cause, PromiseResult } from './analyze.js';
import type { BaseReport, HistogramBin, InputSummary, Interval, Percentiles, Verdict } from './common.js';

export interface TuneReport extends BaseReport {
  command: 'tune';
  input: InputSummary;
  flows: FlowTuning[];
  /** The files that `--write` changed; null without it. */
  written: FileChange[] | null;
}

export interface FileChange {
  file: string;
  /** The lines of a unified difference. For a gateway's configuration, other values than names and limits are hidden. */
  diff: string[];
  /** Steps that share a changed ladder, and that the ledger has no call of. */
  unreplayedSteps: string[];
}

/** Changes as the settings of one program. */
export interface Snippet {
  target: 'design' | 'LiteLLM' | 'AI SDK' | 'OpenAI client' | 'Anthropic client';
  /** Where they go, as the start of a sentence. */
  where: string;
  language: 'yaml' | 'js' | 'python';
  lines: string[];
}

export interface FlowTuning {
  name: string;
  budgetMs: number | null;
  /** The promised time to first token. */
  ttftLimitMs: number | null;
  percentile: number;
  /** The runs in the percentiles. Null where rows have no run id. */
  runs: number | null;
  /** How many of them the advice was replayed on, where that is a sample. `--try` replays them all. */
  sampledRuns: number | null;
  /** The ledger's own figures. */
  before: Outcome;
  /** Why a promise is missed: what sets the slow runs apart, and the step with the largest share of all calls' time. */
  why: { causes: Cause[]; heaviest: { step: string; share: number } | null } | null;
  /** The figures under `--try` or `--write`; null if this flow has no such change. */
  after: Outcome | null;
  /** The same, with what it gains and rests on. */
  tried: Forecast | null;
  /** What to do: the smallest set, or else the suggestion with the largest gain that is not weak. Null under `--try`. */
  advised: Forecast | null;
  /** The changes tried or advised, as settings. */
  settings: Snippet[];
  /** Changes of configuration, largest gain first. Empty under `--try`. */
  suggestions: Forecast[];
  /** The fewest changes of configuration that keep a missed promise, and pass under `--try`. Null if none is missed, or no set meets it. */
  smallestSet: Forecast | null;
  /** Changes that are not free, because a step must get faster or smaller, or a loop shorter. */
  needed: Forecast[];
  ladders: LadderAdvice[];
  /** Run latency as recorded, and under `changes`: those tried, or else those advised. */
  histograms: { before: HistogramBin[]; after: HistogramBin[]; changes: string[] };
  /** What limits every forecast of this flow. */
  caveats: Caveat[];
}

/** A flow's figures, as recorded or as replayed. Those of runs are null where there are no runs. */
export interface Outcome {
  latencyMs: Percentiles | null;
  intervalsMs: Record<keyof Percentiles, Interval> | null;
  /** The latency at the promised percentile. */
  percentileMs: number | null;
  percentileIntervalMs: Interval | null;
  /** The time to a run's first token; null where the ledger has none. */
  ttftMs: Percentiles | null;
  /** The same at the promised percentile, and its verdict if it is promised. */
  ttftPercentileMs: number | null;
  ttftVerdict: Verdict | null;
  /** The mean per run. */
  costUsd: number | null;
  /** The share of the model and tool calls made that got an answer. */
  answerRate: number | null;
  /** Null without a budget. */
  verdict: Verdict | null;
  /** The successful runs alone, where they fare worse than all runs and so decide the verdict. */
  successful: Pick<PromiseResult, 'runs' | 'measuredMs' | 'intervalMs'> | null;
  /** The finding that fails these runs however fast they are. */
  obstacle: 'failed-runs' | 'cost-over-budget' | 'unmeasured-runs' | null;
}

export interface Forecast {
  /** Each is accepted by `--try`. */
  changes: string[];
  /** Those of them that only give a rung the timeout that it lacks, and cut off no answer. */
  safeguards: string[];
  after: Outcome;
  /** Whether it rests on what the ledger cannot show. Its intervals then cover that too, and it proves no promise. */
  isWeak: boolean;
  /** At the promised percentile. Negative if runs get slower. */
  gainMs: number | null;
  ttftGainMs: number | null;
  /** Calls that had an answer and would have none, and the runs that they are in. */
  lostAnswers: number;
  runsLosingAnswers: number;
  /** Calls that a `cap` leaves unmade, and the runs that it cuts short. */
  droppedCalls: number;
  runsCutShort: number;
  /** Runs that failed for want of an answer, and would now get it. */
  runsMended: number;
  /** What the changes come to in tokens and models, in sentences. */
  details: string[];
  /** One call of each changed step, fall-through included. */
  steps: { step: string; beforeMs: Percentiles | null; afterMs: Percentiles | null }[];
  caveats: Caveat[];
}

/** Something that the ledger does not show, and that a forecast rests on. */
export interface Caveat {
  kind:
    | 'independent-calls'
    | 'timed-out'
    | 'biased-sample'
    | 'small-sample'
    | 'retries'
    | 'side-effects'
    | 'same-request'
    | 'other-answers'
    | 'unknown-rate'
    | 'sampled'
    | 'unseen-rung'
    | 'no-effect'
    | 'no-times'
    | 'few-runs'
    | 'line-item'
    | 'first-token';
  message: string;
}

export interface LadderAdvice {
  step: string;
  /** From the design file. */
  lineItemMs: number | null;
  hurried: LadderVersion;
  patient: LadderVersion;
  /** Cost against latency, cheapest first: the ladder as recorded, the two versions, and the best others. */
  trade: TradePoint[];
  /** Both versions, to paste into the design file. */
  yaml: string;
}

export interface LadderVersion extends Forecast {
  /** In the order in which to try them. */
  rungs: RungAdvice[];
  worstCaseMs: number;
}

export interface RungAdvice {
  provider: string;
  timeoutMs: number;
  retries: number;
  backoffMs: number;
  /** The share of its replies within the timeout that were answers. */
  hitRate: number | null;
  /** The mean per attempt. */
  costUsd: number | null;
  /** Its answers in the ledger, and those of them that took longer than the timeout. */
  answers: number;
  answersCutOff: number;
}

export interface TradePoint {
  version: 'recorded' | 'hurried' | 'patient' | null;
  /** The rungs and the early ones' timeouts, like `free 800ms, paid`. */
  label: string;
  changes: string[];
  /** Of a run, at the promised percentile. */
  percentileMs: number | null;
  costPer1000RunsUsd: number | null;
  /** Of one call of the step. */
  callP95Ms: number | null;
  costPer1000CallsUsd: number | null;
  /** Of the step's calls. */
  answerRate: number;
  /** The share of the early rungs' answers that their timeouts cut off. */
  cutOffShare: number;
}
