import type { Forecast } from '../../core/reports/tune.js';
import { leastWhole } from '../../stats/binomial.js';
import type { Change, Proposal } from '../changes/change.js';
import { speedup } from '../changes/definitions/speedup.js';
import { CHANGES } from '../changes/table.js';
import type { Forecaster } from '../forecaster.js';
import type { RecordedFlow } from '../replay/recorded-flow.js';
import type { SampledReplay } from './sampled-replay.js';

const MOST_STEPS = 3;
/** Speeding up more steps than this at once is no plan. */
const MOST_TOGETHER = 8;

function proposalsOf(recorded: RecordedFlow): Proposal[] {
  const steps = recorded.heaviestSteps(MOST_STEPS);
  return CHANGES.filter(({ isFree }) => !isFree).flatMap(({ propose }) =>
    steps.flatMap((step) => propose(step, recorded)),
  );
}

/**
 * The gentlest changes that are not free and would meet the budget on top of `base`. With `isOnlyWay`, several steps
 * are sped up together if no single change will do.
 */
export function neededChanges(
  base: readonly Change[],
  isOnlyWay: boolean,
  sample: SampledReplay,
  forecaster: Forecaster,
): Forecast[] {
  const { recorded } = forecaster;
  const gentlest = ({ choices }: Proposal): Change[][] => {
    const index = firstEnough(choices.length, (i) => [...choices[i], ...base], sample, forecaster);
    return choices.slice(index, index + 1);
  };
  const found = proposalsOf(recorded).flatMap(gentlest);
  const speedups = recorded.heaviestSteps(MOST_TOGETHER).flatMap((step) => speedup.propose(step, recorded));
  for (let count = 2; isOnlyWay && found.length === 0 && count <= speedups.length; count++) {
    const together = speedups.slice(0, count);
    found.push(
      ...gentlest({ choices: together[0].choices.map((_, i) => together.flatMap(({ choices }) => choices[i])) }),
    );
  }
  return found.map((changes) => forecaster.forecast([...changes, ...base]));
}

/** The first of `count` ever stronger sets that meets the budget, or `count`. The sample guesses; all runs decide. */
function firstEnough(
  count: number,
  setAt: (index: number) => Change[],
  sample: SampledReplay,
  forecaster: Forecaster,
): number {
  const { budgetMs = 0 } = forecaster.recorded.flowRuns.flow;
  if (count === 0 || !sample.isPromising(sample.try(setAt(count - 1)))) return count;
  const meets = (index: number): boolean => forecaster.meets(setAt(index));
  const guess = leastWhole(0, count - 1, (index) => sample.try(setAt(index)).ms <= budgetMs);
  if (!meets(guess)) return leastWhole(guess + 1, count, meets);
  return guess > 0 && meets(guess - 1) ? leastWhole(0, guess - 1, meets) : guess;
}

/** With no target to reach: what a middling choice of each would buy. */
export function exampleChanges(forecaster: Forecaster): Forecast[] {
  return proposalsOf(forecaster.recorded).flatMap(({ example }) => (example ? [forecaster.forecast(example)] : []));
}
