import { NO_FLOW } from '../../analysis/flows.js';
import type { Flow } from '../../core/design.js';
import { formatMs, tidy } from '../../core/format.js';
import {
  AGENT,
  AGENT_LABEL,
  type Convention,
  conventionOf,
  FIRST_CHUNK,
  LABELS,
  stemOf,
  unitMsOf,
  WORKFLOW,
  WORKFLOW_OPERATION,
} from '../conventions.js';
import { type Matcher, opposite } from '../matcher.js';
import { boundMatcher, literalPattern, selector } from '../promql.js';
import type { Selection } from '../selection.js';

/** A histogram that may measure a promise. */
export interface WatchedMetric {
  name: string;
  unitMs: number;
  /** The advised boundaries on either side of a limit that is not one of them. Empty for a metric of the user's. */
  neighbours: { belowMs?: number; aboveMs?: number };
  isBoundary: boolean;
  /** A selector for the flow's buckets, without those of cancelled runs: all of them, or those at one boundary. */
  buckets(boundMs?: number): string;
  /** The same with the aborted runs, which are late if they outlast the limit. */
  withAborts(boundMs: number): string;
}

/** One promise of one flow, and the histograms that may measure it, the usual one first. */
export interface Watched {
  flow: Flow;
  promise: 'latency' | 'ttft';
  limitMs: number;
  metrics: WatchedMetric[];
}

/** Rules keep these apart, since many fast inner agents would hide a slow workflow or a slow outer agent. */
export const RUN_LABELS: string = `${LABELS.operation}, ${AGENT_LABEL}`;

export function watchedPromises(flows: readonly Flow[], selection: Selection): Watched[] {
  const namesOf = (given: string | undefined, ...usual: Convention[]): string[] =>
    given ? [storedName(given)] : usual.flatMap(({ names }) => names.map((name) => `${name}_seconds`));
  return flows.flatMap((flow) => {
    const matchers = [...selection.match, ...flowMatchers(flow, flows, selection.flowLabel)];
    const watch = (promise: Watched['promise'], limitMs: number | undefined, names: string[]): Watched[] =>
      limitMs === undefined
        ? []
        : [{ flow, promise, limitMs, metrics: names.map((name) => watchedMetric(name, limitMs, matchers, selection)) }];
    return [
      ...watch('latency', flow.budgetMs, namesOf(selection.metric, AGENT, WORKFLOW)),
      ...watch('ttft', flow.ttftMs, namesOf(selection.ttftMetric, FIRST_CHUNK)),
    ];
  });
}

function watchedMetric(
  name: string,
  limitMs: number,
  matchers: Matcher[],
  { unit, cancelled, excused }: Selection,
): WatchedMetric {
  const boundsMs = conventionOf(name)?.boundsMs ?? [];
  const isBoundary = boundsMs.includes(limitMs);
  const [belowMs, aboveMs] = [boundsMs.findLast((ms) => ms < limitMs), boundsMs.find((ms) => ms > limitMs)];
  const unitMs = unitMsOf(name, undefined, unit);
  const bucketsWithout = (leftOut: Matcher | null, boundMs?: number): string =>
    selector(`${name}_bucket`, [
      ...matchers,
      ...(leftOut ? [opposite(leftOut)] : []),
      ...(boundMs === undefined ? [] : [boundMatcher(boundMs / unitMs)]),
    ]);
  return {
    name,
    unitMs,
    isBoundary,
    neighbours: isBoundary ? {} : { belowMs, aboveMs },
    buckets: (boundMs) => bucketsWithout(cancelled, boundMs),
    withAborts: (boundMs) => bucketsWithout(excused, boundMs),
  };
}

/** The series of an expression under each of a promise's metrics. A process that writes one under two names counts once. */
export function underEachMetric({ metrics }: Watched, expressionOf: (metric: WatchedMetric) => string): string {
  const labelled = (metric: WatchedMetric): string =>
    conventionOf(metric.name) === WORKFLOW
      ? `label_replace(${expressionOf(metric)}, "${LABELS.operation}", "${WORKFLOW_OPERATION}", "", "")`
      : expressionOf(metric);
  return metrics.map(labelled).join('\nor ');
}

/** A dotted name is OpenTelemetry's, which Prometheus by default stores with underscores and its unit. */
function storedName(name: string): string {
  const stem = stemOf(name);
  return name.includes('.') && conventionOf(name)?.names.includes(stem) ? `${stem}_seconds` : stem;
}

/** A lone flow, or `NO_FLOW`, also takes the series that name none, and one that only flags describe takes all. */
function flowMatchers({ name, locations }: Flow, flows: readonly Flow[], label: string): Matcher[] {
  if (flows.length > 1 && name !== NO_FLOW) return [{ label, operator: '=', value: name }];
  return locations.flow ? [{ label, operator: '=~', value: `${literalPattern(name)}|` }] : [];
}

export const boundText = ({ unitMs }: WatchedMetric, ms: number): string => String(tidy(ms / unitMs));

/** What to tell the user about a limit that the metric may have no boundary for. */
export function boundaryNotice({ flow, limitMs, metrics: [metric] }: Watched): string | null {
  const { name, isBoundary, neighbours } = metric;
  if (isBoundary) return null;
  const subject = `${flow.locations.flow ? `${flow.name}: ` : ''}${formatMs(limitMs)}`;
  const boundary = `the boundary ${boundText(metric, limitMs)}`;
  if (!conventionOf(name)) return `${subject} has to be a bucket boundary of ${name}. Check that it has ${boundary}.`;
  const meanwhile = neighbours.aboveMs
    ? `only what takes over ${formatMs(neighbours.aboveMs)} counts as late`
    : 'no burn rate can be had';
  return `${subject} is not a standard bucket boundary of ${name}. Add ${boundary} on every replica; until then ${meanwhile}.`;
}
