import type { FlowRuns } from '../analysis/flows.js';
import { ONCE, type Step } from '../core/design.js';
import { percentileOf } from '../stats/percentile.js';

/** The slowest call of a run stands apart if its median is this many times the p95 of the others. */
const TIMES_SLOWER = 3;
const FEWEST_CALLS = 10;

/** A step of a design that stands for only some of the ledger's calls of that name. */
export interface PartOfStep extends Step {
  calls: number[];
}

/**
 * A step that makes one long call a run and some short ones, as a model with several jobs does, as two steps. One log-normal
 * over both would have a far longer tail than either, and give it to every call.
 */
export function withLongCallApart(step: Step, code: number, { runs, counted }: FlowRuns): (Step | PartOfStep)[] {
  const { p50, p95 } = step.times;
  if (step.ladder || p50 < 1 || p95 < 2) return [step];
  const { firstCall, calls } = runs;
  const { latencyMs } = calls;
  const [long, short]: number[][] = [[], []];
  for (const run of counted) {
    let longest = -1;
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
      if (calls.step[call] !== code || !(latencyMs[call] > 0)) continue;
      const isLonger = longest < 0 || latencyMs[call] > latencyMs[longest];
      if (longest >= 0) short.push(isLonger ? longest : call);
      if (isLonger) longest = call;
    }
    if (longest >= 0) long.push(longest);
  }
  const at = (some: number[], percentile: number): number =>
    percentileOf(
      new Float64Array(some).map((call) => latencyMs[call]),
      percentile,
    );
  if (short.length < FEWEST_CALLS || at(long, 50) < TIMES_SLOWER * at(short, 95)) return [step];
  return [
    { ...step, calls: long, times: ONCE },
    { ...step, calls: short, times: { p50: p50 - 1, p95: p95 - 1 } },
  ];
}
