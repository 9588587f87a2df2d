import { DRIFT, type DriftEvidence, driftOf } from '../checks/drift.js';
import { BURN_WINDOWS_MS, errorBudget, type WindowCounts } from '../checks/error-budget.js';
import { allowedShare } from '../checks/verdict.js';
import { EARLIEST_DATE_MS, MINUTE_MS } from '../core/duration.js';
import type { TrendPoint } from '../core/reports/analyze.js';
import type { Drift, Slo } from '../core/reports/slo.js';
import { runEndMs } from '../core/run-table.js';
import { countAbove, percentileOf, percentilesByKey } from '../stats/percentile.js';
import type { FlowRuns } from './flows.js';
import { ledgerEndMs } from './ledger-end.js';

const MOST_POINTS = 24;
const RUNS_A_POINT = 20;
/** A shorter ledger is a test run, which spends no service's error budget. */
const SHORTEST_SERVICE_MS = MINUTE_MS;

/** From the first start to the last end of the counted runs. Every window ends there, not at the wall clock. */
export interface Coverage {
  fromMs: number;
  toMs: number;
}

interface OverTime {
  slo: Slo | null;
  drift: Drift | null;
  trend: TrendPoint[] | null;
}

/** Values of runs, and how long before the end of the ledger each run ended. */
interface AgedValues {
  valuesMs: Float64Array;
  agesMs: Float64Array;
}

export function coverageOf(flows: readonly FlowRuns[]): Coverage | null {
  let [fromMs, toMs] = [Number.POSITIVE_INFINITY, 0];
  for (const { runs, counted } of flows) {
    const lastMs = ledgerEndMs(runs);
    for (let i = 0; i < counted.length; i++) {
      const startMs = runs.startMs[counted[i]];
      const endMs = runEndMs(runs, counted[i]);
      if (!(startMs >= EARLIEST_DATE_MS) || endMs > lastMs) continue;
      if (startMs < fromMs) fromMs = startMs;
      if (endMs > toMs) toMs = endMs;
    }
  }
  return toMs > 0 ? { fromMs, toMs } : null;
}

/** The SLO, drift and trend of a column of the run table. */
export function measureOverTime(
  flowRuns: FlowRuns,
  column: Float64Array,
  limitMs: number | undefined,
  coverage: Coverage | null,
): OverTime {
  const series = coverage && seriesOf(flowRuns, column, coverage);
  if (!coverage || !series?.valuesMs.length) return { slo: null, drift: null, trend: null };
  const { percentile, windowMs } = flowRuns.flow;
  const lately = youngerThan(series, DRIFT.recentMs + DRIFT.earlierMs);
  const recent = lately.valuesMs.filter((_, i) => lately.agesMs[i] < DRIFT.recentMs);
  const summary = (values: Float64Array): DriftEvidence['recent'] =>
    values.length > 0 ? { p95Ms: percentileOf(values, 95), runs: values.length } : null;
  const earlier = summary(lately.valuesMs.filter((_, i) => lately.agesMs[i] >= DRIFT.recentMs));
  return {
    slo: limitMs === undefined ? null : sloOf(series, limitMs, percentile, windowMs, coverage),
    drift: driftOf({ recent: summary(recent), earlier, recentAbove: (ms) => countAbove(recent, ms) }),
    trend: trendOf(series, coverage, limitMs, percentile),
  };
}

function seriesOf({ runs, counted }: FlowRuns, column: Float64Array, { toMs }: Coverage): AgedValues {
  const [valuesMs, agesMs] = [new Float64Array(counted.length), new Float64Array(counted.length)];
  let count = 0;
  for (let i = 0; i < counted.length; i++) {
    const run = counted[i];
    const ageMs = toMs - runEndMs(runs, run);
    if (!(column[run] >= 0 && runs.startMs[run] >= EARLIEST_DATE_MS && ageMs >= 0)) continue;
    valuesMs[count] = column[run];
    agesMs[count++] = ageMs;
  }
  return { valuesMs: valuesMs.subarray(0, count), agesMs: agesMs.subarray(0, count) };
}

function youngerThan({ valuesMs, agesMs }: AgedValues, ageMs: number): AgedValues {
  const [values, ages]: number[][] = [[], []];
  for (let i = 0; i < agesMs.length; i++) {
    if (agesMs[i] >= ageMs) continue;
    values.push(valuesMs[i]);
    ages.push(agesMs[i]);
  }
  return { valuesMs: Float64Array.from(values), agesMs: Float64Array.from(ages) };
}

function sloOf(
  { valuesMs, agesMs }: AgedValues,
  limitMs: number,
  percentile: number,
  windowMs: number,
  coverage: Coverage,
): Slo | null {
  const spanMs = coverage.toMs - coverage.fromMs;
  if (spanMs < SHORTEST_SERVICE_MS) return null;
  const windowsMs = Float64Array.from([...BURN_WINDOWS_MS, windowMs]).sort();
  const windows = Array.from(windowsMs, (): WindowCounts => ({ runs: 0, over: 0 }));
  for (let i = 0; i < agesMs.length; i++) {
    for (let window = windowsMs.length - 1; window >= 0 && agesMs[i] < windowsMs[window]; window--) {
      windows[window].runs++;
      if (valuesMs[i] > limitMs) windows[window].over++;
    }
  }
  const countsIn = (ms: number): WindowCounts => windows[windowsMs.indexOf(ms)];
  if (countsIn(windowMs).runs === 0) return null;
  return errorBudget({
    percentile,
    windowMs,
    whole: countsIn(windowMs),
    coveredMs: Math.min(spanMs, windowMs),
    countLast: (ms) => (ms <= spanMs ? countsIn(ms) : null),
  });
}

function trendOf(
  { valuesMs, agesMs }: AgedValues,
  { fromMs, toMs }: Coverage,
  limitMs: number | undefined,
  percentile: number,
): TrendPoint[] | null {
  const points = Math.min(MOST_POINTS, Math.floor(valuesMs.length / RUNS_A_POINT));
  const widthMs = (toMs - fromMs) / points;
  if (points < 3 || widthMs === 0) return null;
  const pointOfRun = new Int32Array(agesMs.length);
  const overByPoint = new Int32Array(points);
  for (let i = 0; i < agesMs.length; i++) {
    pointOfRun[i] = Math.max(0, points - 1 - Math.floor(agesMs[i] / widthMs));
    if (limitMs !== undefined && valuesMs[i] > limitMs) overByPoint[pointOfRun[i]]++;
  }
  const allowed = allowedShare(percentile) * valuesMs.length;
  let over = 0;
  return percentilesByKey(valuesMs, pointOfRun, points).map(({ count, percentiles }, point) => {
    over += overByPoint[point];
    return {
      from: new Date(fromMs + point * widthMs).toISOString(),
      to: new Date(fromMs + (point + 1) * widthMs).toISOString(),
      runs: count,
      latencyMs: percentiles,
      budgetSpent: limitMs === undefined ? null : over / allowed,
    };
  });
}
