import { type CallTable, KIND_NAMES, Kind } from '../core/call-table.js';
import type { StepKind } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import type { Percentiles } from '../core/reports/common.js';
import { askPercentiles } from '../stats/percentile.js';
import type { Selection } from '../stats/selection.js';
import { CallTally, isMeasured, type StepTally } from './call-tally.js';
import { byText, type FlowRuns, forCalls } from './flows.js';
import type { MeasuredRung } from './rungs.js';

/** Enough runs to tell the order of the steps by. */
const SAMPLED_RUNS = 5000;

/** What a flow's runs show of one step. */
export interface MeasuredStep {
  name: string;
  /** In the call table's `step` column. */
  code: number;
  kind: StepKind;
  calls: number;
  failed: number;
  /** Of its calls that were measured and not cancelled. They are gathered when first asked for. */
  readonly latenciesMs: Float64Array;
  latencyMs: Percentiles | null;
  ttftMs: Percentiles | null;
  /** The mean per call. */
  fallThroughMs: number;
  /** In the order in which calls try them. */
  rungs: MeasuredRung[];
}

/** The steps in the order in which runs tend to reach them. */
export function measureSteps(flowRuns: FlowRuns): MeasuredStep[] {
  return measureCalls(flowRuns).steps;
}

/** The same, and the percentiles of a call of any model or tool. */
export function measureCalls(flowRuns: FlowRuns): { steps: MeasuredStep[]; callMs: Percentiles | null } {
  const { rows } = flowRuns.runs;
  const tally = new CallTally(flowRuns);
  const { selection } = tally;
  const seen = [...tally.steps.entries()].filter(([, { kind }]) => kind <= Kind.Queue);
  const asked = seen.map(([, step]) => ({
    latencyMs: askPercentiles(selection, keysOf(step)),
    ttftMs: askPercentiles(selection, [step.ttftKey]),
    rungs: askRungs(selection, step, rows),
  }));
  const callMs = askPercentiles(
    selection,
    seen.flatMap(([, step]) => (step.kind === Kind.Queue ? [] : keysOf(step))),
  );

  const measuredCalls = tally.steps.map((step) => (step.kind <= Kind.Queue ? selection.count(keysOf(step)) : 0));
  let gathered: Float64Array[] | undefined;
  const steps = seen.map(([code, { kind, unmeasured, failed, fallThroughMs }], i): MeasuredStep => {
    const name = rows.step.names.nameOf(code);
    const calls = measuredCalls[code] + unmeasured;
    return {
      name,
      code,
      kind: KIND_NAMES[kind],
      calls,
      failed,
      get latenciesMs(): Float64Array {
        gathered ??= gather(flowRuns, measuredCalls);
        return gathered[code];
      },
      latencyMs: asked[i].latencyMs(),
      ttftMs: asked[i].ttftMs(),
      fallThroughMs: roundMs(fallThroughMs / calls),
      rungs: asked[i].rungs(name),
    };
  });
  const places = meanPlaces(flowRuns, tally.steps.length);
  return { steps: steps.sort((a, b) => places[a.code] - places[b.code] || byText(a.name, b.name)), callMs: callMs() };
}

const keysOf = ({ otherKey, rungs }: StepTally): number[] => [
  otherKey,
  ...Object.values(rungs).map(({ sharedKey }) => sharedKey),
];

/** A rung without a provider goes by its step's name where it is the only one. */
function askRungs(
  selection: Selection,
  step: StepTally,
  { provider, costUsd }: CallTable,
): (stepName: string) => MeasuredRung[] {
  const tallies = Object.values(step.rungs);
  const latencies = tallies.map(({ sharedKey, ownKey }) => askPercentiles(selection, [sharedKey, ownKey]));
  return (stepName) =>
    tallies
      .map((tally, i) => ({
        place: tally.places / tally.attempts,
        rung: tally.figures(
          provider?.names.nameOf(tally.code) || (tallies.length > 1 ? '(none)' : stepName),
          latencies[i](),
          costUsd !== null,
        ),
      }))
      .sort(
        (a, b) => a.place - b.place || b.rung.attempts - a.rung.attempts || byText(a.rung.provider, b.rung.provider),
      )
      .map(({ rung }) => rung);
}

function gather(flowRuns: FlowRuns, counts: number[]): Float64Array[] {
  const { step, status, latencyMs } = flowRuns.runs.calls;
  const lists = counts.map((count) => new Float64Array(count));
  const filled = new Int32Array(counts.length);
  forCalls(flowRuns, (from, to) => {
    for (let call = from; call < to; call++) {
      if (isMeasured(latencyMs[call], status[call])) lists[step[call]][filled[step[call]]++] = latencyMs[call];
    }
  });
  return lists;
}

/** By step: how many calls come before it in a run. */
function meanPlaces({ runs: { firstCall, calls }, included }: FlowRuns, stepCount: number): Float64Array {
  const [places, counts] = [new Float64Array(stepCount), new Int32Array(stepCount)];
  for (const run of included.subarray(0, SAMPLED_RUNS)) {
    for (let call = firstCall[run]; call < Math.min(firstCall[run + 1], firstCall[run] + SAMPLED_RUNS); call++) {
      places[calls.step[call]] += call - firstCall[run];
      counts[calls.step[call]]++;
    }
  }
  return places.map((total, code) => (counts[code] > 0 ? total / counts[code] : SAMPLED_RUNS));
}
