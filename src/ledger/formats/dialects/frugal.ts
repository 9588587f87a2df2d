import type { Dialect, DialectRow } from './dialect.js';

/** Frugal's ledger has a row for each attempt, under names that are already known, stamped when the attempt ends. */
export const frugalLedger: Dialect = {
  name: 'Frugal',
  matches: (record) => ['ts', 'tool', 'provider', 'latency_ms', 'ok', 'won'].every((key) => key in record),
  timestamp: 'end',
};

/** In a response the latency times the whole ladder, and `cost_usd` is only the winner's. */
export const frugalResponses: Dialect = {
  name: 'Frugal',
  matches: (record) => ['provider_used', 'latency_ms', 'total_cost_usd'].every((key) => key in record),
  rows: ({ total_cost_usd, ...response }): DialectRow[] => [
    { fields: { ...response, cost_usd: total_cost_usd ?? response.cost_usd }, attributes: [] },
  ],
};
