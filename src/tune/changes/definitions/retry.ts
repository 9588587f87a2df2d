import { InputError } from '../../../core/input-error.js';
import { MOST_RETRIES } from '../../../design/limits.js';
import { countAbove } from '../../../stats/percentile.js';
import type { RecordedRung, RecordedStep } from '../../replay/recorded-step.js';
import { COUNT } from '../arguments.js';
import {
  MOST_RUNGS_SEARCHED,
  retriesFor,
  rungChange,
  showsStalls,
  silencesToTry,
  timeoutsToTry,
} from '../candidates.js';
import type { ChangeDefinition, Proposal } from '../change.js';
import { firstToken } from './first-token.js';
import { timeout } from './timeout.js';

export const retry: ChangeDefinition = {
  verb: 'retry',
  meaning: 'make this many more attempts after a failure',
  example: 'retry search 2',
  target: 'either',
  argument: COUNT,
  needsRuns: false,
  isFree: true,
  apply(plan, { provider, amount }): void {
    if (amount > MOST_RETRIES) throw new InputError(`--try retry takes ${MOST_RETRIES} at most`, 'Give it fewer.');
    for (const rung of plan.change(provider)) rung.retries = amount;
  },
  propose: (step) => step.rungs.slice(0, MOST_RUNGS_SEARCHED).flatMap((rung) => proposalsFor(step, rung)),
  write: (editor, { provider, amount }) => editor.set(provider, 'retries', amount),
};

/** A rung with a fallback does better to hand over at once. One without needs retries for its failures and its stalls. */
function proposalsFor(step: RecordedStep, rung: RecordedRung): Proposal[] {
  if (rung.hasFallback) return rung.retries > 0 ? [{ choices: [[rungChange(retry, step, rung, 0)]] }] : [];
  const failures = rung.attempts - rung.replies;
  const withLimit = (limit: ChangeDefinition, limitsMs: number[], timesMs: Float64Array): Proposal => ({
    choices: limitsMs
      .filter((ms) => showsStalls(step, rung, timesMs, ms))
      .map((ms) => ({ ms, retries: retriesFor(Math.max(failures, countAbove(timesMs, ms)) / rung.attempts) }))
      .filter(({ retries }) => retries > rung.retries)
      .map(({ ms, retries }) => [rungChange(limit, step, rung, ms), rungChange(retry, step, rung, retries)]),
  });
  const enough = retriesFor(failures / rung.attempts);
  return [
    { choices: failures > 0 && enough > rung.retries ? [[rungChange(retry, step, rung, enough)]] : [] },
    rung.isStreaming
      ? withLimit(firstToken, silencesToTry(rung), rung.silences().allMs)
      : withLimit(timeout, timeoutsToTry(rung), rung.attemptTimes().allMs),
  ];
}
