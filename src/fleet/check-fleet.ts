import { byName } from '../analysis/match-design.js';
import { type Check, compared, type Missing, openCheck } from '../checks/check.js';
import { hold, worstOf } from '../checks/verdict.js';
import { ALL_RUNS, bareFlow, DEFAULT_PERCENTILE, type Flow, stepsOf } from '../core/design.js';
import { counted } from '../core/format.js';
import { groupBy } from '../core/lists.js';
import { type BucketPromise, metricTitle } from '../core/reports/fleet.js';
import { bucketOf } from '../stats/buckets.js';
import { countValues, hasFailed, holdBuckets, merge, wholeAndAgents } from './hold.js';
import { type FleetRequest, flowNameOf, type Measured, stepOf } from './measure.js';

interface FleetChecks {
  flow: Flow;
  checks: Check[];
  /** False for a flow that only a lesser metric names, such as first tokens without a flow label. */
  needsPromise: boolean;
}

/** The checks of the design's flows, and of those that the histograms have beyond them. */
export function checkFleet(measured: Measured[], request: FleetRequest): FleetChecks[] {
  const judged = measured.filter(({ flow }) => flow !== null);
  const byFlow = groupBy(judged, ({ metric }) => metric.flow);
  const flows = new Map(request.designed.map((flow) => [flow.name, request.adjust(flow)]));
  for (const { metric, flow } of judged)
    if (flow && metric.role === judged[0].metric.role && metric.count > 0) flows.set(flow.name, flow);
  const runTitles = new Set(judged.flatMap(({ metric }) => (metric.role === 'run' ? metricTitle(metric) : [])));
  if (flows.size === 0) flows.set(ALL_RUNS, request.adjust(bareFlow(ALL_RUNS)));
  return [...new Set([...flows.keys(), ...byFlow.keys()])].map((name) => {
    const own = byFlow.get(name) ?? [];
    const flow = flows.get(name) ?? request.adjust(bareFlow(name));
    const checks = own.flatMap((one) => checkMetric(flow, one, one.metric.role === 'run' && runTitles.size > 1));
    if (!flows.has(name)) return { flow, checks, needsPromise: false };
    const others = [...uncheckedPromises(flow, checks, judged, request), ...checkLineItems(flow, measured, request)];
    return {
      flow,
      checks: [...checks.filter(({ limit, verdict }) => verdict || limit === null), ...others],
      needsPromise: true,
    };
  });
}

const checkFigures = (held: BucketPromise | null): Pick<Check, 'measured' | 'verdict' | 'evidence'> => ({
  measured: held?.measuredMs ?? null,
  verdict: held?.verdict ?? null,
  evidence: held ?? undefined,
});

function checkMetric(
  flow: Flow,
  { metric, series, failures: untimed, lateCancels }: Measured,
  isOneOfSeveral: boolean,
): Check[] {
  const name = metricTitle(metric);
  const { role, promise, slo, drift, groups } = metric;
  const bucket = promise?.doubt === 'coarse-buckets' ? bucketOf(merge(series).buckets, promise.limitMs) : undefined;
  const timed: Check = {
    ...openCheck(flow, role === 'run' ? 'latency' : 'ttft', 'histograms'),
    ...checkFigures(promise),
    blamed: groups.find(({ verdict, value }) => verdict === 'over' && value)?.value,
    histogram: { metric: name, isOneOfSeveral, agent: promise?.agent ?? null, bucket },
    lateCancels,
    slo,
    drift,
  };
  if (role !== 'run') return [timed];
  const failures = worstOf(
    wholeAndAgents([...series, ...untimed]).map(({ agent, series: own }) => {
      const [over, runs] = [own.filter(hasFailed), own].map(countValues);
      return runs > 0 ? { ...hold({ runs, over }, flow.percentile), agent } : null;
    }),
  );
  if (!failures) return [timed];
  return [
    timed,
    {
      ...openCheck(flow, 'failures', 'histograms'),
      measured: failures.over / failures.runs,
      verdict: failures.verdict,
      evidence: failures,
      isAdvisory: flow.budgetMs === undefined,
      histogram: { metric: name, isOneOfSeveral, agent: failures.agent },
    },
  ];
}

/** The promises that no metric gave a verdict on, each with what is missing. */
function uncheckedPromises(flow: Flow, checks: Check[], judged: Measured[], { flowLabel }: FleetRequest): Check[] {
  const missingOf = (role: string | undefined): Missing => {
    const metrics = judged.map(({ metric }) => metric).filter((metric) => metric.role === role);
    const own = metrics.find((metric) => metric.flow === flow.name);
    if (metrics.length === 0) return { what: 'values' };
    if (own) return { what: 'runs', account: `${own.name} has only ${counted(own.cancelled, 'cancelled run')}` };
    const known = metrics.map((metric) => metric.flow).filter((name) => name !== ALL_RUNS);
    return { what: 'series', known, metric: metrics[0].name, label: flowLabel };
  };
  return (['latency', 'ttft', 'cost'] as const).flatMap((promise) => {
    const check = openCheck(flow, promise, 'histograms');
    if (check.limit === null || checks.some((other) => other.promise === promise && other.verdict)) return [];
    // No histogram can hold a cost, and the design that gates CI has to be able to watch production too.
    if (promise === 'cost') return [{ ...check, missing: { what: 'values' }, isAdvisory: true }];
    return [{ ...check, missing: missingOf(promise === 'latency' ? 'run' : 'first-token') }];
  });
}

/** The line items fixed by hand. A step's series that name no flow count for every flow. */
function checkLineItems(flow: Flow, measured: Measured[], request: FleetRequest): Check[] {
  const fixed = stepsOf(flow.steps).filter(({ budgetMs }) => budgetMs !== undefined);
  if (fixed.length === 0) return [];
  const calls = measured
    .flatMap(({ metric, series }) => (metric.role === 'operation' ? series : []))
    .filter((series) => [flow.name, ALL_RUNS].includes(flowNameOf(series, request)));
  const stepNamed = byName(stepsOf(flow.steps), ({ name }) => name);
  const byStep = groupBy(calls, (series) => stepNamed(stepOf(series) ?? '')?.name);
  const known = [...new Set(calls.map(stepOf))].filter((name) => name !== undefined);
  return fixed.map(({ name, budgetMs = 0, location }) => {
    const held = holdBuckets(byStep.get(name) ?? [], budgetMs, DEFAULT_PERCENTILE);
    return {
      promise: 'line-item',
      source: 'histograms',
      step: name,
      location,
      ...compared(null, budgetMs),
      ...checkFigures(held),
      missing: held ? undefined : { what: 'step', known },
    };
  });
}
