import { DRIFT } from '../../checks/drift.js';
import { type BurnPair, burnPairs, FEWEST_OVER } from '../../checks/error-budget.js';
import { HOUR_MS, SECOND_MS } from '../../core/duration.js';
import type { FindingId } from '../../core/finding.js';
import { formatMs } from '../../core/format.js';
import { promDuration, promString } from '../promql.js';
import {
  allowedBy,
  burnName,
  everyValue,
  INTERVAL_MS,
  LATE,
  labelsOf,
  latencyName,
  RUNS,
  recorded,
  summed,
  total,
} from './recording-rules.js';
import { boundText, type Watched, type WatchedMetric } from './watched.js';

export interface AlertingRule {
  alert: string;
  /** The finding of `fleet` that it stands for, so that the design's `rules` apply to both. */
  finding: FindingId;
  expr: string;
  for: string;
  severity: 'page' | 'ticket';
  labels?: Record<string, string>;
  summary: string;
}

/** With fewer runs, p95 is little more than the slowest of them. */
const FEWEST_FOR_DRIFT = 50;

const nounOf = ({ promise }: Watched): string => (promise === 'ttft' ? 'first tokens' : 'runs');

export function alertingRules(watched: Watched): AlertingRule[] {
  const { percentile, windowMs } = watched.flow;
  const alerts = [
    ...burnPairs(percentile, windowMs).map((pair) => burnAlert(watched, pair)),
    driftAlert(watched),
    coarseAlert(watched),
    absentAlert(watched),
  ];
  const flow = asText(watched.flow.name);
  return alerts.map((alert) => ({
    ...alert,
    labels: { ...labelsOf(watched), flow, ...alert.labels },
    summary: `${flow}: ${alert.summary}`,
  }));
}

/** An alert's labels and annotations are Go templates, in which a name must stay text. */
const asText = (text: string): string => text.replace(/\{{2,}/g, (braces) => `{{ ${promString(braces)} }}`);

function burnAlert(
  watched: Watched,
  { level, longMs, shortMs, longWindow, shortWindow, factor }: BurnPair,
): AlertingRule {
  const burns = (ms: number): string => `${recorded(watched, burnName(ms))} > ${factor}`;
  const late = `${total(watched, LATE, longMs)} * ${INTERVAL_MS / SECOND_MS}`;
  return {
    alert: 'BudgetErrorBudgetBurn',
    finding: 'error-budget-burn',
    expr: `${burns(longMs)}\nand ${burns(shortMs)}\nand round(${late}) >= ${FEWEST_OVER}`,
    for: level === 'page' ? '2m' : '15m',
    severity: level,
    labels: { window: longWindow },
    summary: `${nounOf(watched)} miss ${formatMs(watched.limitMs)} at over ${factor} times the allowed rate, in the last ${longWindow} and the last ${shortWindow}.`,
  };
}

function driftAlert(watched: Watched): AlertingRule {
  const [recent, earlier] = ['', '_before'].map((suffix) => recorded(watched, latencyName(95) + suffix));
  return {
    alert: 'BudgetPercentileDrift',
    finding: 'percentile-drift',
    expr: `${recent}\n> ${DRIFT.ratio} * ${earlier}\nand ${recorded(watched, RUNS)} * ${DRIFT.recentMs / SECOND_MS} >= ${FEWEST_FOR_DRIFT}`,
    // A lasting step enters the earlier hour after 5 minutes, and soon lifts its p95 too.
    for: '2m',
    severity: 'ticket',
    summary: `p95 of ${nounOf(watched)} in the last 5 minutes is over ${DRIFT.ratio} times that of the hour before them.`,
  };
}

/** Fires where the limit is no boundary, and the values that share its bucket may be enough to miss the promise. */
function coarseAlert(watched: Watched): AlertingRule {
  const { limitMs, metrics } = watched;
  const gain = (buckets: string): string => `increase(${buckets}[${promDuration(HOUR_MS)}])`;
  const inTime = ({ buckets, neighbours }: WatchedMetric): string =>
    [limitMs, neighbours.belowMs]
      .flatMap((ms) => (ms === undefined ? [] : gain(buckets(ms))))
      .join('\n  or ignoring (le) ');
  const all = summed(watched, (metric) => gain(everyValue(metric)));
  const surely = summed(watched, (metric) => `(${inTime(metric)})`);
  const lacking = summed(
    watched,
    (metric) => `(${everyValue(metric)} unless ignoring (le) ${metric.buckets(limitMs)})`,
  );
  return {
    alert: 'BudgetCoarseBuckets',
    finding: 'coarse-buckets',
    expr: `1 - (${surely}\nor 0 * ${lacking})\n/ ${all} > ${allowedBy(watched)}\nand ${lacking}`,
    for: '15m',
    severity: 'ticket',
    summary: `the buckets cannot show that ${nounOf(watched)} hold ${formatMs(limitMs)}. Add the boundary ${boundText(metrics[0], limitMs)} to ${metrics.length > 1 ? 'their histogram' : metrics[0].name}.`,
  };
}

function absentAlert({ metrics }: Watched): AlertingRule {
  return {
    alert: 'BudgetNoData',
    finding: 'no-data',
    expr: `absent(sum(${metrics.map(everyValue).join('\nor ')}))`,
    for: '10m',
    severity: 'ticket',
    summary: `no replica reports ${metrics[0].name}, so the budget is not being watched.`,
  };
}
