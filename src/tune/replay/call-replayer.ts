import { isAnswer, isFailure, Status } from '../../core/call-table.js';
import { backoffBeforeMs, type Ending, isRetried, longestSilenceMs } from '../../design/ladder-rules.js';
import { type PlayedAttempt, playTry, type Reply } from '../../design/play-call.js';
import type { RecordedFlow } from './recorded-flow.js';
import type { ReplayTable } from './replay-table.js';
import { type Assumption, Replies } from './replies.js';
import type { RungPlan, StepPlan } from './step-plan.js';

const NONE = -1;
const NEVER: Reply = { ending: 'timeout', ms: Infinity };

/** A call's stay on one rung, which goes by the recorded attempts from `next` up to `end`. */
interface Visit {
  rung: RungPlan;
  next: number;
  end: number;
  /** When the first of them began, within the call. */
  firstMs: number;
  isBiased: boolean;
  /** How many further attempts it has borrowed. */
  draws: number;
}

/** Takes calls down their step's changed ladder. What a call recorded is kept; only what it never tried is borrowed. */
export class CallReplayer {
  /** Of the last call replayed. */
  ms = 0;
  costUsd = 0;
  /** Without those on a rung that has a fallback, which is taken to be free where nothing has a price. */
  attempts = 0;
  isAnswered = false;
  /** When the attempt that answered first gave something. */
  firstOutputMs = 0;

  private readonly table: ReplayTable;
  private readonly replies: Replies;
  private readonly remaining: RungPlan[];
  /** By rung: a reply within this time meets no new limit. -1 for a rung that has lost its place. */
  private readonly inTimeMs: number[];
  /** The same, and -1 also for a rung whose replies take another time. */
  private readonly untouchedMs: number[];
  private call = 0;
  private lastPlayed = NONE;
  /** The rung at hand may not be tried again before this. */
  private heldUntilMs = 0;
  /** Whether the call got a reply that the ledger does not have, so that its later attempts would not have been made. */
  private hasLeftRecord = false;
  /** Whether the call now starts on a rung that it never tried. */
  private isDiverted = false;

  constructor(
    private readonly recorded: RecordedFlow,
    private readonly plan: StepPlan,
    assumption: Assumption,
  ) {
    this.table = recorded.table;
    this.replies = new Replies(recorded, assumption);
    this.remaining = plan.remaining();
    this.inTimeMs = plan.rungs.map((rung) => {
      const isMoved = rung.isSkipped || (plan.order !== null && rung !== this.remaining[0]);
      return isMoved ? -1 : Math.min(longestSilenceMs(rung), rung.hedgeMs ?? Infinity);
    });
    this.untouchedMs = plan.rungs.map((rung, i) =>
      rung.timeFactor !== 1 || rung.changesTokens ? -1 : this.inTimeMs[i],
    );
  }

  /** Whether the changes leave a call as it was. Most calls are a quick answer, perhaps after quick misses. */
  keeps(call: number): boolean {
    const { firstAttempt, isAnswered, attemptMs, rung, status } = this.table;
    const last = firstAttempt[call + 1] - 1;
    for (let at = firstAttempt[call]; at < last; at++) {
      const isPassedOn = status[at] === Status.Miss && rung[at] !== rung[at + 1];
      if (!isPassedOn || attemptMs[at] > this.untouchedMs[rung[at]]) return false;
    }
    return isAnswered[call] === 1 && attemptMs[last] <= this.untouchedMs[rung[last]];
  }

  replay(call: number): void {
    const { table } = this;
    const from = table.firstAttempt[call];
    const to = table.firstAttempt[call + 1];
    this.call = call;
    this.ms = this.costUsd = this.attempts = 0;
    this.isAnswered = this.hasLeftRecord = this.isDiverted = false;
    this.lastPlayed = NONE;
    if (!this.answersAtOnce(from, to)) {
      if (this.plan.order) this.inNewOrder(from, to);
      else this.inRecordedOrder(from, to);
    }
    this.ms = Math.max(0, this.ms + table.callMs[call] - table.attemptsMs[call]);
    const walkMs = Math.max(table.callMs[call], this.plan.step.walkTimeoutMs);
    if (this.ms > walkMs) {
      this.ms = walkMs;
      this.isAnswered = false;
    }
    if (!this.isAnswered) this.firstOutputMs = this.ms;
  }

  /** Settles a call that was one answer, if it still is one and meets no limit. No ladder needs to be walked for that. */
  private answersAtOnce(from: number, to: number): boolean {
    const { table, call } = this;
    const rung = table.rung[from];
    if (to > from + 1 || table.isAnswered[call] === 0 || this.inTimeMs[rung] < 0) return false;
    const { ending, ms, firstTokenMs = ms, costUsd } = this.replies.of(from, call, this.plan.rungs[rung], false);
    if (ending !== 'answer' || ms > this.inTimeMs[rung]) return false;
    this.ms = ms;
    this.firstOutputMs = firstTokenMs;
    this.costUsd = costUsd;
    this.attempts = Number(!this.plan.step.rungs[rung].hasFallback);
    this.isAnswered = true;
    return true;
  }

  private inNewOrder(from: number, to: number): void {
    const visits = this.visitsIn(from, to);
    for (const rung of this.remaining) {
      if (this.isAnswered) return;
      const at = visits.get(rung.recorded.index);
      if (at === undefined) this.borrowVisit(rung);
      else this.visit(at, to, false);
    }
  }

  private inRecordedOrder(from: number, to: number): void {
    const { table, remaining } = this;
    const { rungs, step } = this.plan;
    for (let at = from; at < to && !(this.isAnswered && this.hasLeftRecord); ) {
      at = rungs[table.rung[at]].isSkipped ? at + 1 : this.visit(at, to, false);
    }
    const last = rungs[table.rung[to - 1]];
    // A call that gave up, with rungs to spare, would give up again.
    if (this.isAnswered || (table.isAnswered[this.call] === 0 && !last.isSkipped)) return;
    const isUntried = this.lastPlayed === NONE;
    if (!isUntried && !last.recorded.isInLadder) return;
    // A call that began at a skipped rung goes on below it, and starts from the top if nothing is there.
    const isBottom = isUntried && remaining[remaining.length - 1].recorded.index < last.recorded.index;
    const visits = this.visitsIn(from, to);
    for (const { index } of isUntried ? step.rungs : step.ladder) {
      const isOpen = (isBottom || index > last.recorded.index) && !rungs[index].isSkipped;
      if (isOpen && !visits.has(index)) this.borrowVisit(rungs[index]);
      if (this.isAnswered) return;
    }
  }

  /** By rung: the first of some attempts on it. */
  private visitsIn(from: number, to: number): Map<number, number> {
    const visits = new Map<number, number>();
    for (let at = to - 1; at >= from; at--) visits.set(this.table.rung[at], at);
    return visits;
  }

  private borrowVisit(rung: RungPlan): void {
    const { table, call } = this;
    const pool = this.recorded.poolOf(this.plan.step);
    const hasMissed = table.status
      .subarray(table.firstAttempt[call], table.firstAttempt[call + 1])
      .includes(Status.Miss);
    const visit = pool.drawAlike(rung.recorded.index, call, hasMissed);
    if (visit === NONE) return;
    this.isDiverted ||= this.lastPlayed === NONE;
    const isBiased = this.isDiverted && !hasMissed && pool.isAfterMiss[visit] === 1;
    rung.borrowedVisits++;
    rung.biasedVisits += Number(isBiased);
    this.visit(pool.attempt[visit], table.firstAttempt[pool.call[visit] + 1], isBiased);
  }

  /** Plays the attempts on one rung that start at `from`, with any retries that the changes add. Gives the attempt after them. */
  private visit(from: number, to: number, isBiased: boolean): number {
    const { table } = this;
    const rung = this.plan.rungs[table.rung[from]];
    let end = from;
    while (end < to && table.rung[end] === table.rung[from]) end++;
    const visit = {
      rung,
      next: from + 1,
      end,
      firstMs: this.isOwn(from) ? table.offsetMs[from] : this.ms,
      isBiased,
      draws: 0,
    };
    this.hasLeftRecord = false;
    let ending = this.play(from, this.startOf(from, false), visit);
    let retries = 0;
    while (visit.next < end && !this.hasLeftRecord) {
      const at = visit.next++;
      const isRetry = !table.isHedged(at - 1);
      if (isRetry && rung.retries !== undefined && !isRetried(ending, rung, retries)) return end;
      retries += Number(isRetry);
      ending = this.play(at, Math.max(this.startOf(at, true), isRetry ? this.heldUntilMs : 0), visit);
    }
    // A call that gave up on the rung would do so again, unless its retries are changed.
    if (ending === 'miss' || this.isAnswered || (rung.retries === undefined && isFailure(table.status[end - 1])))
      return end;
    // An error that outlasted its recorded retries is taken to last, and so is the refusal of a request.
    const isLasting = (retries > 0 || table.isRejected(end - 1)) && table.status[end - 1] === Status.Error;
    for (const { limits } = rung; isRetried(ending, limits, retries); ) {
      const startMs = Math.max(this.ms + backoffBeforeMs(limits, ++retries), this.heldUntilMs);
      const at = isLasting ? end - 1 : this.borrowAttempt(visit, startMs);
      ending = this.play(at, startMs, visit);
      this.hasLeftRecord = true;
    }
    return end;
  }

  private borrowAttempt(visit: Visit, startMs: number): number {
    const pool = this.recorded.poolOf(this.plan.step);
    const near = pool.drawNear(visit.rung.recorded.index, this.call, visit.firstMs, startMs, visit.draws++);
    visit.rung.secondAttempts++;
    return near === NONE ? visit.end - 1 : pool.attempt[near];
  }

  private isOwn(at: number): boolean {
    return at >= this.table.firstAttempt[this.call] && at < this.table.firstAttempt[this.call + 1];
  }

  private startOf(at: number, isRepeat: boolean): number {
    const { table } = this;
    if (this.lastPlayed === NONE) return 0;
    const isOwn = this.isOwn(at) && this.isOwn(at - 1);
    if (!isRepeat && !(isOwn && this.lastPlayed === at - 1)) return this.ms + this.plan.step.handOverMs;
    // An attempt that began beside another starts when it did, or when the one before it is given up.
    return table.beganBesideEarlier(at) && isOwn ? Math.min(this.ms, table.offsetMs[at]) : this.ms + table.pauseMs[at];
  }

  /** Plays one attempt under the rung's new limits, with its hedge if it gets one. */
  private play(at: number, startMs: number, visit: Visit): Ending {
    const { table } = this;
    const { rung } = visit;
    const holdMs = table.holdMsOf(at, rung.recorded.rateLimitWaitMs);
    const isRehedged = rung.hedgeMs !== undefined && table.isHedged(at);
    if (isRehedged && at + 1 === visit.next) visit.next++;
    const hasTwin = isRehedged && table.status[at + 1] !== Status.Cancelled;
    const nextReply = (_: number, isHedge: boolean): Reply => {
      if (isHedge)
        return this.reply(hasTwin ? at + 1 : this.borrowAttempt(visit, startMs + (rung.hedgeMs ?? 0)), visit);
      const reply = this.reply(at, visit);
      // The loser of a recorded pair never showed when it would have answered.
      return hasTwin && table.status[at] === Status.Cancelled ? NEVER : reply;
    };
    const played: PlayedAttempt[] = [];
    const limits = holdMs > 0 ? { timeoutMs: rung.timeoutMs, firstTokenTimeoutMs: rung.firstTokenTimeoutMs } : rung;
    const { ending, endMs, firstTokenAtMs, isHedge } = playTry(limits, 0, nextReply, startMs, Infinity, played);
    this.ms = Math.max(this.ms, endMs);
    this.heldUntilMs = startMs + holdMs;
    this.lastPlayed = at;
    if (ending === 'error' || ending === 'timeout') return ending;
    if (isHedge || isFailure(table.status[at])) this.hasLeftRecord = true;
    if (ending === 'answer') {
      this.isAnswered = true;
      this.firstOutputMs = firstTokenAtMs ?? endMs;
    }
    return ending;
  }

  /** A provider bills an attempt whether or not anyone waits for it. */
  private reply(at: number, { rung, end, isBiased }: Visit): Reply {
    const { status } = this.table;
    const reply = this.replies.of(at, this.call, rung, isBiased);
    this.costUsd += reply.costUsd;
    this.attempts += Number(!rung.recorded.hasFallback);
    // Whether a rung has the answer depends on the request, so a second attempt finds what the first did.
    const hasReplied = reply.ending === 'answer' || reply.ending === 'miss';
    if (hasReplied && !this.isOwn(at) && this.isOwn(end - 1)) {
      if (status[end - 1] === Status.Miss) reply.ending = 'miss';
      if (isAnswer(status[end - 1])) reply.ending = 'answer';
    }
    return reply;
  }
}
