import type { FlowRuns } from '../../analysis/flows.js';
import type { MeasuredRung } from '../../analysis/rungs.js';
import { isAnswer, Kind, Mark, Status } from '../../core/call-table.js';
import { CallLayout, RunOutcome, type RunTable } from '../../core/run-table.js';
import { CriticalPath } from '../../runs/critical-path.js';
import type { Timeline } from '../../runs/timeline.js';

/** Clocks round, so an attempt began beside another only if they overlap by more than this. */
const OVERLAP_MS = 1;
/** Runs without a date lie this far apart, in the order of the ledger. */
const UNDATED_RUN_MS = 1e9;

/** A step's code in the call table, and its rungs. The replay table knows both by their place in such lists. */
interface StepCodes {
  code: number;
  rungs: readonly Pick<MeasuredRung, 'code'>[];
}

/**
 * One flow's runs as flat columns, laid out for replay. The runs in the percentiles come first, in order of
 * time. A call without a run id is a run of its own, with no latency.
 */
export class ReplayTable {
  runCount = 0;
  readonly countedRuns: number;
  readonly hasTokens: boolean;
  /** By run. */
  readonly sourceRun: Int32Array;
  readonly firstCall: Int32Array;
  readonly runMs: Float64Array;
  readonly isOverlapping: Uint8Array;
  /** When its last call ended. */
  readonly busyUntilMs: Float64Array;
  /** Below 1 where untimed calls add up to more than their run took. */
  readonly scale: Float64Array;

  callCount = 0;
  /** By call. */
  readonly sourceCall: Int32Array;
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
  totalUsd = 0;

  /** By attempt. */
  readonly row: Int32Array;
  readonly rung: Int32Array;
  /** From its call's start. */
  readonly offsetMs: Float64Array;
  /** Since the earlier attempts of its call had all ended. Negative if one was still running. */
  readonly pauseMs: Float64Array;
  readonly attemptMs: Float64Array;
  readonly status: Uint8Array;
  readonly costUsd: Float64Array;

  private readonly runTable: RunTable;
  private readonly isDated: boolean;
  private readonly stepOfCode: number[] = [];
  private readonly rungOfCode: number[][];
  /** By call of the run at hand: where its next attempt goes. */
  private readonly filled: Int32Array;

  constructor({ runs: runTable, counted, included }: FlowRuns, steps: readonly StepCodes[], timeline: Timeline) {
    const { runs, calls, attempts, longest } = sizesOf(runTable, included);
    this.runTable = runTable;
    this.countedRuns = counted.length;
    this.hasTokens = Boolean(runTable.rows.inputTokens ?? runTable.rows.outputTokens);
    // Times that start from zero in each run say nothing of when the runs were.
    this.isDated = runTable.startMs[included[0]] !== runTable.startMs[included[included.length - 1]];
    this.sourceRun = new Int32Array(runs);
    this.sourceCall = new Int32Array(calls);
    this.row = new Int32Array(attempts);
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
    this.rungOfCode = steps.map(({ code, rungs }, step) => {
      const places: number[] = [];
      for (const [place, rung] of rungs.entries()) places[rung.code] = place;
      this.stepOfCode[code] = step;
      return places;
    });
    const path = new CriticalPath(timeline.calls, longest);
    for (const source of this.isDated ? byStart(runTable, counted) : counted) this.add(source, timeline, path);
    if (included.length === counted.length) return;
    for (const source of included) if (!(runTable.latencyMs[source] >= 0)) this.add(source, timeline, path);
  }

  private add(source: number, timeline: Timeline, path: CriticalPath): void {
    const { runTable } = this;
    const first = this.callCount;
    timeline.load(source);
    const scale = runTable.layout[source] === CallLayout.Assumed ? shrinkFactorOf(runTable, source) : 1;
    this.addCalls(timeline, scale);
    this.addAttempts(timeline, first, scale);
    if (runTable.outcome[source] === RunOutcome.Loose) {
      for (let call = first; call < this.callCount; call++) this.closeRun(source, call + 1);
      return;
    }
    this.scale[this.runCount] = scale;
    if (runTable.layout[source] === CallLayout.Overlapping) {
      path.link();
      this.isOverlapping[this.runCount] = 1;
      this.followed.set(path.followed.subarray(0, timeline.calls.count), first);
      this.byEnd.set(path.byEnd.subarray(0, timeline.calls.count), first);
    }
    this.closeRun(source, this.callCount);
  }

  private addCalls({ calls: spans, firstCall }: Timeline, scale: number): void {
    const { step, status, kind, firstAttempt } = this.runTable.calls;
    for (let i = 0; i < spans.count; i++) {
      const source = firstCall + i;
      const call = this.callCount++;
      this.sourceCall[call] = source;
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
      this.row[at] = row;
      this.rung[at] = provider === null ? 0 : this.rungOfCode[this.step[firstCall + call]][provider.codes[row]];
      this.offsetMs[at] = (attempts.startMs[i] - calls.startMs[call]) / scale || 0;
      this.attemptMs[at] =
        latencyMs[row] >= 0 ? latencyMs[row] : (attempts.endMs[i] - attempts.startMs[i]) / scale || 0;
      this.pauseMs[at] = this.offsetMs[at] - attemptsMs[firstCall + call];
      attemptsMs[firstCall + call] = Math.max(attemptsMs[firstCall + call], this.offsetMs[at] + this.attemptMs[at]);
      this.status[at] = status[row];
      if (costUsd !== null && costUsd[row] > 0) this.costUsd[at] = costUsd[row];
      this.totalUsd += this.costUsd[at];
    }
  }

  private closeRun(source: number, toCall: number): void {
    const run = this.runCount++;
    const from = this.firstCall[run];
    this.firstCall[run + 1] = toCall;
    this.sourceRun[run] = source;
    this.runMs[run] = this.runTable.latencyMs[source];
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

  /** What the calls from `from` up to `to`, exclusive, cost. */
  costOf(from: number, to: number): number {
    let usd = 0;
    for (let at = this.firstAttempt[from]; at < this.firstAttempt[to]; at++) usd += this.costUsd[at];
    return usd;
  }

  /** When a call began, on a clock that all runs share. */
  clockMsOf(call: number): number {
    const source = this.sourceRun[this.run[call]];
    const runStartMs = this.isDated ? this.runTable.startMs[source] : Number.NaN;
    return (Number.isNaN(runStartMs) ? this.run[call] * UNDATED_RUN_MS : runStartMs) + this.startMs[call];
  }

  /** The attempt that answered a call, or its last if none did. */
  answerOf(call: number): number {
    let at = this.firstAttempt[call];
    while (at + 1 < this.firstAttempt[call + 1] && !isAnswer(this.status[at])) at++;
    return at;
  }

  firstTokenOf(at: number): number | undefined {
    const ms = this.runTable.rows.ttftMs?.[this.row[at]] ?? -1;
    return ms >= 0 ? Math.min(ms, this.attemptMs[at]) : undefined;
  }

  beganBesideEarlier(at: number): boolean {
    return this.pauseMs[at] < -OVERLAP_MS;
  }

  /** Whether a second attempt on the same rung began while this one was running. */
  isHedged(at: number): boolean {
    return this.beganBesideEarlier(at + 1) && this.rung[at + 1] === this.rung[at];
  }

  isRateLimited(at: number): boolean {
    return (this.runTable.rows.marks[this.row[at]] & Mark.RateLimited) !== 0;
  }

  isRejected(at: number): boolean {
    return (this.runTable.rows.marks[this.row[at]] & Mark.Rejected) !== 0;
  }

  /** From an attempt's start to that of its retry; null if it had none. */
  retriedAfterMs(at: number): number | null {
    const isRetried = this.rung[at + 1] === this.rung[at] && this.offsetMs[at + 1] > this.offsetMs[at];
    return isRetried && !this.isHedged(at) ? this.offsetMs[at + 1] - this.offsetMs[at] : null;
  }

  /**
   * How long after an attempt's start its rung may not be tried again. A rate limit has to be waited out, and an error
   * that gives no reason may be one, with the wait inside it.
   */
  holdMsOf(at: number, rateLimitWaitMs: number): number {
    if (this.status[at] !== Status.Error) return 0;
    const isRateLimited = this.isRateLimited(at);
    if (!isRateLimited && this.runTable.rows.marks[this.row[at]] & Mark.ErrorReason) return 0;
    return this.retriedAfterMs(at) ?? Math.max(this.attemptMs[at], isRateLimited ? rateLimitWaitMs : 0);
  }
}

/** Draws go by a call's place in the table, which must not depend on the order of the ledger's rows. */
function byStart({ startMs }: RunTable, runs: Int32Array): Int32Array {
  const compare = (a: number, b: number): number => (startMs[a] || 0) - (startMs[b] || 0);
  return runs.every((run, i) => i === 0 || compare(runs[i - 1], run) <= 0) ? runs : runs.toSorted(compare);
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
function shrinkFactorOf({ firstCall, calls, latencyMs }: RunTable, run: number): number {
  let sumMs = 0;
  for (let call = firstCall[run]; call < firstCall[run + 1]; call++) sumMs += calls.latencyMs[call] || 0;
  return sumMs > latencyMs[run] + 0.001 ? latencyMs[run] / sumMs : 1;
}
