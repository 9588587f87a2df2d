import type { FlowRuns } from '../analysis/flows.js';
import { ONCE, type Step } from '../core/design.js';
import { percentileOf } from '../stats/percentile.js';

/** The slowest call of a run stands apart if its median is this many times the p95 of the others. */
const TIMES_SLOWER = 3;
const FEWEST_CALLS = 10;

/**
 * A step that makes one long call a run and some short ones, as a model with several jobs does, as two steps. One log-normal
 * over both would have a far longer tail than either, and give it to every call.
 */
export function withLongCallApart(step: Step, code: number, { runs, counted }: FlowRuns): Step[] {
  const { p50, p95 } = step.times;
  if (step.ladder || p50 < 1 || p95 < 2) return [step];
  const { firstCall, calls } = runs;
  const [longMs, shortMs]: number[][] = [[], []];
  for (const run of counted) {
    let longest = -1;
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
      const ms = calls.latencyMs[call];
      if (calls.step[call] !== code || !(ms > 0)) continue;
      if (longest >= 0) shortMs.push(Math.min(longest, ms));
      longest = Math.max(longest, ms);
    }
    if (longest >= 0) longMs.push(longest);
  }
  if (shortMs.length < FEWEST_CALLS) return [step];
  const [long, short] = [longMs, shortMs]
    .map((ms) => Float64Array.from(ms))
    .map((ms) => ({ ...step, p50Ms: percentileOf(ms, 50), p95Ms: percentileOf(ms, 95) }));
  if (long.p50Ms < TIMES_SLOWER * short.p95Ms) return [step];
  return [
    { ...long, times: ONCE },
    { ...short, times: { p50: p50 - 1, p95: p95 - 1 } },
  ];
}
