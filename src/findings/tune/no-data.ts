import { quote } from '../../core/format.js';
import { didYouMean } from '../../stats/nearest-name.js';
import type { Draft, Rule } from '../rule.js';
import type { TuneFigures } from './figures.js';

export const noData: Rule<TuneFigures> = {
  id: 'no-data',
  check({ flow, flowRuns: { hasRuns, included }, before, ledgerFlows }): Draft[] {
    const { budgetMs, costUsd, locations } = flow;
    if (!hasRuns && included.length === 0) {
      const message = `The ledger has no run of the flow ${quote(flow.name)} to replay.`;
      const fix = ledgerFlows.length > 0 ? didYouMean(flow.name, ledgerFlows) : 'Log a `flow` on each row.';
      return [{ severity: 'error', location: locations.flow, message, fix }];
    }
    if (before.latencyMs === null && (hasRuns || (budgetMs ?? costUsd) !== undefined)) {
      const fix = 'Give a ledger with runs that finished, each with a run id.';
      return [{ severity: 'error', location: locations.budget, message: 'No run has a latency to replay.', fix }];
    }
    if (costUsd === undefined || before.costUsd !== null) return [];
    const fix = 'Log cost_usd, or name its column with --field cost=COLUMN.';
    const message = 'A cost is promised, and no row has one.';
    return [{ severity: 'error', promise: 'cost', location: locations.cost, message, fix }];
  },
};
