import { DURATION } from '../arguments.js';
import { MOST_RUNGS_SEARCHED, rungChange, silencesToTry } from '../candidates.js';
import type { ChangeDefinition } from '../change.js';

export const firstToken: ChangeDefinition = {
  verb: 'first-token',
  meaning: 'give up if no token has come by then',
  example: 'first-token write 600ms',
  target: 'either',
  argument: DURATION,
  needsRuns: false,
  isFree: true,
  apply(plan, { provider, amount }): void {
    for (const rung of plan.change(provider)) rung.firstTokenTimeoutMs = amount;
  },
  /** Where nothing would catch the calls that it gives up, `retry` proposes the two together. */
  propose: (step) =>
    step.rungs
      .slice(0, MOST_RUNGS_SEARCHED)
      .filter((rung) => rung.isStreaming && (rung.retries > 0 || rung.hasFallback))
      .map((rung) => ({ choices: silencesToTry(rung).map((ms) => [rungChange(firstToken, step, rung, ms)]) })),
  write: (editor, { provider, amount }) => editor.set(provider, 'firstTokenTimeoutMs', amount),
};
