import type { Flow } from '../../core/design.js';
import { formatMs } from '../../core/format.js';
import type { FlowPlan } from '../../core/reports/plan.js';

export interface PlanFigures extends FlowPlan {
  /** Its steps are those of the plan, in the same order. */
  flow: Flow;
  /** The steps that the ledger measures; null without a ledger. */
  measuredSteps: string[] | null;
  isGate: boolean;
}

/** `9.8s`, or `9.8s with overhead`. */
export function addedUpText({ sumP95Ms, overheadMs }: PlanFigures): string {
  return `${formatMs((sumP95Ms ?? 0) + (overheadMs ?? 0))}${overheadMs ? ' with overhead' : ''}`;
}
