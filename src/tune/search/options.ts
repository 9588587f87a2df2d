import { CHANGES } from '../changes/table.js';
import type { RecordedFlow } from '../replay/recorded-flow.js';
import { byPromise, firstNearFastest, type SampledReplay, type Trial } from './sampled-replay.js';

/** The search looks at this many of the heaviest steps. */
const MOST_STEPS = 500;
/** A gentler choice, such as a longer timeout, is preferred while the run is at most this much slower. */
const SLACK = 0.02;

/** The single changes of configuration that help. */
export interface SearchOptions {
  /** One for each thing that can be set, best first. */
  offered: Trial[];
  /** Those, and the strongest choices, which a tight budget may need. */
  all: Trial[];
}

export function findOptions(recorded: RecordedFlow, sample: SampledReplay): SearchOptions {
  const { unchanged } = sample;
  const proposals = recorded
    .heaviestSteps(MOST_STEPS)
    .filter(({ kind }) => kind !== 'queue')
    .flatMap((step) => CHANGES.filter(({ isFree }) => isFree).flatMap(({ propose }) => propose(step, recorded)));
  const offered: Trial[] = [];
  const strongest: Trial[] = [];
  for (const { choices } of proposals) {
    const trials = choices
      .map((changes) => sample.try(changes))
      .filter((trial) => trial.isFree && byPromise(trial, unchanged) < -1e-4 * unchanged.ms);
    const chosen = firstNearFastest(trials, SLACK);
    const [fastest] = trials.toSorted(byPromise);
    if (chosen) offered.push(chosen);
    if (fastest !== chosen) strongest.push(fastest);
  }
  return { offered: offered.sort((a, b) => a.ms - b.ms), all: [...offered, ...strongest].sort(byPromise) };
}
