import type { CheckedFlow, Remark } from '../rule.js';
import { slowBecauseOf } from '../wording.js';

export function queueWait(checked: CheckedFlow): Remark[] {
  const message = slowBecauseOf(checked, 'queue', 'in the queue');
  const fix = 'Add workers, or turn work away early. A faster model will not help.';
  return message ? [{ severity: 'warning', message, fix }] : [];
}
