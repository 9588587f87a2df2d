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
}

export function failsGate({ severity }: Finding, failOn: FailOn): boolean {
  return failOn === 'warning' || (failOn === 'error' && severity === 'error');
}
