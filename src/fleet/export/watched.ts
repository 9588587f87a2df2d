import { NO_FLOW } from '../../analysis/flows.js';
import type { Flow } from '../../core/design.js';
import { formatMs } from '../../core/format.js';
import { tidyBound } from '../../stats/buckets.js';
import { AGENT, conventionOf, FIRST_CHUNK, prometheusName, underscored, unitMsOf } from '../conventions.js';
import { type Matcher, opposite } from '../matcher.js';
import { literalPattern, selector } from '../promql.js';
import type { Selection } from '../selection.js';

/** One promise of one flow, and the series that measure it. */
export interface Watched {
  flow: Flow;
  promise: 'latency' | 'ttft';
  limitMs: number;
  metric: string;
  unitMs: number;
  /** The advised boundaries on either side of a limit that is not one of them. Empty for a metric of the user's. */
  neighbours: { belowMs?: number; aboveMs?: number };
  isBoundary: boolean;
  /** A selector for the flow's buckets, without those of cancelled runs. */
  buckets(...more: Matcher[]): string;
}

export function watchedPromises(flows: readonly Flow[], selection: Selection): Watched[] {
  return flows.flatMap((flow) => {
    const matchers = [...selection.match, ...flowMatchers(flow, flows, selection.flowLabel)];
    if (selection.cancelled) matchers.push(opposite(selection.cancelled));
    const watch = (promise: Watched['promise'], limitMs: number | undefined, name: string): Watched[] => {
      if (limitMs === undefined) return [];
      const metric = storedName(name);
      const boundsMs = conventionOf(metric)?.boundsMs ?? [];
      const isBoundary = boundsMs.includes(limitMs);
      const [belowMs, aboveMs] = [boundsMs.findLast((ms) => ms < limitMs), boundsMs.find((ms) => ms > limitMs)];
      const unitMs = unitMsOf(metric, undefined, selection.unit);
      const buckets = (...more: Matcher[]): string => selector(`${metric}_bucket`, [...matchers, ...more]);
      return [
        {
          flow,
          promise,
          limitMs,
          metric,
          unitMs,
          isBoundary,
          neighbours: isBoundary ? {} : { belowMs, aboveMs },
          buckets,
        },
      ];
    };
    return [
      ...watch('latency', flow.budgetMs, selection.metric ?? prometheusName(AGENT)),
      ...watch('ttft', flow.ttftMs, selection.ttftMetric ?? prometheusName(FIRST_CHUNK)),
    ];
  });
}

/** A dotted name is OpenTelemetry's, which Prometheus by default stores with underscores and its unit. */
function storedName(name: string): string {
  const stem = underscored(name).replace(/_bucket$/, '');
  return name.includes('.') && conventionOf(name)?.names.includes(stem) ? `${stem}_seconds` : stem;
}

/** A lone flow, or `NO_FLOW`, also takes the series that name none, and one that only flags describe takes all. */
function flowMatchers({ name, locations }: Flow, flows: readonly Flow[], label: string): Matcher[] {
  if (flows.length > 1 && name !== NO_FLOW) return [{ label, operator: '=', value: name }];
  return locations.flow ? [{ label, operator: '=~', value: `${literalPattern(name)}|` }] : [];
}

export const boundText = ({ unitMs }: Watched, ms: number): string => String(tidyBound(ms / unitMs));

/** Prometheus 2 keeps `le="8"` as it was scraped, and Prometheus 3 stores it as `8.0`. */
export function boundMatcher(watched: Watched, ms: number): Matcher {
  const text = boundText(watched, ms);
  return text.includes('.')
    ? { label: 'le', operator: '=', value: text }
    : { label: 'le', operator: '=~', value: `${text}|${text}\\.0` };
}

/** What to tell the user about a limit that the metric may have no boundary for. */
export function boundaryNotice(watched: Watched): string | null {
  const { flow, limitMs, metric, isBoundary, neighbours } = watched;
  if (isBoundary) return null;
  const subject = `${flow.locations.flow ? `${flow.name}: ` : ''}${formatMs(limitMs)}`;
  const boundary = `the boundary ${boundText(watched, limitMs)}`;
  if (!conventionOf(metric))
    return `${subject} has to be a bucket boundary of ${metric}. Check that it has ${boundary}.`;
  const meanwhile = neighbours.aboveMs
    ? `only what takes over ${formatMs(neighbours.aboveMs)} counts as late`
    : 'no burn rate can be had';
  return `${subject} is not a standard bucket boundary of ${metric}. Add ${boundary} on every replica; until then ${meanwhile}.`;
}
