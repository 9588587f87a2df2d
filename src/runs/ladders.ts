import { type CallTable, isAnswer, isFailure, Kind, Mark, Status } from '../core/call-table.js';
import { follows } from './critical-path.js';
import type { Groups } from './ordering.js';
import { holdsAttempts } from './rows/held-attempts.js';
import { endOf, startOf } from './rows/timestamps.js';
import { StandIns } from './stand-ins.js';

export const NONE = -1;
/** How many rows back an unanswered attempt is looked for. */
const LOOK_BACK = 256;
/** The search ends once this many rows lie behind a call that ran wholly in between. */
const LOOK_PAST = 8;
/** A call that is cancelled this soon after another one answers lost a race to it. */
export const RACE_MS = 50;
/** Without run ids, rows this far apart have nothing to do with each other. */
export const LOOSE_GAP_MS = 10_000;

/** What is known of the rows of the run at hand. */
export interface RunTiming {
  /** Their times can show overlap. */
  isTimed: boolean;
  /** They have no run id, so unrelated calls lie among them. */
  isLoose: boolean;
}

/** Finds which rows of a run are attempts of one call. It holds one run at a time. */
export class Ladders {
  /** By position among the run's rows: the attempt before and the attempt after in the same call, or `NONE`. */
  readonly previous: Int32Array;
  readonly next: Int32Array;
  /** By call id: the position of its last attempt so far, and the run for which that holds. */
  private readonly lastOfId: Int32Array;
  private readonly runOfId: Int32Array;
  /** By step: the last run in which one of its attempts went unanswered. */
  private readonly runUnanswered: Int32Array;
  /** By position: whether the attempt, or one before it in its call, answered. */
  private readonly isAnswered: Uint8Array;
  private readonly standIns: StandIns;
  private run = 0;

  constructor(
    private readonly rows: CallTable,
    private readonly members: Int32Array,
    runs: Groups,
  ) {
    this.isAnswered = new Uint8Array(members.length);
    this.standIns = new StandIns(rows, runs);
    this.previous = new Int32Array(members.length);
    this.next = new Int32Array(members.length);
    this.lastOfId = new Int32Array(rows.call?.names.size ?? 0);
    this.runOfId = new Int32Array(rows.call?.names.size ?? 0);
    this.runUnanswered = new Int32Array(rows.step.names.size);
  }

  /** Links the attempts of one run, whose rows stand in `members` in order of start. */
  link(count: number, timing: RunTiming): void {
    const { members, previous, next, runUnanswered, isAnswered } = this;
    const { status, kind, call } = this.rows;
    const steps = this.rows.step.codes;
    const run = ++this.run;
    let hasFailedModel = false;
    let hasCancelled = false;
    for (let i = 0; i < count; i++) {
      const row = members[i];
      hasCancelled ||= status[row] === Status.Cancelled;
      let earlier = NONE;
      if (call !== null && call.codes[row] !== 0) earlier = this.earlierWithId(call.codes[row], i);
      else if (kind[row] !== Kind.Queue && !holdsAttempts(this.rows, row)) {
        if (hasCancelled && timing.isTimed && !timing.isLoose) earlier = this.earlierRival(i);
        const mayGoOn = runUnanswered[steps[row]] === run || (hasFailedModel && kind[row] === Kind.Model);
        if (earlier === NONE && mayGoOn) earlier = this.earlierUnanswered(i, timing);
      }
      previous[i] = earlier;
      next[i] = NONE;
      isAnswered[i] = Number(isAnswer(status[row]) || (earlier !== NONE && isAnswered[earlier] === 1));
      if (earlier !== NONE) next[earlier] = i;
      if (isAnswer(status[row])) continue;
      runUnanswered[steps[row]] = run;
      hasFailedModel ||= kind[row] === Kind.Model;
    }
  }

  private earlierWithId(id: number, i: number): number {
    const earlier = this.runOfId[id] === this.run ? this.lastOfId[id] : NONE;
    this.runOfId[id] = this.run;
    this.lastOfId[id] = i;
    return earlier;
  }

  /** The attempt that the row at `i` hedges: the two overlap, and one is cancelled as soon as the other gives something. */
  private earlierRival(i: number): number {
    const { rows, members } = this;
    const row = members[i];
    for (let j = i - 1; j >= 0 && j >= i - LOOK_PAST; j--) {
      const other = members[j];
      if (!this.isFree(j) || follows(startOf(rows, row), startOf(rows, other), endOf(rows, other))) continue;
      if (!this.lostTo(row, other) && !this.lostTo(other, row)) continue;
      if (rows.step.codes[other] === rows.step.codes[row] || this.standIns.areUnnamed(row, other)) return j;
    }
    return NONE;
  }

  private lostTo(loser: number, winner: number): boolean {
    const { rows } = this;
    if (rows.status[loser] !== Status.Cancelled || !isAnswer(rows.status[winner])) return false;
    const firstTokenMs = startOf(rows, winner) + (rows.ttftMs?.[winner] ?? Number.NaN);
    return [endOf(rows, winner), firstTokenMs].some((ms) => Math.abs(endOf(rows, loser) - ms) <= RACE_MS);
  }

  /** The unanswered attempt that the row at `i` goes on from. An abort that was followed so was a timeout. */
  private earlierUnanswered(i: number, timing: RunTiming): number {
    const { status, startMs } = this.rows;
    const earlier =
      startMs && timing.isTimed ? this.searchByTime(i, startMs, timing.isLoose) : this.searchInOrder(i, timing.isLoose);
    if (earlier !== NONE && status[this.members[earlier]] === Status.Cancelled) {
      status[this.members[earlier]] = Status.Timeout;
    }
    return earlier;
  }

  /** Without exact times, only the row before can be the earlier attempt. */
  private searchInOrder(i: number, isLoose: boolean): number {
    const { members } = this;
    const { startMs, latencyMs } = this.rows;
    const row = members[i];
    for (let j = i - 1; j >= 0 && j >= i - LOOK_BACK; j--) {
      const other = members[j];
      if (this.isUnrelated(other, row, isLoose)) continue;
      const apartMs = startMs === null ? 0 : startMs[row] - startMs[other] - (latencyMs[other] || 0) - latencyMs[row];
      return (isLoose && apartMs > LOOSE_GAP_MS) || !this.goesOn(j, row) ? NONE : j;
    }
    return NONE;
  }

  /** The earlier attempt is the one that ended last, among those that no other call ran wholly after. */
  private searchByTime(i: number, startMs: Float64Array, isLoose: boolean): number {
    const { members } = this;
    const { latencyMs } = this.rows;
    const row = members[i];
    let found = NONE;
    let foundEndMs = Number.NEGATIVE_INFINITY;
    let betweenFromMs = Number.NEGATIVE_INFINITY;
    for (let j = i - 1; j >= 0 && j >= i - LOOK_BACK; j--) {
      const other = members[j];
      if (this.isUnrelated(other, row, isLoose)) continue;
      const endMs = startMs[other] + (latencyMs[other] || 0);
      if (isLoose && startMs[row] - endMs > LOOSE_GAP_MS) break;
      if (!follows(startMs[row], startMs[other], endMs)) continue;
      if (follows(betweenFromMs, startMs[other], endMs)) {
        if (j < i - LOOK_PAST) break;
      } else if (endMs > foundEndMs && this.goesOn(j, row)) {
        found = j;
        foundEndMs = endMs;
      }
      betweenFromMs = Math.max(betweenFromMs, startMs[other]);
    }
    return found;
  }

  /** A queue wait does not part two attempts, nor does another step among rows that have no run. */
  private isUnrelated(other: number, row: number, isLoose: boolean): boolean {
    const { step, kind } = this.rows;
    return step.codes[other] !== step.codes[row] && (isLoose || kind[other] === Kind.Queue);
  }

  /** Whether the row at `j` is so far the last of a call that the ledger does not mark out by itself. */
  private isFree(j: number): boolean {
    const row = this.members[j];
    return this.next[j] === NONE && !holdsAttempts(this.rows, row) && !this.rows.call?.codes[row];
  }

  /** A provider not yet tried follows any attempt without an answer; the same provider follows only a failure. */
  private goesOn(j: number, row: number): boolean {
    const { status, provider, step, marks } = this.rows;
    const { members } = this;
    const earlier = members[j];
    if (this.isAnswered[j] || !this.isFree(j)) return false;
    const hasFailed = isFailure(status[earlier]) || (marks[earlier] & Mark.Aborted) !== 0;
    if (!hasFailed && status[earlier] !== Status.Miss) return false;
    if (step.codes[earlier] !== step.codes[row] && !(hasFailed && this.standIns.mayReplace(row, earlier))) return false;
    if (provider === null || provider.codes[earlier] === provider.codes[row]) return hasFailed;
    for (let at = j, seen = 0; at !== NONE && seen < LOOK_BACK; at = this.previous[at], seen++) {
      if (provider.codes[members[at]] === provider.codes[row]) return false;
    }
    return true;
  }
}
