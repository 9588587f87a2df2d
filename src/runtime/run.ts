import type { Flow } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import { formatMs, quote } from '../core/format.js';
import { promiseOf } from './attempt.js';
import { type CallOwner, LiveCall } from './call.js';
import { abortError, TimeoutError } from './errors.js';
import type { LedgerWriter, OpenRun } from './ledger-writer.js';
import { isTimeout } from './provider-errors.js';
import { whenAborted } from './shared-listeners.js';
import { checkWork, type RuledStep, unknownName } from './steps.js';
import { after, nextTurn, type Timer } from './timers.js';
import type { LedgerRow, RowStatus, Run, RungWork, RunOptions, RunRow, Work } from './types.js';

export interface RuledFlow {
  flow: Flow;
  steps: Map<string, RuledStep[]>;
}

/** One run of a flow: its deadline, its calls and its record in the ledger. */
export class LiveRun implements CallOwner, OpenRun {
  readonly flowName: string;
  readonly deadlineAtMs: number;
  readonly budgetAtMs: number;
  private readonly beganMs = performance.now();
  /** The date is read once, so that a clock which is set during the run moves none of its calls. */
  private readonly beganDateMs = Date.now();
  private readonly calls = new Set<LiveCall>();
  private callsMade = 0;
  private callsByStep: Map<string, number> | undefined;
  private status: RowStatus = 'running';
  /** Why the deadline or the caller cut the run short. */
  private stopped: { reason: unknown } | undefined;
  private controller: AbortController | undefined;
  private deadlineTimer: Timer;
  private stopListening: (() => void) | undefined;
  private reject!: (error: unknown) => void;

  constructor(
    readonly id: string,
    private readonly rules: RuledFlow,
    private readonly ledger: LedgerWriter | undefined,
    private readonly options: RunOptions,
  ) {
    const { name, deadlineMs = Number.POSITIVE_INFINITY, budgetMs = Number.POSITIVE_INFINITY } = rules.flow;
    this.flowName = name;
    this.deadlineAtMs = this.beganMs + deadlineMs;
    this.budgetAtMs = this.beganMs + budgetMs;
  }

  carryOut<Result>(work: (run: Run) => Result): Promise<Awaited<Result>> {
    return new Promise((resolve, reject) => {
      this.reject = reject;
      const { signal } = this.options;
      if (signal?.aborted) return this.stop(signal.reason);
      if (signal) this.stopListening = whenAborted(signal, () => this.stop(signal.reason));
      this.deadlineTimer = after(this.rules.flow.deadlineMs, () => this.expire());
      this.ledger?.watch(this);
      promiseOf(work, new RunHandle(this)).then(
        (result) => {
          this.end('ok');
          resolve(result);
        },
        (error) => {
          this.end(isTimeout(error) ? 'timeout' : 'error');
          reject(error);
        },
      );
    });
  }

  call(name: string, work: Work | RungWork): Promise<unknown> {
    let call: LiveCall;
    try {
      const step = this.stepNamed(name);
      checkWork(step, work);
      call = new LiveCall(this, ++this.callsMade, step, work);
    } catch (error) {
      return Promise.reject(error);
    }
    this.calls.add(call);
    if (this.status !== 'running') this.stopCalls();
    // Calls that answer at once, as from a cache, would never let the ledger's writes finish.
    else if (this.ledger?.needsTurn()) void nextTurn().then(() => call.startWalk());
    else call.startWalk();
    return call.answer;
  }

  /** Few runs ask for their signal, and making one costs about as much as the rest of a call. */
  signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.stopped) this.controller.abort(this.stopped.reason);
    return this.controller.signal;
  }

  expire(): void {
    const errors = [...this.calls].flatMap((call) => call.errors);
    const deadline = formatMs(this.rules.flow.deadlineMs ?? 0);
    this.stop(new TimeoutError(`${this.flowName} passed its deadline of ${deadline}`, errors));
  }

  dateOf(instantMs: number): number {
    return roundMs(this.beganDateMs + (instantMs - this.beganMs));
  }

  log(row: LedgerRow): void {
    this.ledger?.add(row);
  }

  forget(call: LiveCall): void {
    this.calls.delete(call);
  }

  openingRow(): RunRow {
    const { id, flowName, beganDateMs, status } = this;
    const row: RunRow = { run_id: id, flow: flowName, kind: 'run', start_ms: beganDateMs, status };
    if (this.rules.flow.deadlineMs !== undefined) row.deadline_ms = this.rules.flow.deadlineMs;
    if (this.options.labels) row.labels = this.options.labels;
    return row;
  }

  rowsSoFar(): LedgerRow[] {
    return [...[...this.calls].flatMap((call) => call.running.map((attempt) => attempt.rowSoFar())), this.record()];
  }

  private record(): RunRow {
    const row = this.openingRow();
    row.latency_ms = roundMs(performance.now() - this.beganMs);
    return row;
  }

  private stepNamed(name: string): RuledStep {
    const lines = this.rules.steps.get(name);
    if (!lines) throw unknownName(`the flow ${quote(this.flowName)}`, 'step', name, this.rules.steps.keys());
    if (lines.length === 1) return lines[0];
    this.callsByStep ??= new Map();
    const made = this.callsByStep.get(name) ?? 0;
    this.callsByStep.set(name, made + 1);
    return lines[Math.min(made, lines.length - 1)];
  }

  /** Ends the run without waiting for its function. A caller's `AbortSignal.timeout` is a timeout too. */
  private stop(reason: unknown): void {
    if (this.status !== 'running') return;
    this.stopped = { reason };
    this.end(isTimeout(reason) ? 'timeout' : 'cancelled');
    this.reject(reason);
    this.controller?.abort(reason);
  }

  private end(status: RowStatus): void {
    if (this.status !== 'running') return;
    this.status = status;
    clearTimeout(this.deadlineTimer);
    this.stopListening?.();
    if (this.calls.size > 0) this.stopCalls();
    this.ledger?.unwatch(this);
    this.log(this.record());
  }

  private stopCalls(): void {
    const reason = this.stopped ? this.stopped.reason : abortError('The run has ended');
    const status = this.stopped && this.status === 'timeout' ? 'timeout' : 'cancelled';
    for (const call of this.calls) call.stop(status, reason);
  }
}

/** What the agent's code sees of a run. */
class RunHandle implements Run {
  readonly id: string;
  readonly call: Run['call'];
  readonly #run: LiveRun;

  constructor(run: LiveRun) {
    this.id = run.id;
    this.call = ((step, work) => run.call(step, work)) as Run['call'];
    this.#run = run;
  }

  get remainingMs(): number {
    return Math.max(0, this.#run.deadlineAtMs - performance.now());
  }

  get signal(): AbortSignal {
    return this.#run.signal();
  }
}
