import { lineItemsByName } from '../analysis/line-items.js';
import type { FlowTuning, Forecast, LadderAdvice } from '../core/reports/tune.js';
import { flowCaveats } from './caveats.js';
import type { Change } from './changes/change.js';
import type { Forecaster } from './forecaster.js';
import { adviseLadder } from './ladders/advice.js';
import { exampleChanges, neededChanges } from './search/needed.js';
import { findOptions } from './search/options.js';
import { SampledReplay } from './search/sampled-replay.js';
import { searchSets } from './search/sets.js';

const MOST_SUGGESTIONS = 8;
/** A smaller gain, as a share of the percentile, is within the error of a forecast. */
const LEAST_GAIN = 0.01;

type Advice = Pick<FlowTuning, 'suggestions' | 'smallestSet' | 'needed'> & { best: readonly Change[] };

/** With `tried`, replays those changes; with null, searches for the best. */
export function tuneFlow(forecaster: Forecaster, tried: readonly Change[] | null): FlowTuning {
  const { recorded, before } = forecaster;
  const { flow, counted, hasRuns } = recorded.flowRuns;
  const sample = new SampledReplay(forecaster);
  const { best, ...advice } =
    tried || counted.length === 0
      ? { suggestions: [], smallestSet: null, needed: [], best: tried ?? [] }
      : advise(forecaster, sample);
  const forecast = tried?.length ? forecaster.forecast(tried) : null;
  return {
    name: flow.name,
    budgetMs: flow.budgetMs ?? null,
    percentile: flow.percentile,
    runs: hasRuns ? counted.length : null,
    before,
    after: forecast?.after ?? null,
    tried: forecast,
    ...advice,
    ladders: adviseLadders(forecaster, sample),
    histograms: {
      before: forecaster.histogram([]),
      after: best.length > 0 ? forecaster.histogram(best) : [],
      changes: forecaster.write(best),
    },
    caveats: flowCaveats(recorded, before),
  };
}

function advise(forecaster: Forecaster, sample: SampledReplay): Advice {
  const { offered, all } = findOptions(forecaster.recorded, sample);
  const isOver = forecaster.before.verdict === 'over';
  const { changes: set, meetsBudget } = isOver
    ? searchSets(all, sample, forecaster)
    : { changes: [], meetsBudget: false };
  const smallestSet = meetsBudget ? forecaster.forecast(set) : null;
  const isWorthwhile = (forecast: Forecast): boolean =>
    forecast === smallestSet || (forecast.gainMs ?? 0) > LEAST_GAIN * (forecaster.before.percentileMs ?? 0);
  const byGain = (a: Forecast, b: Forecast): number => (b.gainMs ?? 0) - (a.gainMs ?? 0);
  const singles = offered.slice(0, MOST_SUGGESTIONS).map(({ changes }) => changes);
  const sets = new Map([...singles, set].map((changes) => [forecaster.forecast(changes), changes]));
  const suggestions = [...sets.keys()].filter(isWorthwhile).sort(byGain);
  const needed = isOver ? neededChanges(meetsBudget ? [] : set, !meetsBudget, sample, forecaster) : [];
  return {
    suggestions,
    smallestSet,
    needed: needed.length > 0 ? needed : exampleChanges(forecaster).filter(isWorthwhile).sort(byGain),
    best: sets.get(smallestSet ?? suggestions[0]) ?? [],
  };
}

function adviseLadders(forecaster: Forecaster, sample: SampledReplay): LadderAdvice[] {
  const { steps, flowRuns } = forecaster.recorded;
  const lineItemsMs = lineItemsByName(flowRuns.flow);
  return [...steps.values()]
    .filter(({ ladder }) => ladder.length > 1)
    .sort((a, b) => b.totalMs - a.totalMs)
    .map((step) => adviseLadder(step, lineItemsMs.get(step.name) ?? null, sample, forecaster));
}
