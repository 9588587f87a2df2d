import { leastWhole } from '../../stats/binomial.js';
import { type Change, collide, keyOf } from '../changes/change.js';
import { parallel } from '../changes/definitions/parallel.js';
import { skip } from '../changes/definitions/skip.js';
import type { Forecaster } from '../forecaster.js';
import { byPromise, type SampledReplay, type Trial } from './sampled-replay.js';

/** Sets of up to `WIDE_SIZE` are sought among the best options, from the `BEAM` best of the size before. */
const [WIDE_SIZE, WIDE_OPTIONS, BEAM] = [4, 12, 4];
/** How many sets of one size are replayed on all runs. */
const SHORTLIST = 6;
/** A further change must gain this share to be worth naming. */
const WORTHWHILE = 0.01;

interface SearchResult {
  changes: Change[];
  meetsBudget: boolean;
}

/** The fewest changes that meet the budget; failing that, the fewest that get nearly all there is to gain. */
export function searchSets(options: readonly Trial[], sample: SampledReplay, forecaster: Forecaster): SearchResult {
  const bestBySize = [sample.unchanged];
  let sets = options;
  for (let size = 1; sets.length > 0; size++) {
    const met = preferred(
      sets.filter((set) => sample.isPromising(set)),
      forecaster,
    );
    if (met) return { changes: met, meetsBudget: true };
    bestBySize.push(sets[0]);
    if (size === WIDE_SIZE) break;
    sets = extend(sets.slice(0, size === 1 ? WIDE_OPTIONS : BEAM), options.slice(0, WIDE_OPTIONS), sample);
  }
  const grown = bestBySize.length > WIDE_SIZE ? grow(bestBySize[WIDE_SIZE].changes, options, sample) : [];
  const chain = [...bestBySize.map(({ changes }) => changes), ...grown];
  const first = leastWhole(0, chain.length, (i) => forecaster.meets(chain[i]));
  if (first < chain.length) return { changes: prune(chain[first], forecaster), meetsBudget: true };
  const fastestMs = Math.min(sample.try(chain[chain.length - 1]).ms, ...bestBySize.map(({ ms }) => ms));
  const isNearFastest = (i: number): boolean => sample.try(chain[i]).ms <= fastestMs * (1 + WORTHWHILE);
  return { changes: chain[leastWhole(0, chain.length - 1, isNearFastest)], meetsBudget: false };
}

/** Of sets of one size that meet the budget: one that proves it, then one that needs no `parallel`, then the cheapest. */
function preferred(sets: readonly Trial[], forecaster: Forecaster): Change[] | undefined {
  const ranked = sets
    .toSorted((a, b) => a.ms - b.ms)
    .slice(0, SHORTLIST)
    .filter(({ changes }) => forecaster.meets(changes))
    .map(({ changes }) => {
      const { after, lostAnswers } = forecaster.forecast(changes);
      const parallels = changes.filter(({ definition }) => definition === parallel).length;
      const rank = [Number(after.verdict !== 'within'), Number(lostAnswers > 0), parallels, after.costUsd ?? 0];
      return { changes, rank };
    });
  return ranked.sort((a, b) => a.rank.map((value, i) => value - b.rank[i]).find(Boolean) ?? 0)[0]?.changes;
}

/** Each set with one more option, where that helps; best first. */
function extend(sets: readonly Trial[], options: readonly Trial[], sample: SampledReplay): Trial[] {
  const seen = new Set<string>();
  const extended: Trial[] = [];
  for (const set of sets) {
    for (const option of options) {
      const key = [...set.changes, ...option.changes].map(keyOf).sort();
      if (seen.has(key.join())) continue;
      seen.add(key.join());
      const trial = withOption(set, option, sample);
      if (trial) extended.push(trial);
    }
  }
  return extended.sort(byPromise);
}

/** Ever larger sets, each with the next option that helps. Only the option's own step is replayed to tell. */
function grow(start: Change[], options: readonly Trial[], sample: SampledReplay): Change[][] {
  const chain: Change[][] = [];
  // Among many small gains, those in the mean are measured better than those in the percentile.
  for (const option of options.toSorted((a, b) => a.meanMs - b.meanMs)) {
    const changes = chain.at(-1) ?? start;
    const own = changes.filter(({ step }) => step === option.changes[0].step);
    if (own.length === 0 || withOption(sample.try(own), option, sample)) chain.push([...changes, ...option.changes]);
  }
  // Changes that are each affordable may not be so together.
  return chain.slice(
    0,
    leastWhole(0, chain.length, (i) => !sample.try(chain[i]).isFree),
  );
}

function withOption(set: Trial, option: Trial, sample: SampledReplay): Trial | undefined {
  const [change] = option.changes;
  if (set.changes.some((other) => clash(change, other))) return undefined;
  const changes = [...set.changes, change];
  if (sample.skipsAll(changes, change.step)) return undefined;
  const trial = sample.try(changes);
  return trial.isFree && byPromise(trial, set) < 0 ? trial : undefined;
}

/** Nothing else can be done to a rung that is skipped. */
function clash(a: Change, b: Change): boolean {
  const isSameRung = a.step === b.step && a.provider === b.provider;
  return collide(a, b) || (isSameRung && (a.definition === skip || b.definition === skip));
}

/** Without each change that the others have made needless. */
function prune(changes: Change[], forecaster: Forecaster): Change[] {
  let kept = changes;
  for (const change of changes.slice(0, 2 * WIDE_OPTIONS)) {
    const others = kept.filter((other) => other !== change);
    if (forecaster.meets(others)) kept = others;
  }
  return kept;
}
