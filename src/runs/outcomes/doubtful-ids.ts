import { Kind, locationOf } from '../../core/call-table.js';
import type { ReadingOptions } from '../../core/reading.js';
import { Basis, type RunTable } from '../../core/run-table.js';
import { hasKind } from '../rows/columns.js';

/** The first runs show how a logger gives its ids. */
const SAMPLED_RUNS = 100;
const FEWEST_RUNS = 10;

/** Says where run ids may mean less or more than a run, and the rows cannot tell. */
export function noteDoubtfulIds(runs: RunTable, { fields, runPerRow, runGapMs, stepColumns }: ReadingOptions): void {
  const { rows, calls, count } = runs;
  if (count < FEWEST_RUNS || fields?.run || runPerRow || stepColumns || runGapMs !== undefined) return;
  if (calls.count === count && rows.step.names.size > 2 && !rows.source && !hasKind(rows, Kind.Run)) {
    const gap = rows.startMs ? ' or --field run=none --run-gap 30s' : '';
    rows.input.notes.push(`Each run id has only one call; if a run makes several, add --field run=COLUMN${gap}.`);
  }
  const sample = Array.from({ length: Math.min(count, SAMPLED_RUNS) }, (_, run) => run);
  if (2 * sample.filter((run) => startsAgainInAnotherFile(runs, run)).length > sample.length)
    rows.input.notes.push(
      'Rows that share a run id across files are added up; if ids are reused, give one file at a time.',
    );
}

function startsAgainInAnotherFile({ rows, calls, firstCall, basis }: RunTable, run: number): boolean {
  if (rows.files.length < 2 || basis[run] !== Basis.Sum) return false;
  const fileOfCall = (call: number): string => locationOf(rows, calls.attemptRows[calls.firstAttempt[call]]).file;
  const first = firstCall[run];
  for (let call = first + 1; call < firstCall[run + 1]; call++)
    if (fileOfCall(call) !== fileOfCall(first)) return calls.step[call] === calls.step[first];
  return false;
}
