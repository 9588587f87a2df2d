import { leastWhole } from '../../stats/bisect.js';
import { DURATION } from '../changes/arguments.js';
import { roundUpMs } from '../changes/candidates.js';
import { type Change, type ChangeDefinition, collide, keyOf } from '../changes/change.js';
import { hedge } from '../changes/definitions/hedge.js';
import { parallel } from '../changes/definitions/parallel.js';
import { skip } from '../changes/definitions/skip.js';
import { verdictsOn } from '../forecaster.js';
import type { SearchOptions } from './options.js';
import { bySpeed, firstNearFastest, type SampledReplay, type Trial } from './sampled-replay.js';

/** Sets of up to `WIDE_SIZE` are sought among the best options, from the `BEAM` best of the size before. */
const [WIDE_SIZE, WIDE_OPTIONS, BEAM] = [4, 12, 4];
/** How many of the fastest sets of one size, and as many of the cheapest, are replayed on all runs. */
const SHORTLIST = 4;
/** A further change must gain this share to be worth naming, and costs that differ by less are the same. */
const WORTHWHILE = 0.01;
/** Of sets that are alike in all else, the gentler one is preferred while it is at most this much slower. */
const SLACK = 0.02;
/** A set that proves nothing and uses more of the budget than this is as likely to miss it as not. */
const NARROW = 0.9;
/** A set that makes the usual run this many times as long is a last resort. */
const SLOWER_MEDIAN = 1.25;
/** The factors by which a limit may be lengthened. */
const HEADROOMS = [3, 2, 1.5];

export interface SearchResult {
  changes: Change[];
  meetsGoal: boolean;
}

/** A set that meets the goal, with what it is ranked by. */
type MeetingSet = Trial & { size: number; isProven: boolean; slowsMedian: boolean };

/**
 * The fewest changes that meet the goal, unless one or two more make it cheaper; failing that, the fewest that get nearly
 * all there is to gain. A weak forecast meets nothing, so no set is built on one.
 */
export function searchSets({ parts, all }: SearchOptions, sample: SampledReplay): SearchResult {
  const { forecaster, goal, unchanged } = sample;
  const options = parts.filter(({ isWeak }) => !isWeak);
  const bestBySize = [unchanged];
  const met: MeetingSet[] = [];
  let sets = options;
  for (let size = 1; sets.length > 0; size++) {
    met.push(...meeting(size === 1 ? all : sets, size, sample));
    const best = preferred(met, sample);
    if (best && (best.addedCost <= WORTHWHILE || size > met[0].size + 1)) break;
    bestBySize.push(sets[0]);
    if (size === WIDE_SIZE) break;
    // Adding to a set that is already too dear makes it no cheaper.
    const open = sets.filter(({ addedCost }) => !best || addedCost < best.addedCost - WORTHWHILE);
    sets = extend(open.slice(0, size === 1 ? WIDE_OPTIONS : BEAM), options.slice(0, WIDE_OPTIONS), sample);
  }
  const best = preferred(met, sample);
  if (best) return { changes: withHeadroom(best, sample), meetsGoal: true };
  const grown = bestBySize.length > WIDE_SIZE ? grow(bestBySize[WIDE_SIZE].changes, options, sample) : [];
  const chain = [...bestBySize.map(({ changes }) => changes), ...grown];
  const first = leastWhole(0, chain.length, (i) => forecaster.meets(chain[i], goal));
  if (first < chain.length) return { changes: prune(chain[first], sample), meetsGoal: true };
  const fastestMs = Math.min(sample.try(chain[chain.length - 1]).ms, ...bestBySize.map(({ ms }) => ms));
  const isNearFastest = (i: number): boolean => sample.try(chain[i]).ms <= fastestMs * (1 + WORTHWHILE);
  return { changes: chain[leastWhole(0, chain.length - 1, isNearFastest)], meetsGoal: false };
}

/** Those of some sets that meet the goal on all runs, in their order. */
function meeting(sets: readonly Trial[], size: number, sample: SampledReplay): MeetingSet[] {
  const { forecaster, goal } = sample;
  const near = sets.filter((set) => sample.isNearGoal(set));
  const costClass = ({ addedCost }: Trial): number => Math.round(addedCost / WORTHWHILE);
  const shortlist = new Set([
    ...near.toSorted((a, b) => a.ms - b.ms).slice(0, SHORTLIST),
    ...near.toSorted((a, b) => costClass(a) - costClass(b) || a.ms - b.ms).slice(0, SHORTLIST),
  ]);
  return near
    .filter((set) => shortlist.has(set) && forecaster.meets(set.changes, goal))
    .map((set) => {
      const { after } = forecaster.forecast(set.changes);
      const isProven = verdictsOn(goal, after).every((verdict) => verdict === 'within');
      const slowsMedian = (after.latencyMs?.p50 ?? 0) > SLOWER_MEDIAN * (forecaster.before.latencyMs?.p50 ?? 0);
      return { ...set, size, isProven, slowsMedian };
    });
}

/** Narrows the sets down by one rank after another, and takes the gentlest of the fastest that are left. */
function preferred(sets: readonly MeetingSet[], sample: SampledReplay): MeetingSet | undefined {
  const { client } = sample.forecaster.recorded.ledger;
  const count = ({ changes }: Trial, definition: ChangeDefinition): number =>
    changes.filter((change) => change.definition === definition).length;
  const ranks: [rank: (set: MeetingSet) => number, tolerance: number][] = [
    [({ isProven, ms }) => Number(!isProven && ms > NARROW * sample.limitsMs[0]), 0],
    // No client has a setting for a hedge.
    [(set) => (client ? count(set, hedge) : 0), 0],
    [({ slowsMedian }) => Number(slowsMedian), 0],
    [({ isProven }) => Number(!isProven), 0],
    [({ loss }) => Number(loss > 0), 0],
    [({ addedCost }) => addedCost, WORTHWHILE],
    [({ size }) => size, 0],
    [(set) => Number(set.repeatsTool) + count(set, parallel), 0],
  ];
  let left = sets;
  for (const [rank, tolerance] of ranks) {
    const least = Math.min(...left.map(rank));
    left = left.filter((set) => rank(set) <= least + tolerance);
  }
  return firstNearFastest(left, SLACK);
}

/** A limit just above today's answers fails on a busier day, so limits are lengthened with half of the time to spare. */
function withHeadroom(set: MeetingSet, sample: SampledReplay): Change[] {
  const mostMs = (set.ms + sample.limitsMs[0]) / 2;
  let { changes } = set;
  for (const limit of set.changes.filter(({ definition }) => definition.argument === DURATION)) {
    const isAlike = ({ definition, amount }: Change): boolean =>
      definition === limit.definition && amount === limit.amount;
    const longer = HEADROOMS.map((factor) => roundUpMs(factor * limit.amount)).map((amount) =>
      // Steps that share a setting have it under one value.
      sample.try(changes.map((change) => (isAlike(change) ? { ...change, amount } : change))),
    );
    const isAsGood = (trial: Trial): boolean =>
      trial.ms <= mostMs &&
      trial.loss <= set.loss &&
      meeting([trial], set.size, sample).some(({ isProven }) => isProven || !set.isProven);
    changes = longer.find(isAsGood)?.changes ?? changes;
  }
  return changes;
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
  return extended.sort(bySpeed);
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
  if (set.changes.some((other) => option.changes.some((change) => clash(change, other)))) return undefined;
  const changes = [...set.changes, ...option.changes];
  if (sample.forecaster.skipsAll(changes)) return undefined;
  const trial = sample.try(changes);
  const addsRepeats = trial.repeatsTool && !set.repeatsTool && !option.repeatsTool;
  return trial.isFree && !trial.isWeak && !addsRepeats && bySpeed(trial, set) < 0 ? trial : undefined;
}

/** Nothing else can be done to a rung that is skipped. */
function clash(a: Change, b: Change): boolean {
  const isSameRung = a.step === b.step && a.provider === b.provider;
  return collide(a, b) || (isSameRung && (a.definition === skip || b.definition === skip));
}

/** Without each change that the others have made needless. */
function prune(changes: Change[], sample: SampledReplay): Change[] {
  let kept = changes;
  for (const change of changes.slice(0, 2 * WIDE_OPTIONS)) {
    const others = kept.filter((other) => other !== change);
    const losesNoMore = (): boolean => sample.try(others).loss <= sample.try(kept).loss;
    if (sample.forecaster.meets(others, sample.goal) && losesNoMore()) kept = others;
  }
  return kept;
}
