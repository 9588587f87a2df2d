import type { StepKind } from '../core/design.js';
import type { DesignObject } from '../design/load-design.js';

export interface BudgetOptions {
  /** The path of a design file, or what such a file holds. `budget.yaml` unless said. */
  design?: string | DesignObject;
  /** The path of a file to append to, a function that takes rows, or false for no ledger. `ledger.jsonl` unless said. */
  ledger?: string | RowReceiver | false;
  /** Is told each time that rows could not be written. Without it, the first failure is printed as a warning. */
  onLedgerError?: (error: unknown) => void;
}

/** Gets rows in batches. If it returns a promise, the next batch waits for that. */
export type RowReceiver = (rows: LedgerRow[]) => unknown;

export interface Budget {
  /** Carries out one run of a flow, and gives what `work` returns. */
  run<Result>(flow: string, work: (run: Run) => Result, options?: RunOptions): Promise<Awaited<Result>>;
  /** Waits, for five seconds at most, until the rows so far are written. It never rejects. */
  flush(): Promise<void>;
  /** The last flush. Runs that are still under way go on, and are logged when they end. */
  close(): Promise<void>;
}

export interface RunOptions {
  /** Cancels the run, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** The run's id in the ledger, such as that of your request. No two runs of a flow may share one. */
  id?: string | undefined;
  /** Logged with the run, for `--by labels.NAME` and `--where`. */
  labels?: Record<string, string | number | boolean> | undefined;
}

export interface Run {
  readonly id: string;
  /** The time until the flow's deadline. Infinity if it has none. */
  readonly remainingMs: number;
  /** Aborts when the deadline passes or the caller cancels. It is for work between calls. */
  readonly signal: AbortSignal;
  /** Makes one call of a step, within its limits. Give one function for every attempt, or a function for each rung. */
  readonly call: <Given extends Work | RungWork>(step: string, work: Given) => Promise<Answer<Given>>;
}

/** Makes one attempt. It returns the answer or `miss()`, or it throws. */
export type Work = (attempt: Attempt) => unknown;

/** A function for each rung, by the name of its provider. Those that the flow's ladder does not name are not called. */
export type RungWork = Readonly<Record<string, Work>>;

/** What the functions of a call can return, without the miss. */
export type Answer<Given> = Given extends Work
  ? Exclude<Awaited<ReturnType<Given>>, Miss>
  : { [Name in keyof Given]: Answer<Given[Name]> }[keyof Given];

export interface Attempt {
  /** The provider that is being tried. For a step without a ladder, the step's name. */
  readonly rung: string;
  /** Aborts when the attempt times out, loses to its hedge, or is no longer wanted by the run. */
  readonly signal: AbortSignal;
  /** Return its value to say that this provider has no answer, so that the next rung is tried. */
  readonly miss: () => Miss;
  /** Call it when a stream gives its first token. Later calls do nothing. */
  readonly firstToken: () => void;
  /** Adds to the attempt's row in the ledger. A later value replaces an earlier one. */
  readonly note: (usage: Usage) => void;
}

declare const isMiss: unique symbol;

/** The value of `miss()`. */
export interface Miss {
  readonly [isMiss]: true;
}

export interface Usage {
  /** With the cached ones. */
  inputTokens?: number | null | undefined;
  /** With the reasoning ones. */
  outputTokens?: number | null | undefined;
  cachedTokens?: number | null | undefined;
  reasoningTokens?: number | null | undefined;
  /** In place of the design's `cost`. */
  costUsd?: number | null | undefined;
  model?: string | null | undefined;
}

/** `running` is a run or attempt that had not ended when its row was written. */
export type RowStatus = 'ok' | 'miss' | 'error' | 'timeout' | 'cancelled' | 'running';

export type RunRow = {
  run_id: string;
  flow: string;
  kind: 'run';
  /** Milliseconds since 1970. */
  start_ms: number;
  latency_ms?: number;
  status: RowStatus;
  deadline_ms?: number;
  labels?: RunOptions['labels'];
};

export type AttemptRow = {
  run_id: string;
  flow: string;
  kind: StepKind;
  step: string;
  /** The rung. Without it, a step would be split into rungs by whether its attempts got as far as noting a model. */
  provider: string;
  /** Counts the calls of one run. */
  call_id: number;
  start_ms: number;
  latency_ms: number;
  status: RowStatus;
  model?: string;
  /** An HTTP status or the name of a class, and never a message. */
  error?: string;
  ttft_ms?: number;
  timeout_ms?: number;
  first_token_timeout_ms?: number;
  /** Set on the second attempt of a hedged pair. */
  hedge?: true;
  cost_usd?: number;
  input_tokens?: number;
  output_tokens?: number;
  cached_tokens?: number;
  reasoning_tokens?: number;
};

export type LedgerRow = RunRow | AttemptRow | { dropped_rows: number };
