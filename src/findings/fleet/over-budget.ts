import { allowedShare } from '../../checks/verdict.js';
import { counted, formatShare, quote } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import { aboutAgent, aboutPromise, type MetricFigures, overText } from './figures.js';

export const overBudget: Rule<MetricFigures> = {
  id: 'over-budget',
  check: (figures): Draft[] => (figures.metric.role === 'run' ? miss(figures, 'run') : []),
};

export const ttftOverBudget: Rule<MetricFigures> = {
  id: 'ttft-over-budget',
  check: (figures): Draft[] => (figures.metric.role === 'first-token' ? miss(figures, 'first token') : []),
};

function miss(figures: MetricFigures, noun: string): Draft[] {
  const { promise, percentile, groups } = figures.metric;
  if (promise?.verdict !== 'over') return [];
  const { withinChance, runsToSettle } = promise;
  const chance = runsToSettle ? `; about ${counted(runsToSettle, noun)} would tell` : '';
  const slowest = groups.find(({ verdict, value }) => verdict === 'over' && value);
  return [
    aboutAgent(
      {
        severity: 'error',
        ...aboutPromise(figures),
        message:
          `${overText(promise, noun)}, and p${percentile} leaves room for ${formatShare(allowedShare(percentile))}.` +
          (withinChance ? ` Chance alone could explain that${chance}.` : ''),
        fix: `${slowest ? `Start with ${quote(slowest.value)}` : 'Find where with --by LABEL'}. \`budget analyze\` on a ledger or traces from there tells why.`,
      },
      promise.agent,
    ),
  ];
}
