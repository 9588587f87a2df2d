import type { BaseReport, Held, HistogramBin, Percentiles, Verdict } from './common.js';
import type { Drift, Slo } from './slo.js';

/** What a histogram times. `operation` is anything that is neither a whole run nor a first token. */
export type MetricRole = 'run' | 'first-token' | 'operation';

/** The bucket that holds a percentile. Past the last boundary it has no upper end. */
export type BoundsMs = [low: number, high: number | null];

/** Percentiles as `histogram_quantile` estimates them. Null without a value, or without a boundary that all series share. */
export interface BucketFigures {
  count: number;
  latencyMs: Percentiles | null;
  p50BoundsMs: BoundsMs | null;
  p95BoundsMs: BoundsMs | null;
  p99BoundsMs: BoundsMs | null;
}

/** A promise held against bucket counts. `over` counts only what is certainly over the limit. */
export interface BucketPromise extends Held {
  limitMs: number;
  measuredMs: number | null;
  boundsMs: BoundsMs | null;
  /** The agent whose runs these are, if it fares worse than all together. Empty for the series that name none. */
  agent: string | null;
}

export interface FleetGroup extends BucketFigures {
  /** Empty for the series without the label. */
  value: string;
  verdict: Verdict | null;
}

/** One histogram over all replicas, for one flow. */
export interface FleetMetric extends BucketFigures {
  name: string;
  /** Where one metric holds both workflows and their agents: which of the two these are. */
  operation: string | null;
  role: MetricRole;
  /** `all` where the series are not split by flow. */
  flow: string;
  /** Left out of `count`. */
  cancelled: number;
  /** Part of `count`. */
  failed: number;
  /** Failed runs without a latency. Not part of `count`. */
  failedUnmeasured: number;
  /** The merged buckets, from the first to the last that holds a value. */
  histogram: HistogramBin[];
  /** What it is held to: the run's budget, or the promise for the first token. */
  budgetMs: number | null;
  percentile: number;
  verdict: Verdict | null;
  promise: BucketPromise | null;
  /** Of the runs that are certainly over. Null from files where the buckets leave that count open. */
  slo: Slo | null;
  drift: Drift | null;
  /** By the label of `--by`; without it, operations are grouped by their name. */
  groups: FleetGroup[];
}

export function metricTitle({ name, operation }: FleetMetric): string {
  return operation ? `${name} (${operation})` : name;
}

export interface FleetSource {
  files: string[];
  formats: string[];
  /** The server, without credentials or query. */
  prometheus: string | null;
  /** How far back the server was asked. */
  window: string | null;
  /** What was left out or assumed. */
  notes: string[];
}

export interface FleetReport extends BaseReport {
  command: 'fleet';
  source: FleetSource;
  by: string | null;
  /** The run's latency first. */
  metrics: FleetMetric[];
}
