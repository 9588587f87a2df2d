import { isObject, tryParse } from '../../../core/json.js';
import { structureIn } from '../../fields/values/lists.js';
import type { NeededKeys, Needs } from '../../scan/json/members.js';

export type { NeededKeys, Needs };

export type JsonObject = Record<string, unknown>;

/** An `agent` is a sub-agent or a graph node, and a `span` is any other span that is no call. */
export type KindWord = 'model' | 'tool' | 'queue' | 'human' | 'evaluator' | 'run' | 'agent' | 'span';

/** A row under the ledger's own field names. Values are as the source wrote them: the binding reads them. */
export interface OwnFields {
  run_id?: unknown;
  span_id?: unknown;
  parent_id?: unknown;
  kind?: KindWord;
  step?: unknown;
  /** The user chose the step's name, so the name of a sub-agent around it does not replace it. */
  step_named?: boolean;
  /** The innermost sub-agent or graph node that the span knows of, which may be the span itself. */
  scope?: unknown;
  provider?: unknown;
  model?: unknown;
  deployment?: unknown;
  flow?: unknown;
  start?: unknown;
  end?: unknown;
  start_us?: unknown;
  start_ns?: unknown;
  end_ns?: unknown;
  /** In a unit that the user has to state. */
  latency?: unknown;
  latency_ms?: unknown;
  latency_us?: unknown;
  latency_s?: unknown;
  first_token_time?: unknown;
  ttft_ms?: unknown;
  timeout_ms?: unknown;
  status?: unknown;
  error?: unknown;
  finish_reason?: unknown;
  rate_limited?: boolean;
  cache_hit?: unknown;
  /** The store of traces says that it left out some of this trace's spans. */
  trace_cut?: boolean;
  /** The log has no rows for the attempts that failed before this one. */
  answer_only?: boolean;
  cost_usd?: unknown;
  input_tokens?: number;
  output_tokens?: number;
  cached_tokens?: number;
  reasoning_tokens?: number;
  /** Which library wrote the span, to tell one call recorded twice from two calls in parallel. */
  instrumentation?: unknown;
}

export interface DialectRow {
  fields: OwnFields;
  /** Where `--field` and `--by` look, in order. */
  attributes: JsonObject[];
}

/** The needs of keys, apart by spaces or in a list, whose values are read whole. */
export function whole(keys: string | readonly string[]): NeededKeys {
  return Object.fromEntries((typeof keys === 'string' ? keys.split(/\s+/) : keys).map((key) => [key, true]));
}

/** Another tool's way to write calls down. */
export interface Dialect {
  name: string;
  /** Goes by the keys alone, never by values: it is also asked about a CSV header, and once for a whole shape. */
  matches(record: JsonObject): boolean;
  /** Absent where the tool's field names are already known. */
  rows?(record: JsonObject): Iterable<DialectRow>;
  /** All that `rows` reads of a record. Absent, it gets the whole record. */
  needs?: Needs;
  /** What the tool's lone timestamp marks. */
  timestamp?: 'start' | 'end';
}

/** An object, or an empty one for anything else. CSV exports hold objects as JSON text. */
export function objectOf(value: unknown): JsonObject {
  const object = decoded(value);
  return isObject(object) ? object : {};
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

/** The first of some keys that has a value other than empty text. */
export function firstOf(holder: JsonObject, keys: readonly string[]): unknown {
  for (const key of keys) {
    const value = holder[key];
    if (value !== undefined && value !== null && value !== '') return value;
  }
  return undefined;
}

/** The value that text spells as JSON, or as pandas writes it into CSV. Any other value comes back as it is. */
export function decoded(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  if (value[0] !== '"') return structureIn(value) ?? value;
  return tryParse(value) ?? value;
}

/** The value under a key that may hold dots, or else at that dotted path, in which a number is an item of a list. */
export function valueAt(holder: JsonObject, path: string): unknown {
  if (Object.hasOwn(holder, path)) return holder[path];
  for (let dot = path.indexOf('.'); dot > 0; dot = path.indexOf('.', dot + 1)) {
    const head = path.slice(0, dot);
    const inner = Object.hasOwn(holder, head) ? decoded(holder[head]) : null;
    const value = typeof inner === 'object' && inner ? valueAt(inner as JsonObject, path.slice(dot + 1)) : undefined;
    if (value !== undefined) return value;
  }
  return undefined;
}

/** A lookup from a table of kinds and the words, apart by spaces and in lower case, that a tool has for them. */
export function kindsByWord(table: Partial<Record<KindWord, string>>): ReadonlyMap<string, KindWord> {
  return new Map(
    Object.entries(table).flatMap(([kind, words]) => words.split(/\s+/).map((word) => [word, kind as KindWord])),
  );
}
