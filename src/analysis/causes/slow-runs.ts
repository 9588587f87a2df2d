import { HALF_MICROSECOND_MS } from '../../core/duration.js';
import type { SlowRuns } from '../../core/reports/analyze.js';
import type { RunTable } from '../../core/run-table.js';
import { countAbove, percentilesAt } from '../../stats/percentile.js';
import type { FlowRuns } from '../flows.js';
import type { ModelSpeed } from '../models/speeds.js';
import { joinProfiles, meansOf, type Profile, profilesOf } from '../profile.js';
import { explain } from './explain.js';

/** The usual runs are the middle half. */
export const USUAL_PERCENTILES = [25, 75];

/** Where the time of all runs went, and what sets apart those from the promised percentile up. */
export function profileRuns(
  { runs, counted, flow }: FlowRuns,
  latenciesMs: Float64Array,
  speeds: Map<string, ModelSpeed>,
): { all: Profile; slowRuns: SlowRuns | null } {
  const [fromMs, ...usualMs] = percentilesAt(latenciesMs, [flow.percentile, ...USUAL_PERCENTILES]);
  // Where most runs take the very same time, only those above it are slow.
  const isCommon = 2 * countAbove(latenciesMs, fromMs - HALF_MICROSECOND_MS) > counted.length;
  const { slow, others, usual } = profileGroups(
    runs,
    counted,
    usualMs,
    isCommon ? fromMs : fromMs - HALF_MICROSECOND_MS,
  );
  if (slow.runs === 0) return { all: others, slowRuns: null };
  const causes = explain(others, slow, [speeds], usual);
  return {
    all: joinProfiles(slow, others),
    slowRuns: { count: slow.runs, fromMs, ...meansOf(slow), others: meansOf(others), causes },
  };
}

/** The runs above a latency and the others. `usual` are those of the others that lie between two latencies. */
export function profileGroups(
  runs: RunTable,
  selected: Int32Array,
  [usualFromMs, usualToMs]: number[],
  aboveMs: number,
): Record<'slow' | 'others' | 'usual', Profile> {
  const [slow, usual, rest] = profilesOf(runs, selected, 3, (run) => {
    const ms = runs.latencyMs[run];
    if (ms > aboveMs) return 0;
    return ms >= usualFromMs && ms <= usualToMs ? 1 : 2;
  });
  return { slow, others: joinProfiles(usual, rest), usual };
}
