import { Kind, Mark, Status } from '../../core/call-table.js';
import { answerOf, RunOutcome, type RunTable } from '../../core/run-table.js';
import { lastCallOf } from './ending.js';

/** Rows of one name are expected to have a finish reason once this share of them has one. */
const EXPECTED_SHARE = 0.1;

interface FinishCount {
  rows: number;
  finished: number;
}

/**
 * Fails the runs that were cut off without a status. A stream that is aborted may leave no sign of it but that the
 * run's root, or its last model call, lacks the finish reason that the others of its name have. Gives those runs.
 */
export function failCutOffRuns(runs: RunTable): number[] {
  const { rows, calls, record, outcome } = runs;
  if (!(rows.anyMarks & Mark.Finished)) return [];
  const lacksFinish = finishTest(runs);
  const cutOff: number[] = [];
  for (let run = 0; run < runs.count; run++) {
    const root = record[run];
    if (outcome[run] !== RunOutcome.Done || (root >= 0 && rows.status[root] === Status.Ok)) continue;
    const call = lastCallOf(runs, run, Kind.Model);
    if (call < 0) continue;
    const answer = answerOf(runs, call);
    if (lacksFinish(answer)) {
      rows.status[answer] = Status.Error;
      calls.status[call] = Status.Error;
    } else if (root < 0 || !lacksFinish(root)) continue;
    outcome[run] = RunOutcome.Failed;
    cutOff.push(run);
  }
  return cutOff;
}

/** Tells whether a row says nothing of how it ended, where the rows like it give a finish reason. */
function finishTest({ rows }: RunTable): (row: number) => boolean {
  const { kind, status, marks, step, provider, source, frameName } = rows;
  const providers = provider?.names.size ?? 1;
  const sources = source?.names.size ?? 1;
  const keyOf = (row: number): number => {
    const name = kind[row] === Kind.Run ? -1 - (frameName?.codes[row] ?? 0) : step.codes[row];
    return (name * providers + (provider?.codes[row] ?? 0)) * sources + (source?.codes[row] ?? 0);
  };
  const countFinished = (): Map<number, FinishCount> => {
    const counts = new Map<number, FinishCount>();
    for (let row = 0; row < rows.count; row++) {
      if ((kind[row] !== Kind.Model && kind[row] !== Kind.Run) || status[row] > Status.Ok) continue;
      const count = counts.get(keyOf(row)) ?? { rows: 0, finished: 0 };
      if (count.rows++ === 0) counts.set(keyOf(row), count);
      if (marks[row] & Mark.Finished) count.finished++;
    }
    return counts;
  };
  let counts: Map<number, FinishCount> | undefined;
  return (row) => {
    if (status[row] !== Status.Unstated || marks[row] & (Mark.Finished | Mark.CacheHit)) return false;
    counts ??= countFinished();
    const like = counts.get(keyOf(row));
    return like !== undefined && like.finished >= EXPECTED_SHARE * like.rows;
  };
}
