import type { SlowRuns } from '../core/reports/analyze.js';
import type { FlowRuns } from './flows.js';
import { explain, joinProfiles, meansOf, type Profile, profileOf } from './profile.js';
import { countAbove } from './promises.js';

/** Where the time of all runs went, and what sets those from `fromMs` up apart. */
export function profileRuns(
  { runs, counted }: FlowRuns,
  latenciesMs: Float64Array,
  fromMs: number,
): { all: Profile; slowRuns: SlowRuns | null } {
  // Where most runs take the very same time, only those above it are slow.
  const isCommon = 2 * countAbove(latenciesMs, fromMs - 0.0005) > counted.length;
  const aboveMs = isCommon ? fromMs : fromMs - 0.0005;
  const order = new Int32Array(counted.length);
  const slowCount = countAbove(latenciesMs, aboveMs);
  for (let i = 0, slowAt = 0, otherAt = slowCount; i < counted.length; i++) {
    order[runs.latencyMs[counted[i]] > aboveMs ? slowAt++ : otherAt++] = counted[i];
  }
  const slow = profileOf(runs, order.subarray(0, slowCount));
  const others = profileOf(runs, order.subarray(slowCount));
  const slowRuns =
    slowCount === 0
      ? null
      : { count: slowCount, fromMs, ...meansOf(slow), others: meansOf(others), causes: explain(others, slow) };
  return { all: joinProfiles(slow, others), slowRuns };
}
