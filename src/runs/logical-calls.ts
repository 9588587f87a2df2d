import { type CallTable, isAnswer, Status } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import type { LogicalCalls } from '../core/run-table.js';
import { Ladders, NONE, type RunTiming } from './ladders.js';
import type { Groups } from './ordering.js';
import { holdsAttempts, releaseAttempts } from './rows/held-attempts.js';

/** Fills the table of logical calls, run by run. */
export class CallBuilder {
  readonly calls: LogicalCalls;
  private readonly ladders: Ladders;

  constructor(
    private readonly rows: CallTable,
    /** The rows of the run at hand, in order of start. */
    private readonly members: Int32Array,
    runs: Groups,
  ) {
    const { count } = rows;
    this.ladders = new Ladders(rows, members, runs);
    this.calls = {
      count: 0,
      firstAttempt: new Int32Array(count + 1),
      attemptRows: new Int32Array(count),
      step: new Int32Array(count),
      kind: new Uint8Array(count),
      status: new Uint8Array(count),
      latencyMs: new Float64Array(count),
      fallThroughMs: new Float64Array(count),
      awaitedMs: new Float64Array(count),
    };
  }

  /** Adds the calls of one run. */
  add(count: number, timing: RunTiming): void {
    const { ladders } = this;
    ladders.link(count, timing);
    for (let i = 0; i < count; i++) if (ladders.previous[i] === NONE) this.addCall(i, timing.isTimed);
  }

  /** The same where every row is known to be a call of its own that answered, as in most runs. */
  addSingles(count: number): void {
    const { calls, rows, members } = this;
    const { firstAttempt, attemptRows, step, kind, status, latencyMs } = calls;
    const first = calls.count;
    const attempt = firstAttempt[first];
    for (let i = 0; i < count; i++) {
      const row = members[i];
      attemptRows[attempt + i] = row;
      firstAttempt[first + i + 1] = attempt + i + 1;
      step[first + i] = rows.step.codes[row];
      kind[first + i] = rows.kind[row];
      status[first + i] = Status.Ok;
      latencyMs[first + i] = rows.latencyMs[row];
    }
    calls.count += count;
  }

  /** Adds the call whose first attempt stands at `first`. Its attempts lie at their own times, or else back to back. */
  private addCall(first: number, isTimed: boolean): void {
    const { calls, rows, members } = this;
    const startsMs = isTimed ? rows.startMs : null;
    const call = calls.count++;
    let attempt = calls.firstAttempt[call];
    let status: Status = Status.Miss;
    let lengthMs = 0;
    let fallThroughMs = 0;
    let isMeasured = false;
    calls.step[call] = rows.step.codes[members[first]];
    calls.kind[call] = rows.kind[members[first]];
    for (let i = first; i !== NONE; i = this.ladders.next[i]) {
      const row = members[i];
      let offsetMs = startsMs === null ? lengthMs : startsMs[row] - startsMs[members[first]];
      lengthMs = Math.max(lengthMs, offsetMs + (rows.latencyMs[row] || 0));
      isMeasured ||= rows.latencyMs[row] >= 0;
      if (holdsAttempts(rows, row)) {
        const { attempts, answerOffsetMs } = releaseAttempts(rows, row);
        for (const held of attempts) calls.attemptRows[attempt++] = held;
        offsetMs += answerOffsetMs;
      } else calls.attemptRows[attempt++] = row;
      if (status === Status.Ok) continue;
      status = isAnswer(rows.status[row]) ? Status.Ok : rows.status[row];
      fallThroughMs = offsetMs;
    }
    calls.firstAttempt[call + 1] = attempt;
    calls.status[call] = status;
    calls.latencyMs[call] = isMeasured ? roundMs(lengthMs) : Number.NaN;
    if (fallThroughMs > 0) calls.fallThroughMs[call] = roundMs(fallThroughMs);
  }
}
