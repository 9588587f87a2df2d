import { sumOf } from '../../core/lists.js';
import { rungWorstCaseMs } from '../../design/ladder-rules.js';
import { EARLY_RUNG_MS } from '../../design/suggest-timeouts.js';
import { countAbove } from '../../stats/percentile.js';
import { HEADROOM, timeoutFor, timeoutsToTry } from '../changes/candidates.js';
import { type Change, changeOf } from '../changes/change.js';
import { order } from '../changes/definitions/order.js';
import { skip } from '../changes/definitions/skip.js';
import { timeout } from '../changes/definitions/timeout.js';
import type { RecordedRung, RecordedStep } from '../replay/recorded-step.js';

/** A version of a ladder: its rungs in order, each with a timeout. */
export type LadderDraft = { rung: RecordedRung; timeoutMs: number }[];

/** Free rungs past this many are not tried as the hurried one. */
const MOST_FREE_RUNGS = 6;
/** The percentile of its answers that a rung lets through: in a patient ladder, and a paid one in a hurried ladder. */
const [GENEROUS, TIGHT] = [99.5, 95];
/** A timeout on the last rung fails the run, so even a tight line item leaves it this factor above its answers. */
const LEAST_HEADROOM = 1.15;

/** Where prices do not tell them apart, the last rung is taken to be the paid one, as ladders are built. */
function byPrice({ ladder }: RecordedStep): { free: RecordedRung[]; paid: RecordedRung[] } {
  const paid = ladder.filter(({ costUsd }) => costUsd);
  if (paid.length === 0) return { free: ladder.slice(0, -1), paid: ladder.slice(-1) };
  return { free: ladder.filter(({ costUsd }) => !costUsd), paid };
}

/** Nothing stands behind the last rung, so it waits for every answer that it was seen to give. */
function timed(rungs: RecordedRung[], percentile: number, headroom: number): LadderDraft {
  return rungs.map((rung, i) => ({
    rung,
    timeoutMs:
      i < rungs.length - 1
        ? timeoutFor(rung, percentile, headroom)
        : timeoutFor(rung, 100, Math.max(headroom, HEADROOM.last)),
  }));
}

/** Every free rung and then the paid ones, with generous timeouts. */
export function generousDraft(step: RecordedStep): LadderDraft {
  const { free, paid } = byPrice(step);
  return timed([...free, ...paid], GENEROUS, HEADROOM.generous);
}

/** Ladders with every free rung, with one and with none, under the timeouts that are worth trying, longest first. */
export function quickDrafts(step: RecordedStep): { draft: LadderDraft; isHurried: boolean }[] {
  const { free, paid } = byPrice(step);
  const behind = timed(paid, TIGHT, HEADROOM.tight);
  const withFree = free.slice(0, MOST_FREE_RUNGS).flatMap((rung) => {
    const hurriedMs = Math.min(EARLY_RUNG_MS, timeoutFor(rung, 100));
    return [...new Set([hurriedMs, ...timeoutsToTry(rung)])]
      .sort((a, b) => b - a)
      .map((timeoutMs) => ({ draft: [{ rung, timeoutMs }, ...behind], isHurried: timeoutMs <= EARLY_RUNG_MS }));
  });
  const withEveryFree = (free.length > 1 ? [95, 80, 50] : []).map((percentile) => ({
    draft: [...free.map((rung) => ({ rung, timeoutMs: timeoutFor(rung, percentile) })), ...behind],
    isHurried: false,
  }));
  return [...withEveryFree, ...withFree, { draft: behind, isHurried: true }];
}

export function draftWorstCaseMs(draft: LadderDraft): number {
  return sumOf(draft, ({ rung, timeoutMs }) => rungWorstCaseMs({ ...rung.limits, timeoutMs }) ?? 0);
}

/** Gives the last rung what the others leave of the line item, unless that would come near more than a few answers. */
export function fitted(draft: LadderDraft, lineItemMs: number | null): LadderDraft {
  if (lineItemMs === null) return draft;
  const { rung, timeoutMs } = draft[draft.length - 1];
  const spareMs = (lineItemMs - draftWorstCaseMs(draft)) / (rung.retries + 1);
  const remainderMs = Math.min(Math.floor(timeoutMs + spareMs), Math.ceil(rung.limits.timeoutMs ?? Infinity));
  const lost = countAbove(rung.attemptTimes().answersMs, remainderMs / LEAST_HEADROOM);
  const isKept = remainderMs > 0 && lost <= (1 - GENEROUS / 100) * rung.answers;
  return isKept ? draft.with(-1, { rung, timeoutMs: remainderMs }) : draft;
}

/** The changes that turn the recorded ladder into the draft. */
export function changesFor({ name: step, ladder }: RecordedStep, draft: LadderDraft): Change[] {
  const rungs = draft.map(({ rung }) => rung);
  const skipped = ladder.filter((rung) => !rungs.includes(rung));
  const isReordered = rungs.some((rung, i) => i > 0 && rung.index < rungs[i - 1].index);
  return [
    ...skipped.map(({ provider }) => changeOf(skip, step, { provider })),
    ...(isReordered ? [changeOf(order, step, { names: rungs.map(({ provider }) => provider) })] : []),
    ...draft.map(({ rung: { provider }, timeoutMs: amount }) => changeOf(timeout, step, { provider, amount })),
  ];
}
