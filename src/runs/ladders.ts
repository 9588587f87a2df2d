import { type CallTable, isFailure, Kind, Status } from '../core/call-table.js';
import { follows } from './critical-path.js';
import { holdsAttempts } from './rows/held-attempts.js';

export const NONE = -1;
/** How many rows back an unanswered attempt is looked for. */
const LOOK_BACK = 256;
/** The search ends once this many rows lie behind a call that ran wholly in between. */
const LOOK_PAST = 8;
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
  private run = 0;

  constructor(
    private readonly rows: CallTable,
    private readonly members: Int32Array,
  ) {
    this.previous = new Int32Array(members.length);
    this.next = new Int32Array(members.length);
    this.lastOfId = new Int32Array(rows.call?.names.size ?? 0);
    this.runOfId = new Int32Array(rows.call?.names.size ?? 0);
    this.runUnanswered = new Int32Array(rows.step.names.size);
  }

  /** Links the attempts of one run, whose rows stand in `members` in order of start. */
  link(count: number, timing: RunTiming): void {
    const { members, previous, next, runUnanswered } = this;
    const { status, call } = this.rows;
    const steps = this.rows.step.codes;
    const run = ++this.run;
    for (let i = 0; i < count; i++) {
      const row = members[i];
      let earlier = NONE;
      if (call !== null && call.codes[row] !== 0) earlier = this.earlierWithId(call.codes[row], i);
      else if (runUnanswered[steps[row]] === run) earlier = this.earlierUnanswered(i, timing);
      previous[i] = earlier;
      next[i] = NONE;
      if (earlier !== NONE) next[earlier] = i;
      if (status[row] > Status.Ok) runUnanswered[steps[row]] = run;
    }
  }

  private earlierWithId(id: number, i: number): number {
    const earlier = this.runOfId[id] === this.run ? this.lastOfId[id] : NONE;
    this.runOfId[id] = this.run;
    this.lastOfId[id] = i;
    return earlier;
  }

  /** The unanswered attempt that the row at `i` goes on from, if nothing else ran between the two. */
  private earlierUnanswered(i: number, { isTimed, isLoose }: RunTiming): number {
    const { step, startMs, latencyMs, kind } = this.rows;
    const { members } = this;
    const row = members[i];
    if (kind[row] === Kind.Queue || holdsAttempts(this.rows, row)) return NONE;
    let found = NONE;
    let foundEndMs = Number.NEGATIVE_INFINITY;
    let betweenFromMs = Number.NEGATIVE_INFINITY;
    for (let j = i - 1; j >= 0 && j >= i - LOOK_BACK; j--) {
      const other = members[j];
      const isSameStep = step.codes[other] === step.codes[row];
      if (!isSameStep && (isLoose || kind[other] === Kind.Queue)) continue;
      if (startMs === null) return isSameStep && this.goesOn(j, row) ? j : NONE;
      const endMs = startMs[other] + (latencyMs[other] || 0);
      if (isLoose && startMs[row] - endMs > LOOSE_GAP_MS + (isTimed ? 0 : latencyMs[row])) break;
      if (!isTimed) return isSameStep && this.goesOn(j, row) ? j : NONE;
      if (!follows(startMs[row], startMs[other], endMs)) continue;
      // Among parallel ladders the attempt that ended last is the one that this goes on from.
      if (follows(betweenFromMs, startMs[other], endMs)) {
        if (j < i - LOOK_PAST) break;
      } else if (isSameStep && endMs > foundEndMs && this.goesOn(j, row)) {
        found = j;
        foundEndMs = endMs;
      }
      betweenFromMs = Math.max(betweenFromMs, startMs[other]);
    }
    return found;
  }

  /** A provider not yet tried follows any attempt without an answer; the same provider follows only a failure. */
  private goesOn(j: number, row: number): boolean {
    const { status, provider, call } = this.rows;
    const { members } = this;
    const earlier = members[j];
    const isOpen = status[earlier] === Status.Miss || isFailure(status[earlier]);
    if (!isOpen || this.next[j] !== NONE || holdsAttempts(this.rows, earlier) || call?.codes[earlier]) return false;
    if (provider === null || provider.codes[earlier] === provider.codes[row]) return isFailure(status[earlier]);
    for (let at = j, seen = 0; at !== NONE && seen < LOOK_BACK; at = this.previous[at], seen++) {
      if (provider.codes[members[at]] === provider.codes[row]) return false;
    }
    return true;
  }
}
