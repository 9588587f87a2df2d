import { type CallTable, Kind } from '../../core/call-table.js';
import { leastWhole } from '../../stats/bisect.js';
import { copyGroup, type Groups, largestGroup, sortItems } from '../ordering.js';
import { ignore } from './columns.js';

/**
 * Drops the rows that an earlier file has too, as where rotated logs overlap. Only a time or a call id shows that two
 * like rows are one. Like rows within one file are calls in parallel, and spans are merged by their ids instead.
 */
export function dropDuplicates(rows: CallTable, runs: Groups): void {
  const { files, kind, startMs, call, span } = rows;
  if (files.length < 2 || (startMs === null && call === null)) return;
  const fileOf = (row: number): number => leastWhole(0, files.length, (file) => files[file].firstRow > row) - 1;
  const isIdentified = (row: number): boolean =>
    kind[row] !== Kind.Attempt &&
    !span?.codes[row] &&
    ((startMs !== null && !Number.isNaN(startMs[row])) || Boolean(call?.codes[row]));
  const compare = comparerOf(rows);
  const members = new Int32Array(largestGroup(runs.bounds));
  for (let run = 0; run < runs.bounds.length - 1; run++) {
    const count = copyGroup(runs, run, members);
    if (count < 2 || fileOf(members[0]) === fileOf(members[count - 1])) continue;
    let identified = 0;
    for (let i = 0; i < count; i++) if (isIdentified(members[i])) members[identified++] = members[i];
    sortItems(members, identified, compare);
    for (let from = 0, to = 1; from < identified; from = to++) {
      while (to < identified && compare(members[from], members[to]) === 0) to++;
      if (to - from > 1) keepMostOfOneFile(rows, members.subarray(from, to), fileOf);
    }
  }
}

/** An order of rows in which only like rows tie. */
function comparerOf(rows: CallTable): (a: number, b: number) => number {
  const { startMs, latencyMs, kind, status, step, provider, call } = rows;
  const columns = [startMs, latencyMs, kind, status, step.codes, provider?.codes, call?.codes].filter(
    (column) => column !== null && column !== undefined,
  );
  return (a: number, b: number): number => {
    for (const column of columns) {
      const apart = (column[a] || 0) - (column[b] || 0);
      if (apart !== 0) return apart;
    }
    return 0;
  };
}

/** Of like rows in file order, keeps as many as any one file has. */
function keepMostOfOneFile(rows: CallTable, like: Int32Array, fileOf: (row: number) => number): void {
  let [kept, file, inFile] = [0, -1, 0];
  for (const row of like) {
    inFile = fileOf(row) === file ? inFile + 1 : 1;
    file = fileOf(row);
    if (inFile > kept) kept = inFile;
    else dropWithParts(rows, row, file);
  }
}

/** A row's attempts, and the steps of a row with `--step-columns`, follow it on its line and have no time of their own. */
function dropWithParts(rows: CallTable, row: number, file: number): void {
  const { kind, line, startMs } = rows;
  const fileEnd = rows.files[file + 1]?.firstRow ?? rows.count;
  const isRecord = kind[row] === Kind.Run;
  const isStepColumn = (part: number): boolean =>
    isRecord && line[part] === line[row] && kind[part] === Kind.Tool && Number.isNaN(startMs?.[part]);
  ignore(rows, row, 'duplicate');
  for (let part = row + 1; part < fileEnd && (kind[part] === Kind.Attempt || isStepColumn(part)); part++) {
    kind[part] = Kind.Ignored;
  }
}
