import { isAnswer, Kind, Mark, Status } from '../../core/call-table.js';
import { answerOf, RunOutcome, type RunTable } from '../../core/run-table.js';
import { lastCallOf } from './ending.js';

/** Rows of one name are expected to have a finish reason once this share of them has one. */
const EXPECTED_SHARE = 0.1;

/**
 * Fails the runs that were cut off without a status. A stream that is aborted may leave no sign of it but that the
 * run's root, or its last model call, lacks the finish reason that those of other runs have. Gives those runs.
 */
export function failCutOffRuns(runs: RunTable): number[] {
  const { rows, calls, record, outcome } = runs;
  if (!(rows.anyMarks & Mark.Finished)) return [];
  const reasons = new FinishReasons(runs);
  const cutOff: number[] = [];
  for (let run = 0; run < runs.count; run++) {
    const root = record[run];
    if (outcome[run] !== RunOutcome.Done || (root >= 0 && rows.status[root] === Status.Ok)) continue;
    const call = lastCallOf(runs, run, Kind.Model);
    if (call < 0) continue;
    const answer = answerOf(runs, call);
    if (reasons.isMissingFrom(answer)) {
      rows.status[answer] = Status.Error;
      calls.status[call] = Status.Error;
    } else if (root < 0 || !reasons.isMissingFrom(root)) continue;
    outcome[run] = RunOutcome.Failed;
    cutOff.push(run);
  }
  return cutOff;
}

interface FinishCount {
  rows: number;
  finished: number;
}

interface FinishCounts {
  /** By the rows' name, provider and library. */
  byKey: Map<number, FinishCount>;
  /** The runs' last model calls. A logger may give a reason for every call but the answer that it streams. */
  lastCalls: FinishCount;
  /** The first row that has a reason. */
  firstRow: number;
}

const isUsual = (count?: FinishCount): boolean => count !== undefined && count.finished >= EXPECTED_SHARE * count.rows;

/** Which rows are expected to have a finish reason. */
class FinishReasons {
  /** Counted when first needed, since in most ledgers none is missing. */
  private counts: FinishCounts | null = null;

  constructor(private readonly runs: RunTable) {}

  /** Whether a row says nothing of how it ended, where the rows like it give a finish reason. */
  isMissingFrom(row: number): boolean {
    const { kind, status, marks, outputTokens } = this.runs.rows;
    if (status[row] !== Status.Unstated || marks[row] & (Mark.Finished | Mark.CacheHit)) return false;
    this.counts ??= this.count();
    // A stream that is cut off has no usage either, so this row is from before its logger gave reasons.
    if (row < this.counts.firstRow && outputTokens !== null && outputTokens[row] > 0) return false;
    return (
      isUsual(this.counts.byKey.get(this.keyOf(row))) && (kind[row] === Kind.Run || isUsual(this.counts.lastCalls))
    );
  }

  private count(): FinishCounts {
    const { runs } = this;
    const { kind, status, marks, count } = runs.rows;
    const add = (row: number, to: FinishCount): void => {
      to.rows++;
      if (marks[row] & Mark.Finished) to.finished++;
    };
    const firstRow = marks.findIndex((bits) => (bits & Mark.Finished) !== 0);
    const counts: FinishCounts = { byKey: new Map(), lastCalls: { rows: 0, finished: 0 }, firstRow };
    for (let row = 0; row < count; row++) {
      if ((kind[row] !== Kind.Model && kind[row] !== Kind.Run) || !isAnswer(status[row])) continue;
      const like = counts.byKey.get(this.keyOf(row)) ?? { rows: 0, finished: 0 };
      if (like.rows === 0) counts.byKey.set(this.keyOf(row), like);
      add(row, like);
    }
    for (let run = 0; run < runs.count; run++) {
      const call = runs.outcome[run] === RunOutcome.Done ? lastCallOf(runs, run, Kind.Model) : -1;
      if (call >= 0) add(answerOf(runs, call), counts.lastCalls);
    }
    return counts;
  }

  private keyOf(row: number): number {
    const { kind, step, frameName, provider, source } = this.runs.rows;
    const name = kind[row] === Kind.Run ? step.names.size + (frameName?.codes[row] ?? 0) : step.codes[row];
    const ofProvider = name * (provider?.names.size ?? 1) + (provider?.codes[row] ?? 0);
    return ofProvider * (source?.names.size ?? 1) + (source?.codes[row] ?? 0);
  }
}
