import { counted } from '../../core/format.js';
import type { Family } from '../../fleet/series.js';
import type { Draft, Rule } from '../rule.js';

export const summaryNotMergeable: Rule<Family> = {
  id: 'summary-not-mergeable',
  check({ name, summaries }): Draft[] {
    if (summaries === 0) return [];
    return [
      {
        severity: 'warning',
        message: `${name} is a summary in ${counted(summaries, 'series', 'series')}, left out here: quantiles of replicas cannot be averaged or merged.`,
        fix: 'Record it as a histogram on every replica.',
      },
    ];
  },
};
