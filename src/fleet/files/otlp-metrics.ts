import { quote, tidy } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { isObject } from '../../core/json.js';
import { hasAny, type JsonObject, objectOf, objectsIn, textOf } from '../../ledger/formats/dialects/dialect.js';
import { otlpAttributes } from '../../ledger/formats/dialects/spans/otlp.js';
import type { Buckets } from '../../stats/buckets.js';
import type { Exponential } from '../../stats/exponential.js';
import { underscored } from '../conventions.js';
import { type Labels, labelsKey } from '../series.js';
import type { Snapshots } from './snapshots.js';

const NO_RECORDED_VALUE = 1;
const EXPORT_AGAIN = 'Export the metrics again as OTLP/JSON.';

/** Reads one export of OTLP/JSON metrics, and says whether the record was one. */
export function readOtlpMetrics(record: JsonObject, snapshots: Snapshots): boolean {
  const batches = field(record, 'resourceMetrics');
  for (const batch of objectsIn(batches)) {
    const resource = labelsOf(objectOf(batch.resource).attributes);
    for (const group of objectsIn(field(batch, 'scopeMetrics') ?? field(batch, 'instrumentationLibraryMetrics'))) {
      const process = `${labelsKey(resource)}\0${textOf(objectOf(group.scope).name)}`;
      for (const metric of objectsIn(group.metrics)) readMetric(metric, resource, process, snapshots);
    }
  }
  return batches !== undefined;
}

function readMetric(metric: JsonObject, resource: Labels, process: string, snapshots: Snapshots): void {
  const name = textOf(metric.name);
  const data = metric.histogram ?? field(metric, 'exponentialHistogram') ?? consoleHistogram(metric);
  if (isObject(data)) snapshots.names.add(name);
  if (!snapshots.wants(name)) return;
  for (const _ of objectsIn(field(objectOf(metric.summary), 'dataPoints'))) snapshots.addSummary(name);
  if (!isObject(data)) return;
  const unitMs = snapshots.unitMs(name, textOf(metric.unit));
  const isExponential = field(metric, 'exponentialHistogram') !== undefined;
  for (const point of objectsIn(field(data, 'dataPoints'))) {
    if (Number(point.flags) & NO_RECORDED_VALUE) continue;
    const start = Number(field(point, 'startTimeUnixNano')) ? textOf(field(point, 'startTimeUnixNano')) : null;
    const snapshot = {
      name,
      labels: new Map([...resource, ...labelsOf(point.attributes)]),
      histogram: {
        ...(isExponential || 'scale' in point ? exponentialOf(point, unitMs) : explicitOf(point, unitMs)),
        sumMs: point.sum == null ? undefined : Number(point.sum) * unitMs || undefined,
      },
      process,
      since: isDelta(field(data, 'aggregationTemporality'), name) ? 'delta' : start,
      time: Number(field(point, 'timeUnixNano')) || 0,
    };
    snapshots.add(snapshot, process);
  }
}

/** Python's console exporter puts every kind of metric under `data`, so only the points show a histogram. */
function consoleHistogram({ data }: JsonObject): unknown {
  const [point] = objectsIn(objectOf(data).data_points);
  return point && hasAny(point, 'bucket_counts', 'scale') ? data : undefined;
}

/** Protobuf printers may keep the snake_case names. */
function field(holder: JsonObject, key: string): unknown {
  return holder[key] ?? holder[key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)];
}

function labelsOf(attributes: unknown): Labels {
  const labels = new Map<string, string>();
  for (const [key, value] of Object.entries(isObject(attributes) ? attributes : otlpAttributes(attributes))) {
    const text = typeof value === 'object' ? JSON.stringify(value) : String(value ?? '');
    if (text) labels.set(underscored(key), text);
  }
  return labels;
}

function isDelta(temporality: unknown, name: string): boolean {
  if (/^1$|DELTA$/.test(textOf(temporality))) return true;
  if (/^2$|CUMULATIVE$/.test(textOf(temporality))) return false;
  const fix = 'Set aggregationTemporality to 1 (delta) or 2 (cumulative).';
  throw new InputError(`${name} does not say whether its points are deltas or running totals`, fix);
}

function explicitOf(point: JsonObject, unitMs: number): Buckets {
  const boundsMs = listOf(field(point, 'explicitBounds')).map((bound) => tidy(Number(bound) * unitMs));
  const listed = listOf(field(point, 'bucketCounts'));
  const counts = listed.length + boundsMs.length === 0 ? [point.count] : listed;
  if (counts.length !== boundsMs.length + 1) {
    const problem = `a point has ${counts.length} bucketCounts for ${boundsMs.length} explicitBounds, and needs one more than those`;
    throw new InputError(problem, EXPORT_AGAIN);
  }
  if (boundsMs.some((boundMs, i) => !Number.isFinite(boundMs) || boundMs <= boundsMs[i - 1])) {
    throw new InputError(
      `the explicitBounds ${quote(String(field(point, 'explicitBounds')))} do not rise`,
      EXPORT_AGAIN,
    );
  }
  const totals = counts.map(countIn);
  for (let i = 1; i < totals.length; i++) totals[i] += totals[i - 1];
  return { boundsMs, totals };
}

function exponentialOf(point: JsonObject, unitMs: number): Exponential {
  const positive = objectOf(point.positive);
  const listed = listOf(field(positive, 'bucketCounts')).map(countIn);
  const [scale, offset] = [Number(point.scale ?? 0), Number(positive.offset ?? 0)];
  const zeroMs = tidy(Number(field(point, 'zeroThreshold') ?? 0) * unitMs);
  const highestMs = 2 ** ((offset + listed.length) / 2 ** scale) * unitMs;
  if (![scale, offset].every(Number.isInteger) || Math.abs(scale) > 30 || !Number.isFinite(highestMs + zeroMs)) {
    throw new InputError(`scale ${scale}, offset ${offset} and zero threshold ${zeroMs} give no buckets`, EXPORT_AGAIN);
  }
  // A negative time comes from a clock that was set back. It is over no budget.
  const belowZero = listOf(field(objectOf(point.negative), 'bucketCounts'));
  return {
    scale,
    unitMs,
    counts: new Map(listed.flatMap((count, i) => (count > 0 ? [[offset + i, count] as const] : []))),
    zeroCount: [field(point, 'zeroCount'), ...belowZero].map(countIn).reduce((a, b) => a + b),
    zeroMs,
  };
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Zero may be left out. */
function countIn(value: unknown): number {
  const count = Number(value ?? 0);
  if (Number.isSafeInteger(count) && count >= 0) return count;
  throw new InputError(`${quote(String(value))} is not a bucket's count`, EXPORT_AGAIN);
}
