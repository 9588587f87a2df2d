import { causeFix } from '../../core/causes.js';
import type { CheckedFlow, Remark } from '../rule.js';
import { slowBecauseOf } from '../wording.js';

export function unexplainedTime(checked: CheckedFlow): Remark[] {
  // A ledger of whole runs does not claim to explain them.
  const message = checked.measured?.steps.length && slowBecauseOf(checked, 'overhead', 'with no call running');
  const gap = checked.measured?.analysis.slowRuns?.causes.find(({ kind }) => kind === 'gaps');
  const fix = gap?.scope ? causeFix(gap) : 'Log what runs between the calls: backoff, parsing, locks, cold starts.';
  return message ? [{ severity: 'warning', message, fix }] : [];
}
