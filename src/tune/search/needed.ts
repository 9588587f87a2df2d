import type { Forecast } from '../../core/reports/tune.js';
import { leastWhole } from '../../stats/binomial.js';
import type { Change } from '../changes/change.js';
import type { Forecaster } from '../forecaster.js';
import type { RecordedStep } from '../replay/recorded-step.js';
import type { SampledReplay } from './sampled-replay.js';

const MOST_STEPS = 3;
/** Speed-ups go in steps of this many percent, up to `MOST_PERCENT`. */
const [PERCENT_STEP, MOST_PERCENT] = [5, 90];
const EXAMPLE_PERCENT = 30;
/** Speeding up more steps than this at once is no plan. */
const MOST_TOGETHER = 8;

const speedup = ({ name }: RecordedStep, percent: number): Change => ({
  type: 'speedup',
  step: name,
  provider: null,
  percent,
});
const cap = ({ name }: RecordedStep, calls: number): Change => ({ type: 'cap', step: name, calls });

/**
 * The least speed-up, or the loosest cap, of each heavy step that would meet the budget on top of `base`. With
 * `isOnlyWay`, several steps are sped up together if no single one will do.
 */
export function neededChanges(
  base: readonly Change[],
  isOnlyWay: boolean,
  sample: SampledReplay,
  forecaster: Forecaster,
): Forecast[] {
  const heaviest = forecaster.recorded.heaviestSteps(MOST_TOGETHER);
  const least = (most: number, make: (amount: number) => Change[]): Change[][] => {
    const amount = leastEnough(most, (tried) => [...base, ...make(tried)], sample, forecaster);
    return amount > most ? [] : [make(amount)];
  };
  const leastSpeedup = (steps: RecordedStep[]): Change[][] =>
    least(MOST_PERCENT / PERCENT_STEP, (amount) => steps.map((step) => speedup(step, amount * PERCENT_STEP)));
  const steps = heaviest.slice(0, MOST_STEPS);
  const speedups = steps.flatMap((step) => leastSpeedup([step]));
  for (let count = 2; isOnlyWay && speedups.length === 0 && count <= heaviest.length; count++) {
    speedups.push(...leastSpeedup(heaviest.slice(0, count)));
  }
  const caps = steps.flatMap((step) => least(step.mostCalls - 1, (fewer) => [cap(step, step.mostCalls - fewer)]));
  return [...speedups, ...caps].map((changes) => forecaster.forecast([...changes, ...base]));
}

/** The least amount from 1 to `most` that meets the budget, or one more than `most`. The sample guesses; all runs decide. */
function leastEnough(
  most: number,
  make: (amount: number) => Change[],
  sample: SampledReplay,
  forecaster: Forecaster,
): number {
  const { budgetMs = 0 } = forecaster.recorded.flowRuns.flow;
  if (most < 1 || !sample.isPromising(sample.try(make(most)))) return most + 1;
  const meets = (amount: number): boolean => forecaster.meets(make(amount));
  const guess = leastWhole(1, most, (amount) => sample.try(make(amount)).ms <= budgetMs);
  if (!meets(guess)) return leastWhole(guess + 1, most + 1, meets);
  return guess > 1 && meets(guess - 1) ? leastWhole(1, guess - 1, meets) : guess;
}

/** With no target to reach: what the same speed-up would buy in each heavy step, and a cap on each loop's longest runs. */
export function exampleChanges(forecaster: Forecaster): Forecast[] {
  const { recorded } = forecaster;
  return recorded
    .heaviestSteps(MOST_STEPS)
    .flatMap((step) => {
      const calls = usualCalls(step, recorded.table.run);
      return [speedup(step, EXAMPLE_PERCENT), ...(calls < step.mostCalls ? [cap(step, calls)] : [])];
    })
    .map((change) => forecaster.forecast([change]));
}

/** The number of calls that nine in ten of the runs with this step stay within. */
function usualCalls({ calls, mostCalls }: RecordedStep, runOf: Int32Array): number {
  const runsReaching = new Int32Array(mostCalls + 2);
  for (let i = 0, inRun = 0; i < calls.length; i++) {
    inRun = i > 0 && runOf[calls[i]] === runOf[calls[i - 1]] ? inRun + 1 : 1;
    runsReaching[inRun]++;
  }
  return leastWhole(1, mostCalls, (count) => 10 * runsReaching[count + 1] <= runsReaching[1]);
}
