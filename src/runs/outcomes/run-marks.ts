import { type CallTable, isAnswer, Kind, Mark, Status } from '../../core/call-table.js';
import { answerOf, RunMark, type RunTable } from '../../core/run-table.js';

const CACHE_NAME = /^(\w+[ _-])?cache$/i;

/** Marks the runs that a cache answered, and those whose cost is not known in full. */
export function markRuns(runs: RunTable): void {
  markCacheRungs(runs.rows);
  const { costUsd, anyMarks } = runs.rows;
  if (anyMarks & Mark.CacheHit) {
    for (let run = 0; run < runs.count; run++) if (isCached(runs, run)) runs.marks[run] |= RunMark.Cached;
  }
  if (costUsd?.includes(Number.NaN)) {
    const isPaid = paidTest(runs.rows, costUsd);
    for (let run = 0; run < runs.count; run++)
      if (isUnpriced(runs, run, costUsd, isPaid)) runs.marks[run] |= RunMark.Unpriced;
  }
}

/** A logger may tell of a cached reply only by naming the cache as the provider. */
function markCacheRungs(rows: CallTable): void {
  const { provider, kind, status, marks, count } = rows;
  if (provider === null) return;
  const isCache = Array.from({ length: provider.names.size }, (_, code) =>
    CACHE_NAME.test(provider.names.nameOf(code)),
  );
  if (!isCache.includes(true)) return;
  rows.anyMarks |= Mark.CacheHit;
  for (let row = 0; row < count; row++)
    if (isCache[provider.codes[row]] && kind[row] === Kind.Model && isAnswer(status[row])) marks[row] |= Mark.CacheHit;
}

/** Its record says so, or most of its model calls do. Only without any model call do its tools count. */
function isCached(runs: RunTable, run: number): boolean {
  const { calls, firstCall, record, rows } = runs;
  if (record[run] >= 0 && rows.marks[record[run]] & Mark.CacheHit) return true;
  for (const kind of [Kind.Model, Kind.Tool]) {
    let [all, hits] = [0, 0];
    for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
      if (calls.kind[call] !== kind) continue;
      all++;
      if (rows.marks[answerOf(runs, call)] & Mark.CacheHit) hits++;
    }
    if (all > 0) return 2 * hits > all;
  }
  return false;
}

/** Tells whether a row's provider charges for its step anywhere in the ledger. Such a tool is not free. */
function paidTest({ count, kind, step, provider }: CallTable, costUsd: Float64Array): (row: number) => boolean {
  const keyOf = (row: number): number => (provider?.codes[row] ?? 0) * step.names.size + step.codes[row];
  const paid = new Set<number>();
  for (let row = 0; row < count; row++) if (kind[row] === Kind.Tool && costUsd[row] > 0) paid.add(keyOf(row));
  return (row) => paid.size > 0 && paid.has(keyOf(row));
}

/**
 * A price on the record is that of the whole run, but 0 is what unknown prices add up to. A call that failed, or that
 * a cache answered, may be free.
 */
function isUnpriced(runs: RunTable, run: number, costUsd: Float64Array, isPaid: (row: number) => boolean): boolean {
  const { calls, firstCall, record, rows } = runs;
  if (record[run] >= 0 && costUsd[record[run]] > 0) return false;
  for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
    if (calls.status[call] !== Status.Ok) continue;
    const answer = answerOf(runs, call);
    if (!Number.isNaN(costUsd[answer]) || rows.marks[answer] & Mark.CacheHit) continue;
    if (calls.kind[call] === Kind.Model || isPaid(answer)) return true;
  }
  return false;
}
