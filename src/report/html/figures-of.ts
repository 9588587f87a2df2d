import type { FlowAnalysis } from '../../core/reports/analyze.js';
import type { FleetMetric } from '../../core/reports/fleet.js';
import type { FlowPlan } from '../../core/reports/plan.js';
import type { Report } from '../../core/reports/report.js';
import type { FlowTuning } from '../../core/reports/tune.js';
import { stepsFigure, timeFigure } from './breakdowns.js';
import { lengthFigure, tailFigure } from './chains.js';
import { distributionFigure } from './distribution.js';
import type { Figure } from './figure.js';
import { changesFigure, tradeFigure } from './forecasts.js';
import { designFigure, waterfallFigure } from './timelines.js';
import { trendFigures } from './trends.js';

/** The figures of one flow, drawn only when asked for. */
export interface Gallery {
  name: string;
  draw(): Figure[];
}

export function galleriesOf(report: Report): Gallery[] {
  switch (report.command) {
    case 'analyze':
      return report.flows.map((flow) => ({ name: flow.name, draw: () => analysisFigures(flow) }));
    case 'plan':
      return report.flows.map((flow) => ({ name: flow.name, draw: () => planFigures(flow) }));
    case 'tune':
      return report.flows.map((flow) => ({ name: flow.name, draw: () => tuningFigures(flow) }));
    case 'fleet':
      return [{ name: 'all', draw: () => report.metrics.slice(0, 12).flatMap(metricFigures) }];
  }
}

function analysisFigures(flow: FlowAnalysis): Figure[] {
  const { runs, budgetMs, baseline, chain, tail, typicalRun, slowestRuns } = flow;
  const other = baseline ? { bins: baseline.fineHistogram, label: 'baseline', ownLabel: 'now' } : undefined;
  const slowest = slowestRuns.filter(({ id }) => id !== typicalRun?.id).slice(0, 2);
  const agent =
    chain && tail
      ? [
          { calls: chain.calls.p50, chance: tail.atP50 },
          { calls: chain.calls.p95, chance: tail.atP95 },
        ]
      : [];
  return [
    ...distributionFigure({
      title: 'Run latency',
      bins: runs?.fineHistogram ?? [],
      percentiles: runs?.latencyMs ?? null,
      budgetMs,
      other,
    }),
    ...stepsFigure(flow),
    ...(typicalRun ? waterfallFigure(runs?.count === 1 ? 'The run' : 'A typical run', typicalRun, budgetMs) : []),
    ...slowest.flatMap((run, i) => waterfallFigure(i === 0 ? 'The slowest run' : 'The next slowest', run, budgetMs)),
    ...timeFigure(flow),
    ...lengthFigure(flow),
    ...tailFigure(chain?.tailCurve ?? [], agent, (runs?.count ?? 0) >= 20 ? tail?.observed : undefined),
    ...trendFigures('Latency', flow.trend, budgetMs),
    ...trendFigures('First token', flow.ttftTrend, flow.promises.ttft?.limitMs ?? null),
  ];
}

function planFigures(flow: FlowPlan): Figure[] {
  const { fineHistogram, predictedMs, budgetMs, calls, tailProbability, tailCurve } = flow;
  return [
    ...designFigure(flow),
    ...distributionFigure({ title: 'Predicted run latency', bins: fineHistogram, percentiles: predictedMs, budgetMs }),
    ...tailFigure(tailCurve, [{ calls, chance: tailProbability }]),
  ];
}

function tuningFigures(flow: FlowTuning): Figure[] {
  const { histograms, before, tried, smallestSet, suggestions, budgetMs } = flow;
  const after = (tried ?? smallestSet ?? suggestions.at(0))?.after;
  const other = { bins: histograms.before, label: 'as recorded', ownLabel: histograms.changes.join(' + ') };
  return [
    ...(after && histograms.changes.length > 0
      ? distributionFigure({
          title: 'Before and after',
          bins: histograms.after,
          percentiles: after.latencyMs,
          budgetMs,
          other,
        })
      : distributionFigure({ title: 'Run latency', bins: histograms.before, percentiles: before.latencyMs, budgetMs })),
    ...changesFigure(flow),
    ...flow.ladders.slice(0, 6).flatMap((ladder) => tradeFigure(ladder, flow)),
  ];
}

function metricFigures({ name, flow, histogram, latencyMs, budgetMs }: FleetMetric): Figure[] {
  return distributionFigure({
    title: flow === 'all' ? name : `${flow}: ${name}`,
    bins: histogram,
    percentiles: latencyMs,
    budgetMs,
  });
}
