import { isAnswer, Kind } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import type { Cause, TimeParts } from '../core/reports/analyze.js';
import { CallLayout, type RunTable } from '../core/run-table.js';
import { fallThroughOf } from './call-tally.js';

const KINDS = 3;

interface StepTime {
  calls: number;
  ms: number;
  fallThroughMs: number;
}

const NO_STEP: StepTime = { calls: 0, ms: 0, fallThroughMs: 0 };

/** Where the time of some runs went. Each instant belongs to one call or to none, so the parts add up. */
export interface Profile {
  runs: number;
  /** Totals over the runs. */
  latencyMs: number;
  kindMs: Float64Array;
  /** By step name. A queue wait has time and no calls. */
  steps: Map<string, StepTime>;
}

export function profileOf(runs: RunTable, selected: Int32Array): Profile {
  const profiler = new Profiler(runs);
  for (let i = 0; i < selected.length; i++) profiler.add(selected[i]);
  return profiler.finish();
}

/** Adds runs up one by one. */
export class Profiler {
  private count = 0;
  private latencyMs = 0;
  /** By step code × `KINDS` + kind, with holes for the steps of other flows. */
  private readonly parts: StepTime[] = [];

  constructor(private readonly runs: RunTable) {}

  private partOf(call: number): StepTime {
    const key = KINDS * this.runs.calls.step[call] + this.runs.calls.kind[call];
    this.parts[key] ??= { ...NO_STEP };
    return this.parts[key];
  }

  add(run: number): void {
    const { latencyMs, layout } = this.runs;
    this.count++;
    this.latencyMs += latencyMs[run];
    if (layout[run] === CallLayout.Overlapping) {
      this.addCriticalTime(run);
      return;
    }
    const sumMs = this.addCalls(run, 1, 1);
    // Rounded times, or calls without times beside a run's own record, can add up to more than the run.
    if (sumMs > latencyMs[run]) this.addCalls(run, 0, latencyMs[run] / sumMs - 1);
  }

  /** Counts each call `times` and adds a `share` of its latency. Gives the sum of the latencies. */
  private addCalls(run: number, times: number, share: number): number {
    const { runs } = this;
    const { latencyMs, firstAttempt } = runs.calls;
    const from = runs.firstCall[run];
    const to = runs.firstCall[run + 1];
    let sumMs = 0;
    for (let call = from, attempt = firstAttempt[from]; call < to; call++) {
      const part = this.partOf(call);
      const ms = latencyMs[call];
      const nextAttempt = firstAttempt[call + 1];
      part.calls += times;
      if (ms > 0) {
        sumMs += ms;
        part.ms += share * ms;
        if (nextAttempt - attempt > 1) part.fallThroughMs += share * fallThroughOf(runs, call);
      }
      attempt = nextAttempt;
    }
    return sumMs;
  }

  private addCriticalTime(run: number): void {
    const { calls, rows, firstCall, awaitedMs } = this.runs;
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
      const part = this.partOf(call);
      const last = calls.firstAttempt[call + 1] - 1;
      part.calls++;
      for (let at = calls.firstAttempt[call]; at <= last; at++) {
        const row = calls.attemptRows[at];
        part.ms += awaitedMs[row];
        if (at < last && !isAnswer(rows.status[row])) part.fallThroughMs += awaitedMs[row];
      }
    }
  }

  finish(): Profile {
    const kindMs = new Float64Array(KINDS);
    const steps: Profile['steps'] = new Map();
    for (const [index, { calls, ms, fallThroughMs }] of Object.entries(this.parts)) {
      const key = Number(index);
      const name = this.runs.rows.step.names.nameOf(Math.floor(key / KINDS));
      const part = {
        calls: key % KINDS === Kind.Queue ? 0 : calls,
        ms,
        fallThroughMs,
      };
      kindMs[key % KINDS] += part.ms;
      steps.set(name, sumOf(part, steps.get(name)));
    }
    return { runs: this.count, latencyMs: this.latencyMs, kindMs, steps };
  }
}

const sumOf = (a: StepTime = NO_STEP, b: StepTime = NO_STEP): StepTime => ({
  calls: a.calls + b.calls,
  ms: a.ms + b.ms,
  fallThroughMs: a.fallThroughMs + b.fallThroughMs,
});

export function joinProfiles(a: Profile, b: Profile): Profile {
  const steps: Profile['steps'] = new Map();
  for (const name of new Set([...a.steps.keys(), ...b.steps.keys()])) {
    steps.set(name, sumOf(a.steps.get(name), b.steps.get(name)));
  }
  return {
    runs: a.runs + b.runs,
    latencyMs: a.latencyMs + b.latencyMs,
    kindMs: a.kindMs.map((ms, kind) => ms + b.kindMs[kind]),
    steps,
  };
}

/** The means per run. */
export function meansOf({ runs, latencyMs, kindMs, steps }: Profile): {
  latencyMs: number;
  calls: number;
  timeMs: TimeParts;
} {
  const [model, tool, queue] = Array.from(kindMs, (ms) => roundMs(ms / runs));
  const overhead = Math.max(0, roundMs((latencyMs - kindMs[0] - kindMs[1] - kindMs[2]) / runs));
  const calls = [...steps.values()].reduce((total, step) => total + step.calls, 0) / runs;
  return { latencyMs: roundMs(latencyMs / runs), calls, timeMs: { queue, model, tool, overhead } };
}

/** Why the mean run of `after` is longer than that of `before`. Causes below a twentieth of the whole are left out. */
export function explain(before: Profile, after: Profile): Cause[] {
  const parts: Record<Cause['kind'], [step: string | null, ms: number][]> = {
    'more-calls': [],
    'slower-step': [],
    'fall-through': [],
    queue: [[null, meansOf(after).timeMs.queue - meansOf(before).timeMs.queue]],
    gaps: [[null, meansOf(after).timeMs.overhead - meansOf(before).timeMs.overhead]],
  };
  for (const name of [...new Set([...before.steps.keys(), ...after.steps.keys()])].sort()) {
    const now = after.steps.get(name) ?? NO_STEP;
    const earlier = before.steps.get(name);
    if ((earlier ?? now).calls === 0) continue;
    // A step that is new costs what it costs now, and all of that is more calls.
    const { calls, ms, fallThroughMs } = earlier ?? now;
    const lostMs = (now.fallThroughMs - (now.calls * fallThroughMs) / calls) / after.runs;
    parts['more-calls'].push([name, (now.calls / after.runs - (earlier?.calls ?? 0) / before.runs) * (ms / calls)]);
    parts['fall-through'].push([name, lostMs]);
    parts['slower-step'].push([name, (now.ms - (now.calls * ms) / calls) / after.runs - lostMs]);
  }
  const causes = Object.entries(parts).map(([kind, steps]) => ({
    kind: kind as Cause['kind'],
    step: steps.toSorted((a, b) => b[1] - a[1]).at(0)?.[0] ?? null,
    addedMs: roundMs(steps.reduce((total, [, ms]) => total + ms, 0)),
  }));
  const addedMs = causes.reduce((total, cause) => total + Math.max(0, cause.addedMs), 0);
  return causes
    .map((cause) => ({ ...cause, share: cause.addedMs / addedMs }))
    .filter(({ share }) => share >= 0.05)
    .sort((a, b) => b.addedMs - a.addedMs);
}
