import type { MeasuredRung } from '../../analysis/rungs.js';
import type { Flow, Step } from '../../core/design.js';
import { counted, formatCount, formatMs, formatMsBeside, formatShare } from '../../core/format.js';
import type { Location } from '../../core/input-error.js';
import type { Cause, FlowAnalysis, PromiseResult, StepFigures } from '../../core/reports/analyze.js';

export interface StepEvidence extends Omit<StepFigures, 'rungs'> {
  rungs: (MeasuredRung & { overrunLocation?: Location })[];
  /** The design's step of that name. */
  designed?: Step;
}

/** A flow's report, and what the rules need beyond it. */
export interface AnalyzeFigures extends Omit<FlowAnalysis, 'steps'> {
  flow: Flow;
  steps: StepEvidence[];
  /** The flows that have rows in the ledger. */
  ledgerFlows: string[];
  hasRows: boolean;
  recordsTimeouts: boolean;
  hasBaseline: boolean;
  /** The counted runs, and those that failed without a measurement. */
  endedRuns: number;
  /** Counted runs whose latency is several calls added up. */
  summedRuns: number;
  /** Runs that were cancelled when already over the budget, if counting them would change the verdict. */
  lateCancels: number;
  /** Only where the budget is missed: the promised percentile if every call took its step's median. */
  chainAtMediansMs: number | null;
  /** Calls that belong to no run although others do, and the longest of them. */
  looseCalls: { count: number; longestMs: number };
}

/** `p95 is 12.4s against a budget of 10s: 31 of 200 runs (16%) took longer`, and whether chance could explain that. */
export function missText(result: PromiseResult, percentile: number, promise: string): string {
  const { measuredMs, limitMs, over, runs, successfulOnly, withinChance, runsToSettle } = result;
  const chance = runsToSettle
    ? `about ${counted(runsToSettle, 'run')} would tell`
    : 'it is too near the line for more runs to tell';
  return (
    `p${percentile}${successfulOnly ? ' of the successful runs' : ''} is ${formatMsBeside(measuredMs, limitMs)} against ${promise} ` +
    `of ${formatMs(limitMs)}: ${formatCount(over)} of ${counted(runs, 'run')} (${formatShare(over / runs)}) took longer.` +
    (withinChance ? ` Chance alone could explain that; ${chance}.` : '')
  );
}

/** What to do about the main cause of slowness. */
export function causeFix({ kind, step }: Cause): string {
  return {
    'more-calls': `Make fewer ${step} calls, or make them in parallel.`,
    'slower-step': `Look into ${step}: give it a timeout and a fallback, or less to do.`,
    'fall-through': `Cap or skip the early rungs of ${step}.`,
    queue: 'Add workers, or turn work away before it queues.',
    gaps: 'Find what runs between the calls, and log it as a step.',
  }[kind];
}

/** `The slow runs spend 4.1s in the queue, the others 120ms.`, if that is most of what makes them slow. */
export function slowBecauseOf(
  { slowRuns, verdict }: AnalyzeFigures,
  part: 'queue' | 'overhead',
  where: string,
): string | null {
  if (!slowRuns) return null;
  const { timeMs, latencyMs, others } = slowRuns;
  const addedMs = timeMs[part] - others.timeMs[part];
  const setsApart = 2 * addedMs > latencyMs - others.latencyMs && addedMs > 0.1 * latencyMs;
  if (!setsApart && !(verdict === 'over' && 2 * timeMs[part] > latencyMs)) return null;
  return `The slowest runs spend ${formatMs(timeMs[part])} of their ${formatMs(latencyMs)} ${where}; the others ${formatMs(others.timeMs[part])}.`;
}
