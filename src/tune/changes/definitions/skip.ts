import { NOTHING } from '../arguments.js';
import { MOST_RUNGS_SEARCHED, mayGiveWay } from '../candidates.js';
import { type ChangeDefinition, changeOf } from '../change.js';

export const skip: ChangeDefinition = {
  verb: 'skip',
  meaning: 'leave a rung out',
  example: 'skip search/free',
  target: 'rung',
  argument: NOTHING,
  needsRuns: false,
  isFree: true,
  apply(plan, { provider }): void {
    for (const rung of plan.change(provider)) rung.isSkipped = true;
  },
  propose: (step) =>
    step.ladder
      .slice(0, MOST_RUNGS_SEARCHED)
      .filter((rung) => step.ladder.some((other) => other !== rung && mayGiveWay(step, rung, other)))
      .map(({ provider }) => ({ choices: [[changeOf(skip, step.name, { provider })]] })),
  write: (editor, { provider }) => editor.remove(provider ?? ''),
};
