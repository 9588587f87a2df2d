export type JsonObject = Record<string, unknown>;

/** A row under the ledger's own field names. Values are as the source wrote them: the binding reads them. */
export interface OwnFields {
  run_id?: unknown;
  span_id?: unknown;
  parent_id?: unknown;
  /** `span` is one that is no call. */
  kind?: 'model' | 'tool' | 'queue' | 'run' | 'agent' | 'span';
  step?: unknown;
  provider?: unknown;
  flow?: unknown;
  start?: unknown;
  end?: unknown;
  start_us?: unknown;
  start_ns?: unknown;
  end_ns?: unknown;
  latency_ms?: unknown;
  latency_us?: unknown;
  latency_s?: unknown;
  first_token_time?: unknown;
  ttft_ms?: unknown;
  timeout_ms?: unknown;
  status?: unknown;
  error?: unknown;
  cost_usd?: unknown;
  /** Which library wrote the span, to tell one call recorded twice from two calls in parallel. */
  instrumentation?: unknown;
}

export interface DialectRow {
  fields: OwnFields;
  /** Where `--field` and `--by` look, in order. */
  attributes: JsonObject[];
}

/** Another tool's way to write calls down. */
export interface Dialect {
  name: string;
  /** Goes by the keys alone, never by values: it is also asked about a CSV header, and once for a whole shape. */
  matches(record: JsonObject): boolean;
  /** Absent where the tool's field names are already known. */
  rows?(record: JsonObject): Iterable<DialectRow>;
  /** What the tool's lone timestamp marks. */
  timestamp?: 'start' | 'end';
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An object, or an empty one for anything else. CSV exports hold objects as JSON text. */
export function objectOf(value: unknown): JsonObject {
  if (typeof value !== 'string' || !value.startsWith('{')) return isObject(value) ? value : {};
  try {
    return JSON.parse(value);
  } catch {
    return {};
  }
}

/** The objects in a list; none for anything else. */
export function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** A string or number as text; empty for anything else. */
export function textOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

export function hasAny(record: JsonObject, ...keys: string[]): boolean {
  return keys.some((key) => key in record);
}

/** Whether a record has one of the ledger's own names, which no tracing tool writes. Then it only looks like an export. */
export function hasOwnNames(record: JsonObject): boolean {
  return hasAny(record, 'run_id', 'runId', 'step', 'latency_ms', 'latencyMs', 'cost_usd', 'ttft_ms', 'flow');
}

/** The value under a key that may hold dots, or else at that dotted path. */
export function valueAt(holder: JsonObject, path: string): unknown {
  if (Object.hasOwn(holder, path)) return holder[path];
  const dot = path.indexOf('.');
  const head = path.slice(0, dot);
  return dot > 0 && Object.hasOwn(holder, head) ? valueAt(objectOf(holder[head]), path.slice(dot + 1)) : undefined;
}

/** A parentless span that is no call stands for its run. */
export function kindOrRoot(kind: OwnFields['kind'], isRoot: boolean): OwnFields['kind'] {
  return isRoot && (kind === undefined || kind === 'agent') ? 'run' : (kind ?? 'span');
}
