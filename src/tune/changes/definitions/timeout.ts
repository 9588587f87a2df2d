import type { RecordedRung } from '../../replay/recorded-step.js';
import { DURATION } from '../arguments.js';
import { FEWEST_ANSWERS, MOST_RUNGS_SEARCHED, rungChange, safeTimeoutMs, timeoutsToTry } from '../candidates.js';
import type { ChangeDefinition } from '../change.js';

export const timeout: ChangeDefinition = {
  verb: 'timeout',
  meaning: 'give up on an attempt after this long',
  example: 'timeout search/free 800ms',
  target: 'either',
  argument: DURATION,
  needsRuns: false,
  isFree: true,
  apply(plan, { provider, amount }): void {
    for (const rung of plan.change(provider)) rung.timeoutMs = amount;
  },
  propose: (step) =>
    step.rungs.slice(0, MOST_RUNGS_SEARCHED).map((rung) => {
      const timeoutsMs = rung.retries > 0 || rung.hasFallback ? timeoutsToTry(rung) : harmlessTimeouts(rung);
      return { choices: timeoutsMs.map((ms) => [rungChange(timeout, step, rung, ms)]) };
    }),
  write: (editor, { provider, amount }) => editor.set(provider, 'timeoutMs', amount),
};

/** With nothing to fall back on, a timeout is free only where it cuts off no answer at all. */
function harmlessTimeouts(rung: RecordedRung): number[] {
  if (rung.hitRate === 1 || rung.answers < FEWEST_ANSWERS) return [];
  const ms = safeTimeoutMs(rung);
  return ms < Math.min(rung.longestMs, rung.limits.timeoutMs ?? Infinity) ? [ms] : [];
}
