import type { Finding } from '../../core/finding.js';
import {
  counted,
  formatCount,
  formatMs,
  formatMsBeside,
  listed,
  quote,
  timeAndLimit,
  UNKNOWN,
} from '../../core/format.js';
import { groupBy } from '../../core/lists.js';
import { type HistogramBin, VERDICTS } from '../../core/reports/common.js';
import {
  type BoundsMs,
  type BucketFigures,
  type FleetMetric,
  type FleetReport,
  metricTitle,
} from '../../core/reports/fleet.js';
import { type Block, type Cell, facts, muted, type Page, table } from '../page.js';
import { errorsByFlow, filesText, flowPrefix, VERDICT_LABELS, verdictCell } from '../wording.js';
import { driftText, sloText } from './slo.js';

const MOST_GROUPS = 12;
const MOST_BARS = 16;
const NOUNS = { run: 'run', 'first-token': 'first token', operation: 'call' } as const;

export function fleetPage(report: FleetReport): Page {
  const { metrics, findings, by } = report;
  const leads = worstFirst(metrics.filter((metric) => isLeading(metric, metrics)));
  const others = metrics.filter((metric) => !isLeading(metric, metrics));
  const errors = errorsByFlow(findings);
  return [
    ...leads.flatMap((metric): Block[] => [
      verdictOf(metric, errors.get(metric.flow) ?? []),
      { type: 'histogram', bins: fewerBins(metric), budgetMs: metric.budgetMs },
      factsOf(metric),
      ...(metric.groups.length > 0 ? [figuresTable(by ?? 'Operation', groupRows(metric, ''))] : []),
    ]),
    ...(others.length > 0 ? [figuresTable('Other histograms', others.flatMap(otherRows))] : []),
    { type: 'findings', findings },
    muted(sourceText(report)),
  ];
}

const isLeading = ({ name, role, budgetMs }: FleetMetric, [first]: FleetMetric[]): boolean =>
  budgetMs !== null || (name === first.name && role === first.role);

/** Where several histograms time one flow's runs, the one that decides comes first. */
function worstFirst(metrics: FleetMetric[]): FleetMetric[] {
  const alike = groupBy(metrics, ({ flow, role }) => `${role} ${flow}`);
  const badness = ({ verdict }: FleetMetric): number => (verdict ? VERDICTS.indexOf(verdict) : -1);
  return [...alike.values()].flatMap((some) => some.sort((a, b) => badness(b) - badness(a)));
}

function boundsText([low, high]: BoundsMs): string {
  return high === null ? `above ${formatMs(low)}` : `${formatMs(low)}–${formatMs(high)}`;
}

/** Past the last boundary `histogram_quantile` gives that boundary, which is no estimate. */
function estimateText(ms: number | null | undefined, boundsMs: BoundsMs | null, limitMs = 0): string {
  if (ms === null || ms === undefined || !boundsMs) return 'unknown';
  return boundsMs[1] === null ? boundsText(boundsMs) : `${formatMsBeside(ms, limitMs)} (${boundsText(boundsMs)})`;
}

/** `errors` are those of the metric's flow. */
function verdictOf(metric: FleetMetric, errors: Finding[]): Block {
  const { flow, role, promise, percentile, count, latencyMs, p95BoundsMs } = metric;
  const subject = `${flowPrefix(flow)}${role === 'run' ? '' : `${NOUNS[role]} `}${metric.operation ? `${metric.operation} ` : ''}`;
  if (count === 0) return { type: 'verdict', label: 'NO DATA', tone: 'bad', text: `${subject}nothing to measure.` };
  if (!promise) {
    const text = `${subject}p95 is ${estimateText(latencyMs?.p95, p95BoundsMs)} over ${counted(count, NOUNS[role])}.`;
    const isUnmeasured = errors.some(({ id }) => id === 'no-data');
    return isUnmeasured
      ? { type: 'verdict', label: 'NO DATA', tone: 'bad', text: `Nothing measures what is promised; ${text}` }
      : { type: 'verdict', label: 'NO BUDGET', tone: 'warn', text };
  }
  const { verdict, measuredMs, boundsMs, limitMs, over, overAtMost, runs, successfulOnly, agent } = promise;
  const ofAgent = agent ? ` of agent ${quote(agent)}` : ' without an agent name';
  const whose = agent === null ? '' : ofAgent;
  const { label, tone } = VERDICT_LABELS[verdict];
  const late = over === overAtMost ? formatCount(over) : `${formatCount(over)} to ${formatCount(overAtMost)}`;
  // A green label must not stand alone above a gate that fails for another reason.
  const error = errors.find((finding) => (finding.promise === 'ttft') === (role !== 'run'));
  const text =
    `${subject}p${percentile}${successfulOnly ? ' of successful runs' : ''}${whose} is ${estimateText(measuredMs, boundsMs, limitMs)} ` +
    `against ${timeAndLimit(measuredMs, limitMs)[1]}. ${late} of ${counted(runs, NOUNS[role])} took longer.`;
  const lead = error && [
    facts([
      ['Why', /^(ttft-)?over-budget$/.test(error.id) ? null : error.message],
      ['Change', error.fix],
    ]),
  ];
  return { type: 'verdict', label, tone: error && verdict !== 'over' ? 'warn' : tone, text, lead };
}

/** Exponential buckets are too many to draw, so neighbours on one side of the budget share a bar. */
function fewerBins({ histogram, budgetMs }: FleetMetric): HistogramBin[] {
  const size = Math.ceil(histogram.length / MOST_BARS);
  const side = ({ fromMs, toMs }: HistogramBin): number =>
    budgetMs === null ? 0 : Number(fromMs >= budgetMs) + Number(toMs === null || toMs > budgetMs);
  const bins: HistogramBin[] = [];
  for (const [i, bin] of histogram.entries()) {
    const last = bins[bins.length - 1];
    if (i % size === 0 || bin.toMs === null || side(last) !== side(bin)) bins.push(bin);
    else bins[bins.length - 1] = { ...last, toMs: bin.toMs, count: last.count + bin.count };
  }
  return bins;
}

function estimates({ latencyMs, p50BoundsMs, p95BoundsMs, p99BoundsMs }: BucketFigures): string[] {
  return [
    estimateText(latencyMs?.p50, p50BoundsMs),
    estimateText(latencyMs?.p95, p95BoundsMs),
    estimateText(latencyMs?.p99, p99BoundsMs),
  ];
}

function factsOf(metric: FleetMetric): Block {
  const { failed, failedUnmeasured, cancelled, slo, drift, promise } = metric;
  const [p50, p95, p99] = estimates(metric);
  const outcomes = [
    failed > 0 && `${formatCount(failed)} failed (counted)`,
    failedUnmeasured > 0 && `${formatCount(failedUnmeasured)} failed without a latency`,
    !!promise?.unmeasured && `${formatCount(promise.unmeasured)} unmeasured`,
    cancelled > 0 && `${formatCount(cancelled)} cancelled (left out)`,
  ];
  const atLeast = promise && promise.over < promise.overAtMost ? 'at least ' : '';
  return facts([
    ['Metric', metricTitle(metric)],
    ['Latency', metric.latencyMs && `p50 ${p50}, p95 ${p95}, p99 ${p99}`],
    ['Outcomes', outcomes.filter(Boolean).join(', ')],
    ['SLO', slo && atLeast + sloText(slo)],
    ['Drift', driftText(drift)],
  ]);
}

function figuresTable(title: string, rows: Cell[][]): Block {
  return table([title, 'Count', 'p95', 'Its bucket', 'Verdict'], rows);
}

function row(name: string, { count, latencyMs, p95BoundsMs }: BucketFigures, verdict: Cell = ''): Cell[] {
  const p95 = `${p95BoundsMs?.[1] === null ? '> ' : ''}${formatMs(latencyMs?.p95 ?? null)}`;
  return [name, formatCount(count), p95, p95BoundsMs ? boundsText(p95BoundsMs) : UNKNOWN, verdict];
}

function groupRows({ groups }: FleetMetric, indent: string): Cell[][] {
  const rows = groups.slice(0, MOST_GROUPS).map((group) => {
    const { value, verdict } = group;
    return row(indent + (value || '(none)'), group, verdictCell(verdict ?? '', verdict));
  });
  const more = groups.length - rows.length;
  return more > 0 ? [...rows, [`${indent}and ${formatCount(more)} faster`, '', '', '', '']] : rows;
}

function otherRows(metric: FleetMetric): Cell[][] {
  const name = metric.name.replace(/^(gen_ai|budget)[._]|_seconds$/g, '');
  return [row(flowPrefix(metric.flow) + name, metric), ...groupRows(metric, '· ')];
}

function sourceText({ source: { files, formats, prometheus, window, notes }, design }: FleetReport): string {
  const read = prometheus
    ? `Asked ${prometheus} for the last ${window}.`
    : `Read ${filesText(files)} as ${listed(formats)}.`;
  const estimated = 'A percentile is an estimate; only the bounds of its bucket, beside it, are certain.';
  return [read, estimated, ...notes, ...(design ? [`Design: ${design}.`] : [])].join(' ');
}
