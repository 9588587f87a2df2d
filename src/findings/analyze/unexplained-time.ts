import type { Draft, Rule } from '../rule.js';
import { type AnalyzeFigures, slowBecauseOf } from './figures.js';

export const unexplainedTime: Rule<AnalyzeFigures> = {
  id: 'unexplained-time',
  check(figures): Draft[] {
    // A ledger of whole runs does not claim to explain them.
    const message = figures.steps.length > 0 && slowBecauseOf(figures, 'overhead', 'with no call running');
    return message
      ? [
          {
            severity: 'warning',
            message,
            fix: 'Log what runs between the calls: backoff, parsing, locks, cold starts.',
          },
        ]
      : [];
  },
};
