import type { FlowRuns } from '../analysis/flows.js';
import type { MeasuredFlow } from '../analysis/measure-flow.js';
import type { MeasuredStep } from '../analysis/steps.js';
import type { Check } from '../checks/check.js';
import type { CallTable } from '../core/call-table.js';
import type { Flow } from '../core/design.js';
import type { Finding, Severity } from '../core/finding.js';
import type { Location } from '../core/input-error.js';
import { sumOf } from '../core/lists.js';
import type { PromiseKind } from '../core/reports/common.js';
import type { FlowPlan, PlannedStep } from '../core/reports/plan.js';
import type { FlowTuning } from '../core/reports/tune.js';
import type { Family } from '../fleet/series.js';
import type { ReplayFixer } from '../tune/fixes.js';

/** What the rules are told of one flow. Every command gives its checks; the rest explains them, where a command has it. */
export interface CheckedFlow {
  flow: Flow;
  checks: Check[];
  /** Whether it is a fault to promise nothing. Advice, for one, needs no budget. */
  needsPromise: boolean;
  measured?: MeasuredFlow & { flowRuns: FlowRuns };
  /** The steps that the design's limits apply to as they ran, where the command has not `measured` them. */
  recorded?: { flowRuns: FlowRuns; steps: readonly MeasuredStep[] };
  /** The runs on which fixes can be replayed. */
  replayable?: FlowRuns;
  plan?: FlowPlan;
  tuning?: FlowTuning;
}

/** What the rules are told of the input as a whole. */
export interface CheckedInput {
  foldedSteps?: CallTable['foldedSteps'];
  families?: Family[];
}

export type Fix = Pick<Finding, 'fix' | 'changes' | 'forecast'>;

/** What a rule says. `judge` adds the id and the flow, and takes the promise, step and line from the check. */
export interface Remark
  extends Pick<Finding, 'severity' | 'step' | 'rung' | 'message' | 'fix' | 'changes' | 'forecast'> {
  check?: Check;
  location?: Location;
  /** Looks for a better fix by replaying the runs. That takes time, so it is done only if the finding is an error. */
  replay?: (fixer: ReplayFixer) => Fix | null;
}

/** `isGate` says that the command guards a pipeline. */
export type Rule = (checked: CheckedFlow, isGate: boolean) => Remark[];
export type InputRule = (input: CheckedInput) => Remark[];

export const checkOf = ({ checks }: CheckedFlow, promise: PromiseKind): Check | undefined =>
  checks.find((check) => check.promise === promise);

/** The checks of one kind whose limit is missed. */
export const missed = ({ checks }: CheckedFlow, promise: PromiseKind): Check[] =>
  checks.filter((check) => check.promise === promise && check.verdict === 'over');

export const severityOf = ({ isAdvisory }: Check): Severity => (isAdvisory ? 'warning' : 'error');

const LEAST_TIME_SHARE = 0.02;

/** Tells the steps that take too little of a run's time for a line item that nobody set to matter. */
export function minorSteps({ measured, plan }: CheckedFlow): (step: string) => boolean {
  const shares = new Map(measured?.analysis.steps.map(({ name, timeShare }) => [name, timeShare ?? 1]));
  const spentMs = ({ p95Ms, lineItemMs, times }: PlannedStep): number => (p95Ms ?? lineItemMs ?? 0) * times.p95;
  const totalMs = sumOf(plan?.steps ?? [], spentMs);
  // A step of unknown latency may take any share.
  for (const step of plan?.steps ?? [])
    shares.set(step.name, (shares.get(step.name) ?? 0) + (step.p95Ms === null ? 1 : spentMs(step) / totalMs));
  return (step) => (shares.get(step) ?? 1) < LEAST_TIME_SHARE;
}
