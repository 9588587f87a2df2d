import type { Rung } from '../core/design.js';
import { formatMs } from '../core/format.js';
import { backoffBeforeMs, type Ending, hedgeDelayMs, isRetried } from '../design/ladder-rules.js';
import { type AttemptOwner, LiveAttempt } from './attempt.js';
import { abortError, NoAnswerError, TimeoutError } from './errors.js';
import { retryAfterMs } from './provider-errors.js';
import type { RuledStep } from './steps.js';
import { after, type Timer } from './timers.js';
import type { AttemptRow, LedgerRow, RungWork, Work } from './types.js';

/** The longest `Retry-After` that is waited for when no deadline says how much time there is. */
const LONGEST_RETRY_AFTER_MS = 60_000;

/** What a call needs of its run. Instants are on the clock of `performance.now()`. */
export interface CallOwner {
  readonly id: string;
  readonly flowName: string;
  /** Infinity for a flow without one. */
  readonly deadlineAtMs: number;
  readonly budgetAtMs: number;
  dateOf(instantMs: number): number;
  log(row: LedgerRow): void;
  expire(): void;
  forget(call: LiveCall): void;
}

/** One call of a step, on real timers. It follows the rules that `playCall` follows on paper. */
export class LiveCall implements AttemptOwner {
  readonly answer: Promise<unknown>;
  readonly errors: unknown[] = [];
  /** An attempt, and perhaps its hedge. */
  running: LiveAttempt[] = [];
  private resolve!: (answer: unknown) => void;
  private reject!: (error: unknown) => void;
  private isOver = false;
  private walksMade = 0;
  private rungIndex = 0;
  private retriesMade = 0;
  private lastEnding: Ending = 'timeout';
  private walkEndsAtMs = Number.POSITIVE_INFINITY;
  private walkTimer: Timer;
  /** Starts the next attempt: a hedge, or a retry after its wait. */
  private nextTimer: Timer;
  /** By rung: the instant before which its provider asked not to be called again. */
  private readonly notBeforeMs: number[] = [];

  constructor(
    private readonly owner: CallOwner,
    private readonly id: number,
    private readonly rules: RuledStep,
    private readonly work: Work | RungWork,
  ) {
    this.answer = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
  }

  startWalk(): void {
    if (this.isOver) return;
    const { timeoutMs } = this.rules.walk;
    if (timeoutMs !== undefined) {
      this.walkEndsAtMs = performance.now() + timeoutMs;
      this.walkTimer = after(timeoutMs, () => this.cutWalk());
    }
    this.moveToRung(0);
  }

  /** Ends the call because its run has ended. */
  stop(status: 'timeout' | 'cancelled', reason: unknown): void {
    this.finish();
    this.giveUpAttempts(status, reason);
    // The run reports the reason itself, and its code may never get as far as waiting for this call.
    this.answer.catch(() => {});
    this.reject(reason);
  }

  log(row: LedgerRow): void {
    this.owner.log(row);
  }

  /** The first of a hedged pair to give something wins. */
  onFirstToken(winner: LiveAttempt): void {
    clearTimeout(this.nextTimer);
    const loser = this.running.find((attempt) => attempt !== winner);
    if (!loser) return;
    this.running = [winner];
    loser.giveUp('cancelled', abortError('The other attempt of a hedged pair came first'));
  }

  onEnd(attempt: LiveAttempt, ending: Ending, result: unknown): void {
    if (ending === 'answer' || ending === 'miss') this.onFirstToken(attempt);
    else this.keepError(result);
    this.running = this.running.filter((other) => other !== attempt);
    if (this.isOver || this.running.length > 0) return;
    clearTimeout(this.nextTimer);
    this.lastEnding = ending;
    const rung = this.rules.rungs[this.rungIndex];
    if (ending === 'answer') {
      this.finish();
      this.resolve(result);
    } else if (isRetried(ending, rung, this.retriesMade)) this.tryAfter(backoffBeforeMs(rung, ++this.retriesMade));
    else this.moveToRung(this.rungIndex + 1);
  }

  private keepError(error: unknown): void {
    this.errors.push(error);
    const waitMs = retryAfterMs(error);
    if (waitMs > 0) this.notBeforeMs[this.rungIndex] = performance.now() + waitMs;
  }

  private moveToRung(index: number): void {
    this.rungIndex = index;
    this.retriesMade = 0;
    if (index < this.rules.rungs.length) this.tryAfter(0);
    else this.endWalk();
  }

  private tryAfter(backoffMs: number): void {
    const notBeforeMs = this.notBeforeMs[this.rungIndex];
    const askedMs = notBeforeMs === undefined ? 0 : notBeforeMs - performance.now();
    if (askedMs > backoffMs && !this.canWaitUntil(notBeforeMs)) this.moveToRung(this.rungIndex + 1);
    else this.wait(Math.max(backoffMs, askedMs), () => this.startTry());
  }

  /** A provider's wait must end in the time that is left. While another rung could answer, that is the budget's. */
  private canWaitUntil(instantMs: number): boolean {
    const { deadlineAtMs, budgetAtMs } = this.owner;
    const hasNextRung = this.rungIndex + 1 < this.rules.rungs.length;
    if (hasNextRung && instantMs >= budgetAtMs) return false;
    const cutAtMs = Math.min(deadlineAtMs, this.walkEndsAtMs);
    return Number.isFinite(cutAtMs) ? instantMs < cutAtMs : instantMs - performance.now() <= LONGEST_RETRY_AFTER_MS;
  }

  private wait(ms: number, action: () => void): void {
    if (ms > 0) this.nextTimer = after(ms, action);
    else action();
  }

  private startTry(): void {
    const rung = this.rules.rungs[this.rungIndex];
    this.nextTimer = after(hedgeDelayMs(rung), () => this.startAttempt(rung, true));
    this.startAttempt(rung, false);
  }

  private startAttempt(rung: Rung, isHedge: boolean): void {
    const nowMs = performance.now();
    // A busy process runs its timers late, and no request is worth sending once the time is up.
    if (nowMs >= this.owner.deadlineAtMs) this.owner.expire();
    else if (nowMs >= this.walkEndsAtMs) this.cutWalk();
    else {
      const attempt = new LiveAttempt(this, rung, this.newRow(rung, isHedge, nowMs), nowMs);
      this.running.push(attempt);
      const { work } = this;
      attempt.start(typeof work === 'function' ? work : (given) => work[rung.provider](given));
    }
  }

  private newRow(rung: Rung, isHedge: boolean, nowMs: number): AttemptRow {
    const { step } = this.rules;
    const row: AttemptRow = {
      run_id: this.owner.id,
      flow: this.owner.flowName,
      kind: step.kind,
      step: step.name,
      provider: rung.provider,
      call_id: this.id,
      start_ms: this.owner.dateOf(nowMs),
      latency_ms: 0,
      status: 'running',
    };
    if (rung.timeoutMs !== undefined) row.timeout_ms = rung.timeoutMs;
    if (rung.firstTokenTimeoutMs !== undefined) row.first_token_timeout_ms = rung.firstTokenTimeoutMs;
    if (isHedge) row.hedge = true;
    const costUsd = rung.costUsd ?? step.costUsd;
    if (costUsd !== undefined) row.cost_usd = costUsd;
    return row;
  }

  private cutWalk(): void {
    const { step, walk } = this.rules;
    const error = new TimeoutError(`${step.name} got no answer within ${formatMs(walk.timeoutMs ?? 0)}`);
    this.errors.push(error);
    this.lastEnding = 'timeout';
    this.giveUpAttempts('timeout', error);
    if (!this.isOver) this.endWalk();
  }

  private endWalk(): void {
    const { step, walk } = this.rules;
    this.clearTimers();
    if (isRetried(this.lastEnding, walk, this.walksMade)) {
      this.wait(backoffBeforeMs(walk, ++this.walksMade), () => this.startWalk());
      return;
    }
    this.finish();
    const how = { miss: 'was a miss', error: 'failed', timeout: 'timed out', answer: '' }[this.lastEnding];
    const Failure = this.lastEnding === 'timeout' ? TimeoutError : NoAnswerError;
    this.reject(new Failure(`${step.name} got no answer: its last attempt ${how}`, this.errors));
  }

  private giveUpAttempts(status: 'timeout' | 'cancelled', reason: unknown): void {
    for (const attempt of this.running.splice(0)) attempt.giveUp(status, reason);
  }

  private finish(): void {
    this.isOver = true;
    this.clearTimers();
    this.owner.forget(this);
  }

  private clearTimers(): void {
    clearTimeout(this.walkTimer);
    clearTimeout(this.nextTimer);
  }
}
