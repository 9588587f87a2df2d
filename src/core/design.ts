import { DAY_MS } from './duration.js';
import type { RuleSettings } from './finding.js';
import type { Location } from './input-error.js';
import type { ReadingOptions } from './reading.js';

export const DEFAULT_PERCENTILE = 95;
const DEFAULT_WINDOW_MS: number = 30 * DAY_MS;
/** The name of the one flow where neither a design nor a ledger names any. */
export const ALL_RUNS = 'all';

export type StepKind = 'model' | 'tool' | 'queue';

/** How often a step or group runs. A fixed count has equal p50 and p95. */
export interface Times {
  p50: number;
  p95: number;
}

export const ONCE: Times = { p50: 1, p95: 1 };

/** The percentiles of a figure that varies. */
export interface Spread {
  p50: number;
  p95: number;
  p99?: number;
}

/** A model call's time in tokens: `baseMs` and then the time to write them. */
export interface Writing {
  tokens: Spread;
  tokensPerSecond: number;
  baseMs?: Spread;
}

/** The keys and list indexes that lead to a value in a file. */
export type DataPath = readonly PropertyKey[];

/** The mappings that hold some settings, so that they can be written back. A LiteLLM group has one for each deployment. */
export interface Origin {
  format: 'design' | 'litellm';
  places: { file: string; path: DataPath }[];
}

/** A part of an imported configuration that was not understood. */
export interface UnreadPart {
  problem: string;
  fix: string;
  location: Location;
  /** Whether a ladder may take longer than it seems to without this part. */
  hidesTime: boolean;
}

/** What a step and a rung both say about their attempts. */
export interface Attempts {
  p50Ms?: number;
  p95Ms?: number;
  p99Ms?: number;
  /** The share of attempts that hang, and for how long. The other figures are of those that do not. */
  hangs?: { share: number; ms: Spread };
  /** A model call's time to first token. */
  ttftMs?: Partial<Spread> & { p95: number };
  writing?: Writing;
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
  /** A gateway's least wait, and the most that it adds to each wait by chance. */
  backoffMinMs?: number;
  backoffJitterMs?: number;
  /** The price of one attempt. */
  costUsd?: number;
  location?: Location;
  origin?: Origin;
}

export interface Rung extends Attempts {
  provider: string;
  /** Other names under which a ledger may have it: the models of a gateway's group. */
  aliases?: string[];
  hitRate?: number;
}

export interface Ladder {
  name: string;
  mode?: 'hurried' | 'patient';
  rungs: Rung[];
  location?: Location;
  origin?: Origin;
  /** Present on a ladder from a gateway's configuration. */
  unread?: UnreadPart[];
}

export interface Step extends Attempts {
  type: 'step';
  kind: StepKind;
  name: string;
  times: Times;
  /** A line item fixed by hand, for one call. */
  budgetMs?: number;
  ladder?: Ladder;
  /** Whether a tool may be called twice for one purpose, because it has no side effects. */
  repeatable?: boolean;
  /** It stands for a whole scope, whose calls the design does not list. */
  isScope?: boolean;
}

/** A sub-agent or graph node, named as in the ledger. */
export interface DesignScope {
  name: string;
  /** A line item fixed by hand, for one pass through it. */
  budgetMs?: number;
  location?: Location;
}

export interface Group {
  type: 'sequence' | 'parallel';
  times: Times;
  children: DesignNode[];
  scope?: DesignScope;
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
  /** The file is a gateway's configuration, and each flow is one call to a model group. */
  isGateway?: boolean;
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

/** Every scope that a design names, in reading order. */
export function scopesOf(nodes: readonly DesignNode[]): DesignScope[] {
  return nodes.flatMap((node) => {
    if (node.type === 'step') return node.isScope ? [node] : [];
    return [...(node.scope ? [node.scope] : []), ...scopesOf(node.children)];
  });
}
