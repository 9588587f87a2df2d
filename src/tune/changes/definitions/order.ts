import { PROVIDERS } from '../arguments.js';
import { MOST_RUNGS_SEARCHED, mayGiveWay } from '../candidates.js';
import { type ChangeDefinition, changeOf, type Proposal } from '../change.js';

export const order: ChangeDefinition = {
  verb: 'order',
  meaning: 'try the rungs in this order',
  example: 'order search paid,free',
  target: 'step',
  argument: PROVIDERS,
  needsRuns: false,
  isFree: true,
  apply(plan, { names }): void {
    plan.reorder(names);
  },
  /** Each rung moved to the front. One that always answers is left to `skip`, which says the same more plainly. */
  propose(step): Proposal[] {
    const { name, ladder } = step;
    const rungs = ladder.slice(0, MOST_RUNGS_SEARCHED);
    const choices = rungs
      .slice(1)
      .filter((rung) => mayGiveWay(step, ladder[0], rung) && (ladder.length > 2 || rung.hitRate < 1))
      .map((first) => [first, ...rungs.filter((rung) => rung !== first)].map(({ provider }) => provider))
      .map((names) => [changeOf(order, name, { names })]);
    return [{ choices }];
  },
  write: (editor, { names }) => editor.reorder(names),
};
