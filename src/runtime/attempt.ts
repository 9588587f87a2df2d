import type { Rung } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import { formatMs } from '../core/format.js';
import { type Ending, longestSilenceMs } from '../design/ladder-rules.js';
import { TimeoutError } from './errors.js';
import { errorLabel } from './provider-errors.js';
import { after, type Timer } from './timers.js';
import type { Attempt, AttemptRow, LedgerRow, Miss, RowStatus, Usage, Work } from './types.js';

const MISS = Object.freeze({ miss: true }) as unknown as Miss;
const miss = (): Miss => MISS;

const AMOUNTS = [
  ['inputTokens', 'input_tokens'],
  ['outputTokens', 'output_tokens'],
  ['cachedTokens', 'cached_tokens'],
  ['reasoningTokens', 'reasoning_tokens'],
  ['costUsd', 'cost_usd'],
] as const;

/** What an attempt tells the call that it belongs to. */
export interface AttemptOwner {
  log(row: LedgerRow): void;
  onFirstToken(attempt: LiveAttempt): void;
  /** `result` is the answer, or the error. */
  onEnd(attempt: LiveAttempt, ending: Ending, result: unknown): void;
}

/** One request to one provider, with its timers and its row in the ledger. */
export class LiveAttempt {
  private readonly controller = new AbortController();
  private timer: Timer;
  private silenceTimer: Timer;

  constructor(
    private readonly owner: AttemptOwner,
    private readonly rung: Rung,
    private readonly row: AttemptRow,
    private readonly beganMs: number,
  ) {}

  start(work: Work): void {
    const { rung } = this;
    this.timer = after(rung.timeoutMs, () => this.timeOut('answer', rung.timeoutMs));
    if (longestSilenceMs(rung) !== rung.timeoutMs)
      this.silenceTimer = after(rung.firstTokenTimeoutMs, () => this.timeOut('first token', rung.firstTokenTimeoutMs));
    const attempt: Attempt = {
      rung: rung.provider,
      signal: this.controller.signal,
      miss,
      firstToken: () => this.markFirstToken(),
      note: (usage) => this.note(usage),
    };
    // Both handlers stay in place after the attempt is given up, so that a late rejection is never unhandled.
    promiseOf(work, attempt).then(
      (value) => this.settle(value === MISS ? 'miss' : 'answer', value),
      (error) => this.settle('error', error),
    );
  }

  /** Ends the attempt without waiting for its function, and without telling the owner, who asked for this. */
  giveUp(status: 'timeout' | 'cancelled', reason: unknown): void {
    if (this.isOver()) return;
    this.end(status);
    this.controller.abort(reason);
  }

  rowSoFar(): AttemptRow {
    return { ...this.row, latency_ms: this.elapsedMs() };
  }

  private settle(ending: Ending, result: unknown): void {
    if (this.isOver()) return;
    if (ending === 'error') this.row.error = errorLabel(result);
    this.end(ending === 'answer' ? 'ok' : ending);
    this.owner.onEnd(this, ending, result);
  }

  private timeOut(awaited: string, limitMs = 0): void {
    const error = new TimeoutError(`${this.rung.provider} gave no ${awaited} within ${formatMs(limitMs)}`);
    this.giveUp('timeout', error);
    this.owner.onEnd(this, 'timeout', error);
  }

  private end(status: RowStatus): void {
    clearTimeout(this.timer);
    clearTimeout(this.silenceTimer);
    this.row.status = status;
    this.row.latency_ms = this.elapsedMs();
    this.owner.log(this.row);
  }

  private markFirstToken(): void {
    if (this.isOver() || this.row.ttft_ms !== undefined) return;
    this.row.ttft_ms = this.elapsedMs();
    clearTimeout(this.silenceTimer);
    this.owner.onFirstToken(this);
  }

  /** A value that no ledger could hold is left out, since it must neither fail the run nor spoil the file. */
  private note(usage: Usage | null | undefined): void {
    if (this.isOver() || !usage) return;
    for (const [name, field] of AMOUNTS) {
      const amount = usage[name];
      if (typeof amount === 'number' && Number.isFinite(amount) && amount >= 0) this.row[field] = amount;
    }
    if (typeof usage.model === 'string') this.row.model = usage.model;
  }

  private isOver(): boolean {
    return this.row.status !== 'running';
  }

  private elapsedMs(): number {
    return roundMs(performance.now() - this.beganMs);
  }
}

/** A function may return a plain value, or throw before it returns a promise. */
export function promiseOf<Given, Result>(work: (given: Given) => Result, given: Given): Promise<Awaited<Result>> {
  try {
    return Promise.resolve(work(given));
  } catch (error) {
    return Promise.reject(error);
  }
}
