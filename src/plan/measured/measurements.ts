import type { FlowRuns } from '../../analysis/flows.js';
import { byName } from '../../analysis/match-design.js';
import type { MeasuredStep } from '../../analysis/steps.js';
import type { Flow } from '../../core/design.js';
import { once } from '../../core/once.js';
import type { PlannedScope } from '../../core/reports/plan.js';
import { type AsRecorded, asRecorded } from './as-recorded.js';
import { callsPerRun } from './calls-per-run.js';
import { type Dependence, measureDependence } from './dependence.js';
import { remainderOf } from './remainder.js';
import { recordsOf, type StepRecord } from './step-record.js';

/** Fewer runs than this hold too few combinations of slow calls. */
const FEWEST_RUNS_TO_REPLAY = 100;

/** What a ledger gives the plan of one flow. */
export interface Measurements {
  flowRuns: FlowRuns;
  records: StepRecord[];
  recordNamed(name: string): StepRecord | undefined;
  /** It is measured when a simulation first needs it. */
  dependence(): Dependence;
  /** The mean time of a run between its calls, if that is notable. */
  overheadMs: number | undefined;
  /** Whether each simulated run keeps its recorded run's time outside the design's steps. */
  keepsRemainder: boolean;
  /** Null unless the design is the ledger itself. */
  asRecorded: AsRecorded | null;
  /** The measured scopes to which the design gives only a line item. */
  scopes?: PlannedScope[];
}

/** `shown` is the flow as the ledger shows it, if the ledger has runs of this very flow. */
export function measure(
  flowRuns: FlowRuns,
  steps: readonly MeasuredStep[],
  flow: Flow,
  shown: Flow | null,
  overheadMs: number | undefined,
): Measurements {
  const counts = flowRuns.counted.length >= FEWEST_RUNS_TO_REPLAY ? callsPerRun(flowRuns, steps) : null;
  const records = recordsOf(flowRuns, steps, counts);
  const remainder = shown && remainderOf(flowRuns, flow, shown);
  return {
    flowRuns,
    records,
    recordNamed: byName(records, ({ step }) => step.name),
    dependence: once(() => measureDependence(flowRuns, records, remainder)),
    overheadMs,
    keepsRemainder: remainder !== null,
    asRecorded: shown && asRecorded(flowRuns, flow, shown),
  };
}
