import type { Change } from '../changes/change.js';
import { hedge } from '../changes/definitions/hedge.js';
import { CHANGES } from '../changes/table.js';
import { bySpeed, firstNearFastest, type SampledReplay, type Trial } from './sampled-replay.js';

/** The search looks at this many of the heaviest steps. */
const MOST_STEPS = 500;
/** A gentler choice, such as a longer timeout, is preferred while the run is at most this much slower. */
const SLACK = 0.02;
/** So is one that has most of the gain, where the strongest adds this much more to the cost. */
const [MOST_OF_THE_GAIN, DEARER] = [0.9, 0.05];

/** The single changes of configuration that help. A limit with the retries that it needs counts as one. */
export interface SearchOptions {
  /** One for each thing that can be set, best first. */
  offered: Trial[];
  /** Those, and the strongest choices, which a tight budget may need. Sets are built from these. */
  parts: Trial[];
  /** Every choice that helps, the gentler ones first. */
  all: Trial[];
}

/** What advice may be made of. */
export interface Restriction {
  allows(changes: readonly Change[]): boolean;
  /** Adds the changes that cannot be kept from coming with these. */
  widen(changes: Change[]): Change[];
  /** Whether a tool may be called again although the design does not mark it `repeatable`. */
  mayRepeatTools: boolean;
}

export const UNRESTRICTED: Restriction = { allows: () => true, widen: (changes) => changes, mayRepeatTools: true };

/** A hedge adds load. Unless it meets the goal, it must save at least half as large a share of the time as it adds to the cost. */
function isWasteful(trial: Trial, sample: SampledReplay): boolean {
  if (trial.changes[0].definition !== hedge || trial.addedCost <= DEARER || sample.isInTime(trial)) return false;
  const { ms, meanMs } = sample.unchanged;
  return 2 * Math.max(1 - trial.ms / ms, 1 - trial.meanMs / meanMs) < trial.addedCost;
}

export function findOptions(sample: SampledReplay, { allows, widen, mayRepeatTools }: Restriction): SearchOptions {
  const { unchanged } = sample;
  const { recorded } = sample.forecaster;
  const proposals = recorded
    .heaviestSteps(MOST_STEPS)
    .filter(({ kind }) => kind !== 'queue')
    .flatMap((step) => CHANGES.filter(({ isFree }) => isFree).flatMap(({ propose }) => propose(step, recorded)));
  const [offered, strongest, all]: Trial[][] = [[], [], []];
  for (const { choices } of proposals) {
    const trials = choices
      .map(widen)
      .filter((changes) => !sample.forecaster.skipsAll(changes) && allows(changes))
      .map((changes) => sample.try(changes))
      .filter((trial) => trial.isFree && (mayRepeatTools || !trial.repeatsTool))
      .filter((trial) => bySpeed(trial, unchanged) < -1e-4 * unchanged.ms && !isWasteful(trial, sample));
    const [fastest] = trials.toSorted(bySpeed);
    const isBargain = ({ ms, addedCost }: Trial): boolean =>
      addedCost < fastest.addedCost - DEARER && unchanged.ms - ms >= MOST_OF_THE_GAIN * (unchanged.ms - fastest.ms);
    const chosen = firstNearFastest(trials.some(isBargain) ? trials.filter(isBargain) : trials, SLACK);
    if (chosen) offered.push(chosen);
    if (fastest !== chosen) strongest.push(fastest);
    all.push(...trials);
  }
  return { offered: offered.sort((a, b) => a.ms - b.ms), parts: [...offered, ...strongest].sort(bySpeed), all };
}
