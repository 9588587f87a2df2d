import { foldName } from '../analysis/match-design.js';
import { isFailure } from '../core/call-table.js';
import { type DesignNode, type Step, stepsOf } from '../core/design.js';
import type { FlowPlan } from '../core/reports/plan.js';
import { RunOutcome } from '../core/run-table.js';
import type { Measurements } from './measured/measurements.js';
import { modelIn, walksLadder } from './model/call-model.js';
import type { FlowModel } from './model/flow-model.js';
import { meanOverTurns, meanTurns } from './model/turns.js';

type PredictedFailures = Pick<FlowPlan, 'failedShare' | 'failingStep'>;

/** The ledger's runs that ended, and for each failed one the step that failed, if one did. */
interface RecordedFailures {
  runs: number;
  culprits: (string | null)[];
}

/** The share of runs that would fail. The recorded and the simulated failures overlap, so the greater share counts. */
export function predictFailures({ flow, measurements }: FlowModel): PredictedFailures {
  const recorded = measurements && recordedFailures(measurements);
  if (measurements?.asRecorded && recorded) return tally(recorded);
  const culprits = new Set(recorded?.culprits.flatMap((name) => (name === null ? [] : [foldName(name)])));
  const simulated = simulatedFailures(flow.steps, culprits);
  if (!recorded) return simulated;
  // A step that the design drops, retries or backs with a ladder would not fail as it did.
  const unguarded = new Set(
    stepsOf(flow.steps)
      .filter((step) => !step.retries && !walksLadder(modelIn(step)))
      .map(({ name }) => foldName(name)),
  );
  const kept = tally({
    ...recorded,
    culprits: recorded.culprits.filter((name) => name === null || unguarded.has(foldName(name))),
  });
  return (kept.failedShare ?? -1) > (simulated.failedShare ?? -1) ? kept : simulated;
}

/** Runs with a call that ends in a timeout, or in an error of a step whose errors ended runs in the ledger. */
function simulatedFailures(nodes: readonly DesignNode[], culprits: Set<string>): PredictedFailures {
  const perRun = new Map<string, number>();
  const failing = (step: Step, calls: number): number => {
    const { latency, isPlain, sample } = modelIn(step);
    if (!latency || isPlain) return 0;
    const share = sample().timedOutShare + (culprits.has(foldName(step.name)) ? sample().errorShare : 0);
    perRun.set(step.name, (perRun.get(step.name) ?? 0) + calls * share);
    return share;
  };
  const passing = (children: readonly DesignNode[], calls: number): number =>
    children.reduce((chance, node) => {
      const reached = calls * meanTurns(node);
      const inOneTurn = node.type === 'step' ? 1 - failing(node, reached) : passing(node.children, reached);
      return inOneTurn === 1 ? chance : chance * meanOverTurns(node.times, (turns) => inOneTurn ** turns);
    }, 1);
  const failedShare = 1 - passing(nodes, 1);
  return { failedShare: perRun.size > 0 ? failedShare : null, failingStep: mostOf(perRun) };
}

function recordedFailures({ flowRuns: { runs, included } }: Measurements): RecordedFailures | null {
  const recorded: RecordedFailures = { runs: 0, culprits: [] };
  for (const run of included) {
    if (runs.outcome[run] !== RunOutcome.Loose) recorded.runs++;
    if (runs.outcome[run] !== RunOutcome.Failed) continue;
    let name: string | null = null;
    for (let call = runs.firstCall[run]; call < runs.firstCall[run + 1]; call++)
      if (isFailure(runs.calls.status[call])) name = runs.rows.step.names.nameOf(runs.calls.step[call]);
    recorded.culprits.push(name);
  }
  return recorded.runs === 0 ? null : recorded;
}

function tally({ runs, culprits }: RecordedFailures): PredictedFailures {
  const counts = new Map<string, number>();
  for (const name of culprits) if (name !== null) counts.set(name, (counts.get(name) ?? 0) + 1);
  return { failedShare: culprits.length / runs, failingStep: mostOf(counts) };
}

function mostOf(counts: Map<string, number>): string | null {
  return (
    [...counts]
      .filter(([, count]) => count > 0)
      .sort((a, b) => b[1] - a[1])
      .at(0)?.[0] ?? null
  );
}
