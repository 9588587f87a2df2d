import { NOTHING } from '../arguments.js';
import { isWellSeen, MOST_RUNGS_SEARCHED } from '../candidates.js';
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
  propose: ({ name, ladder }) =>
    ladder
      .slice(0, MOST_RUNGS_SEARCHED)
      .filter((rung) => ladder.some((other) => other !== rung && isWellSeen(other)))
      .map(({ provider }) => ({ choices: [[changeOf(skip, name, { provider })]] })),
  write: (editor, { provider }) => editor.remove(provider ?? ''),
};
