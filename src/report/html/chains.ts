import * as Plot from '@observablehq/plot';
import { counted, formatShare, listed } from '../../core/format.js';
import type { FlowAnalysis } from '../../core/reports/analyze.js';
import type { TailPoint } from '../../core/reports/common.js';
import { draw, type Figure, limitLine, longestOf, paint, timeAxis } from './figure.js';

const CALLS_AXIS: Plot.ScaleOptions = {
  label: 'calls in a run',
  labelArrow: false,
  ticks: 6,
  tickFormat: (calls: number) => (Number.isInteger(calls) ? calls : ''),
};

export function lengthFigure({ chain, budgetMs }: FlowAnalysis): Figure[] {
  if (!chain || chain.byLength.length < 2) return [];
  const points = chain.byLength.map(({ fromCalls, latencyMs }) => ({ calls: Math.max(1, fromCalls), ...latencyMs }));
  const html = draw({
    marginBottom: 36,
    x: CALLS_AXIS,
    y: timeAxis(longestOf(budgetMs, ...points.map(({ p95 }) => p95))),
    marks: [
      limitLine(budgetMs),
      Plot.line(points, { x: 'calls', y: 'p95', stroke: paint('queue'), marker: 'dot' }),
      Plot.line(points, { x: 'calls', y: 'p50', stroke: paint('model'), marker: 'dot' }),
    ],
  });
  return [
    {
      title: 'Run latency by chain length',
      html,
      legend: [
        ['p50', 'model'],
        ['p95', 'queue'],
        ...(budgetMs === null ? [] : [['budget', 'bad'] as [string, 'bad']]),
      ],
    },
  ];
}

/** 1 − 0.95^n, with this agent on it. */
export function tailFigure(curve: TailPoint[], agent: TailPoint[], observed?: number): Figure[] {
  const marked = agent.filter(({ calls }, i) => calls > 1 && calls !== agent[i - 1]?.calls);
  if (marked.length === 0) return [];
  const html = draw({
    marginBottom: 36,
    x: CALLS_AXIS,
    y: { label: null, domain: [0, 1], ticks: 4, tickFormat: formatShare, grid: true },
    marks: [
      Plot.line(curve, { x: 'calls', y: 'chance', stroke: paint('muted'), curve: 'monotone-x' }),
      Plot.dot(marked, { x: 'calls', y: 'chance', r: 4.5, fill: paint('model') }),
    ],
  });
  const dots = listed(marked.map(({ calls, chance }) => `${formatShare(chance)} at ${counted(calls, 'call')}`));
  const seen = observed === undefined ? '' : ` In the ledger, ${formatShare(observed)} of runs had one.`;
  return [
    {
      title: 'The chance of a call past its p95',
      html,
      note: `The curve is 1 − 0.95ⁿ, and the dots are this agent: ${dots}.${seen}`,
    },
  ];
}
