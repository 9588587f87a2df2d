import { stepsOf } from '../../core/design.js';
import { listed, quote } from '../../core/format.js';
import { didYouMean } from '../../stats/nearest-name.js';
import type { Draft, Rule } from '../rule.js';
import type { PlanFigures } from './figures.js';

const PROMISED = { ttft: 'A first token', cost: 'A cost' } as const;

export const noData: Rule<PlanFigures> = {
  id: 'no-data',
  check: (figures): Draft[] => [...unmeasuredSteps(figures), ...unjudgedPromises(figures)],
};

function unmeasuredSteps({ flow, steps, measuredSteps }: PlanFigures): Draft[] {
  if (measuredSteps === null) return [];
  if (steps.length === 0 && flow.budgetMs !== undefined) {
    const message = `The flow ${quote(flow.name)} has no steps, in the design or in the ledger.`;
    return [
      {
        severity: 'error',
        location: flow.locations.flow,
        message,
        fix: 'List its steps, or give a ledger with its runs.',
      },
    ];
  }
  return stepsOf(flow.steps)
    .filter((_, i) => steps[i].source === null)
    .map(({ name, location }) => ({
      severity: 'error',
      step: name,
      location,
      message: `The ledger does not measure ${quote(name)}, and the design gives it no latency.`,
      fix: `${didYouMean(name, measuredSteps)} Or state its p50 and p95.`,
    }));
}

function unjudgedPromises({ flow, promises, measuredSteps }: PlanFigures): Draft[] {
  return (['ttft', 'cost'] as const).flatMap((promise): Draft[] => {
    const planned = promises[promise];
    if (!planned?.lacks.length || planned.expected > planned.limit) return [];
    return [
      {
        // A design may well be drafted before its figures are known; a ledger is expected to have them.
        severity: measuredSteps === null ? 'warning' : 'error',
        promise,
        location: flow.locations[promise],
        message: `${PROMISED[promise]} is promised and cannot be predicted, so it was not checked.`,
        fix: `Add ${listed(planned.lacks, 4)}.`,
      },
    ];
  });
}
