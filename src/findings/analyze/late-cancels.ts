import { counted, formatMs } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { AnalyzeFigures } from './figures.js';

export const lateCancels: Rule<AnalyzeFigures> = {
  id: 'late-cancels',
  check({ lateCancels: late, budgetMs }): Draft[] {
    if (late === 0) return [];
    return [
      {
        severity: 'warning',
        message: `Cancelled runs are left out, and ${counted(late, 'run')} had passed ${formatMs(budgetMs)} by then. Counting those would change the verdict.`,
        fix: 'Users may be giving up because it is slow. To count such runs, add --status cancelled=timeout.',
      },
    ];
  },
};
