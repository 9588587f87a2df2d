import { Kind, recode } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';
import type { ChainFigures, FlowAnalysis } from '../../core/reports/analyze.js';
import { CallLayout } from '../../core/run-table.js';
import { CriticalPath } from '../../runs/critical-path.js';
import { timelineOf } from '../../runs/timeline.js';
import { percentileOf, percentilesByKey, percentilesOfCounts } from '../../stats/percentile.js';
import { tailCurve, tailProbability } from '../../stats/tail.js';
import { type FlowRuns, valuesOf } from '../flows.js';
import type { MeasuredStep } from '../steps.js';

const MOST_LENGTHS = 24;

/** One percentile of each step's calls, by step code, with holes for the steps of other flows. */
function byCode(steps: readonly MeasuredStep[], percentile: 'p50' | 'p95'): number[] {
  const valuesMs: number[] = [];
  for (const { code, latencyMs } of steps) valuesMs[code] = latencyMs?.[percentile] ?? 0;
  return valuesMs;
}

/** How many calls the counted runs make, and how often one of them is slow. */
export function measureChains(
  flowRuns: FlowRuns,
  steps: readonly MeasuredStep[],
  callP95Ms: number | null,
): Pick<FlowAnalysis, 'chain' | 'tail'> {
  const { counted } = flowRuns;
  if (counted.length === 0) return { chain: null, tail: null };
  const counts = countChains(flowRuns, byCode(steps, 'p95'));
  const [calls, toolCalls, depth] = [counts.byCalls, counts.byToolCalls, counts.byDepth].map(percentilesOfCounts);
  return {
    chain: {
      calls,
      toolCalls,
      depth,
      callP95Ms,
      timesCallP95Ms:
        callP95Ms === null ? null : { p50: roundMs(depth.p50 * callP95Ms), p95: roundMs(depth.p95 * callP95Ms) },
      tailCurve: tailCurve(calls.p95),
      byLength: latencyByLength(flowRuns, counts, calls.p99),
    },
    tail: {
      atP50: tailProbability(calls.p50),
      atP95: tailProbability(calls.p95),
      observed: counts.slowRuns / counted.length,
    },
  };
}

interface ChainCounts {
  /** The calls of each counted run. */
  lengths: Int32Array;
  /** The runs that have each number of calls, of tool calls, and of calls in a row. */
  byCalls: Int32Array;
  byToolCalls: Int32Array;
  byDepth: Int32Array;
  /** The runs with a call past its step's p95. */
  slowRuns: number;
}

function mostCalls({ runs: { firstCall }, counted }: FlowRuns): number {
  let most = 0;
  for (let i = 0; i < counted.length; i++) most = Math.max(most, firstCall[counted[i] + 1] - firstCall[counted[i]]);
  return most;
}

function countChains(flowRuns: FlowRuns, p95OfStep: readonly number[]): ChainCounts {
  const { runs, counted } = flowRuns;
  const { firstCall, layout, depth } = runs;
  const { step, kind, latencyMs } = runs.calls;
  const longest = mostCalls(flowRuns);
  const [byCalls, byToolCalls, byDepth] = [0, 1, 2].map(() => new Int32Array(longest + 1));
  const counts = { lengths: new Int32Array(counted.length), byCalls, byToolCalls, byDepth, slowRuns: 0 };
  counted.forEach((run, i) => {
    let calls = 0;
    let tools = 0;
    let hasSlowCall = false;
    for (let call = firstCall[run], to = firstCall[run + 1]; call < to; call++) {
      if (kind[call] === Kind.Queue) continue;
      calls++;
      if (kind[call] === Kind.Tool) tools++;
      if (latencyMs[call] > p95OfStep[step[call]]) hasSlowCall = true;
    }
    counts.lengths[i] = calls;
    byCalls[calls]++;
    byToolCalls[tools]++;
    byDepth[layout[run] === CallLayout.Overlapping ? depth[run] : calls]++;
    if (hasSlowCall) counts.slowRuns++;
  });
  return counts;
}

/** Runs are banded by their number of calls, up to `p99Calls`. The few longer ones share a last band. */
function latencyByLength(
  { runs, counted }: FlowRuns,
  { lengths, byCalls }: ChainCounts,
  p99Calls: number,
): ChainFigures['byLength'] {
  const width = Math.ceil((p99Calls + 1) / MOST_LENGTHS);
  const bands = Math.floor(p99Calls / width) + 1;
  const most = byCalls.findLastIndex((count) => count > 0);
  const bandOfLength = Int32Array.from({ length: most + 1 }, (_, length) => Math.min(bands, length / width));
  recode(lengths, bandOfLength, lengths);
  return percentilesByKey(valuesOf(runs.latencyMs, counted), lengths, bands + 1).flatMap(
    ({ count, percentiles }, band) => {
      const toCalls = band === bands ? most : Math.min(most, (band + 1) * width - 1);
      return percentiles ? [{ fromCalls: band * width, toCalls, runs: count, latencyMs: percentiles }] : [];
    },
  );
}

/** The promised percentile of the runs if every call on each run's longest chain took its step's median. */
export function chainAtMediansMs(flowRuns: FlowRuns, steps: readonly MeasuredStep[]): number {
  const { runs, counted, flow } = flowRuns;
  const { firstCall, layout, calls } = runs;
  const mediansMs = byCode(steps, 'p50');
  const longest = mostCalls(flowRuns);
  const path = new CriticalPath(timelineOf(runs, counted[0]).calls, longest);
  const callsMs = new Float64Array(longest);
  const weigh = (run: number): number => {
    let sumMs = 0;
    for (let call = firstCall[run], i = 0; call < firstCall[run + 1]; call++, i++) {
      callsMs[i] = calls.kind[call] === Kind.Queue ? 0 : mediansMs[calls.step[call]];
      sumMs += callsMs[i];
    }
    if (layout[run] !== CallLayout.Overlapping) return sumMs;
    timelineOf(runs, run);
    path.link();
    return path.heaviestChain(callsMs);
  };
  const chainsMs = new Float64Array(counted.length);
  for (let i = 0; i < counted.length; i++) chainsMs[i] = weigh(counted[i]);
  return roundMs(percentileOf(chainsMs, flow.percentile));
}
