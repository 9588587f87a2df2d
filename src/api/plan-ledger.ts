import { type FlowRuns, selectFlows } from '../analysis/flows.js';
import { measureSteps } from '../analysis/steps.js';
import { KIND_NAMES } from '../core/call-table.js';
import { type Design, type Flow, hasPromise } from '../core/design.js';
import { once } from '../core/once.js';
import type { InputSummary } from '../core/reports/common.js';
import type { RunTable } from '../core/run-table.js';
import { abridged } from '../init/abridge.js';
import { overheadOf, stepsOfLedger } from '../init/flow-of-ledger.js';
import { type Measurements, measure } from '../plan/measured/measurements.js';
import { withMeasuredScopes } from '../plan/measured/scopes.js';
import { loadRuns, requireRuns } from './load-runs.js';
import { type LedgerOptions, type Ledgers, type PromiseOptions, withPromises } from './options.js';

export interface FlowToPlan {
  flow: Flow;
  measurements: Measurements | null;
}

/**
 * Pairs each flow of a design with its measurements; without a design, the ledger's own flows. A flow without steps gets the
 * ledger's. `isChain` says that the steps are only `model` and `tool`, which stand for all calls of their kind.
 */
export async function measureFlows(
  ledgers: Ledgers,
  options: LedgerOptions & PromiseOptions,
  design: Design | null,
  designed: readonly Flow[],
  isChain: boolean,
): Promise<{ flows: FlowToPlan[]; input: InputSummary }> {
  const loaded = await loadRuns(ledgers, options, design);
  const runs = isChain ? pooledByKind(loaded) : loaded;
  const allRuns = once(() => {
    const [flowRuns] = selectFlows({ ...runs, rows: { ...runs.rows, flow: null } }, designed.slice(0, 1));
    return { flowRuns, steps: measureSteps(flowRuns), overheadMs: overheadOf(flowRuns) };
  });
  const measureFlow = (own: FlowRuns): FlowToPlan => {
    if (own.included.length === 0 && own.flow.steps.length > 0) {
      runs.rows.input.notes.push(`No run is of the flow ${own.flow.name}, so its steps are measured over all flows.`);
      const { flowRuns, steps, overheadMs } = allRuns();
      return {
        flow: own.flow,
        measurements: measure({ ...flowRuns, flow: own.flow }, steps, own.flow, null, overheadMs),
      };
    }
    const [steps, overheadMs] = [measureSteps(own), overheadOf(own)];
    const shown =
      !isChain && own.counted.length > 0
        ? { ...own.flow, steps: abridged(stepsOfLedger(own, steps)), overheadMs }
        : null;
    const { steps: nodes, scopes } = withMeasuredScopes(own, steps, shown);
    const flow =
      nodes.length > 0 || !shown
        ? { ...own.flow, steps: nodes }
        : { ...shown, overheadMs: own.flow.overheadMs ?? overheadMs };
    return { flow, measurements: { ...measure(own, steps, flow, shown, overheadMs), scopes } };
  };
  const flows = selectFlows(runs, designed, (flow) => withPromises(flow, options))
    .slice(0, designed.length || undefined)
    .map(measureFlow);
  if (flows.some(({ flow }) => flow.steps.length === 0 && hasPromise(flow))) requireRuns(loaded, 'a promise for a run');
  return { flows, input: loaded.rows.input };
}

/** Names each call after its kind, unless the ledger has steps with those very names. */
function pooledByKind(runs: RunTable): RunTable {
  const { calls, rows } = runs;
  const { names } = rows.step;
  for (let code = 0; code < names.size; code++) if (/^(model|tool)$/i.test(names.nameOf(code))) return runs;
  const kinds = { size: KIND_NAMES.length, nameOf: (code: number): string => KIND_NAMES[code] };
  return {
    ...runs,
    calls: { ...calls, step: Int32Array.from(calls.kind) },
    rows: { ...rows, step: { ...rows.step, names: kinds } },
  };
}
