import { loadRuns } from '../../src/api/load-runs.js';
import { Lack, RunOutcome } from '../../src/core/run-table.js';
import { span } from '../support/ledgers.js';

export const assembled = (rows, options = {}) => loadRuns({ records: rows }, options, null);

/** How many runs had each outcome. An unmeasured run goes by what it lacks. */
export async function outcomesOf(rows) {
  const { count, outcome, lack } = await assembled(rows);
  const counts = {};
  for (let run = 0; run < count; run++) {
    if (outcome[run] === RunOutcome.Loose) continue;
    const name = outcome[run] === RunOutcome.Unmeasured ? Lack[lack[run]] : RunOutcome[outcome[run]];
    counts[name] = (counts[name] ?? 0) + 1;
  }
  return counts;
}

/** The rows that a dialect makes of trace `i`, which starts at minute `i`. A span is `[id, parent, kind, name, from, to, more]`. */
export const trace = (i, spans) =>
  spans.map(([id, parent, kind, name, fromMs, toMs, more]) =>
    span(`t${i}`, name, 60_000 * i + fromMs, 60_000 * i + toMs, {
      span_id: `s${id}`,
      parent_id: parent ? `s${parent}` : undefined,
      kind,
      instrumentation: 'tracer',
      ...(kind === 'model' && { model: name }),
      ...(kind === 'agent' && { scope: name }),
      ...more,
    }),
  );
