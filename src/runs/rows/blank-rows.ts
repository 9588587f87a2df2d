/**
 * A row may name a run and a step and leave its latency empty. The reader skips it, but keeps it as an ignored row
 * with the mark `Blank`, since only the whole ledger shows whether it is a call that was not timed or another event.
 */
import { type CallTable, Kind, Mark } from '../../core/call-table.js';
import { addTo } from '../../core/lists.js';

/** If this share of a step's timed rows follow a blank one, its logger writes a row at the start of every call. */
const START_ROW_SHARE = 0.95;

/** Leaves the mark on the blank rows of steps that are timed elsewhere, unless they are the rows of starts. */
export function findBlankCalls(rows: CallTable): void {
  if (!(rows.anyMarks & Mark.Blank)) return;
  const { kind, marks, step, run, count } = rows;
  const [timed, blank, paired] = Array.from({ length: 3 }, () => new Int32Array(step.names.size));
  const keyOf = (row: number): number => (run?.codes[row] ?? 0) * step.names.size + step.codes[row];
  // By run and step: its blank rows so far that no timed row has followed.
  const waiting = new Map<number, number[]>();
  const starts: number[] = [];
  for (let row = 0; row < count; row++) {
    if (marks[row] & Mark.Blank) {
      blank[step.codes[row]]++;
      addTo(waiting, keyOf(row), row);
    } else if (kind[row] <= Kind.Queue) {
      timed[step.codes[row]]++;
      const start = blank[step.codes[row]] > 0 ? waiting.get(keyOf(row))?.pop() : undefined;
      if (start === undefined) continue;
      paired[step.codes[row]]++;
      starts.push(start);
    }
  }
  for (const row of starts) {
    if (paired[step.codes[row]] >= START_ROW_SHARE * timed[step.codes[row]]) marks[row] &= ~Mark.Blank;
  }
  for (const list of waiting.values()) {
    for (const row of list) if (timed[step.codes[row]] === 0) marks[row] &= ~Mark.Blank;
  }
  if (run === null || !(rows.anyMarks & Mark.NameOnly)) return;
  // A line of a general log, or one without even the key of a latency, may only say more of a call that its run has timed.
  const details = new Map<number, number[]>();
  for (let row = 0; row < count; row++) if (marks[row] & Mark.NameOnly) addTo(details, keyOf(row), row);
  for (let row = 0; row < count; row++) {
    if (kind[row] > Kind.Queue || marks[row] & Mark.Running) continue;
    for (const detail of details.get(keyOf(row)) ?? []) marks[detail] &= ~Mark.Blank;
    details.delete(keyOf(row));
  }
}

/** Whether a row shows that its run exists. */
export function isPartOfRun({ kind, marks }: CallTable, row: number): boolean {
  return kind[row] <= Kind.Other || (marks[row] & Mark.Blank) !== 0;
}
