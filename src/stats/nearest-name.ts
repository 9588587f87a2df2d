import { distance } from 'fastest-levenshtein';
import { listed, quote } from '../core/format.js';

/** The candidate that `name` is most likely a misspelling of, if any is close. */
function nearestName(name: string, candidates: readonly string[]): string | undefined {
  const typed = name.toLowerCase();
  let nearest: string | undefined;
  let fewestEdits = Math.max(2, typed.length / 3) + 0.5;
  for (const candidate of candidates) {
    const lowered = candidate.toLowerCase();
    const overlaps = Math.min(typed.length, lowered.length) > 2 && (lowered.includes(typed) || typed.includes(lowered));
    // A name that holds the other, or lies in it, counts as a little worse than two edits.
    const edits = Math.min(distance(typed, lowered), overlaps ? 2.25 : Number.POSITIVE_INFINITY);
    if (edits < fewestEdits) [nearest, fewestEdits] = [candidate, edits];
  }
  return nearest;
}

/** A sentence for a fix: the nearest candidate, or else the list of them. */
export function didYouMean(name: string, candidates: readonly string[]): string {
  const nearest = nearestName(name, candidates);
  if (nearest !== undefined) return `Did you mean ${quote(nearest)}?`;
  return candidates.length === 0 ? 'There are none to choose from.' : `Choose from ${listed(candidates, 20)}.`;
}
