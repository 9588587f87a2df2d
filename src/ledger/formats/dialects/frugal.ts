import { type Dialect, type DialectRow, decoded, hasAny, type JsonObject, objectsIn } from './dialect.js';

/** Frugal's ledger has a row for each attempt, under names that are already known, stamped when the attempt ends. */
export const frugalLedger: Dialect = {
  name: 'Frugal',
  matches: (record) => ['ts', 'tool', 'provider', 'latency_ms', 'ok', 'won'].every((key) => key in record),
  timestamp: 'end',
};

const STEP_KEYS = ['step', 'tool', 'tool_name', 'name', 'operation', 'stage', 'model'];

/** In a response the latency times the whole ladder, and `cost_usd` is only the winner's. */
export const frugalResponses: Dialect = {
  name: 'Frugal',
  matches: (record) =>
    'provider_used' in record &&
    'latency_ms' in record &&
    ('total_cost_usd' in record || ('cost_usd' in record && !hasAny(record, ...STEP_KEYS))),
  rows({ total_cost_usd, cached, ...response }): DialectRow[] {
    const fields = { ...response, cost_usd: total_cost_usd ?? response.cost_usd, cache_hit: cached };
    // The provider would otherwise name the step, and each rung that won would make a step of its own.
    const step = hasAny(response, ...STEP_KEYS) ? {} : { step: capabilityOf(response) };
    return [{ fields: { ...fields, ...step }, attributes: [response] }];
  },
};

function capabilityOf(response: JsonObject): unknown {
  const [attempt] = objectsIn(decoded(response.attempts));
  return (
    response.capability ?? attempt?.capability ?? (hasAny(response, 'markdown', 'html', 'text') ? 'extract' : 'search')
  );
}
