import type { RunFigures } from '../../core/reports/analyze.js';
import { BASIS_NAMES } from '../../core/run-table.js';
import { binValues, FEW_BINS, MANY_BINS } from '../../stats/histogram.js';
import { estimatePercentiles, percentilesOf } from '../../stats/percentile.js';
import { accountOf } from '../account.js';
import { type FlowRuns, valuesOf } from '../flows.js';
import { meanCostUsd } from '../promises.js';

/** `latenciesMs` are those of the counted runs. */
export function measureRuns(flowRuns: FlowRuns, latenciesMs: Float64Array): RunFigures {
  const { runs, counted, unfinished, flow } = flowRuns;
  const bases = BASIS_NAMES.map(() => 0);
  for (let i = 0; i < counted.length; i++) bases[runs.basis[counted[i]]]++;
  const [p50, p95, p99] = counted.length > 0 ? estimatePercentiles(latenciesMs, [50, 95, 99]) : [];
  const latencyMs = p50 ? { p50: p50.value, p95: p95.value, p99: p99.value } : null;
  return {
    count: counted.length,
    ...accountOf(flowRuns),
    unfinished,
    basis: latencyMs && BASIS_NAMES[bases.lastIndexOf(Math.max(...bases))],
    latencyMs,
    intervalsMs: latencyMs && { p50: p50.interval, p95: p95.interval, p99: p99.interval },
    ttftMs: runs.rows.ttftMs && percentilesOf(valuesOf(runs.ttftMs, counted)),
    costUsd: meanCostUsd(flowRuns),
    histogram: binValues(latenciesMs, FEW_BINS, flow.budgetMs),
    fineHistogram: binValues(latenciesMs, MANY_BINS, flow.budgetMs),
  };
}
