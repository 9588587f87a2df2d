import { DRIFT } from '../../checks/drift.js';
import { burnPairs } from '../../checks/error-budget.js';
import { allowedShare } from '../../checks/verdict.js';
import { MINUTE_MS } from '../../core/duration.js';
import { tidy } from '../../core/format.js';
import { promDuration, selector } from '../promql.js';
import { RUN_LABELS, underEachMetric, type Watched, type WatchedMetric } from './watched.js';

interface RecordingRule {
  record: string;
  expr: string;
  labels: Record<string, string>;
}

const QUANTILES = [50, 95, 99];
/** How often the rules are evaluated, which turns a sum of recorded rates into a count. */
export const INTERVAL_MS: number = MINUTE_MS;
const RECENT = promDuration(DRIFT.recentMs);
export const RUNS: string = `budget:runs:rate${RECENT}`;
export const LATE: string = `budget:late_runs:rate${RECENT}`;

export const latencyName = (percentile: number): string =>
  `budget:latency_seconds:p${String(percentile).replace('.', '_')}`;
export const burnName = (ms: number): string => `budget:burn_rate:${promDuration(ms)}`;

export const labelsOf = ({ flow, promise }: Watched): Record<string, string> => ({ flow: flow.name, promise });

export function recorded(watched: Watched, name: string): string {
  return selector(
    name,
    Object.entries(labelsOf(watched)).map(([label, value]) => ({ label, operator: '=', value })),
  );
}

function quantile(watched: Watched, percentile: number, range: string): string {
  const [{ unitMs }] = watched.metrics;
  const rates = underEachMetric(watched, ({ buckets }) => `rate(${buckets()}${range})`);
  const estimate = `histogram_quantile(${tidy(percentile / 100)}, sum by (le, ${RUN_LABELS}) (${rates}))`;
  return unitMs === 1000 ? estimate : `${estimate} * ${tidy(unitMs / 1000)}`;
}

/** An expression under each of a promise's metrics, added up over the replicas. */
export const summed = (watched: Watched, expressionOf: (metric: WatchedMetric) => string): string =>
  `sum by (${RUN_LABELS}) (${underEachMetric(watched, expressionOf)})`;

/** The bucket that holds every value. */
export const everyValue = ({ buckets }: WatchedMetric): string => buckets(Number.POSITIVE_INFINITY);

export const allowedBy = ({ flow }: Watched): number => tidy(allowedShare(flow.percentile));

const rateOf = (buckets: string): string => `sum without (le) (rate(${buckets}[${RECENT}]))`;

/**
 * The values a second that are over the limit, series by series. One that lacks that boundary counts at the next one,
 * and so does one that has only just gained it, whose rate there would be too low.
 */
function overRate(metric: WatchedMetric, limitMs: number): string {
  const [every, exact] = [Number.POSITIVE_INFINITY, limitMs].map(metric.withAborts);
  const { aboveMs } = metric.neighbours;
  return [
    `clamp_min(${rateOf(every)} - (`,
    `  ${rateOf(exact)}`,
    '  unless ignoring (le) (',
    `    ${every} offset ${RECENT}`,
    `    unless ignoring (le) ${exact} offset ${RECENT}`,
    '  )',
    ...(aboveMs === undefined ? [] : [`  or ${rateOf(metric.withAborts(aboveMs))}`]),
    '), 0)',
  ].join('\n');
}

export const total = (watched: Watched, name: string, ms: number): string =>
  `sum_over_time(${recorded(watched, name)}[${promDuration(ms)}])`;

/** Long windows add up the recorded rates, so that no rule reads days of every replica's series. */
export function recordingRules(watched: Watched): RecordingRule[] {
  const { percentile, windowMs } = watched.flow;
  const windowsMs = new Set(burnPairs(percentile, windowMs).flatMap(({ shortMs, longMs }) => [shortMs, longMs]));
  const rule = (record: string, expr: string): RecordingRule => ({ record, expr, labels: labelsOf(watched) });
  const over = (name: string, ms: number): string =>
    ms === DRIFT.recentMs ? recorded(watched, name) : total(watched, name, ms);
  return [
    ...[...new Set([...QUANTILES, percentile])].map((p) => rule(latencyName(p), quantile(watched, p, `[${RECENT}]`))),
    rule(`${latencyName(95)}_before`, quantile(watched, 95, `[${promDuration(DRIFT.earlierMs)}] offset ${RECENT}`)),
    rule(
      RUNS,
      summed(watched, (metric) => `rate(${everyValue(metric)}[${RECENT}])`),
    ),
    // Only what the buckets prove to be late, as in `fleet`.
    rule(
      LATE,
      summed(watched, (metric) => overRate(metric, watched.limitMs)),
    ),
    ...[...windowsMs]
      .sort((a, b) => a - b)
      .map((ms) => rule(burnName(ms), `${over(LATE, ms)}\n/ ${over(RUNS, ms)} / ${allowedBy(watched)}`)),
  ];
}
