import { formatMs, formatShare } from '../../core/format.js';
import type { Draft, Rule } from '../rule.js';
import type { SloFigures } from './figures.js';

export const errorBudgetBurn: Rule<SloFigures> = {
  id: 'error-budget-burn',
  check({ promise, limitMs, slo, location }): Draft[] {
    // Alerts are listed most urgent first, and one incident trips several.
    const alert = slo?.firing[0];
    if (!alert) return [];
    const rateIn = (window: string): string => `${slo.burn.find((burn) => burn.window === window)?.rate?.toFixed(1)}×`;
    const outlook = slo.exhaustedInMs ? `, and at this rate the rest goes in ${formatMs(slo.exhaustedInMs)}` : '';
    return [
      {
        severity: alert.level === 'page' ? 'error' : 'warning',
        promise,
        location,
        message:
          `${promise ? 'First tokens' : 'Runs'} miss ${formatMs(limitMs)} at ${rateIn(alert.longWindow)} the allowed rate ` +
          `over the last ${alert.longWindow} and ${rateIn(alert.shortWindow)} over the last ${alert.shortWindow} ` +
          `(limit ${alert.factor}×). ${formatShare(slo.budgetSpent)} of the error budget is spent${outlook}.`,
        fix: `Find what changed in the last ${alert.longWindow} (a release, a provider, the load) and undo it.`,
      },
    ];
  },
};
