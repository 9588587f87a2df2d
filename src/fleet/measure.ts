import { NO_FLOW } from '../analysis/flows.js';
import { exceeds } from '../checks/verdict.js';
import { ALL_RUNS, bareFlow, type Flow } from '../core/design.js';
import { byText, groupBy } from '../core/lists.js';
import { oncePer } from '../core/once.js';
import type { BucketPromise, FleetGroup, FleetMetric, MetricRole } from '../core/reports/fleet.js';
import { UNMEASURED_REASONS, type UnmeasuredCounts } from '../core/unmeasured.js';
import { withoutFreeText } from '../ledger/table/free-text.js';
import { binsOf } from '../stats/buckets.js';
import { sortOutCancels } from './cancels.js';
import type { Chosen } from './choose.js';
import { LABELS } from './conventions.js';
import { agentOf, countValues, figuresOf, hasFailed, holdBuckets, holdRuns, merge } from './hold.js';
import { predicateOf } from './matcher.js';
import { driftIn, sloOf } from './over-time.js';
import type { Selection } from './selection.js';
import type { Series } from './series.js';

/** What `fleet` was asked: which series to read, and the promises to hold them to. */
export interface FleetRequest extends Selection {
  designed: readonly Flow[];
  /** Lays the promises that were given directly over a flow's own. */
  adjust(flow: Flow): Flow;
  by: string | null;
}

/** A metric's report for one flow, and what the rules need beyond it. */
export interface Measured {
  metric: FleetMetric;
  /** Null where no promise applies to the metric. */
  flow: Flow | null;
  /** Those that are counted. */
  series: Series[];
  /** Of the failed runs that have no latency. */
  failures: Series[];
  /** How many different sets of boundaries they have. */
  layouts: number;
  /** Runs that were cancelled when already over the budget, if counting them would change the verdict. */
  lateCancels: number;
}

/** The flow that a series belongs to. Those that name none go to the design's lone flow, or to its flow for them. */
export function flowNameOf({ labels }: Series, { designed, flowLabel }: FleetRequest): string {
  const label = labels.get(flowLabel);
  if (label === undefined)
    return designed.find(({ name }) => designed.length === 1 || name === NO_FLOW)?.name ?? ALL_RUNS;
  const shown = withoutFreeText(label);
  return shown === label || designed.some(({ name }) => name === label) ? label : shown;
}

export const stepOf = ({ labels }: Series): string | undefined => labels.get(LABELS.tool) ?? labels.get(LABELS.step);

/** A metric that is judged is measured flow by flow, the design's first; any other as a whole. */
export function measureMetric(chosen: Chosen, request: FleetRequest): Measured[] {
  const { family, takes } = chosen;
  if (!chosen.isJudged) return [measure(chosen, null, request, (series) => series.filter(takes))];
  // Each list of series is sorted into flows once, however many flows ask for their part of it.
  const byFlow = oncePer((series: readonly Series[]) =>
    groupBy(series.filter(takes), (one) => flowNameOf(one, request)),
  );
  const unmeasured = family.unmeasured?.(request.adjust(bareFlow(ALL_RUNS)).windowMs) ?? [];
  const present = new Set([...byFlow(family.series).keys(), ...byFlow(unmeasured).keys()]);
  const designed = request.designed.filter(({ name }) => present.has(name));
  for (const { name } of designed) present.delete(name);
  return [...designed, ...[...present].sort(byText).map(bareFlow)].map((flow) =>
    measure(chosen, request.adjust(flow), request, (series) => byFlow(series).get(flow.name) ?? []),
  );
}

/** `ownOf` picks the series of this metric and flow from a list. */
function measure(
  { family, role, operation, takes }: Chosen,
  flow: Flow | null,
  request: FleetRequest,
  ownOf: (series: readonly Series[]) => Series[],
): Measured {
  const matchesCancelled = request.cancelled && predicateOf(request.cancelled);
  const isStopped = ({ labels }: Series): boolean => matchesCancelled?.(labels) ?? false;
  const counts = (series: Series): boolean => !isStopped(series);
  const limitMs = (role === 'run' ? flow?.budgetMs : flow?.ttftMs) ?? null;
  const { percentile } = flow ?? request.adjust(bareFlow(ALL_RUNS));
  const own = ownOf((flow && family.history?.whole.get(flow.windowMs)) ?? family.series);
  const ended = own.filter(counts);
  const { cancelled, counted } = sortOutCancels(
    own.filter(isStopped),
    request.excused,
    merge(ended).count,
    limitMs,
    percentile,
  );
  const series = [...ended, ...counted];
  const merged = merge(series);
  const outside = ownOf((flow && family.unmeasured?.(flow.windowMs)) ?? []).filter(counts);
  const failures = role === 'run' ? outside.filter(hasFailed) : [];
  const unmeasured = unmeasuredOf(outside, role);
  if (limitMs !== null && !own.some(({ labels }) => labels.has(LABELS.overflow))) {
    unmeasured['no-labels'] = Math.round(merge(family.overflow).over(limitMs)[1]);
  }
  const judge = (some: Series[], beside?: UnmeasuredCounts): BucketPromise | null =>
    limitMs === null ? null : (role === 'run' ? holdRuns : holdBuckets)(some, limitMs, percentile, beside);
  const held = judge(series, unmeasured);
  const promise = family.summaries > 0 ? withUnseenReplicas(held) : held;
  // The error budget is that of the agent that decides, since agents are never pooled.
  const decides = (one: Series): boolean => (promise?.agent ?? null) === null || agentOf(one) === promise?.agent;
  const watched = (one: Series): boolean =>
    takes(one) && flowNameOf(one, request) === flow?.name && counts(one) && decides(one);
  const metric: FleetMetric = {
    name: family.name,
    operation,
    role,
    flow: flow?.name ?? ALL_RUNS,
    ...figuresOf(merged),
    cancelled: countValues(cancelled),
    failed: countValues(series.filter(hasFailed)),
    failedUnmeasured: countValues(failures),
    histogram: binsOf(merged.buckets).map((bin) => ({ ...bin, count: Math.round(bin.count) })),
    budgetMs: limitMs,
    percentile,
    verdict: promise?.verdict ?? null,
    promise,
    slo: flow && limitMs !== null ? sloOf(merge(series.filter(decides)), limitMs, flow, family.history, watched) : null,
    drift: flow && driftIn(family.history, watched),
    groups: groupsOf(series, request.by, role === 'operation', judge),
  };
  const lateCancels = promise ? decidingCancels(promise, cancelled, percentile) : 0;
  return { metric, flow, series, failures, layouts: merged.layouts, lateCancels };
}

/** What the counters of `export histograms` say of the runs that are in no bucket. */
function unmeasuredOf(counters: readonly Series[], role: MetricRole): UnmeasuredCounts {
  const byReason = groupBy(counters, ({ labels }) => labels.get(LABELS.reason));
  // A run without a first token still has its latency.
  if (role === 'run') byReason.delete('no-first-token');
  const reasons = Object.keys(UNMEASURED_REASONS).filter((reason) => byReason.has(reason));
  return Object.fromEntries(reasons.map((reason) => [reason, countValues(byReason.get(reason) ?? [])]));
}

function decidingCancels(promise: BucketPromise, cancelled: Series[], percentile: number): number {
  const { agent, limitMs, over, runs, verdict } = promise;
  const late = Math.round(merge(cancelled.filter((one) => agent === null || agentOf(one) === agent)).over(limitMs)[0]);
  return verdict !== 'over' && exceeds(over + late, runs + late, percentile) ? late : 0;
}

/** Replicas that report summaries are in no bucket, and may be the slow ones. */
function withUnseenReplicas(promise: BucketPromise | null): BucketPromise | null {
  return promise?.verdict === 'within' ? { ...promise, verdict: 'unproven', doubt: 'summary-not-mergeable' } : promise;
}

/** The slowest first. */
function groupsOf(
  series: Series[],
  by: string | null,
  isOperation: boolean,
  judge: (series: Series[]) => BucketPromise | null,
): FleetGroup[] {
  if (by === null && !isOperation) return [];
  const groups = groupBy(series, (one) =>
    showable(by ? one.labels.get(by) : (stepOf(one) ?? one.labels.get(LABELS.operation))),
  );
  if (groups.size === 1 && groups.has(undefined)) return [];
  return [...groups]
    .map(([value = '', some]) => ({ value, ...figuresOf(merge(some)), verdict: judge(some)?.verdict ?? null }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => (b.latencyMs?.p95 ?? 0) - (a.latencyMs?.p95 ?? 0) || byText(a.value, b.value));
}

/** A label may hold an error's message or a whole URL. */
function showable(label: string | undefined): string | undefined {
  return label && withoutFreeText(label);
}
