import type { RuleSettings } from './finding.js';
import type { Location } from './input-error.js';
import type { ReadingOptions } from './reading.js';

export const DEFAULT_PERCENTILE = 95;
const DEFAULT_WINDOW_MS: number = 30 * 86_400_000;

export type StepKind = 'model' | 'tool' | 'queue';

/** How often a step or group runs. A fixed count has equal p50 and p95. */
export interface Times {
  p50: number;
  p95: number;
}

export const ONCE: Times = { p50: 1, p95: 1 };

/** What a step and a rung both say about their attempts. */
export interface Attempts {
  p50Ms?: number;
  p95Ms?: number;
  timeoutMs?: number;
  /** An attempt with no first token, and no reply, by then times out. */
  firstTokenTimeoutMs?: number;
  /** If an attempt has given nothing by then, a second starts beside it. */
  hedgeMs?: number;
  retries?: number;
  /** The wait before the first retry. Each later wait is `backoffFactor` times as long, up to `backoffMaxMs`. */
  backoffMs?: number;
  backoffFactor?: number;
  backoffMaxMs?: number;
  /** The price of one attempt. */
  costUsd?: number;
  location?: Location;
}

export interface Rung extends Attempts {
  provider: string;
  hitRate?: number;
}

export interface Ladder {
  name: string;
  mode?: 'hurried' | 'patient';
  rungs: Rung[];
  location?: Location;
}

export interface Step extends Attempts {
  type: 'step';
  kind: StepKind;
  name: string;
  times: Times;
  /** A line item fixed by hand, for one call. */
  budgetMs?: number;
  /** A model step's time to first token, at p95. */
  ttftMs?: number;
  ladder?: Ladder;
  /** Whether a tool may be called twice for one purpose, because it has no side effects. */
  repeatable?: boolean;
}

export interface Group {
  type: 'sequence' | 'parallel';
  times: Times;
  children: DesignNode[];
}

export type DesignNode = Step | Group;

export interface Flow {
  name: string;
  budgetMs?: number;
  percentile: number;
  ttftMs?: number;
  /** The promised mean cost of a run. */
  costUsd?: number;
  overheadMs?: number;
  /** When a run is given up. */
  deadlineMs?: number;
  /** The SLO's window. */
  windowMs: number;
  /** One after another. */
  steps: DesignNode[];
  /** Where the flow and each of its promises stand in the design file. */
  locations: Partial<Record<'flow' | 'budget' | 'ttft' | 'cost' | 'deadline', Location>>;
}

export interface Design {
  /** Null for a design that an object or flags describe. */
  file: string | null;
  flows: Flow[];
  reading: ReadingOptions;
  rules: RuleSettings;
}

/** A flow that promises nothing. */
export function bareFlow(name: string): Flow {
  return { name, percentile: DEFAULT_PERCENTILE, windowMs: DEFAULT_WINDOW_MS, steps: [], locations: {} };
}

/** Whether anything is promised of a whole run: its time, its first token or its cost. */
export function hasPromise({ budgetMs, ttftMs, costUsd }: Flow): boolean {
  return (budgetMs ?? ttftMs ?? costUsd) !== undefined;
}

/** Every step of a design, in reading order. */
export function stepsOf(nodes: readonly DesignNode[]): Step[] {
  return nodes.flatMap((node) => (node.type === 'step' ? [node] : stepsOf(node.children)));
}

/** What a design says of one provider's attempts in a step: its rung's, or without a ladder the step's own. */
export function attemptsOf(step: Step | undefined, provider: string | undefined): Attempts | undefined {
  return step?.ladder ? step.ladder.rungs.find((rung) => rung.provider === provider) : step;
}
