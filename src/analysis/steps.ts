import type { StepKind } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import type { Percentiles } from '../core/reports/common.js';
import { isAnswer, isFailure, KIND_NAMES, Kind, type RunTable, Status } from '../core/tables.js';
import { percentilesOf } from '../stats/percentile.js';
import { byText, type FlowRuns } from './flows.js';

/** What a flow's runs show of one step. */
export interface MeasuredStep {
  name: string;
  /** In the call table's `step` column. */
  code: number;
  kind: StepKind;
  calls: number;
  failed: number;
  /** Of its logical calls that were measured and not cancelled, in no order. */
  latenciesMs: Float64Array;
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
export function measureSteps({ runs, included }: FlowRuns): MeasuredStep[] {
  const { names } = runs.rows.step;
  const totals = addUp(runs, included, names.size);
  const starts = new Int32Array(names.size + 1);
  for (let code = 0; code < names.size; code++) starts[code + 1] = starts[code] + totals.calls[code];
  const latencies = gather(runs, included, starts, runs.calls.latencyMs);
  const ttfts = runs.rows.ttftMs && gather(runs, included, starts, firstTokens(runs, included, runs.rows.ttftMs));
  const steps: MeasuredStep[] = [];
  for (const [code, calls] of totals.calls.entries()) {
    if (calls === 0) continue;
    const latenciesMs = latencies(code);
    steps.push({
      name: names.nameOf(code),
      code,
      // A failed call may lack the fields that show it to be a model's.
      kind: KIND_NAMES[
        totals.kinds[code] & (1 << Kind.Model)
          ? Kind.Model
          : totals.kinds[code] & (1 << Kind.Tool)
            ? Kind.Tool
            : Kind.Queue
      ],
      calls,
      failed: totals.failed[code],
      latenciesMs,
      latencyMs: percentilesOf(latenciesMs),
      ttftMs: ttfts && percentilesOf(ttfts(code)),
      fallThroughMs: roundMs(totals.fallThroughMs[code] / calls),
    });
  }
  const placeOf = ({ code, calls }: MeasuredStep): number => totals.places[code] / calls;
  return steps.sort((a, b) => placeOf(a) - placeOf(b) || byText(a.name, b.name));
}

interface Totals {
  calls: Int32Array;
  failed: Int32Array;
  /** A bit for each kind that the step's calls have. */
  kinds: Uint8Array;
  places: Float64Array;
  fallThroughMs: Float64Array;
}

function addUp(runs: RunTable, included: Int32Array, stepCount: number): Totals {
  const { firstCall } = runs;
  const { step, kind, status, firstAttempt } = runs.calls;
  const [calls, failed, kinds] = [new Int32Array(stepCount), new Int32Array(stepCount), new Uint8Array(stepCount)];
  const [places, fallThroughMs] = [new Float64Array(stepCount), new Float64Array(stepCount)];
  for (let i = 0; i < included.length; i++) {
    const from = firstCall[included[i]];
    const to = firstCall[included[i] + 1];
    for (let call = from; call < to; call++) {
      const code = step[call];
      calls[code]++;
      kinds[code] |= 1 << kind[call];
      places[code] += call - from;
      if (isFailure(status[call])) failed[code]++;
      if (firstAttempt[call + 1] - firstAttempt[call] > 1) fallThroughMs[code] += fallThroughOf(runs, call);
    }
  }
  return { calls, failed, kinds, places, fallThroughMs };
}

/** Sorts a value of each call out by step. A cancelled call only shows how long someone waited, and is left out. */
function gather(
  runs: RunTable,
  included: Int32Array,
  starts: Int32Array,
  ofCall: Float64Array,
): (code: number) => Float64Array {
  const { firstCall } = runs;
  const { step, status } = runs.calls;
  const values = new Float64Array(starts[starts.length - 1]);
  const ends = starts.slice();
  for (let i = 0; i < included.length; i++) {
    const to = firstCall[included[i] + 1];
    for (let call = firstCall[included[i]]; call < to; call++) {
      if (ofCall[call] >= 0 && status[call] !== Status.Cancelled) values[ends[step[call]]++] = ofCall[call];
    }
  }
  return (code) => values.subarray(starts[code], ends[code]);
}

/** By call: from its start to its first token, fall-through included. */
function firstTokens(runs: RunTable, included: Int32Array, ttftMs: Float64Array): Float64Array {
  const { firstCall, calls } = runs;
  const ofCall = new Float64Array(calls.count);
  for (let i = 0; i < included.length; i++) {
    for (let call = firstCall[included[i]]; call < firstCall[included[i] + 1]; call++) {
      const lastMs = ttftMs[calls.attemptRows[calls.firstAttempt[call + 1] - 1]];
      ofCall[call] = lastMs >= 0 ? roundMs(lastMs + fallThroughOf(runs, call)) : lastMs;
    }
  }
  return ofCall;
}
