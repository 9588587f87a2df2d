import type { CheckedHistogram } from '../../checks/check.js';
import { exceeds } from '../../checks/verdict.js';
import { DEFAULT_PERCENTILE } from '../../core/design.js';
import { SECOND_MS } from '../../core/duration.js';
import { counted, formatCount, formatMs, tidy } from '../../core/format.js';
import type { CheckedFlow, Remark } from '../rule.js';

export function coarseBuckets({ flow, checks }: CheckedFlow): Remark[] {
  return checks.flatMap((check): Remark[] => {
    const { evidence, limit, histogram, step } = check;
    if (evidence?.doubt !== 'coarse-buckets' || limit === null) return [];
    const { over, overAtMost, runs, unmeasured } = evidence;
    const message =
      `${formatMs(limit)} falls inside ${bucketText(histogram?.bucket)}, so anything from ${formatCount(over)} to ` +
      `${formatCount(overAtMost)} of ${counted(runs, 'value')} may be over it.`;
    const metric = histogram?.metric ?? `the histogram of ${step}`;
    const fix = `Add the boundary ${tidy(limit / SECOND_MS)} (seconds) to ${metric} on every replica.`;
    // Where even the worst count would keep the promise, the buckets only keep it from being proven.
    const mayBeMissed = exceeds(
      overAtMost + unmeasured,
      runs + unmeasured,
      step === undefined ? flow.percentile : DEFAULT_PERCENTILE,
    );
    return [{ severity: mayBeMissed ? 'error' : 'warning', check, message, fix }];
  });
}

function bucketText(bucket: CheckedHistogram['bucket']): string {
  if (!bucket) return 'a bucket';
  const { fromMs, toMs } = bucket;
  return `the bucket ${toMs === null ? `above ${formatMs(fromMs)}` : `from ${formatMs(fromMs)} to ${formatMs(toMs)}`}`;
}
