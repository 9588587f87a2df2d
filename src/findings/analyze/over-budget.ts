import type { Draft, Rule } from '../rule.js';
import { type AnalyzeFigures, causeFix, missText } from './figures.js';

export const overBudget: Rule<AnalyzeFigures> = {
  id: 'over-budget',
  check({ flow, promises: { latency }, slowRuns, steps }): Draft[] {
    if (latency?.verdict !== 'over') return [];
    // Where even ordinary runs miss the budget, what sets the slow ones apart is beside the point.
    const cause = 2 * latency.over < latency.runs ? slowRuns?.causes[0] : undefined;
    const [largest] = steps.toSorted((a, b) => (b.timeShare ?? 0) - (a.timeShare ?? 0));
    const start = cause ? causeFix(cause) : largest && `Start with ${largest.name}, which takes the most time.`;
    return [
      {
        severity: 'error',
        location: flow.locations.budget,
        message: missText(latency, flow.percentile, 'a budget'),
        fix: `${start ?? 'Log the calls of each run.'} \`budget tune\` ranks changes by what they gain.`,
      },
    ];
  },
};
