import type { DesignNode } from '../../core/design.js';
import { leastWhole } from '../../stats/bisect.js';
import { nearestRank } from '../../stats/percentile.js';
import { addedUpMs, type FlowModel, unpredictable } from '../model/flow-model.js';
import { withTurns } from '../model/turns.js';
import { callsOfRun, countWithin, runsToSearch } from '../simulate/predict-runs.js';
import { Simulation } from '../simulate/simulation.js';

/** Past this many turns a loop is not simulated but extrapolated from the mean and spread of those. */
const SIMULATED_TURNS = 40;
const MOST_TURNS = 2 ** 30;

/** A search draws few runs. This lowers the count that it found until the full prediction agrees, or to zero. */
export function confirmed(found: number, fits: (count: number) => boolean): number {
  let count = found;
  for (let stride = Math.ceil(found / 500); count > 0 && !fits(count); stride *= 2) count -= stride;
  return Math.max(0, count);
}

/** The most turns of `loop` that fit the budget beside the `rest` of the run. Null if the rest alone does not fit. */
export function mostTurns(loop: DesignNode, rest: DesignNode[], model: FlowModel, budgetMs: number): number | null {
  if (unpredictable([loop, ...rest]).length === 0) return predictedTurns(loop, rest, model, budgetMs);
  const isOver = (turns: number): boolean => addedUpMs([...rest, withTurns(loop, turns)], model.flow) > budgetMs;
  return isOver(0) ? null : leastWhole(1, MOST_TURNS, isOver) - 1;
}

function predictedTurns(loop: DesignNode, rest: DesignNode[], model: FlowModel, budgetMs: number): number | null {
  const { percentile } = model.flow;
  const callsInTurn = callsOfRun([withTurns(loop, 1)]);
  const simulated = Math.min(SIMULATED_TURNS, 2 * Math.ceil(1000 / callsInTurn));
  const simulation = new Simulation(model, runsToSearch([...rest, withTurns(loop, simulated)], model));
  const { clockMs } = simulation;
  const isOver = (latenciesMs: Float64Array): boolean =>
    countWithin(latenciesMs, budgetMs) < nearestRank(latenciesMs.length, percentile);
  for (const node of rest) simulation.run(node);
  if (isOver(clockMs)) return null;
  const marksMs = [clockMs.slice()];
  for (let turns = 1; turns <= simulated; turns++) {
    simulation.turn(loop);
    if (isOver(clockMs)) return turns - 1;
    if (turns % (simulated / 2) === 0) marksMs.push(clockMs.slice());
  }
  const after = extrapolation(marksMs);
  return leastWhole(simulated + 1, MOST_TURNS, (turns) => isOver(after(turns / simulated))) - 1;
}

/**
 * From each run's clock before, halfway through and after some turns: its clock after `factor` times as many. The part of the
 * spread that the two halves share grows with the length, and the rest with its square root.
 */
function extrapolation([beforeMs, halfwayMs, afterMs]: Float64Array[]): (factor: number) => Float64Array {
  const count = beforeMs.length;
  let meanMs = 0;
  for (let run = 0; run < count; run++) meanMs += (afterMs[run] - beforeMs[run]) / count;
  let [variance, shared] = [0, 0];
  for (let run = 0; run < count; run++) {
    variance += (afterMs[run] - beforeMs[run] - meanMs) ** 2;
    shared += 4 * (halfwayMs[run] - beforeMs[run] - meanMs / 2) * (afterMs[run] - halfwayMs[run] - meanMs / 2);
  }
  // A share this small is sampling noise, which a long loop would blow up.
  const lasting = shared > 0.05 * variance ? Math.min(1, shared / variance) : 0;
  const clockMs = new Float64Array(count);
  return (factor) => {
    const spread = Math.sqrt(lasting * factor ** 2 + (1 - lasting) * factor);
    for (let run = 0; run < count; run++)
      clockMs[run] = beforeMs[run] + factor * meanMs + spread * (afterMs[run] - beforeMs[run] - meanMs);
    return clockMs;
  };
}
