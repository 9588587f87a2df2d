import { isFailure } from '../core/call-table.js';
import { type DesignNode, stepsOf } from '../core/design.js';
import type { FlowPlan } from '../core/reports/plan.js';
import { RunOutcome } from '../core/run-table.js';
import type { Measurements } from './measured/measurements.js';
import { modelIn } from './model/call-model.js';
import { FEW_RUNS, type FlowModel } from './model/flow-model.js';
import { runsFor } from './simulate/predict-runs.js';
import { Simulation } from './simulate/simulation.js';

type Failures = Pick<FlowPlan, 'failedShare' | 'failingStep'>;

/** The share of runs that would fail. The two counts overlap, so the greater stands. */
export function predictFailures(model: FlowModel, measurements: Measurements | null): Failures {
  const simulated = measurements?.asRecorded ? null : timeouts(model);
  const recorded = measurements && recordedFailures(model, measurements);
  const worse = (recorded?.failedShare ?? -1) > (simulated?.failedShare ?? -1) ? recorded : simulated;
  return worse ?? { failedShare: null, failingStep: null };
}

/** Runs in which a call's last attempt times out. */
function timeouts({ flow, dependence }: FlowModel): Failures | null {
  const nodes = flow.steps.flatMap(limited);
  if (nodes.length === 0) return null;
  const simulation = new Simulation(dependence, Math.min(FEW_RUNS, runsFor(nodes)), 0);
  for (const node of nodes) simulation.run(node);
  return tally([...simulation.timedOutIn.values()], simulation.clockMs.length);
}

/** Only the steps that have both a distribution and limits. */
function limited(node: DesignNode): DesignNode[] {
  if (node.type === 'step') return modelIn(node).rungs && !modelIn(node).isPlain ? [node] : [];
  const children = node.children.flatMap(limited);
  return children.length > 0 ? [{ ...node, children }] : [];
}

/** The ledger's failed runs, but for those that failed in a step which the design drops, retries or backs with a ladder. */
function recordedFailures({ flow }: FlowModel, { flowRuns, asRecorded }: Measurements): Failures | null {
  const { runs, included } = flowRuns;
  const unguarded = new Set(
    stepsOf(flow.steps)
      .filter((step) => !step.retries && !modelIn(step).isLadder)
      .map(({ name }) => name.toLowerCase()),
  );
  const culprits: (string | null)[] = [];
  let ended = 0;
  for (const run of included) {
    if (runs.outcome[run] !== RunOutcome.Loose) ended++;
    if (runs.outcome[run] !== RunOutcome.Failed) continue;
    let name: string | null = null;
    for (let call = runs.firstCall[run]; call < runs.firstCall[run + 1]; call++)
      if (isFailure(runs.calls.status[call])) name = runs.rows.step.names.nameOf(runs.calls.step[call]);
    if (asRecorded || name === null || unguarded.has(name.toLowerCase())) culprits.push(name);
  }
  return ended === 0 ? null : tally(culprits, ended);
}

/** `culprits` has an entry for each failed run: the step that failed, if one did. */
function tally(culprits: readonly (string | null)[], runs: number): Failures {
  const counts = new Map<string, number>();
  for (const name of culprits) if (name !== null) counts.set(name, (counts.get(name) ?? 0) + 1);
  return {
    failedShare: culprits.length / runs,
    failingStep: [...counts].sort((a, b) => b[1] - a[1]).at(0)?.[0] ?? null,
  };
}
