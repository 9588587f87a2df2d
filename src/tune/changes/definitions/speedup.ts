import { SHARE } from '../arguments.js';
import { shareProposal } from '../candidates.js';
import type { ChangeDefinition } from '../change.js';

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
  propose: (step) => [shareProposal(speedup, step)],
  write: null,
};
