import { formatMs, formatMsBeside } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { AnalyzeFigures } from './figures.js';

export const stepOverLineItem: Rule<AnalyzeFigures> = {
  id: 'step-over-line-item',
  check: ({ steps }): Draft[] =>
    steps
      .toSorted((a, b) => (b.timeShare ?? 0) - (a.timeShare ?? 0))
      .flatMap(({ name, kind, latencyMs, lineItemMs, fallThroughMs, isLadder, designed }): Draft[] => {
        if (!latencyMs || lineItemMs === null || latencyMs.p95 <= lineItemMs) return [];
        const lost = isLadder ? `, with ${formatMs(fallThroughMs)} a call lost to fall-through` : '';
        const slower = {
          model: 'Use a faster model or ask for less output',
          tool: 'Cache it or use a faster provider',
          queue: 'Add workers',
        }[kind];
        const tail = isLadder
          ? 'Cap its early rungs'
          : kind === 'queue'
            ? slower
            : 'Its median fits: cut the tail with a timeout and a fallback';
        return [
          {
            severity: designed?.budgetMs === undefined ? 'warning' : 'error',
            step: name,
            location: designed?.location,
            message: `Its p95 is ${formatMsBeside(latencyMs.p95, lineItemMs)} against a line item of ${formatMs(lineItemMs)}${lost}.`,
            fix: `${latencyMs.p50 > lineItemMs && !isLadder ? slower : tail}, or give it more of the budget.`,
          },
        ];
      }),
};
