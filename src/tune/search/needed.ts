import { leastWhole } from '../../stats/binomial.js';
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
  let first = leastWhole(0, count - 1, (index) => sample.isInTime(sample.try(setAt(index)), 0));
  if (!isEnough(first)) first = leastWhole(first + 1, count, isEnough);
  else if (first > 0 && isEnough(first - 1)) first = leastWhole(0, first - 1, isEnough);
  return choices.slice(first, first + 1);
}

/** With no target to reach: a middling choice of each change that is not free. */
export function exampleChanges(recorded: RecordedFlow): Change[][] {
  return proposalsOf(recorded, NOT_FREE).flatMap(({ example }) => (example ? [example] : []));
}
