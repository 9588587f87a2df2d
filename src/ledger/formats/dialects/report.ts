import type { Dialect } from './dialect.js';

/** One of our own JSON reports, left in a folder of ledgers. Its figures are no calls. */
export const report: Dialect = {
  name: 'report',
  matches: (record) => 'command' in record && 'version' in record && 'findings' in record,
  rows: () => [],
};
