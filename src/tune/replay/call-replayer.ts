import { isAnswer, isFailure, Status } from '../../core/call-table.js';
import type { RecordedRung } from './recorded-step.js';
import type { ReplayTable } from './replay-table.js';
import type { StepPlan } from './step-plan.js';
import type { VisitPool } from './visit-pool.js';

const NONE = -1;
/** A timer fires a little early or late, so a timeout this near the recorded one is the same timeout. */
const SAME_TIMEOUT = 1.05;

/** Walks calls down their step's changed ladder. What a call recorded is kept; only what it never tried is borrowed. */
export class CallReplayer {
  /** Of the last call walked. */
  ms = 0;
  costUsd = 0;
  isAnswered = false;
  private readonly remaining: RecordedRung[];
  private call = 0;
  private lastPlayed = NONE;
  private lastStatus: number = Status.Ok;
  /** Whether a borrowed attempt has answered, so that the rest of the record would never have happened. */
  private isOver = false;

  constructor(
    private readonly table: ReplayTable,
    private readonly plan: StepPlan,
    private readonly pool: () => VisitPool,
  ) {
    this.remaining = plan.remaining().map(({ recorded }) => recorded);
  }

  walk(call: number): void {
    const { table } = this;
    const from = table.firstAttempt[call];
    const to = table.firstAttempt[call + 1];
    this.call = call;
    this.ms = this.costUsd = 0;
    this.isAnswered = this.isOver = false;
    this.lastPlayed = NONE;
    if (this.plan.order) this.inNewOrder(from, to);
    else this.inRecordedOrder(from, to);
    this.ms = Math.max(0, this.ms + table.callMs[call] - table.attemptsMs[call]);
  }

  private inNewOrder(from: number, to: number): void {
    const { remaining } = this;
    for (let i = 0; i < remaining.length && !this.isAnswered; i++) {
      const at = this.find(remaining[i].index, from, to);
      if (at === NONE) this.borrow(remaining[i]);
      else this.visit(at, to);
    }
  }

  private inRecordedOrder(from: number, to: number): void {
    const { table } = this;
    const { step, rungs: plans } = this.plan;
    const { remaining } = this;
    for (let at = from; at < to && !this.isOver; ) at = plans[table.rung[at]].isSkipped ? at + 1 : this.visit(at, to);
    const last = table.rung[to - 1];
    // A call that gave up, with rungs to spare, would give up again.
    if (this.isAnswered || (table.isAnswered[this.call] === 0 && !plans[last].isSkipped)) return;
    const isUntried = this.lastPlayed === NONE;
    if (!isUntried && !step.ladder.includes(step.rungs[last])) return;
    const rungs = isUntried ? remaining : step.ladder;
    // A call that began at a skipped rung goes on below it, and starts from the top if nothing is there.
    const after = isUntried && remaining[remaining.length - 1].index < last ? NONE : last;
    for (let i = 0; i < rungs.length && !this.isAnswered; i++) {
      const { index } = rungs[i];
      if (index > after && !plans[index].isSkipped && this.find(index, from, to) === NONE) this.borrow(rungs[i]);
    }
  }

  private find(rung: number, from: number, to: number): number {
    for (let at = from; at < to; at++) if (this.table.rung[at] === rung) return at;
    return NONE;
  }

  private borrow({ index }: RecordedRung): void {
    const pool = this.pool();
    const visit = pool.draw(index, this.call, 0);
    if (visit === NONE) return;
    this.plan.rungs[index].borrowedVisits++;
    this.visit(pool.from[visit], pool.to[visit]);
  }

  /** Plays the attempts on one rung that start at `from`, and gives the attempt after them. */
  private visit(from: number, to: number): number {
    const { table, plan } = this;
    const rung = plan.step.rungs[table.rung[from]];
    let at = from;
    for (; at < to && table.rung[at] === rung.index; at++) this.play(at, this.startOf(at, at > from));
    if (rung.retries > 0 && !isFailure(table.status[at - 1])) this.retry(rung, at - from);
    return at;
  }

  /** An attempt that a new timeout cut short is retried as the rung's failures are. */
  private retry({ index, retries, backoffMs }: RecordedRung, tries: number): void {
    for (let turn = tries; turn <= retries && !this.isAnswered && isFailure(this.lastStatus); turn++) {
      const pool = this.pool();
      const visit = pool.draw(index, this.call, turn);
      if (visit === NONE) return;
      this.plan.rungs[index].borrowedRetries++;
      this.play(pool.from[visit], this.ms + backoffMs);
      this.isOver = this.isAnswered;
    }
  }

  private startOf(at: number, isRetry: boolean): number {
    const { table } = this;
    if (this.lastPlayed === NONE) return 0;
    const isOwn = at > table.firstAttempt[this.call] && at < table.firstAttempt[this.call + 1];
    if (!isRetry && !(isOwn && this.lastPlayed === at - 1)) return this.ms + this.plan.step.handOverMs;
    const pauseMs = table.pauseMs[at];
    // A hedged attempt starts when it did, or when the one before it is given up.
    return pauseMs < -1 && isOwn ? Math.min(this.ms, table.offsetMs[at]) : this.ms + pauseMs;
  }

  private play(at: number, startMs: number): void {
    const { table, plan } = this;
    const rung = table.rung[at];
    const timeoutMs = plan.rungs[rung].timeoutMs;
    let status = table.status[at];
    let ms = table.attemptMs[at];
    if (status === Status.Timeout) {
      // It says only "at least this long", so it is taken never to answer.
      if (
        timeoutMs === Infinity
          ? plan.rungs[rung].timeFactor < 1
          : timeoutMs > SAME_TIMEOUT * ms * plan.rungs[rung].timeFactor
      ) {
        plan.rungs[rung].unknownEnds++;
      }
      if (timeoutMs < Infinity) ms = timeoutMs;
    } else {
      ms *= plan.rungs[rung].timeFactor;
      if (ms > timeoutMs) {
        ms = timeoutMs;
        status = Status.Timeout;
      }
    }
    this.ms = Math.max(this.ms, startMs + ms);
    // A provider bills an attempt whether or not anyone waits for it.
    this.costUsd += table.costUsd[at];
    this.lastPlayed = at;
    this.lastStatus = status;
    if (isAnswer(status)) this.isAnswered = true;
  }
}
