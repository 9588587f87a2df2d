import { type Flow, stepsOf } from '../core/design.js';
import { divide } from '../design/division.js';

/** The line item for one call of each step name. A name that stands twice in a design gets the larger. */
export function lineItemsByName(flow: Flow): Map<string, number> {
  const { lineItemsMs } = divide(flow);
  const byName = new Map<string, number>();
  for (const step of stepsOf(flow.steps)) {
    const ms = lineItemsMs.get(step);
    if (ms !== undefined) byName.set(step.name, Math.max(ms, byName.get(step.name) ?? 0));
  }
  return byName;
}
