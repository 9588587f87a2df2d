import { formatShare, UNKNOWN } from './format.js';
import type { Cause } from './reports/analyze.js';

/** A cause of slowness as a phrase, in the same words for findings and reports. */
export function causeText({ kind, step }: Cause): string {
  return {
    'more-calls': `more calls (mostly ${step})`,
    'slower-step': `slower calls (mostly ${step})`,
    'fall-through': `more fall-through (mostly ${step})`,
    queue: 'queue wait',
    gaps: 'the gaps between calls',
  }[kind];
}

/** A relative change with its sign: `+31%`. */
export function changeText(change: number | null): string {
  return change === null ? UNKNOWN : `${change > 0 ? '+' : ''}${formatShare(change)}`;
}

/** What to do about a cause. */
export function causeFix({ kind, step }: Cause): string {
  return {
    'more-calls': `Make fewer ${step} calls, or make them in parallel.`,
    'slower-step': `Look into ${step}: give it a timeout and a fallback, or less to do.`,
    'fall-through': `Cap or skip the early rungs of ${step}.`,
    queue: 'Add workers, or turn work away before it queues.',
    gaps: 'Find what runs between the calls, and log it as a step.',
  }[kind];
}
