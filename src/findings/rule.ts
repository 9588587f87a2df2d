import type { FlowRuns } from '../analysis/flows.js';
import type { MeasuredFlow } from '../analysis/measure-flow.js';
import type { Check } from '../checks/check.js';
import type { CallTable } from '../core/call-table.js';
import type { Flow } from '../core/design.js';
import type { Finding, Severity } from '../core/finding.js';
import type { Location } from '../core/input-error.js';
import type { PromiseKind } from '../core/reports/common.js';
import type { FlowPlan } from '../core/reports/plan.js';
import type { FlowTuning } from '../core/reports/tune.js';
import type { Family } from '../fleet/series.js';

/** What the rules are told of one flow. Every command gives its checks; the rest explains them, where a command has it. */
export interface CheckedFlow {
  flow: Flow;
  checks: Check[];
  /** Whether it is a fault to promise nothing. Advice, for one, needs no budget. */
  needsPromise: boolean;
  measured?: MeasuredFlow & { flowRuns: FlowRuns };
  plan?: FlowPlan;
  tuning?: FlowTuning;
}

/** What the rules are told of the input as a whole. */
export interface CheckedInput {
  foldedSteps?: CallTable['foldedSteps'];
  families?: Family[];
}

/** What a rule says. `judge` adds the id and the flow, and takes the promise, step and line from the check. */
export interface Remark extends Pick<Finding, 'severity' | 'step' | 'rung' | 'message' | 'fix'> {
  check?: Check;
  location?: Location;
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
