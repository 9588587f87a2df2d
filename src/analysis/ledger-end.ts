import { DAY_MS, EARLIEST_DATE_MS, MINUTE_MS } from '../core/duration.js';
import { oncePer } from '../core/once.js';
import { RunOutcome, type RunTable, runEndMs } from '../core/run-table.js';
import { percentileOf } from '../stats/percentile.js';

const CLOCK_SKEW_MS = 5 * MINUTE_MS;
/** A few runs that come this long after all the others are taken to have a wrong date. */
const LONGEST_SILENCE_MS = 30 * DAY_MS;
const FEWEST_RUNS = 10;

/**
 * When a ledger ends, which is where its windows end and what a run in flight is near to. Runs with a wrong date do
 * not move it. NaN if no run has times.
 */
export const ledgerEndMs: (runs: RunTable) => number = oncePer((runs) => latestCredibleMs(endsOf(runs), Date.now()));

function endsOf(runs: RunTable): Float64Array {
  const endsMs = new Float64Array(runs.count);
  let count = 0;
  for (let run = 0; run < runs.count; run++) {
    const endMs = runEndMs(runs, run);
    if (runs.outcome[run] !== RunOutcome.Loose && !Number.isNaN(endMs)) endsMs[count++] = endMs;
  }
  return endsMs.subarray(0, count);
}

function latestCredibleMs(endsMs: Float64Array, nowMs: number): number {
  if (endsMs.length === 0) return Number.NaN;
  let [firstMs, lastMs] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (let i = 0; i < endsMs.length; i++) {
    if (endsMs[i] >= EARLIEST_DATE_MS && endsMs[i] < firstMs) firstMs = endsMs[i];
    if (endsMs[i] > lastMs) lastMs = endsMs[i];
  }
  let limitMs = lastMs;
  // Where most runs are in the future, it is the clock at hand that is wrong.
  if (lastMs > nowMs + CLOCK_SKEW_MS && percentileOf(endsMs, 50) <= nowMs) limitMs = nowMs + CLOCK_SKEW_MS;
  if (lastMs - firstMs > LONGEST_SILENCE_MS && endsMs.length >= FEWEST_RUNS) {
    // The bulk is all but the last hundredth of the runs, and always leaves out the very last.
    const bulkMs = percentileOf(endsMs, Math.min(99, 100 - 150 / endsMs.length));
    limitMs = Math.min(limitMs, bulkMs + Math.max(bulkMs - firstMs, LONGEST_SILENCE_MS));
  }
  if (limitMs === lastMs) return lastMs;
  return endsMs.reduce((latest, ms) => (ms > latest && ms <= limitMs ? ms : latest), Number.NEGATIVE_INFINITY);
}
