import { allowedShare, exceeds } from '../../checks/verdict.js';
import { counted, formatCount, formatShare } from '../../core/format.js';
import { LABELS } from '../../fleet/conventions.js';
import { hasFailed, merge, wholeAndAgents } from '../../fleet/hold.js';
import type { Draft, Rule } from '../rule.js';
import { aboutAgent, aboutPromise, type MetricFigures } from './figures.js';

export const failedRuns: Rule<MetricFigures> = {
  id: 'failed-runs',
  check(figures): Draft[] {
    const { role, percentile, budgetMs } = figures.metric;
    if (role !== 'run') return [];
    for (const { agent, series } of wholeAndAgents([...figures.series, ...figures.unmeasured])) {
      const [failed, runs] = [series.filter(hasFailed), series].map((some) => Math.round(merge(some).count));
      if (failed === 0 || !exceeds(failed, runs, percentile)) continue;
      const draft: Draft = {
        severity: budgetMs === null ? 'warning' : 'error',
        ...aboutPromise(figures),
        message: `${formatCount(failed)} of ${counted(runs, 'run')} (${formatShare(failed / runs)}) carry an ${LABELS.error}, and p${percentile} leaves room for ${formatShare(allowedShare(percentile))}.`,
        fix:
          figures.metric.failed > 0
            ? `See which with --by ${LABELS.error}. If some were cancelled by their users, name them with --cancelled.`
            : '`budget analyze` on the exported ledger tells which step failed.',
      };
      return [aboutAgent(draft, agent)];
    }
    return [];
  },
};
