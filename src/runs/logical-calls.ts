import { type CallTable, isAnswer, Status } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import type { LogicalCalls } from '../core/run-table.js';
import { Ladders, NONE, type RunTiming } from './ladders.js';
import type { Groups } from './ordering.js';
import { AttemptReleaser, holdsAttempts } from './rows/held-attempts.js';

/** Fills the table of logical calls, run by run. */
export class CallBuilder {
  readonly calls: LogicalCalls;
  private readonly ladders: Ladders;
  private readonly releaser: AttemptReleaser;

  constructor(
    private readonly rows: CallTable,
    /** The rows of the run at hand, in order of start. */
    private readonly members: Int32Array,
    runs: Groups,
  ) {
    const { count } = rows;
    this.ladders = new Ladders(rows, members, runs);
    this.releaser = new AttemptReleaser(rows);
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
    const { ladders, rows, members } = this;
    ladders.link(count, timing);
    for (let i = 0; i < count; i++) {
      if (ladders.previous[i] !== NONE) continue;
      const row = members[i];
      const isSingle = ladders.next[i] === NONE && isAnswer(rows.status[row]) && !holdsAttempts(rows, row);
      if (isSingle && rows.latencyMs[row] >= 0) this.addSingle(row);
      else this.addCall(i, timing.isTimed);
    }
  }

  /** The same where every row is known to be a call of its own that answered, as in most runs. */
  addSingles(count: number): void {
    for (let i = 0; i < count; i++) this.addSingle(this.members[i]);
  }

  private addSingle(row: number): void {
    const { calls, rows } = this;
    const call = calls.count++;
    const attempt = calls.firstAttempt[call];
    calls.attemptRows[attempt] = row;
    calls.firstAttempt[call + 1] = attempt + 1;
    calls.step[call] = rows.step.codes[row];
    calls.kind[call] = rows.kind[row];
    calls.status[call] = Status.Ok;
    calls.latencyMs[call] = rows.latencyMs[row];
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
        const { attempts, answerOffsetMs } = this.releaser.release(row);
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
