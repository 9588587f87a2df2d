import { DRIFT } from '../../checks/drift.js';
import { burnPairs } from '../../checks/error-budget.js';
import { allowedShare } from '../../checks/verdict.js';
import { MINUTE_MS } from '../../core/duration.js';
import { tidyBound } from '../../stats/buckets.js';
import { EVERY_VALUE, promDuration, selector } from '../promql.js';
import { boundMatcher, type Watched } from './watched.js';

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

function quantile({ buckets, unitMs }: Watched, percentile: number, range: string): string {
  const estimate = `histogram_quantile(${tidyBound(percentile / 100)}, sum by (le) (rate(${buckets()}${range})))`;
  return unitMs === 1000 ? estimate : `${estimate} * ${tidyBound(unitMs / 1000)}`;
}

export const allowedBy = ({ flow }: Watched): number => tidyBound(allowedShare(flow.percentile));

const rateOf = (buckets: string): string => `sum without (le) (rate(${buckets}[${RECENT}]))`;

/**
 * The values a second that are over the limit, series by series. One that lacks that boundary counts at `otherwiseMs`,
 * and so does one that has only just gained it, whose rate there would be too low.
 */
function overRate(watched: Watched, otherwiseMs: number | undefined): string {
  const at = (ms: number): string => watched.buckets(boundMatcher(watched, ms));
  const [every, exact] = [watched.buckets(EVERY_VALUE), at(watched.limitMs)];
  return [
    `sum(clamp_min(${rateOf(every)} - (`,
    `  ${rateOf(exact)}`,
    '  unless ignoring (le) (',
    `    ${every} offset ${RECENT}`,
    `    unless ignoring (le) ${exact} offset ${RECENT}`,
    '  )',
    ...(otherwiseMs === undefined ? [] : [`  or ${rateOf(at(otherwiseMs))}`]),
    '), 0))',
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
    rule(RUNS, `sum(rate(${watched.buckets(EVERY_VALUE)}[${RECENT}]))`),
    // Only what the buckets prove to be late, as in `fleet`.
    rule(LATE, overRate(watched, watched.neighbours.aboveMs)),
    ...[...windowsMs]
      .sort((a, b) => a - b)
      .map((ms) => rule(burnName(ms), `${over(LATE, ms)}\n/ ${over(RUNS, ms)} / ${allowedBy(watched)}`)),
  ];
}
