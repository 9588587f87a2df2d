import { counted, formatCount, formatMs, formatShare } from '../../core/format.js';
import type { Drift, Slo } from '../../core/reports/slo.js';

/** The error budget, and the burn rates where it burns at all. */
export function sloText(slo: Slo | null): string | null {
  if (!slo) return null;
  const { budgetSpent, budgetLeft, over, runs, window, exhaustedInMs, burn } = slo;
  const rates = burn.filter(({ window: name, rate }) => rate !== null && ['5m', '1h', '6h', '1d', '3d'].includes(name));
  return [
    `${formatShare(budgetSpent)} of the ${window} error budget spent (${formatCount(Math.round(over))} of ${counted(Math.round(runs), 'run')})`,
    budgetLeft > 0 && over > 0 ? `, ${formatShare(budgetLeft)} left` : '',
    exhaustedInMs ? `, gone in ${formatMs(exhaustedInMs)} at this rate` : '',
    rates.some(({ rate }) => rate)
      ? `; burn ${rates.map(({ window: name, rate }) => `${name} ${rate?.toFixed(1)}×`).join(', ')}`
      : '',
  ].join('');
}

export function driftText(drift: Drift | null): string | null {
  if (!drift || drift.ratio === null) return null;
  return `p95 ${formatMs(drift.recentMs)} in the last 5m, ${drift.ratio.toFixed(2)}× the hour before`;
}
