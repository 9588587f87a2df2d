import { codesNamed } from '../../../analysis/match-design.js';
import { NOTHING } from '../arguments.js';
import { type ChangeDefinition, changeOf, type Proposal } from '../change.js';

export const parallel: ChangeDefinition = {
  verb: 'parallel',
  meaning: 'make its back-to-back calls at once',
  example: 'parallel fetch',
  target: 'step',
  argument: NOTHING,
  needsRuns: true,
  isFree: true,
  apply(plan): void {
    plan.isParallel = true;
  },
  /** The calls of a step that is just "the model" are the turns of a loop, and each needs the one before. */
  propose({ name, kind, mostCalls }, { steps, whole }): Proposal[] {
    const { model, provider } = whole.runs.rows;
    const isNamedAfterModel = [model, provider].some((column) => codesNamed(column?.names, name).length > 0);
    const isLoop = kind === 'model' && (steps.size === 1 || isNamedAfterModel);
    return mostCalls < 2 || isLoop ? [] : [{ choices: [[changeOf(parallel, name)]] }];
  },
  write: null,
};
