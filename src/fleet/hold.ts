import { hold, worstOf } from '../checks/verdict.js';
import { roundMs } from '../core/duration.js';
import { byText, groupBy } from '../core/lists.js';
import type { BoundsMs, BucketFigures, BucketPromise } from '../core/reports/fleet.js';
import type { UnmeasuredCounts } from '../core/unmeasured.js';
import { withoutFreeText } from '../ledger/table/free-text.js';
import { type Buckets, bucketAt, bucketQuantile } from '../stats/buckets.js';
import { type Merged, mergeHistograms } from '../stats/merge-buckets.js';
import { AGENT_LABEL, LABELS } from './conventions.js';
import type { Series } from './series.js';

export const merge = (series: readonly Series[]): Merged =>
  mergeHistograms(series.flatMap(({ histograms }) => histograms));

/** How many values some series hold. A server's counts are extrapolated, so the sum is rounded. */
export const countValues = (series: readonly Series[]): number => Math.round(merge(series).count);

export const hasFailed = ({ labels }: Series): boolean => labels.has(LABELS.error);

function estimate(buckets: Buckets, percentile: number): { ms: number; boundsMs: BoundsMs } | null {
  const ms = bucketQuantile(buckets, percentile);
  if (ms === null) return null;
  const { fromMs, toMs } = bucketAt(buckets, percentile);
  return { ms: roundMs(ms), boundsMs: [fromMs, toMs] };
}

export function figuresOf({ count, buckets }: Merged): BucketFigures {
  const [p50, p95, p99] = [50, 95, 99].map((percentile) => estimate(buckets, percentile));
  return {
    // A server's counts are extrapolated, and so not whole.
    count: Math.round(count),
    latencyMs: p50 && p95 && p99 && { p50: p50.ms, p95: p95.ms, p99: p99.ms },
    p50BoundsMs: p50?.boundsMs ?? null,
    p95BoundsMs: p95?.boundsMs ?? null,
    p99BoundsMs: p99?.boundsMs ?? null,
  };
}

/** The overflow series has lost its name, and is no agent of its own. */
export const agentOf = ({ labels }: Series): string | null =>
  labels.has(LABELS.overflow) ? null : withoutFreeText(labels.get(AGENT_LABEL) ?? '');

/** All the series, and where they differ in their agent, those of each: many fast inner runs would hide a slow outer one. */
export function wholeAndAgents(series: readonly Series[]): { agent: string | null; series: readonly Series[] }[] {
  const agents = [...groupBy(series, agentOf)]
    .flatMap(([agent, own]) => (agent === null ? [] : [{ agent, series: own }]))
    .sort((a, b) => byText(a.agent, b.agent));
  return [{ agent: null, series }, ...(agents.length > 1 ? agents : [])];
}

/** Holds all values, and the successful ones alone, to a limit, and gives the worse result. Null without a value. */
export function holdBuckets(
  series: readonly Series[],
  limitMs: number,
  percentile: number,
  unmeasured?: UnmeasuredCounts,
): BucketPromise | null {
  const successful = series.filter((one) => !hasFailed(one));
  const ofSuccessful =
    successful.length < series.length ? holdMerged(successful, limitMs, percentile, unmeasured) : null;
  return worstOf([
    holdMerged(series, limitMs, percentile, unmeasured),
    ofSuccessful && { ...ofSuccessful, successfulOnly: true },
  ]);
}

/** As `holdBuckets`, for each agent as well. */
export function holdRuns(
  series: readonly Series[],
  limitMs: number,
  percentile: number,
  unmeasured?: UnmeasuredCounts,
): BucketPromise | null {
  return worstOf(
    wholeAndAgents(series).map(({ agent, series: own }) => {
      const held = holdBuckets(own, limitMs, percentile, agent === null ? unmeasured : undefined);
      return held && { ...held, agent };
    }),
  );
}

/** Judges by the counts alone. The estimate of the percentile is shown, and decides nothing. */
function holdMerged(
  series: readonly Series[],
  limitMs: number,
  percentile: number,
  unmeasured?: UnmeasuredCounts,
): BucketPromise | null {
  const merged = merge(series);
  const runs = Math.round(merged.count);
  if (runs === 0) return null;
  const [over, overAtMost] = merged.over(limitMs).map(Math.round);
  const summed = merge(series.filter(({ labels }) => labels.get(LABELS.basis) === 'sum'));
  const unsure = Math.round(summed.count - summed.over(limitMs)[1]);
  const measured = estimate(merged.buckets, percentile);
  return {
    limitMs,
    measuredMs: measured?.ms ?? null,
    boundsMs: measured?.boundsMs ?? null,
    ...hold({ runs, over, overAtMost, summed: unsure, unmeasured }, percentile),
    agent: null,
  };
}
