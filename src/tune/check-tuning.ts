import { checkRuns } from '../analysis/check-runs.js';
import { holdCost, holdTo } from '../analysis/promises.js';
import type { Check } from '../checks/check.js';
import type { TunedFlow } from './tune-flows.js';

/** The checks of the runs under the changes tried, or as recorded if none was. */
export function checkTuning({ flowRuns, tuning: { before, after, tried }, promise }: TunedFlow): Check[] {
  const promises = {
    latency: promise,
    ttft: holdTo(flowRuns, flowRuns.runs.ttftMs, flowRuns.flow.ttftMs),
    cost: holdCost(flowRuns, (after ?? before).costUsd),
  };
  return checkRuns(flowRuns, promises, after ? 'replay' : 'ledger', tried?.runsLosingAnswers);
}
