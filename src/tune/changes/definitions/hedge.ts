import { DURATION } from '../arguments.js';
import { MOST_RUNGS_SEARCHED, rungChange, showsStalls, silencesToTry } from '../candidates.js';
import type { ChangeDefinition } from '../change.js';

export const hedge: ChangeDefinition = {
  verb: 'hedge',
  meaning: 'add an attempt if nothing has come by then',
  example: 'hedge write 3s',
  target: 'either',
  argument: DURATION,
  needsRuns: false,
  isFree: true,
  apply(plan, { provider, amount }): void {
    for (const rung of plan.change(provider)) rung.hedgeMs = amount;
  },
  /** A rung with a fallback is left to its timeout, since another provider is a surer second attempt. */
  propose: (step) =>
    step.rungs
      .slice(0, MOST_RUNGS_SEARCHED)
      .filter((rung) => !rung.hasFallback)
      .map((rung) => ({
        choices: silencesToTry(rung)
          .filter((ms) => showsStalls(step, rung, rung.silences().allMs, ms))
          .map((ms) => [rungChange(hedge, step, rung, ms)]),
      })),
  write: (editor, { provider, amount }) => editor.set(provider, 'hedgeMs', amount),
};
