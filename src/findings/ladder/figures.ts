import type { Ladder } from '../../core/design.js';
import { writeDuration } from '../../core/duration.js';
import type { Severity } from '../../core/finding.js';
import { formatMs, listed } from '../../core/format.js';
import { suggestedTimeoutsMs } from '../../design/ladder.js';

export interface LadderFigures {
  step: string;
  ladder: Ladder;
  lineItemMs: number | null;
  /** Whether the run is predicted to hold although its p95s add up to more than the budget. */
  isTight: boolean;
}

/** The line items of a tight design are stricter than the run needs, so outgrowing one is no proof of a fault. */
export function sizeSeverity({ isTight }: LadderFigures): Severity {
  return isTight ? 'warning' : 'error';
}

/** The fix for a ladder that does not fit its line item. */
export function resizeFix(ladder: Ladder, lineItemMs: number): string {
  const timeoutsMs = suggestedTimeoutsMs(ladder, lineItemMs);
  if (!timeoutsMs) return `No timeouts fit ${formatMs(lineItemMs)}: drop retries, or free time in other steps.`;
  const caps = ladder.rungs.map(({ provider }, i) => `${provider} ${writeDuration(timeoutsMs[i])}`);
  return `Set the timeouts to ${listed(caps)}, or give the step more of the budget.`;
}
