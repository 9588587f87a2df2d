import { roundMs } from '../core/duration.js';
import type { Cause, TimeParts } from '../core/reports/analyze.js';
import { isAnswer, Kind, Layout, type RunTable } from '../core/tables.js';
import { CriticalPath } from '../runs/critical-path.js';
import { Timeline } from '../runs/timeline.js';
import { fallThroughOf } from './steps.js';

/** Where the time of some runs went. Each instant belongs to one call or to none, so the parts add up. */
export interface Profile {
  runs: number;
  /** Totals over the runs. */
  latencyMs: number;
  kindMs: Float64Array;
  /** By step name. A queue wait has time and no calls. */
  steps: Map<string, { calls: number; ms: number; fallThroughMs: number }>;
}

export function profileOf(runs: RunTable, selected: Int32Array): Profile {
  const { names } = runs.rows.step;
  const { firstCall, calls, rows } = runs;
  const kindMs = new Float64Array(3);
  const [stepCalls, stepMs, lostMs] = [
    new Int32Array(names.size),
    new Float64Array(names.size),
    new Float64Array(names.size),
  ];
  let overlaps: { timeline: Timeline; path: CriticalPath } | undefined;
  const give = (call: number, ms: number, fallThroughMs: number): void => {
    kindMs[calls.kind[call]] += ms;
    stepMs[calls.step[call]] += ms;
    lostMs[calls.step[call]] += fallThroughMs;
  };
  let latencyMs = 0;
  for (let i = 0; i < selected.length; i++) {
    const run = selected[i];
    const to = firstCall[run + 1];
    let sumMs = 0;
    for (let call = firstCall[run]; call < to; call++) {
      if (calls.kind[call] !== Kind.Queue) stepCalls[calls.step[call]]++;
      if (calls.latencyMs[call] > 0) sumMs += calls.latencyMs[call];
    }
    latencyMs += runs.latencyMs[run];
    if (runs.layout[run] !== Layout.Overlapping) {
      // Rounded times, or calls without times beside a run's own record, can add up to more than the run.
      const share = sumMs > runs.latencyMs[run] ? runs.latencyMs[run] / sumMs : 1;
      for (let call = firstCall[run]; call < to; call++) {
        const isLadder = calls.firstAttempt[call + 1] - calls.firstAttempt[call] > 1;
        if (calls.latencyMs[call] > 0)
          give(call, share * calls.latencyMs[call], isLadder ? share * fallThroughOf(runs, call) : 0);
      }
      continue;
    }
    overlaps ??= pathOfAttempts(runs);
    const { timeline, path } = overlaps;
    timeline.load(run);
    path.link();
    path.attribute((span, ms) => {
      const call = timeline.firstCall + timeline.attempts.call[span];
      const row = timeline.attempts.row[span];
      const isLost = !isAnswer(rows.status[row]) && row !== calls.attemptRows[calls.firstAttempt[call + 1] - 1];
      give(call, ms, isLost ? ms : 0);
    });
  }
  const steps: Profile['steps'] = new Map();
  for (const [code, count] of stepCalls.entries()) {
    if (count + stepMs[code] > 0)
      steps.set(names.nameOf(code), { calls: count, ms: stepMs[code], fallThroughMs: lostMs[code] });
  }
  return { runs: selected.length, latencyMs, kindMs, steps };
}

function pathOfAttempts(runs: RunTable): { timeline: Timeline; path: CriticalPath } {
  const timeline = new Timeline(runs);
  return { timeline, path: new CriticalPath(timeline.attempts, timeline.capacity) };
}

const NO_STEP = { calls: 0, ms: 0, fallThroughMs: 0 };

export function joinProfiles(a: Profile, b: Profile): Profile {
  const steps: Profile['steps'] = new Map();
  for (const name of new Set([...a.steps.keys(), ...b.steps.keys()])) {
    const [x = NO_STEP, y = NO_STEP] = [a.steps.get(name), b.steps.get(name)];
    steps.set(name, { calls: x.calls + y.calls, ms: x.ms + y.ms, fallThroughMs: x.fallThroughMs + y.fallThroughMs });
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
