import { byText } from '../../analysis/flows.js';
import { bareFlow, DEFAULT_PERCENTILE, type Flow, hasPromise, stepsOf } from '../../core/design.js';
import type { Finding } from '../../core/finding.js';
import { holdBuckets } from '../../fleet/hold.js';
import { ALL, flowNameOf, type Measured, type Scope, stepOf } from '../../fleet/measure.js';
import { type Families, groupBy } from '../../fleet/series.js';
import { noBudget } from '../no-budget.js';
import { judge } from '../rule.js';
import { SLO_RULES } from '../slo/rules.js';
import { aboutPromise, type FlowFigures, type MetricFigures } from './figures.js';
import { FAMILY_RULES, FLOW_RULES, METRIC_RULES } from './rules.js';

export function judgeFleet(measured: Measured[], families: Families, scope: Scope, isGate: boolean): Finding[] {
  const judged = measured.filter((one): one is MetricFigures => one.flow !== null);
  return [
    ...judged.flatMap((figures) => {
      const { budgetMs: limitMs, slo, drift, flow, name, role } = figures.metric;
      const isOneOfSeveral = judged.some(({ metric }) => metric.role === role && metric.name !== name);
      return [
        ...judge(METRIC_RULES, figures, flow),
        ...judge(SLO_RULES, { ...aboutPromise(figures), limitMs, slo, drift }, flow),
      ].map((finding) => (isOneOfSeveral ? { ...finding, message: `${name}: ${finding.message}` } : finding));
    }),
    ...flowsOf(judged, scope).flatMap((flow) => {
      const figures = { flow, flowLabel: scope.flowLabel, judged, ...lineItemsOf(flow, measured, scope) };
      const isChecked = hasPromise(flow) || figures.lineItems.length > 0;
      return [...judge(FLOW_RULES, figures, flow.name), ...judge([noBudget], { isChecked, isGate }, flow.name)];
    }),
    ...[...families].sort(([a], [b]) => byText(a, b)).flatMap(([, family]) => judge(FAMILY_RULES, family, null)),
  ];
}

/** The design's flows, and those that the metrics of the leading role have beyond them. */
function flowsOf(judged: MetricFigures[], { designed, adjust }: Scope): Flow[] {
  const others = judged
    .filter(({ metric }) => metric.role === judged[0].metric.role && metric.count > 0)
    .map(({ flow }) => flow)
    .filter(({ name }) => !designed.some((flow) => flow.name === name));
  const flows = [...designed.map(adjust), ...new Map(others.map((flow) => [flow.name, flow])).values()];
  return flows.length > 0 ? flows : [adjust(bareFlow(ALL))];
}

/** A step's series that name no flow count for every flow. */
function lineItemsOf(flow: Flow, measured: Measured[], scope: Scope): Pick<FlowFigures, 'lineItems' | 'steps'> {
  const calls = measured
    .flatMap(({ metric, series }) => (metric.role === 'operation' ? series : []))
    .filter((series) => [flow.name, ALL].includes(flowNameOf(series, scope)));
  const byStep = groupBy(calls, stepOf);
  return {
    steps: [...byStep.keys()].filter((name) => name !== undefined),
    lineItems: stepsOf(flow.steps).flatMap((step) =>
      step.budgetMs === undefined
        ? []
        : [{ step, held: holdBuckets(byStep.get(step.name) ?? [], step.budgetMs, DEFAULT_PERCENTILE) }],
    ),
  };
}
