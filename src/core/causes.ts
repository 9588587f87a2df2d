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
