export const FINDING_IDS = [
  'infeasible-chain',
  'tight-chain',
  'over-budget',
  'ttft-over-budget',
  'cost-over-budget',
  'step-over-line-item',
  'rung-without-timeout',
  'timeout-not-enforced',
  'retries-not-enforced',
  'rung-starves-fallback',
  'ladder-over-budget',
  'ladder-mode',
  'unread-setting',
  'no-data',
  'unmeasured-runs',
  'no-budget',
  'too-few-runs',
  'summed-runs',
  'late-cancels',
  'failed-runs',
  'queue-wait',
  'unexplained-time',
  'regression',
  'error-budget-burn',
  'percentile-drift',
  'high-cardinality',
  'metric-overflow',
  'summary-not-mergeable',
  'coarse-buckets',
] as const;

export type FindingId = (typeof FINDING_IDS)[number];

export type Severity = 'error' | 'warning';

/** The design file's `rules`. */
export type RuleSettings = Partial<Record<FindingId, Severity | 'off'>>;

/** The least severity that fails a gate. */
export type FailOn = Severity | 'never';

export interface Finding {
  id: FindingId;
  severity: Severity;
  /** Null where the finding is about the whole input. */
  flow: string | null;
  step?: string;
  rung?: string;
  /** The promise that the finding is about, where it is not the run's latency. */
  promise?: 'ttft' | 'cost';
  /** The name of the report's check that the finding speaks against. */
  check?: string;
  file?: string;
  line?: number;
  /** What was found, with the numbers. */
  message: string;
  /** What to do about it. */
  fix: string;
  /** The fix as changes that `tune --try` takes, where there are some that mend the finding. */
  changes?: string[];
  /** What a replay of the runs under those changes gave. A design without runs has none. */
  forecast?: FixForecast;
}

interface FixForecast {
  /** A run's latency at the promised percentile, and how much less that is than now. */
  percentileMs: number | null;
  gainMs: number | null;
  /** On the budget. Null without one. */
  verdict: 'within' | 'unproven' | 'over' | null;
  /** The mean per run. */
  costUsd: number | null;
  /** The share of the calls that get an answer. */
  answerRate: number | null;
  lostAnswers: number;
  runsCutShort: number;
  /** What the forecast rests on. */
  caveats: string[];
}

export function failsGate({ severity }: Finding, failOn: FailOn): boolean {
  return failOn === 'warning' || (failOn === 'error' && severity === 'error');
}
