import type { SlowRuns } from '../core/reports/analyze.js';
import type { FlowRuns } from './flows.js';
import { explain, joinProfiles, meansOf, type Profile, Profiler } from './profile.js';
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
  const profilers = [new Profiler(runs), new Profiler(runs)];
  for (let i = 0; i < counted.length; i++) profilers[runs.latencyMs[counted[i]] > aboveMs ? 0 : 1].add(counted[i]);
  const [slow, others] = profilers.map((profiler) => profiler.finish());
  const slowRuns =
    slow.runs === 0
      ? null
      : { count: slow.runs, fromMs, ...meansOf(slow), others: meansOf(others), causes: explain(others, slow) };
  return { all: joinProfiles(slow, others), slowRuns };
}
