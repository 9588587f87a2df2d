import { SHARE } from '../arguments.js';
import { shareProposal } from '../candidates.js';
import type { ChangeDefinition } from '../change.js';
import { shorten } from './fewer-tokens.js';

export const speedup: ChangeDefinition = {
  verb: 'speedup',
  meaning: 'take this much less time',
  example: 'speedup write 30%',
  target: 'either',
  argument: SHARE,
  needsRuns: false,
  isFree: false,
  apply(plan, { provider, amount }): void {
    for (const rung of plan.change(provider)) rung.timeFactor = 1 - amount / 100;
  },
  /** A bare speed-up says nothing of how, so a step whose tokens tell its time gets advice in tokens. */
  propose: (step, flow) => (shorten.propose(step, flow).length > 0 ? [] : [shareProposal(speedup, step)]),
  write: null,
};
