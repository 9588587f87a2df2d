import type { Flow } from '../core/design.js';
import type { Location } from '../core/input-error.js';
import type { CheckResult, Held, HistogramBin, PromiseKind } from '../core/reports/common.js';
import type { Drift, Slo } from '../core/reports/slo.js';
import { allowedShare } from './verdict.js';

/** One promise of a flow beside what was measured or predicted for it. Every command makes these, and the rules read them. */
export interface Check extends Omit<CheckResult, 'flow' | 'name'> {
  source: 'ledger' | 'replay' | 'prediction' | 'histograms';
  /** Where the promise stands in the design file. */
  location?: Location;
  /** The counts behind the verdict. A prediction from stated figures has none. */
  evidence?: Held;
  /** Where `evidence` does not count runs: those that are unmeasured, if they are too many. */
  unmeasuredRuns?: Held;
  /** Why there is no verdict, or only part of one. */
  missing?: Missing;
  /** Nobody set the limit, or the figures are guesses, so a fault is only a warning. */
  isAdvisory?: boolean;
  /** The step or group that has the most to do with a miss. */
  blamed?: string;
  /** The time after their start at which most failed runs end, whichever call they are in. */
  deadlineMs?: number;
  /** Whether most failures were requests that a provider refused. */
  isRejected?: boolean;
  /** Runs that were cancelled when already late, if counting them would change the verdict. */
  lateCancels?: number;
  slo?: Slo | null;
  drift?: Drift | null;
  histogram?: CheckedHistogram;
}

export interface CheckedHistogram {
  metric: string;
  /** Whether other metrics time the same thing, so that a finding has to name this one. */
  isOneOfSeveral: boolean;
  /** The agent whose runs decide, if not all together. Empty for the series that name none. */
  agent: string | null;
  /** The bucket that holds the limit. */
  bucket?: Omit<HistogramBin, 'count'>;
}

/** `known` has the names that the input does have, to suggest the nearest. */
export type Missing =
  | { what: 'flow' | 'step'; known: string[] }
  /** The ledger lacks a model step of the design, and has these that the design lacks. */
  | { what: 'renamed'; steps: string[] }
  | { what: 'series'; known: string[]; metric: string; label: string }
  | { what: 'rung'; rung: string; known: string[] }
  /** There are runs, and none has a latency. `account` says what became of them. */
  | { what: 'runs'; account: string }
  | { what: 'run-ids'; calls: number; longestMs: number }
  /** No run has the first token or the price, no histogram has the metric, or the baseline lacks the flow. */
  | { what: 'values' }
  /** What a design would have to state. */
  | { what: 'figures'; needed: string[] }
  | { what: 'steps' };

/** A check of one of a flow's own promises that has yet to be given its figures. Its limit is null if none is made. */
export function openCheck(flow: Flow, promise: Exclude<PromiseKind, 'line-item'>, source: Check['source']): Check {
  const { budgetMs, ttftMs, costUsd, percentile, locations } = flow;
  const { limit = null, location } = {
    latency: { limit: budgetMs, location: locations.budget },
    ttft: { limit: ttftMs, location: locations.ttft },
    cost: { limit: costUsd, location: locations.cost },
    failures: { limit: allowedShare(percentile), location: locations.budget },
    baseline: { limit: undefined, location: undefined },
  }[promise];
  return { promise, source, limit, location, measured: null, verdict: null };
}

/** The verdict on a figure that is taken at its word. */
export function compared(measured: number | null, limit: number | null): Pick<Check, 'limit' | 'measured' | 'verdict'> {
  if (measured === null || limit === null) return { limit, measured, verdict: null };
  return { limit, measured, verdict: measured > limit ? 'over' : 'within' };
}

/** Whether somebody asked for this check, by a promise or a baseline. */
export function isPromised({ promise, limit, isAdvisory }: Check): boolean {
  if (promise === 'line-item') return limit !== null && !isAdvisory;
  return promise === 'baseline' || (promise !== 'failures' && limit !== null);
}

/** A name that stays the same from run to run, so that a CI server can show its history. */
export function checkName({ promise, step }: Check, { percentile }: Flow): string {
  return {
    latency: `p${percentile} latency`,
    ttft: 'time to first token',
    cost: 'cost per run',
    failures: 'failed runs',
    'line-item': `line item ${step}`,
    baseline: 'no slower than the baseline',
  }[promise];
}
