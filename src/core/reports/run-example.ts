// One run as lines to draw, in the reports of `analyze` and `show`.

import type { StepKind } from '../design.js';
import type { StatusName } from '../reading.js';

export interface RunExample {
  /** The run's id, or its place in the ledger where it has none that is safe to show. */
  id: string;
  latencyMs: number;
  calls: number;
  /** Whether the calls are placed by their own times, rather than back to back. */
  isTimed: boolean;
  /** The run as lines to draw, at most about 36. Its longest call is always one of them. */
  lines: RunLine[];
  /** The hundred longest, by start. */
  attempts: ExampleAttempt[];
  attemptsLeftOut: number;
}

/** One line of a run's waterfall. */
export interface RunLine {
  /**
   * An `attempt` or a `wait` lies in the call above it. A `fold` stands for a stretch of ordinary calls, or of attempts.
   * In a `gap` no call ran. A `pause` is a wait for a person, which takes up no room on the run's clock.
   */
  type: 'call' | 'attempt' | 'wait' | 'fold' | 'scope' | 'gap' | 'pause';
  /** The step, provider, scope or span. Empty for a wait, a call's only provider, and a gap that no span covers. */
  name: string;
  /** How many lines above it hold it. */
  depth: number;
  /** From the run's start. */
  startMs: number;
  endMs: number;
  latencyMs: number;
  onCriticalPath: boolean;
  /** The model and tool calls that it stands for. Its tokens are theirs, added up. */
  calls: number;
  kind: StepKind | null;
  provider: string | null;
  status: StatusName | null;
  inputTokens: number | null;
  outputTokens: number | null;
  ttftMs: number | null;
  /** For a call: its step's medians, and how long its model should take for its tokens. */
  usualMs: number | null;
  usualOutputTokens: number | null;
  expectedMs: number | null;
  /** It took over twice the usual time, and a notable part of the run. */
  isLong: boolean;
}

export interface ExampleAttempt {
  step: string;
  kind: StepKind;
  provider: string | null;
  status: StatusName;
  /** Which of the run's logical calls it belongs to. */
  call: number;
  /** From the run's start. */
  startMs: number;
  endMs: number;
  onCriticalPath: boolean;
}
