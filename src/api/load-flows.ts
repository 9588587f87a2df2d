import { type FlowRuns, isIdleTrace, selectFlows } from '../analysis/flows.js';
import { type Design, hasPromise } from '../core/design.js';
import { counted } from '../core/format.js';
import { sumOf } from '../core/lists.js';
import type { RunTable } from '../core/run-table.js';
import { loadRuns, requireRuns } from './load-runs.js';
import { checkPromises, type LedgerOptions, type Ledgers, type PromiseOptions, withPromises } from './options.js';
import { notePeriod, type PeriodOptions, periodOf } from './period.js';

export type FlowOptions = LedgerOptions & PromiseOptions & PeriodOptions;

/** Reads ledgers, and pairs their runs with the promises of the design and the options. */
export async function loadFlows(
  ledgers: Ledgers,
  options: FlowOptions & { by?: string; complete?: boolean },
  design: Design | null,
): Promise<{ runs: RunTable; flows: FlowRuns[] }> {
  checkPromises(options);
  const runs = await loadRuns(ledgers, options, design);
  runs.isComplete = options.complete ?? false;
  const period = periodOf(runs, options);
  const flows = selectFlows(runs, design?.flows ?? [], (flow) => withPromises(flow, options), period);
  if (period) notePeriod(runs, flows, period);
  if (runs.rows.source) noteIdleTraces(runs, flows);
  if (flows.some(({ flow }) => hasPromise(flow))) requireRuns(runs, 'a promise for a run');
  return { runs, flows };
}

function noteIdleTraces(runs: RunTable, flows: readonly FlowRuns[]): void {
  const idle = sumOf(flows, (flow) => flow.counted.filter((run) => isIdleTrace(runs, run)).length);
  if (idle > 0)
    runs.rows.input.notes.push(
      `${counted(idle, 'trace')} without a model or tool span, as of health checks, do not count as successful runs.`,
    );
}
