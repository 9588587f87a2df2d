import { formatMs, formatShare } from '../../core/format.js';
import type { CheckedFlow, Remark } from '../rule.js';

export function errorBudgetBurn({ checks }: CheckedFlow): Remark[] {
  return checks.flatMap((check): Remark[] => {
    const { promise, limit, slo } = check;
    // Alerts are listed most urgent first, and one incident trips several.
    const alert = slo?.firing[0];
    if (!alert) return [];
    const rateIn = (window: string): string => `${slo.burn.find((burn) => burn.window === window)?.rate?.toFixed(1)}×`;
    const outlook = slo.exhaustedInMs ? `, and at this rate the rest goes in ${formatMs(slo.exhaustedInMs)}` : '';
    const message =
      `${promise === 'ttft' ? 'First tokens' : 'Runs'} miss ${formatMs(limit)} at ${rateIn(alert.longWindow)} the allowed rate ` +
      `over the last ${alert.longWindow} and ${rateIn(alert.shortWindow)} over the last ${alert.shortWindow} ` +
      `(limit ${alert.factor}×). ${formatShare(slo.budgetSpent)} of the error budget is spent${outlook}.`;
    const fix = `Find what changed in the last ${alert.longWindow} (a release, a provider, the load) and undo it.`;
    return [{ severity: alert.level === 'page' ? 'error' : 'warning', check, message, fix }];
  });
}
