import { counted, quote } from '../../core/format.js';
import type { MetricRole } from '../../core/reports/fleet.js';
import { ALL } from '../../fleet/measure.js';
import { didYouMean } from '../../stats/nearest-name.js';
import type { Draft, Rule } from '../rule.js';
import type { FlowFigures } from './figures.js';

type Words = Pick<Draft, 'message' | 'fix'>;

const NO_METRIC: Record<string, Words> = {
  run: {
    message: 'A budget is promised, and no histogram times whole runs.',
    fix: 'Record gen_ai.invoke_agent.duration, or name your own histogram with --metric.',
  },
  'first-token': {
    message: 'A first token is promised, and no histogram times it.',
    fix: 'Record gen_ai.client.operation.time_to_first_chunk, or name your own histogram with --ttft-metric.',
  },
};
/** Only a warning: no histogram can ever hold it, and the design that gates CI has to be able to watch production too. */
const NO_COST: Words = {
  message: 'A cost is promised, and latency histograms hold none.',
  fix: 'Check it with `budget analyze` on a ledger.',
};

export const noData: Rule<FlowFigures> = {
  id: 'no-data',
  check(figures): Draft[] {
    const { budgetMs, ttftMs, costUsd, locations } = figures.flow;
    const run = budgetMs !== undefined && unmeasured(figures, 'run');
    const ttft = ttftMs !== undefined && unmeasured(figures, 'first-token');
    const drafts: ((Words & Partial<Draft>) | false | null)[] = [
      run && { ...run, location: locations.budget },
      ttft && { ...ttft, promise: 'ttft', location: locations.ttft },
      costUsd !== undefined && { ...NO_COST, severity: 'warning', promise: 'cost', location: locations.cost },
      ...figures.lineItems.map(
        ({ step: { name, location }, held }) =>
          !held && {
            step: name,
            location,
            message: `${quote(name)} has a line item, and no histogram has it as its gen_ai_tool_name or step.`,
            fix: didYouMean(name, figures.steps),
          },
      ),
    ];
    return drafts.flatMap((draft) => (draft ? [{ severity: 'error', ...draft }] : []));
  },
};

function unmeasured({ flow, flowLabel, judged }: FlowFigures, role: MetricRole): Words | null {
  const metrics = judged.map(({ metric }) => metric).filter((metric) => metric.role === role);
  const ofFlow = metrics.filter((metric) => metric.flow === flow.name);
  if (ofFlow.some(({ promise }) => promise)) return null;
  const [own] = ofFlow;
  if (metrics.length === 0) return NO_METRIC[role];
  if (own) {
    return {
      message: `${own.name} has no value to check, beside ${counted(own.cancelled, 'cancelled run')}.`,
      fix: 'Try again once some runs have ended, and check --cancelled.',
    };
  }
  const named = metrics.map((metric) => metric.flow).filter((name) => name !== ALL);
  return {
    message: `${metrics[0].name} has no series with ${flowLabel}=${quote(flow.name)}.`,
    fix:
      named.length > 0
        ? didYouMean(flow.name, named)
        : 'Record the flow as that label, or name another with --flow-label.',
  };
}
