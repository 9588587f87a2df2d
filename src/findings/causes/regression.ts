import { causeFix, causeSentence } from '../../core/causes.js';
import { changeText, formatMs } from '../../core/format.js';
import { type CheckedFlow, missed, type Remark } from '../rule.js';

export function regression(checked: CheckedFlow): Remark[] {
  const [check] = missed(checked, 'baseline');
  const baseline = checked.measured?.analysis.baseline;
  if (!check || !baseline) return [];
  const { changes, where, causes, successfulOnly } = baseline;
  const tail = (changes.p99.change ?? 0) > 2 * (changes.p95.change ?? 0) ? 'p99' : 'p95';
  const shown = (where === 'whole' ? (['p50', 'p95'] as const) : ([tail] as const)).map(
    (name) =>
      `${name} ${formatMs(changes[name].beforeMs)} → ${formatMs(changes[name].afterMs)} (${changeText(changes[name].change)})`,
  );
  const runs = `${where === 'tail' ? 'The slowest' : 'The'} ${successfulOnly ? 'successful ' : ''}runs`;
  const message = `${runs} are slower than the baseline, beyond noise: ${shown.join(', ')}.${causes[0] ? ` ${causeSentence(causes[0], 'baseline')}` : ''}`;
  const fix = `${causes[0] ? causeFix(causes[0]) : 'Find what changed.'} If the change is meant, make this ledger the baseline.`;
  return [{ severity: 'error', check, message, fix }];
}
