import type { FlowRuns } from '../../analysis/flows.js';
import type { MeasuredRung } from '../../analysis/rungs.js';
import { isAnswer, Kind } from '../../core/call-table.js';
import { CallLayout, RunOutcome, type RunTable } from '../../core/run-table.js';
import { CriticalPath } from '../../runs/critical-path.js';
import type { Timeline } from '../../runs/timeline.js';

/** A step's code in the call table, and its rungs. The replay table knows both by their place in such lists. */
interface StepCodes {
  code: number;
  rungs: readonly Pick<MeasuredRung, 'code'>[];
}

/**
 * One flow's runs as flat columns, laid out for replay. The runs in the percentiles come first, in the order of
 * `FlowRuns.counted`. A call without a run id is a run of its own, with no latency.
 */
export class ReplayTable {
  runCount = 0;
  readonly countedRuns: number;
  /** By run. */
  readonly firstCall: Int32Array;
  readonly runMs: Float64Array;
  readonly isOverlapping: Uint8Array;
  /** When its last call ended. */
  readonly busyUntilMs: Float64Array;
  /** Below 1 where untimed calls add up to more than their run took. */
  readonly scale: Float64Array;

  callCount = 0;
  /** By call. */
  readonly run: Int32Array;
  readonly step: Int32Array;
  readonly startMs: Float64Array;
  readonly callMs: Float64Array;
  /** When its last attempt ended, from its start. A row that holds its attempts may be longer than they are. */
  readonly attemptsMs: Float64Array;
  readonly isAnswered: Uint8Array;
  readonly firstAttempt: Int32Array;
  /** As in `CriticalPath`, counted from the run's first call. */
  readonly followed: Int32Array;
  readonly byEnd: Int32Array;
  /** Model and tool calls, and those of them that got an answer. */
  requests = 0;
  answers = 0;

  /** By attempt. */
  readonly rung: Int32Array;
  /** From its call's start. */
  readonly offsetMs: Float64Array;
  /** Since the earlier attempts of its call had all ended. Negative if one was still running. */
  readonly pauseMs: Float64Array;
  readonly attemptMs: Float64Array;
  readonly status: Uint8Array;
  readonly costUsd: Float64Array;

  private readonly runTable: RunTable;
  private readonly stepOfCode: Int32Array;
  private readonly rungOfCode: number[][];
  /** By call of the run at hand: where its next attempt goes. */
  private readonly filled: Int32Array;

  constructor({ runs: runTable, counted, included }: FlowRuns, steps: readonly StepCodes[], timeline: Timeline) {
    const { runs, calls, attempts, longest } = sizesOf(runTable, included);
    this.runTable = runTable;
    this.countedRuns = counted.length;
    this.firstCall = new Int32Array(runs + 1);
    this.runMs = new Float64Array(runs);
    this.isOverlapping = new Uint8Array(runs);
    this.busyUntilMs = new Float64Array(runs);
    this.scale = new Float64Array(runs).fill(1);
    this.run = new Int32Array(calls);
    this.step = new Int32Array(calls);
    this.startMs = new Float64Array(calls);
    this.callMs = new Float64Array(calls);
    this.attemptsMs = new Float64Array(calls);
    this.isAnswered = new Uint8Array(calls);
    this.firstAttempt = new Int32Array(calls + 1);
    this.followed = new Int32Array(calls);
    this.byEnd = new Int32Array(calls);
    this.rung = new Int32Array(attempts);
    this.offsetMs = new Float64Array(attempts);
    this.pauseMs = new Float64Array(attempts);
    this.attemptMs = new Float64Array(attempts);
    this.status = new Uint8Array(attempts);
    this.costUsd = new Float64Array(attempts);
    this.filled = new Int32Array(longest);
    this.stepOfCode = new Int32Array(runTable.rows.step.names.size);
    this.rungOfCode = steps.map(({ code, rungs }, step) => {
      const places: number[] = [];
      for (const [place, rung] of rungs.entries()) places[rung.code] = place;
      this.stepOfCode[code] = step;
      return places;
    });
    const path = new CriticalPath(timeline.calls, longest);
    for (let i = 0; i < counted.length; i++) this.add(counted[i], timeline, path);
    if (included.length === counted.length) return;
    for (const source of included) if (!(runTable.latencyMs[source] >= 0)) this.add(source, timeline, path);
  }

  private add(source: number, timeline: Timeline, path: CriticalPath): void {
    const { runTable } = this;
    const first = this.callCount;
    timeline.load(source);
    const scale = runTable.layout[source] === CallLayout.Assumed ? squeezeOf(runTable, source) : 1;
    this.addCalls(timeline, scale);
    this.addAttempts(timeline, first, scale);
    if (runTable.outcome[source] === RunOutcome.Loose) {
      for (let call = first; call < this.callCount; call++) this.closeRun(call + 1, Number.NaN);
      return;
    }
    this.scale[this.runCount] = scale;
    if (runTable.layout[source] === CallLayout.Overlapping) {
      path.link();
      this.isOverlapping[this.runCount] = 1;
      this.followed.set(path.followed.subarray(0, timeline.calls.count), first);
      this.byEnd.set(path.byEnd.subarray(0, timeline.calls.count), first);
    }
    this.closeRun(this.callCount, runTable.latencyMs[source]);
  }

  private addCalls({ calls: spans, firstCall }: Timeline, scale: number): void {
    const { step, status, kind, firstAttempt } = this.runTable.calls;
    for (let i = 0; i < spans.count; i++) {
      const source = firstCall + i;
      const call = this.callCount++;
      this.step[call] = this.stepOfCode[step[source]];
      this.startMs[call] = spans.startMs[i] / scale || 0;
      this.callMs[call] = (spans.endMs[i] - spans.startMs[i]) / scale || 0;
      this.firstAttempt[call + 1] = this.firstAttempt[call] + firstAttempt[source + 1] - firstAttempt[source];
      this.filled[i] = this.firstAttempt[call];
      if (isAnswer(status[source])) this.isAnswered[call] = 1;
      if (kind[source] === Kind.Queue) continue;
      this.requests++;
      this.answers += this.isAnswered[call];
    }
  }

  private addAttempts({ calls, attempts }: Timeline, firstCall: number, scale: number): void {
    const { provider, latencyMs, status, costUsd } = this.runTable.rows;
    const { attemptsMs } = this;
    for (let i = 0; i < attempts.count; i++) {
      const row = attempts.row[i];
      const call = attempts.call[i];
      const at = this.filled[call]++;
      this.rung[at] = provider === null ? 0 : this.rungOfCode[this.step[firstCall + call]][provider.codes[row]];
      this.offsetMs[at] = (attempts.startMs[i] - calls.startMs[call]) / scale || 0;
      this.attemptMs[at] =
        latencyMs[row] >= 0 ? latencyMs[row] : (attempts.endMs[i] - attempts.startMs[i]) / scale || 0;
      this.pauseMs[at] = this.offsetMs[at] - attemptsMs[firstCall + call];
      attemptsMs[firstCall + call] = Math.max(attemptsMs[firstCall + call], this.offsetMs[at] + this.attemptMs[at]);
      this.status[at] = status[row];
      if (costUsd !== null && costUsd[row] > 0) this.costUsd[at] = costUsd[row];
    }
  }

  private closeRun(toCall: number, latencyMs: number): void {
    const run = this.runCount++;
    const from = this.firstCall[run];
    this.firstCall[run + 1] = toCall;
    this.runMs[run] = latencyMs;
    for (let call = from; call < toCall; call++) {
      this.run[call] = run;
      this.busyUntilMs[run] = Math.max(this.busyUntilMs[run], this.startMs[call] + this.callMs[call]);
      if (this.isOverlapping[run] === 0) this.followed[call] = this.byEnd[call] = call - from;
    }
  }

  /** The call that ended last before this one began; -1 if none had. */
  predecessorOf(call: number): number {
    const first = this.firstCall[this.run[call]];
    return this.followed[call] === 0 ? -1 : first + this.byEnd[first + this.followed[call] - 1];
  }
}

function sizesOf(
  { firstCall, calls: { firstAttempt }, outcome }: RunTable,
  included: Int32Array,
): Record<'runs' | 'calls' | 'attempts' | 'longest', number> {
  let [runs, calls, attempts, longest] = [0, 0, 0, 0];
  for (let i = 0; i < included.length; i++) {
    const from = firstCall[included[i]];
    const to = firstCall[included[i] + 1];
    runs += outcome[included[i]] === RunOutcome.Loose ? to - from : 1;
    calls += to - from;
    attempts += firstAttempt[to] - firstAttempt[from];
    longest = Math.max(longest, to - from);
  }
  return { runs, calls, attempts, longest };
}

/** The factor by which `Timeline` shrank an untimed run's calls. Timeouts act on their real lengths. */
function squeezeOf({ firstCall, calls, latencyMs }: RunTable, run: number): number {
  let sumMs = 0;
  for (let call = firstCall[run]; call < firstCall[run + 1]; call++) sumMs += calls.latencyMs[call] || 0;
  return sumMs > latencyMs[run] + 0.001 ? latencyMs[run] / sumMs : 1;
}
