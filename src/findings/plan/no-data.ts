import { stepsOf } from '../../core/design.js';
import { listed, quote } from '../../core/format.js';
import { modelIn } from '../../plan/call-model.js';
import { didYouMean } from '../../stats/nearest-name.js';
import type { Draft, Rule } from '../rule.js';
import type { PlanFigures } from './figures.js';

const PROMISED = { ttft: 'A first token', cost: 'A cost' } as const;

export const noData: Rule<PlanFigures> = {
  id: 'no-data',
  check: (figures): Draft[] => [
    ...emptyFlow(figures),
    ...unmeasuredSteps(figures),
    ...unmeasuredRungs(figures),
    ...unjudgedPromises(figures),
  ],
};

function emptyFlow({ flow, steps, predictedMs, measuredSteps, isGate }: PlanFigures): Draft[] {
  if (steps.length > 0 || predictedMs || flow.budgetMs === undefined || (measuredSteps === null && !isGate)) return [];
  return [
    {
      severity: 'error',
      location: flow.locations.flow,
      message: `The flow ${quote(flow.name)} has no steps${measuredSteps ? ', and the ledger no runs of it' : ''}, so nothing was checked.`,
      fix: 'List its steps, or give a ledger with its runs.',
    },
  ];
}

/** One rung of unknown latency keeps all of its ladder's timeouts out of the prediction. */
function unmeasuredRungs({ flow }: PlanFigures): Draft[] {
  return stepsOf(flow.steps).flatMap((step) => {
    const { record } = modelIn(step);
    const measured = [...(record?.rungs.keys() ?? [])].filter((provider) => provider !== '');
    const rungs = measured.length > 0 ? (step.ladder?.rungs ?? []) : [];
    const unclaimed = measured.filter((name) => !rungs.some(({ provider }) => provider.toLowerCase() === name));
    return rungs
      .filter(
        ({ provider, p50Ms, p95Ms }) =>
          !measured.includes(provider.toLowerCase()) && (p50Ms === undefined || p95Ms === undefined),
      )
      .map(
        ({ provider, location }): Draft => ({
          // Where the ladder names every measured provider, this is a fallback that no call has needed yet.
          severity: unclaimed.length > 0 ? 'error' : 'warning',
          step: step.name,
          rung: provider,
          location,
          message: `The ledger does not measure ${quote(provider)}, and the design gives it no latency, so the ladder's timeouts were not applied.`,
          fix:
            unclaimed.length > 0
              ? `${didYouMean(provider, unclaimed)} Or state its p50 and p95.`
              : 'State its p50 and p95.',
        }),
      );
  });
}

function unmeasuredSteps({ flow, steps, measuredSteps }: PlanFigures): Draft[] {
  if (measuredSteps === null) return [];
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

function unjudgedPromises({ flow, promises, measuredSteps, isGate }: PlanFigures): Draft[] {
  return (['ttft', 'cost'] as const).flatMap((promise): Draft[] => {
    const planned = promises[promise];
    if (!planned?.lacks.length || planned.expected > planned.limit) return [];
    return [
      {
        // A design may well be drafted before its figures are known; a ledger or a gate is expected to have them.
        severity: measuredSteps === null && !isGate ? 'warning' : 'error',
        promise,
        location: flow.locations[promise],
        message: `${PROMISED[promise]} is promised and cannot be predicted, so it was not checked.`,
        fix: `Add ${listed(planned.lacks, 4)}.`,
      },
    ];
  });
}
