import { ALL_RUNS } from '../../core/design.js';
import { formatMs } from '../../core/format.js';
import type { FlowAnalysis } from '../../core/reports/analyze.js';
import { type FleetMetric, metricTitle } from '../../core/reports/fleet.js';
import type { FlowPlan } from '../../core/reports/plan.js';
import type { Report } from '../../core/reports/report.js';
import type { FlowTuning } from '../../core/reports/tune.js';
import { flowPrefix, hasManyRuns } from '../wording.js';
import { designFigure, scopesFigure, stepsFigure, timeFigure } from './breakdowns.js';
import { causesFigure, modelFigure, stepChangesFigure } from './causes.js';
import { lengthFigure, tailFigure } from './chains.js';
import { distributionFigure, type Landmark, landmarksOf } from './distribution.js';
import type { Figure } from './figure.js';
import { changesFigure, tradeFigure } from './forecasts.js';
import { trendFigures } from './trends.js';
import { waterfallFigure } from './waterfall.js';

const [MOST_MODELS, MOST_LADDERS, MOST_METRICS] = [4, 6, 12];

/** The figures of one flow, drawn only when asked for. */
interface Gallery {
  name: string;
  draw(): Figure[];
}

export function galleriesOf(report: Report): Gallery[] {
  switch (report.command) {
    case 'analyze':
      return report.flows.map((flow) => ({ name: flow.name, draw: () => analysisFigures(flow) }));
    case 'show':
      return [{ name: ALL_RUNS, draw: () => waterfallFigure('The run', report.run, report.budgetMs) }];
    case 'plan':
      // A gateway's model groups have no latencies to draw.
      if (report.isGateway) return [];
      return report.flows.map((flow) => ({ name: flow.name, draw: () => planFigures(flow) }));
    case 'tune':
      return report.flows.map((flow) => ({ name: flow.name, draw: () => tuningFigures(flow) }));
    case 'fleet':
      return [{ name: ALL_RUNS, draw: () => report.metrics.slice(0, MOST_METRICS).flatMap(metricFigures) }];
  }
}

function analysisFigures(flow: FlowAnalysis): Figure[] {
  const { runs, budgetMs, baseline, chain, tail, typicalRun, slowestRuns } = flow;
  const other = baseline ? { bins: baseline.fineHistogram, label: 'baseline', ownLabel: 'now' } : undefined;
  const [slowest] = slowestRuns;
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
      landmarks: landmarksOf(
        runs?.latencyMs ?? null,
        flow.percentile,
        flow.promises.latency?.successfulOnly ? null : flow.promises.latency?.measuredMs,
      ),
      budgetMs,
      other,
    }),
    ...(baseline
      ? [...causesFigure('Why it is slower than the baseline', baseline.causes), ...stepChangesFigure(baseline)]
      : []),
    ...causesFigure('Why the slow runs are slow', hasManyRuns(flow) ? (flow.slowRuns?.causes ?? []) : []),
    ...stepsFigure(flow),
    ...scopesFigure(flow),
    ...flow.models.slice(0, MOST_MODELS).flatMap(modelFigure),
    ...(slowest ? waterfallFigure(runs?.count === 1 ? 'The run' : 'The slowest run', slowest, budgetMs) : []),
    ...(typicalRun && typicalRun.id !== slowest?.id ? waterfallFigure('A typical run', typicalRun, budgetMs) : []),
    ...timeFigure(flow),
    ...lengthFigure(flow),
    ...(hasManyRuns(flow) ? tailFigure(chain?.tailCurve ?? [], agent, tail?.observed) : []),
    ...trendFigures('Latency', flow.trend, budgetMs, flow.slo !== null),
    ...trendFigures('First token', flow.ttftTrend, flow.promises.ttft?.limitMs ?? null, flow.ttftSlo !== null),
  ];
}

function planFigures(flow: FlowPlan): Figure[] {
  const { fineHistogram, predictedMs, budgetMs, calls, tailProbability, tailCurve } = flow;
  return [
    ...designFigure(flow),
    ...distributionFigure({
      title: 'Predicted run latency',
      bins: fineHistogram,
      landmarks: landmarksOf(predictedMs, flow.percentile, predictedMs && flow.neededMs),
      budgetMs,
    }),
    ...tailFigure(tailCurve, [{ calls, chance: tailProbability }]),
  ];
}

function tuningFigures(flow: FlowTuning): Figure[] {
  const { histograms, before, tried, advised, budgetMs } = flow;
  const after = (tried ?? advised)?.after;
  const other = { bins: histograms.before, label: 'as recorded', ownLabel: histograms.changes.join(' + ') };
  return [
    ...(after && histograms.changes.length > 0
      ? distributionFigure({
          title: 'Before and after',
          bins: histograms.after,
          landmarks: landmarksOf(after.latencyMs, flow.percentile, after.percentileMs),
          budgetMs,
          other,
        })
      : distributionFigure({
          title: 'Run latency',
          bins: histograms.before,
          landmarks: landmarksOf(before.latencyMs, flow.percentile, before.percentileMs),
          budgetMs,
        })),
    ...changesFigure(flow),
    ...flow.ladders.slice(0, MOST_LADDERS).flatMap((ladder) => tradeFigure(ladder, flow)),
  ];
}

function metricFigures(metric: FleetMetric): Figure[] {
  const name = metricTitle(metric);
  const { flow, histogram, latencyMs, budgetMs, percentile, promise } = metric;
  const estimates = new Map([
    [50, { ms: latencyMs?.p50, boundsMs: metric.p50BoundsMs }],
    [95, { ms: latencyMs?.p95, boundsMs: metric.p95BoundsMs }],
    [99, { ms: latencyMs?.p99, boundsMs: metric.p99BoundsMs }],
  ]);
  if (promise && !estimates.has(percentile))
    estimates.set(percentile, { ms: promise.measuredMs ?? undefined, boundsMs: promise.boundsMs });
  // Past the last boundary, a percentile is only known to be above it.
  const landmarks = [...estimates].flatMap(([rank, { ms, boundsMs }]): Landmark[] =>
    ms === undefined ? [] : [{ ms, text: `p${rank} ${boundsMs?.[1] === null ? 'above ' : ''}${formatMs(ms)}` }],
  );
  return distributionFigure({
    title: flowPrefix(flow) + name,
    bins: histogram,
    landmarks,
    budgetMs,
  });
}
