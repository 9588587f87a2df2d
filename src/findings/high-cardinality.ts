import type { CallTable } from '../core/call-table.js';
import { formatCount, listed } from '../core/format.js';
import type { Draft, Rule } from './rule.js';

export const highCardinality: Rule<Pick<CallTable, 'foldedSteps'>> = {
  id: 'high-cardinality',
  check({ foldedSteps }): Draft[] {
    if (foldedSteps.length === 0) return [];
    const classes = foldedSteps
      .toSorted((a, b) => b.names - a.names)
      .map(({ name, names }) => `${name} (${formatCount(names)} names)`);
    return [
      {
        severity: 'warning',
        message: `Step names carry ids, and were folded into ${listed(classes, 3)}.`,
        fix: 'Keep ids out of step names: as metric labels, each would be a series of its own.',
      },
    ];
  },
};
