import { parseConditions } from '../../../core/conditions.js';
import type { ReadingOptions } from '../../../core/reading.js';
import { type JsonObject, valueAt } from './dialect.js';

/** The names that the user gave in flags, which in a trace are names of attributes. */
export function askedNames({ fields = {}, by, where }: ReadingOptions & { by?: string }): string[] {
  const tested = parseConditions(where).flatMap(({ field, ownField }) => (ownField === field ? [] : [field]));
  return [...Object.values(fields), ...(by ? [by] : []), ...tested];
}

/** The values of those names, each from the first holder that has one. */
export function askedAttributes(holders: readonly JsonObject[], names: readonly string[]): JsonObject {
  if (names.length === 0) return {};
  const found = names.map((name) => [
    name,
    holders.map((holder) => valueAt(holder, name)).find((value) => value != null),
  ]);
  return Object.fromEntries(found.filter(([, value]) => value !== undefined));
}
