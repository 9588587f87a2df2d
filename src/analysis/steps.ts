import type { StepKind } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import type { Percentiles } from '../core/reports/common.js';
import { isAnswer, isFailure, KIND_NAMES, Kind, type RunTable, Status } from '../core/tables.js';
import { askPercentiles } from '../stats/percentile.js';
import { Selection } from '../stats/selection.js';
import { byText, type FlowRuns, forCalls } from './flows.js';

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
}

/** The time that a call spent on attempts other than the one that answered, or the last if none did. */
export function fallThroughOf({ calls, rows }: RunTable, call: number): number {
  const to = calls.firstAttempt[call + 1];
  let lostMs = 0;
  let isAnswered = false;
  for (let at = calls.firstAttempt[call]; at < to; at++) {
    const row = calls.attemptRows[at];
    if (!isAnswered && (at === to - 1 || isAnswer(rows.status[row]))) isAnswered = true;
    else lostMs += rows.latencyMs[row] || 0;
  }
  return lostMs;
}

/** The steps in the order in which runs tend to reach them. */
export function measureSteps(flowRuns: FlowRuns): MeasuredStep[] {
  return measureCalls(flowRuns).steps;
}

/** The same, and the percentiles of a call of any model or tool. */
export function measureCalls(flowRuns: FlowRuns): { steps: MeasuredStep[]; callMs: Percentiles | null } {
  const { runs } = flowRuns;
  const { names } = runs.rows.step;
  const tally = new StepTally(runs, names.size);
  const { selection, kinds } = tally;
  forCalls(flowRuns, (from, to) => tally.add(from, to));
  const codes = [...kinds.keys()].filter((code) => kinds[code] <= Kind.Queue);
  const latencies = codes.map((code) => askPercentiles(selection, [code]));
  const firstTokens = codes.map((code) => runs.rows.ttftMs && askPercentiles(selection, [names.size + code]));
  const anyCall = askPercentiles(
    selection,
    codes.filter((code) => kinds[code] !== Kind.Queue),
  );
  selection.keepAsked();
  forCalls(flowRuns, (from, to) => tally.offer(from, to));

  let gathered: Float64Array[] | undefined;
  const steps = codes.map((code, i): MeasuredStep => {
    const calls = selection.count([code]) + tally.unmeasured[code];
    return {
      name: names.nameOf(code),
      code,
      kind: KIND_NAMES[kinds[code]],
      calls,
      failed: tally.failed[code],
      get latenciesMs(): Float64Array {
        gathered ??= gather(
          flowRuns,
          Array.from(kinds, (_, key) => selection.count([key])),
        );
        return gathered[code];
      },
      latencyMs: latencies[i](),
      ttftMs: firstTokens[i]?.() ?? null,
      fallThroughMs: roundMs(tally.fallThroughMs[code] / calls),
    };
  });
  const places = meanPlaces(flowRuns, names.size);
  return { steps: steps.sort((a, b) => places[a.code] - places[b.code] || byText(a.name, b.name)), callMs: anyCall() };
}

/** A cancelled call only shows how long someone waited. */
export const isMeasured = (latencyMs: number, status: number): boolean => latencyMs >= 0 && status !== Status.Cancelled;

class StepTally {
  /** Latencies under the step's code, and first tokens under the code plus the number of steps. */
  readonly selection: Selection;
  /** The lowest among the step's calls: a failed call may lack the fields that show it to be a model's. */
  readonly kinds: Uint8Array;
  readonly unmeasured: Int32Array;
  readonly failed: Int32Array;
  readonly fallThroughMs: Float64Array;

  constructor(
    private readonly runs: RunTable,
    private readonly stepCount: number,
  ) {
    this.selection = new Selection(runs.rows.ttftMs ? 2 * stepCount : stepCount);
    this.kinds = new Uint8Array(stepCount).fill(Kind.Other);
    this.unmeasured = new Int32Array(stepCount);
    this.failed = new Int32Array(stepCount);
    this.fallThroughMs = new Float64Array(stepCount);
  }

  add(from: number, to: number): void {
    const { runs, kinds } = this;
    const { step, kind, status, latencyMs, firstAttempt } = runs.calls;
    for (let call = from, attempt = firstAttempt[from]; call < to; call++) {
      const code = step[call];
      const nextAttempt = firstAttempt[call + 1];
      if (kind[call] < kinds[code]) kinds[code] = kind[call];
      if (nextAttempt - attempt > 1) this.fallThroughMs[code] += fallThroughOf(runs, call);
      attempt = nextAttempt;
      if (status[call] === Status.Ok) continue;
      if (isFailure(status[call])) this.failed[code]++;
      if (!isMeasured(latencyMs[call], status[call])) this.unmeasured[code]++;
    }
    this.offer(from, to);
  }

  offer(from: number, to: number): void {
    const { runs, selection } = this;
    const { step, status, latencyMs, firstAttempt, attemptRows } = runs.calls;
    const { ttftMs } = runs.rows;
    for (let call = from; call < to; call++) {
      if (!isMeasured(latencyMs[call], status[call])) continue;
      selection.offer(step[call], latencyMs[call]);
      const firstTokenMs = ttftMs === null ? -1 : ttftMs[attemptRows[firstAttempt[call + 1] - 1]];
      if (firstTokenMs >= 0)
        selection.offer(this.stepCount + step[call], roundMs(firstTokenMs + fallThroughOf(runs, call)));
    }
  }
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
