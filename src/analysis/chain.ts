import { Kind, recode } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import type { ChainFigures, FlowAnalysis } from '../core/reports/analyze.js';
import { CallLayout, type RunTable } from '../core/run-table.js';
import { CriticalPath } from '../runs/critical-path.js';
import { Timeline } from '../runs/timeline.js';
import { percentileOf, percentilesByKey, percentilesOfCounts } from '../stats/percentile.js';
import { tailCurve, tailProbability } from '../stats/tail.js';
import { type FlowRuns, valuesOf } from './flows.js';
import type { MeasuredStep } from './steps.js';

const MOST_LENGTHS = 24;

/** A figure of each step, by its code. */
function byCode(runs: RunTable, steps: readonly MeasuredStep[], of: (step: MeasuredStep) => number): Float64Array {
  const values = new Float64Array(runs.rows.step.names.size);
  for (const step of steps) values[step.code] = of(step);
  return values;
}

/** How many calls the counted runs make, and how often one of them is slow. */
export function measureChains(
  flowRuns: FlowRuns,
  steps: readonly MeasuredStep[],
  callP95Ms: number | null,
): Pick<FlowAnalysis, 'chain' | 'tail'> {
  const { runs, counted } = flowRuns;
  if (counted.length === 0) return { chain: null, tail: null };
  const counts = new ChainCounts(
    flowRuns,
    byCode(runs, steps, (step) => step.latencyMs?.p95 ?? 0),
  );
  for (let i = 0; i < counted.length; i++) counts.add(i);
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

class ChainCounts {
  /** The calls of each counted run. */
  readonly lengths: Int32Array;
  /** The runs that have each number of calls, of tool calls, and of calls in a row. */
  readonly byCalls: Int32Array;
  readonly byToolCalls: Int32Array;
  readonly byDepth: Int32Array;
  slowRuns = 0;

  constructor(
    private readonly flowRuns: FlowRuns,
    private readonly p95OfStep: Float64Array,
  ) {
    const { runs, counted } = flowRuns;
    this.lengths = new Int32Array(counted.length);
    this.byCalls = new Int32Array(runs.mostRows + 1);
    this.byToolCalls = new Int32Array(runs.mostRows + 1);
    this.byDepth = new Int32Array(runs.mostRows + 1);
  }

  readonly add = (i: number): void => {
    const { p95OfStep } = this;
    const {
      firstCall,
      layout,
      depth,
      calls: { step, kind, latencyMs },
    } = this.flowRuns.runs;
    const run = this.flowRuns.counted[i];
    const to = firstCall[run + 1];
    let calls = 0;
    let tools = 0;
    let isSlow = 0;
    for (let call = firstCall[run]; call < to; call++) {
      const callKind = kind[call];
      if (callKind === Kind.Queue) continue;
      calls++;
      if (callKind === Kind.Tool) tools++;
      if (latencyMs[call] > p95OfStep[step[call]]) isSlow = 1;
    }
    this.lengths[i] = calls;
    this.byCalls[calls]++;
    this.byToolCalls[tools]++;
    this.byDepth[layout[run] === CallLayout.Overlapping ? depth[run] : calls]++;
    this.slowRuns += isSlow;
  };
}

function latencyByLength(
  { runs, counted }: FlowRuns,
  { lengths, byCalls }: ChainCounts,
  longest: number,
): ChainFigures['byLength'] {
  const width = Math.ceil((longest + 1) / MOST_LENGTHS);
  const bands = Math.floor(longest / width) + 1;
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
export function chainAtMediansMs({ runs, counted, flow }: FlowRuns, steps: readonly MeasuredStep[]): number {
  const { firstCall, layout, calls } = runs;
  const mediansMs = byCode(runs, steps, (step) => step.latencyMs?.p50 ?? 0);
  const timeline = new Timeline(runs);
  const path = new CriticalPath(timeline.calls, timeline.capacity);
  const callsMs = new Float64Array(timeline.capacity);
  const weigh = (run: number): number => {
    let sumMs = 0;
    for (let call = firstCall[run], i = 0; call < firstCall[run + 1]; call++, i++) {
      callsMs[i] = calls.kind[call] === Kind.Queue ? 0 : mediansMs[calls.step[call]];
      sumMs += callsMs[i];
    }
    if (layout[run] !== CallLayout.Overlapping) return sumMs;
    timeline.load(run);
    path.link();
    return path.heaviestChain(callsMs);
  };
  const chainsMs = new Float64Array(counted.length);
  for (let i = 0; i < counted.length; i++) chainsMs[i] = weigh(counted[i]);
  return roundMs(percentileOf(chainsMs, flow.percentile));
}
