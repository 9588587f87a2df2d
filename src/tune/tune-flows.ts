import type { FlowRuns } from '../analysis/flows.js';
import type { PromiseResult } from '../core/reports/analyze.js';
import type { FlowTuning } from '../core/reports/tune.js';
import type { RunTable } from '../core/run-table.js';
import { Timeline } from '../runs/timeline.js';
import type { Change } from './changes/change.js';
import { type Catalogue, type ParsedChange, resolveChanges } from './changes/text.js';
import { Forecaster } from './forecaster.js';
import { RecordedFlow } from './replay/recorded-flow.js';
import { tuneFlow } from './tune-flow.js';

export interface TunedFlow {
  flowRuns: FlowRuns;
  tuning: FlowTuning;
  /** The budget, held against the runs under the changes tried, or as recorded if none was. */
  promise: PromiseResult | null;
}

/** A change applies to every flow that has its step. */
export function tuneFlows(runs: RunTable, flows: readonly FlowRuns[], asked: readonly ParsedChange[]): TunedFlow[] {
  const timeline = new Timeline(runs);
  const recordedFlows = flows.map((flowRuns) => new RecordedFlow(flowRuns, timeline));
  const catalogue = catalogueOf(recordedFlows);
  const changes = resolveChanges(asked, catalogue);
  const column = new Float64Array(runs.count);
  return recordedFlows.map((recorded) => {
    const forecaster = new Forecaster(recorded, catalogue, column);
    const own = changesIn(recorded, changes);
    const tuning = tuneFlow(forecaster, changes.length > 0 ? own : null);
    return { flowRuns: recorded.flowRuns, tuning, promise: forecaster.promise(own) };
  });
}

function catalogueOf(recordedFlows: readonly RecordedFlow[]): Catalogue {
  const catalogue = new Map<string, string[]>();
  for (const { name, rungs } of recordedFlows.flatMap(({ steps }) => [...steps.values()])) {
    catalogue.set(name, [...new Set([...(catalogue.get(name) ?? []), ...rungs.map(({ provider }) => provider)])]);
  }
  return { providers: catalogue };
}

/** The changes that name a step, and a provider, that this flow's runs have. */
function changesIn({ steps }: RecordedFlow, changes: readonly Change[]): Change[] {
  return changes.filter((change) => {
    const named = change.definition.argument.names === 'providers' ? change.names : [change.provider];
    return steps.get(change.step)?.rungs.some(({ provider }) => named.includes(provider) || named.includes(null));
  });
}
