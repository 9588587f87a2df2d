import { causeText, changeText } from '../../core/causes.js';
import { formatMs } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import { type AnalyzeFigures, causeFix } from './figures.js';

export const regression: Rule<AnalyzeFigures> = {
  id: 'regression',
  check({ baseline }): Draft[] {
    if (baseline?.verdict !== 'slower') return [];
    const { changes, where, causes, successfulOnly } = baseline;
    const tail = (changes.p99.change ?? 0) > 2 * (changes.p95.change ?? 0) ? 'p99' : 'p95';
    const shown = (where === 'whole' ? (['p50', 'p95'] as const) : ([tail] as const)).map(
      (name) =>
        `${name} ${formatMs(changes[name].beforeMs)} → ${formatMs(changes[name].afterMs)} (${changeText(changes[name].change)})`,
    );
    const runs = `${where === 'tail' ? 'The slowest' : 'The'} ${successfulOnly ? 'successful ' : ''}runs`;
    return [
      {
        severity: 'error',
        message: `${runs} are slower than the baseline, beyond noise: ${shown.join(', ')}.${causes[0] ? ` The main cause is ${causeText(causes[0])}.` : ''}`,
        fix: `${causes[0] ? causeFix(causes[0]) : 'Find what changed.'} If the change is meant, make this ledger the baseline.`,
      },
    ];
  },
};
