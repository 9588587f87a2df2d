import type { Draft, Rule } from '../rule.js';
import { type AnalyzeFigures, slowBecauseOf } from './figures.js';

export const queueWait: Rule<AnalyzeFigures> = {
  id: 'queue-wait',
  check(figures): Draft[] {
    const message = slowBecauseOf(figures, 'queue', 'in the queue');
    return message
      ? [{ severity: 'warning', message, fix: 'Add workers, or turn work away early. A faster model will not help.' }]
      : [];
  },
};
