import { leastWhole } from '../../stats/bisect.js';
import { shareProposal } from '../changes/candidates.js';
import { type Change, type ChangeDefinition, changeOf, type Proposal } from '../changes/change.js';
import { cap } from '../changes/definitions/cap.js';
import { shorten } from '../changes/definitions/fewer-tokens.js';
import { speedup } from '../changes/definitions/speedup.js';
import { CHANGES } from '../changes/table.js';
import type { RecordedFlow } from '../replay/recorded-flow.js';
import type { SampledReplay } from './sampled-replay.js';

const MOST_STEPS = 3;
/** Making more steps than this faster at once is no plan. */
const MOST_TOGETHER = 8;
/** If this many guesses along a straight line have not found a choice, the rest are halved. */
const STRAIGHT_PROBES = 3;

const NOT_FREE = CHANGES.filter(({ isFree }) => !isFree);

function proposalsOf(recorded: RecordedFlow, definitions: readonly ChangeDefinition[]): Proposal[] {
  const steps = recorded.heaviestSteps(MOST_STEPS);
  return definitions.flatMap(({ propose }) => steps.flatMap((step) => propose(step, recorded)));
}

/**
 * The gentlest changes that are not free and would meet the goal on top of `base`. With `isOnlyWay`, several steps are
 * made faster together if no single one will do.
 */
export function neededChanges(base: readonly Change[], isOnlyWay: boolean, sample: SampledReplay): Change[][] {
  const { recorded } = sample.forecaster;
  const found = proposalsOf(recorded, NOT_FREE).flatMap((proposal) => gentlest(proposal, base, sample));
  if (!isOnlyWay || found.some(([{ definition }]) => definition !== cap)) return found;
  const steps = recorded.heaviestSteps(MOST_TOGETHER);
  const inTime = steps.map((step) => shareProposal(speedup, step));
  const inTokens = steps.map((step, i) => shorten.propose(step, recorded)[0] ?? inTime[i]);
  for (const each of [inTokens, inTime]) {
    for (let count = 1; count <= steps.length; count++) {
      const choices = each[0].choices.map((_, i) => each.slice(0, count).flatMap((proposal) => proposal.choices[i]));
      const together = gentlest({ choices }, base, sample);
      if (together.length > 0) return [...together, ...found];
    }
  }
  return found;
}

/**
 * The loosest cap of each heavy step under which the runs are quick enough, or else of all those steps at once, as for
 * a loop of several. The runs that it cuts short have failed.
 */
export function neededCaps(sample: SampledReplay): Change[][] {
  const { recorded } = sample.forecaster;
  const found = proposalsOf(recorded, [cap]).flatMap((proposal) => gentlest(proposal, [], sample));
  if (found.length > 0) return found;
  const steps = recorded.heaviestSteps(MOST_TOGETHER);
  const most = Math.max(1, ...steps.map(({ mostCalls }) => mostCalls));
  const atMost = (amount: number): Change[] =>
    steps.filter(({ mostCalls }) => mostCalls > amount).map(({ name }) => changeOf(cap, name, { amount }));
  return gentlest({ choices: Array.from({ length: most - 1 }, (_, i) => atMost(most - 1 - i)) }, [], sample);
}

/** The first of ever stronger choices that is quick enough, if any is. The sample guesses; all runs decide. */
function gentlest({ choices }: Proposal, base: readonly Change[], sample: SampledReplay): Change[][] {
  const count = choices.length;
  const setAt = (index: number): Change[] => [...choices[index], ...base];
  if (count === 0 || !sample.isInTime(sample.try(setAt(count - 1)))) return [];
  const isEnough = (index: number): boolean => sample.forecaster.isQuickEnough(setAt(index), sample.goal);
  let first = firstWithin(
    sample.limitsMs[0] ?? 0,
    count,
    (index) => sample.try(index < 0 ? [...base] : setAt(index)).ms,
  );
  if (!isEnough(first)) first = leastWhole(first + 1, count, isEnough);
  else if (first > 0 && isEnough(first - 1)) first = leastWhole(0, first - 1, isEnough);
  return choices.slice(first, first + 1);
}

/**
 * The first of `count` falling times that is within a limit, or else the last; the time at -1 is that before any.
 * Time falls about evenly, so a straight line finds it in fewer replays than halving does.
 */
function firstWithin(limitMs: number, count: number, msAt: (index: number) => number): number {
  let [over, within] = [-1, count - 1];
  let [overMs, withinMs] = [msAt(over), msAt(within)];
  for (let probes = 0; within - over > 1; probes++) {
    const share = probes < STRAIGHT_PROBES ? (overMs - limitMs) / (overMs - withinMs) || 0 : 0.5;
    const index = Math.min(within - 1, over + Math.max(1, Math.ceil(share * (within - over))));
    const ms = msAt(index);
    if (ms <= limitMs) [within, withinMs] = [index, ms];
    else [over, overMs] = [index, ms];
  }
  return within;
}

/** With no target to reach: a middling choice of each change that is not free. */
export function exampleChanges(recorded: RecordedFlow): Change[][] {
  return proposalsOf(recorded, NOT_FREE).flatMap(({ example }) => (example ? [example] : []));
}
