import type { SlowRuns } from '../../core/reports/analyze.js';
import { percentilesAt } from '../../stats/percentile.js';
import type { FlowRuns } from '../flows.js';
import type { ModelSpeed } from '../models/speeds.js';
import { joinProfiles, meansOf, type Profile, Profiler } from '../profile.js';
import { countAbove } from '../promises.js';
import { explain } from './explain.js';

/** Times are kept to the microsecond, so this is less than any difference between two. */
const HAIR_MS = 0.0005;

/** Where the time of all runs went, and what sets apart those from the promised percentile up. */
export function profileRuns(
  { runs, counted, flow }: FlowRuns,
  latenciesMs: Float64Array,
  speeds: Map<string, ModelSpeed>,
): { all: Profile; slowRuns: SlowRuns | null } {
  const [usualFromMs, usualToMs, fromMs] = percentilesAt(latenciesMs, [25, 75, flow.percentile]);
  // Where most runs take the very same time, only those above it are slow.
  const isCommon = 2 * countAbove(latenciesMs, fromMs - HAIR_MS) > counted.length;
  const aboveMs = isCommon ? fromMs : fromMs - HAIR_MS;
  const [slowOnes, usualOnes, rest] = [0, 1, 2].map(() => new Profiler(runs));
  for (let i = 0; i < counted.length; i++) {
    const ms = runs.latencyMs[counted[i]];
    const others = ms >= usualFromMs && ms <= usualToMs ? usualOnes : rest;
    (ms > aboveMs ? slowOnes : others).add(counted[i]);
  }
  const [slow, usual] = [slowOnes.finish(), usualOnes.finish()];
  const others = joinProfiles(usual, rest.finish());
  if (slow.runs === 0) return { all: others, slowRuns: null };
  const causes = explain(others, slow, [speeds], usual);
  return {
    all: joinProfiles(slow, others),
    slowRuns: { count: slow.runs, fromMs, ...meansOf(slow), others: meansOf(others), causes },
  };
}
