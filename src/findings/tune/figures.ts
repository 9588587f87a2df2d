import type { FlowRuns } from '../../analysis/flows.js';
import type { Flow } from '../../core/design.js';
import type { PromiseResult } from '../../core/reports/analyze.js';
import type { FlowTuning, Outcome } from '../../core/reports/tune.js';
import type { TunedFlow } from '../../tune/tune-flows.js';

interface Circumstances {
  /** The flows that have rows in the ledger. */
  ledgerFlows: string[];
  isGate: boolean;
}

/** The rules judge the runs under the changes tried, or as recorded if none was. */
export interface TuneFigures extends FlowTuning, Circumstances {
  flow: Flow;
  flowRuns: FlowRuns;
  judged: Outcome;
  promise: PromiseResult | null;
  /** Opens a message, to say which runs it is about. */
  lead: string;
}

export function figuresOf({ flowRuns, tuning, promise }: TunedFlow, circumstances: Circumstances): TuneFigures {
  const { before, after } = tuning;
  const lead = after ? 'With the changes,' : 'As recorded,';
  return { ...tuning, ...circumstances, flow: flowRuns.flow, flowRuns, judged: after ?? before, promise, lead };
}
