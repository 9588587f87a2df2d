import { SECOND_MS } from '../../core/duration.js';
import { counted, formatCount, formatMs } from '../../core/format.js';
import type { BucketPromise } from '../../core/reports/fleet.js';
import { merge } from '../../fleet/hold.js';
import { bucketOf, tidyBound } from '../../stats/buckets.js';
import type { Draft, Rule } from '../rule.js';
import { aboutAgent, aboutPromise, type MetricFigures } from './figures.js';

export const coarseBuckets: Rule<MetricFigures> = {
  id: 'coarse-buckets',
  check(figures): Draft[] {
    const { promise, name } = figures.metric;
    if (promise?.doubt !== 'coarse-buckets') return [];
    const { fromMs, toMs } = bucketOf(merge(figures.series).buckets, promise.limitMs);
    const bucket = toMs === null ? `above ${formatMs(fromMs)}` : `from ${formatMs(fromMs)} to ${formatMs(toMs)}`;
    return [
      { ...aboutAgent(coarseDraft(promise, `the bucket ${bucket}`, name), promise.agent), ...aboutPromise(figures) },
    ];
  },
};

export function coarseDraft({ limitMs, over, overAtMost, runs }: BucketPromise, bucket: string, metric: string): Draft {
  return {
    severity: 'warning',
    message: `${formatMs(limitMs)} falls inside ${bucket}, so anything from ${formatCount(over)} to ${formatCount(overAtMost)} of ${counted(runs, 'value')} may be over it.`,
    fix: `Add the boundary ${tidyBound(limitMs / SECOND_MS)} (seconds) to ${metric} on every replica.`,
  };
}
