import { type Flow, stepsOf } from '../core/design.js';
import { divide } from '../design/division.js';
import { byName } from './match-design.js';

/** The line item for one call of a step, by the ledger's name for it. A name that stands twice in a design gets the larger. */
export function lineItemsByName(flow: Flow): { get(name: string): number | undefined } {
  const { lineItemsMs } = divide(flow);
  const steps = stepsOf(flow.steps).sort((a, b) => (lineItemsMs.get(b) ?? 0) - (lineItemsMs.get(a) ?? 0));
  const stepNamed = byName(steps, ({ name }) => name);
  return {
    get(name): number | undefined {
      const step = stepNamed(name);
      return step && lineItemsMs.get(step);
    },
  };
}
