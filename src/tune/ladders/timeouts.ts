import { rungChange, safeTimeoutMs, timeoutFor } from '../changes/candidates.js';
import type { Change } from '../changes/change.js';
import { timeout } from '../changes/definitions/timeout.js';
import type { RecordedStep } from '../replay/recorded-step.js';
import { firstNearFastest, type SampledReplay } from '../search/sampled-replay.js';
import { draftWorstCaseMs, fitted, type LadderDraft } from './drafts.js';

/** The percentiles of their answers that the early rungs let through, from the gentlest on. */
const PERCENTILES = [100, 99, 95, 90, 80];
/** Gentler timeouts are preferred while the run is at most this much slower. */
const SLACK = 0.05;

/** A timeout for each rung of a step, in its present order: those that lose no answer, then fit the line item, then are quick. */
export function timeoutsFor(step: RecordedStep, lineItemMs: number | null, sample: SampledReplay): Change[] {
  const draftAt = (percentile: number): LadderDraft =>
    step.rungs.map((rung) => ({
      rung,
      timeoutMs: rung.hasFallback ? timeoutFor(rung, percentile) : safeTimeoutMs(rung),
    }));
  const changesOf = (draft: LadderDraft): Change[] =>
    draft.map(({ rung, timeoutMs }) => rungChange(timeout, step, rung, timeoutMs));
  const drafts = PERCENTILES.map(draftAt).flatMap((draft) => [draft, fitted(draft, lineItemMs)]);
  const trials = drafts.map((draft) => ({ ...sample.try(changesOf(draft)), worstMs: draftWorstCaseMs(draft) }));
  const harmless = trials.filter(({ loss, isFree, isWeak }) => loss === 0 && isFree && !isWeak);
  const fitting = harmless.filter(({ worstMs }) => worstMs <= (lineItemMs ?? Infinity));
  return (firstNearFastest(fitting.length > 0 ? fitting : harmless, SLACK) ?? trials[0]).changes;
}
