import { type CallTable, isFailure, Kind, Status } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import type { LogicalCalls } from '../core/run-table.js';
import { follows } from './critical-path.js';

const NONE = -1;
/** How many rows back an unanswered attempt is looked for. */
const LOOK_BACK = 256;
/** Without run ids, an attempt this long after the last belongs to someone else's call. */
const LOOSE_GAP_MS = 10_000;

/** What is known of the times in the run at hand. */
export interface Setting {
  /** The rows' times can show overlap. */
  isTimed: boolean;
  /** The rows have no run, so unrelated calls lie among them. */
  isLoose: boolean;
}

/** Joins attempts into logical calls, run by run. */
export class CallBuilder {
  readonly calls: LogicalCalls;
  /** By position among the run's rows: the attempt before and the attempt after, in the same call. */
  private readonly previous: Int32Array;
  private readonly next: Int32Array;
  private readonly lastOfId: Int32Array;
  private readonly runOfId: Int32Array;
  /** By step: the last run in which one of its attempts went unanswered. */
  private readonly runUnanswered: Int32Array;
  private run = 0;

  constructor(
    private readonly rows: CallTable,
    /** The rows of the run at hand. */
    private readonly members: Int32Array,
    private readonly hasHeldAttempts: boolean,
  ) {
    const { count } = rows;
    this.calls = {
      count: 0,
      firstAttempt: new Int32Array(count + 1),
      attemptRows: new Int32Array(count),
      step: new Int32Array(count),
      kind: new Uint8Array(count),
      status: new Uint8Array(count),
      latencyMs: new Float64Array(count),
    };
    this.runUnanswered = new Int32Array(rows.step.names.size);
    this.previous = new Int32Array(members.length);
    this.next = new Int32Array(members.length);
    this.lastOfId = new Int32Array(rows.call?.names.size ?? 0);
    this.runOfId = new Int32Array(rows.call?.names.size ?? 0);
  }

  /** Adds the calls of one run, whose rows stand in `members` in order of start. */
  readonly add = (count: number, setting: Setting): void => {
    const { members, previous, next, runUnanswered } = this;
    const { status, call } = this.rows;
    const steps = this.rows.step.codes;
    const run = ++this.run;
    for (let i = 0; i < count; i++) {
      const row = members[i];
      let earlier = -1;
      if (call !== null && call.codes[row] !== 0) earlier = this.earlierWithId(call.codes[row], i);
      else if (runUnanswered[steps[row]] === run) earlier = this.earlierUnanswered(i, setting);
      previous[i] = earlier;
      next[i] = -1;
      if (earlier >= 0) next[earlier] = i;
      if (status[row] > Status.Ok) runUnanswered[steps[row]] = run;
    }
    this.addCalls(count);
  };

  /** The same where every row is known to be a call of its own that answered, as in most runs. */
  readonly addSingles = (count: number): void => {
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
  };

  private earlierWithId(id: number, i: number): number {
    const earlier = this.runOfId[id] === this.run ? this.lastOfId[id] : NONE;
    this.runOfId[id] = this.run;
    this.lastOfId[id] = i;
    return earlier;
  }

  /** The unanswered attempt that the row at `i` goes on from, if nothing else ran between the two. */
  private readonly earlierUnanswered = (i: number, { isTimed, isLoose }: Setting): number => {
    const { step, startMs, latencyMs, kind } = this.rows;
    const { members } = this;
    const row = members[i];
    if (kind[row] === Kind.Queue || this.holdsAttempts(row)) return NONE;
    let found = NONE;
    let foundEndMs = Number.NEGATIVE_INFINITY;
    let betweenFromMs = Number.NEGATIVE_INFINITY;
    for (let j = i - 1; j >= 0 && j >= i - LOOK_BACK; j--) {
      const other = members[j];
      const isSameStep = step.codes[other] === step.codes[row];
      if (!isSameStep && (isLoose || kind[other] === Kind.Queue)) continue;
      const endMs = startMs === null ? 0 : startMs[other] + (latencyMs[other] || 0);
      if (isLoose && startMs !== null && startMs[row] - endMs > LOOSE_GAP_MS + (isTimed ? 0 : latencyMs[row])) break;
      if (!isTimed || startMs === null) return isSameStep && this.goesOn(j, row) ? j : NONE;
      if (!follows(startMs[row], startMs[other], endMs)) continue;
      // Among parallel ladders the attempt that ended last is the one that this goes on from.
      if (follows(betweenFromMs, startMs[other], endMs)) {
        if (j < i - 8) break;
      } else if (isSameStep && endMs > foundEndMs && this.goesOn(j, row)) {
        found = j;
        foundEndMs = endMs;
      }
      betweenFromMs = Math.max(betweenFromMs, startMs[other]);
    }
    return found;
  };

  /** A provider not yet tried follows any attempt without an answer; the same provider follows only a failure. */
  private goesOn(j: number, row: number): boolean {
    const { status, provider, call } = this.rows;
    const { members } = this;
    const earlier = members[j];
    const isOpen = status[earlier] === Status.Miss || isFailure(status[earlier]);
    if (!isOpen || this.next[j] !== NONE || this.holdsAttempts(earlier) || call?.codes[earlier]) return false;
    if (provider === null || provider.codes[earlier] === provider.codes[row]) return isFailure(status[earlier]);
    for (let at = j, seen = 0; at !== NONE && seen < LOOK_BACK; at = this.previous[at], seen++) {
      if (provider.codes[members[at]] === provider.codes[row]) return false;
    }
    return true;
  }

  private holdsAttempts(row: number): boolean {
    return row + 1 < this.rows.count && this.rows.kind[row + 1] === Kind.Attempt;
  }

  private readonly addCalls = (count: number): void => {
    const { calls, rows, members, previous, next, hasHeldAttempts } = this;
    const { firstAttempt, attemptRows } = calls;
    const { latencyMs: rowMs, status: rowStatus } = rows;
    let call = calls.count;
    let attempt = firstAttempt[call];
    for (let first = 0; first < count; first++) {
      if (previous[first] >= 0) continue;
      let latencyMs = rowMs[members[first]];
      let status: number = Status.Miss;
      for (let i = first; i >= 0; i = next[i]) {
        const row = members[i];
        if (!hasHeldAttempts || !this.holdsAttempts(row)) attemptRows[attempt++] = row;
        else for (let held = row; this.holdsAttempts(held); ) attemptRows[attempt++] = ++held;
        if (i !== first && rowMs[row] >= 0) latencyMs = roundMs((latencyMs || 0) + rowMs[row]);
        if (status !== Status.Ok) status = rowStatus[row] || Status.Ok;
      }
      calls.step[call] = rows.step.codes[members[first]];
      calls.kind[call] = rows.kind[members[first]];
      calls.status[call] = status;
      calls.latencyMs[call] = latencyMs;
      firstAttempt[++call] = attempt;
    }
    calls.count = call;
  };
}
