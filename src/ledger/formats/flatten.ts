import { isObject } from '../../core/json.js';
import type { JsonObject } from './dialects/dialect.js';

export interface FlatRecord {
  keys: string[];
  values: unknown[];
}

/** What a call was given. Its keys may differ in every row, and none of them is a field. */
export const isPayload = (key: string): boolean => /(^|[._])(args|arguments|inputs?|params|parameters)$/i.test(key);

/** A record's leaves under dotted paths. A list is one leaf, and so is a payload or an object that spells one amount. */
export function flatten(record: JsonObject, prefix = '', flat: FlatRecord = { keys: [], values: [] }): FlatRecord {
  for (const key of Object.keys(record)) {
    const value = record[key];
    let leaf = value;
    if (isObject(value)) leaf = isPayload(key) ? '{…}' : amountOf(value);
    if (isObject(leaf)) flatten(leaf, `${prefix}${key}.`, flat);
    else {
      flat.keys.push(prefix + key);
      flat.values.push(leaf);
    }
  }
  return flat;
}

/** Rust and protobuf write a time as seconds and nanoseconds, and others as a value and a unit. */
function amountOf(object: JsonObject): JsonObject | string {
  if ('value' in object && 'unit' in object) return `${object.value} ${object.unit}`;
  const seconds = object.secs ?? object.seconds ?? object.secs_since_epoch;
  const nanos = object.nanos ?? object.nanoseconds ?? object.nanos_since_epoch;
  if (seconds === undefined || nanos === undefined) return object;
  const isInstant = Number(seconds) > 1e8;
  return `${seconds}.${String(nanos).padStart(9, '0')}${isInstant ? '' : 's'}`;
}
