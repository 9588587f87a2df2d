import { roundMs } from '../core/duration.js';
import type { ChainFigures, FlowAnalysis } from '../core/reports/analyze.js';
import { Kind, Layout, type RunTable } from '../core/tables.js';
import { CriticalPath } from '../runs/critical-path.js';
import { groupByKey } from '../runs/ordering.js';
import { Timeline } from '../runs/timeline.js';
import { percentileOf, percentileOfParts, percentilesOf } from '../stats/percentile.js';
import { tailProbability } from '../stats/tail.js';
import { type FlowRuns, valuesOf } from './flows.js';
import type { MeasuredStep } from './steps.js';

const MOST_LENGTHS = 24;

/** A figure of each step, by its code. */
function byCode(runs: RunTable, steps: readonly MeasuredStep[], of: (step: MeasuredStep) => number): Float64Array {
  const values = new Float64Array(runs.rows.step.names.size);
  for (const step of steps) values[step.code] = of(step);
  return values;
}

/** For each counted run, the greatest weight of calls that ran one after another. Queue waits weigh nothing. */
function heaviestChains({ runs, counted }: FlowRuns, weightOfStep: Float64Array): Float64Array {
  const { firstCall, layout } = runs;
  const { step, kind } = runs.calls;
  const weights = new Float64Array(counted.length);
  const weightOf = (call: number): number => (kind[call] === Kind.Queue ? 0 : weightOfStep[step[call]]);
  let timeline: Timeline | undefined;
  let path: CriticalPath | undefined;
  for (let i = 0; i < counted.length; i++) {
    const run = counted[i];
    const from = firstCall[run];
    if (layout[run] === Layout.Overlapping) {
      timeline ??= new Timeline(runs);
      path ??= new CriticalPath(timeline.calls, timeline.capacity);
      timeline.load(run);
      path.link();
      weights[i] = path.heaviestChain((span) => weightOf(from + span));
    } else for (let call = from; call < firstCall[run + 1]; call++) weights[i] += weightOf(call);
  }
  return weights;
}

/** How many calls the counted runs make, and how often one of them is slow. Needs at least one run. */
export function measureChains(
  flowRuns: FlowRuns,
  steps: readonly MeasuredStep[],
): Pick<FlowAnalysis, 'chain' | 'tail'> {
  const { runs, counted } = flowRuns;
  const { lengths, toolCalls, slowRuns } = countCalls(
    flowRuns,
    byCode(runs, steps, (step) => step.latencyMs?.p95 ?? 0),
  );
  const calls = percentilesOf(Float64Array.from(lengths));
  const tools = percentilesOf(toolCalls);
  const depth = percentilesOf(
    heaviestChains(
      flowRuns,
      byCode(runs, steps, () => 1),
    ),
  );
  if (!calls || !tools || !depth) return { chain: null, tail: null };
  const callP95Ms = percentileOfParts(
    steps.flatMap(({ kind, latenciesMs }) => (kind === 'queue' ? [] : [latenciesMs])),
    95,
  );
  return {
    chain: {
      calls,
      toolCalls: tools,
      depth,
      callP95Ms,
      timesCallP95Ms:
        callP95Ms === null ? null : { p50: roundMs(depth.p50 * callP95Ms), p95: roundMs(depth.p95 * callP95Ms) },
      byLength: latencyByLength(flowRuns, lengths, calls.p99),
    },
    tail: { atP50: tailProbability(calls.p50), atP95: tailProbability(calls.p95), observed: slowRuns / counted.length },
  };
}

function countCalls(
  { runs, counted }: FlowRuns,
  p95OfStep: Float64Array,
): { lengths: Int32Array; toolCalls: Float64Array; slowRuns: number } {
  const { firstCall } = runs;
  const { step, kind, latencyMs } = runs.calls;
  const [lengths, toolCalls] = [new Int32Array(counted.length), new Float64Array(counted.length)];
  let slowRuns = 0;
  for (let i = 0; i < counted.length; i++) {
    let calls = 0;
    let tools = 0;
    let isSlow = 0;
    for (let call = firstCall[counted[i]]; call < firstCall[counted[i] + 1]; call++) {
      if (kind[call] === Kind.Queue) continue;
      calls++;
      if (kind[call] === Kind.Tool) tools++;
      if (latencyMs[call] > p95OfStep[step[call]]) isSlow = 1;
    }
    lengths[i] = calls;
    toolCalls[i] = tools;
    slowRuns += isSlow;
  }
  return { lengths, toolCalls, slowRuns };
}

function latencyByLength({ runs, counted }: FlowRuns, lengths: Int32Array, longest: number): ChainFigures['byLength'] {
  const width = Math.ceil((longest + 1) / MOST_LENGTHS);
  const bands = Math.floor(longest / width) + 1;
  const bandOfRun = new Int32Array(lengths.length);
  let most = 0;
  for (let i = 0; i < lengths.length; i++) {
    bandOfRun[i] = Math.min(bands, lengths[i] / width);
    if (lengths[i] > most) most = lengths[i];
  }
  return splitByKey(valuesOf(runs.latencyMs, counted), bandOfRun, bands + 1).flatMap((values, band) => {
    const latencyMs = percentilesOf(values);
    const toCalls = band === bands ? most : Math.min(most, (band + 1) * width - 1);
    return latencyMs ? [{ fromCalls: band * width, toCalls, runs: values.length, latencyMs }] : [];
  });
}

/** The values that have each key. */
export function splitByKey(values: Float64Array, keys: Int32Array, keyCount: number): Float64Array[] {
  const { order, bounds } = groupByKey(keys, keyCount);
  const grouped = order ? valuesOf(values, order) : values;
  return Array.from({ length: keyCount }, (_, key) => grouped.subarray(bounds[key], bounds[key + 1]));
}

/** The promised percentile of the runs if every call on each run's longest chain took its step's median. */
export function chainAtMediansMs(flowRuns: FlowRuns, steps: readonly MeasuredStep[]): number {
  const medians = byCode(flowRuns.runs, steps, (step) => step.latencyMs?.p50 ?? 0);
  return roundMs(percentileOf(heaviestChains(flowRuns, medians), flowRuns.flow.percentile));
}
