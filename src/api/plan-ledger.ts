import { type FlowRuns, selectFlows } from '../analysis/flows.js';
import { KIND_NAMES } from '../core/call-table.js';
import type { Flow } from '../core/design.js';
import type { RunTable } from '../core/run-table.js';
import { flowOfLedger } from '../init/flow-of-ledger.js';
import { type Measurements, measure } from '../plan/measured/measurements.js';

export interface MeasuredDesign {
  flow: Flow;
  measurements: Measurements;
}

/**
 * Pairs each flow of a design with its measurements; without a design, the ledger's own flows. A flow without steps gets the
 * ledger's. `isChain` says that the steps are only `model` and `tool`, which stand for all calls of their kind.
 */
export function measureFlows(
  runs: RunTable,
  designed: readonly Flow[],
  isChain: boolean,
  withPromises: (flow: Flow) => Flow,
): MeasuredDesign[] {
  const table = isChain ? pooledByKind(runs) : runs;
  const selected = selectFlows(table, designed, withPromises);
  return selected.slice(0, designed.length || undefined).map((own) => {
    const shown =
      !isChain && own.counted.length > 0
        ? flowOfLedger({ ...own, flow: { ...own.flow, overheadMs: undefined } })
        : null;
    const flow =
      own.flow.steps.length > 0 || !shown
        ? own.flow
        : { ...shown, overheadMs: own.flow.overheadMs ?? shown.overheadMs };
    const flowRuns = own.included.length > 0 || flow.steps.length === 0 ? own : wholeLedger(table, flow);
    return { flow, measurements: measure(flowRuns, flow, shown) };
  });
}

/** A flow that has yet to run is planned from its steps as the other flows measure them. */
function wholeLedger(runs: RunTable, flow: Flow): FlowRuns {
  runs.rows.input.notes.push(`No run is of the flow ${flow.name}, so its steps are measured over all flows.`);
  return selectFlows({ ...runs, rows: { ...runs.rows, flow: null } }, [flow])[0];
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
