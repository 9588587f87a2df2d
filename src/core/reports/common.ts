import type { Finding } from '../finding.js';
import type { UnmeasuredCounts } from '../unmeasured.js';

/** The version of the JSON reports' shape. It rises only when a key goes or changes its meaning. */
export const REPORT_VERSION = 1;

export interface Percentiles {
  p50: number;
  p95: number;
  p99: number;
}

/** A 95% confidence interval. An end is null where the sample is too small to have one. */
export type Interval = [low: number | null, high: number | null];

/** `within` is proven at 95% confidence; `unproven` is neither proven nor missed. */
export type Verdict = 'within' | 'unproven' | 'over';

/** From best to worst. */
export const VERDICTS: readonly Verdict[] = ['within', 'unproven', 'over'];

/** Why a promise that is not missed is not proven either. */
export type Doubt = 'unmeasured-runs' | 'coarse-buckets' | 'too-few-runs' | 'summed-runs' | 'summary-not-mergeable';

/** A promise on a percentile, held against counts of runs. */
export interface Held {
  runs: number;
  /** Those that are certainly over the limit. */
  over: number;
  /** `over`, and all that share a histogram's bucket with the limit. */
  overAtMost: number;
  /** Runs under the limit that are only their calls added up. */
  summed: number;
  /** Runs that count against the promise because nothing measures them, and the same by their reason. */
  unmeasured: number;
  unmeasuredBy: UnmeasuredCounts;
  /** Whether those, with the late runs, are more than the percentile leaves room for. */
  lacksRoom: boolean;
  verdict: Verdict;
  doubt: Doubt | null;
  /** The figures are those of the successful runs, which did worse than all runs together. */
  successfulOnly: boolean;
  /** Whether the share over is too near the allowed share to tell them apart. */
  withinChance: boolean;
  /** How many runs in all would tell, at this share. Null if that is settled, or too near to ever be. */
  runsToSettle: number | null;
}

export type PromiseKind = 'latency' | 'ttft' | 'cost' | 'failures' | 'line-item' | 'baseline';

/** One thing that a command checked. */
export interface CheckResult {
  flow: string;
  /** Such as `p95 latency` or `line item search`. */
  name: string;
  promise: PromiseKind;
  step?: string;
  /** In milliseconds; for a cost in US dollars, and for failures as a share of the runs. */
  limit: number | null;
  measured: number | null;
  /** Null if nothing measures it. */
  verdict: Verdict | null;
}

export interface HistogramBin {
  /** The bin holds values above `fromMs`, up to and including `toMs`. */
  fromMs: number;
  /** Null for a last bin without an upper bound. */
  toMs: number | null;
  count: number;
}

/** The chance that at least one of so many calls is past its own p95. */
export interface TailPoint {
  calls: number;
  chance: number;
}

export type SkipReason =
  'title' | 'blank' | 'repeated-header' | 'total' | 'no-latency' | 'half-written' | 'duplicate' | 'invalid';

/** What was read. `rows` is always `used` plus the `skipped` counts. */
export interface InputSummary {
  files: string[];
  rows: number;
  used: number;
  skipped: Partial<Record<SkipReason, number>>;
  /** The containers and dialects that were recognised. */
  formats: string[];
  /** Which column became which field, and in which unit. */
  fields: { field: string; column: string; unit: string | null }[];
  /** Choices that the reader made, and how to overrule them. */
  notes: string[];
}

export interface BaseReport {
  version: number;
  /** The design file that was used, if any. */
  design: string | null;
  checks: CheckResult[];
  /** Errors first. */
  findings: Finding[];
}
