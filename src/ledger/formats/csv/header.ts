import { UNITS_MS } from '../../../core/duration.js';
import { type ColumnOptions, findColumn, hasTiming, resolveColumns, splitUnit } from '../../fields/field-names.js';
import { dialectOfColumns } from '../dialects/dialects.js';
import { parseCsv } from './parse.js';

const DELIMITERS = [',', ';', '\t', '|'];
const MOST_TITLE_LINES = 100;
const MOST_TITLE_LENGTH = 100_000;

export interface CsvHeader {
  keys: string[];
  delimiter: string;
  /** The lines above the data, the header's own among them. */
  lines: string[];
  /** Those of them that are not the header. */
  otherLines: string[];
}

interface Candidate {
  keys: string[];
  delimiter: string;
  from: number;
  to: number;
  score: number;
}

/** How many of the names are known fields; 0 unless they can give a latency. */
export function headerScore(keys: readonly string[], options: ColumnOptions): number {
  if (dialectOfColumns(keys)) return keys.length;
  const columns = resolveColumns(keys, options);
  const steps = (options.stepColumns ?? []).filter((name) => findColumn(keys, name)).length;
  if (steps === 0 && !hasTiming(columns)) return 0;
  const known = Object.values(columns).flat();
  return steps + new Set(known.map(({ cell }) => cell)).size;
}

/** Finds the header below any titles, export details or row of group names, and with it the delimiter. */
export function findHeader(head: string, options: ColumnOptions): CsvHeader {
  const lines = head.split('\n', MOST_TITLE_LINES);
  let triedLength = 0;
  const candidates: Candidate[] = [];
  let best: Candidate | undefined;
  for (let from = 0; from < lines.length && !(best && best.score > 1 && from > best.to); from++) {
    // The rows below a very long line are as long, and none of them is the header.
    if (triedLength > MOST_TITLE_LENGTH) break;
    triedLength += lines[from].length;
    const candidate = readLine(lines, from, options);
    candidates.push(candidate);
    const isLabels = !candidate.keys.some((key) => /^[\d.,]+$/.test(key));
    if (candidate.score > (best?.score ?? 0) && (isLabels || !best)) best = candidate;
  }
  // With no known name to go by, the error message should list the most likely columns.
  const filled = ({ keys }: Candidate): number => keys.filter(Boolean).length;
  best ??= candidates.reduce((widest, next) => (filled(next) > filled(widest) ? next : widest));
  const units = unitsBelow(best, lines[best.to]);
  const above = lines.slice(0, best.to + (units ? 1 : 0));
  return {
    keys: best.keys.map((key, i) => (units?.[i] && !splitUnit(key).unitMs ? `${key} (${units[i]})` : key)),
    delimiter: best.delimiter,
    lines: above,
    otherLines: above.toSpliced(best.from, best.to - best.from),
  };
}

function readLine(lines: readonly string[], from: number, options: ColumnOptions): Candidate {
  // A wrapped header cell holds a line break.
  const isOpen = (to: number): boolean => lines.slice(from, to).join('').split('"').length % 2 === 0;
  const to = [1, 2, 3, 4, 5, 6].map((count) => from + count).find((end) => !isOpen(end)) ?? from + 1;
  const text = lines.slice(from, to).join('\n').replace(/\r$/, '');
  const present = DELIMITERS.filter((delimiter) => text.includes(delimiter));
  return (present.length > 0 ? present : [loneDelimiter(lines[to])])
    .map((delimiter) => {
      const keys = (parseCsv(text, delimiter)[0] ?? []).map((key) => key.trim());
      return { keys, delimiter, from, to, score: headerScore(keys, options) };
    })
    .reduce((a, b) => (b.score > a.score || (b.score === a.score && b.keys.length > a.keys.length) ? b : a));
}

/** With one column there is no delimiter, and a comma in a value is part of it. */
function loneDelimiter(nextLine = ''): string {
  return /^\d+,\d+\s*$/.test(nextLine) ? ';' : ',';
}

/** The time units in the row below the header, if it is a row of units. */
function unitsBelow({ keys, delimiter }: Candidate, line = ''): (string | undefined)[] | null {
  if (/\d/.test(line)) return null;
  const cells = (parseCsv(line, delimiter)[0] ?? []).map((cell) => cell.replace(/[()[\]\s]/g, '').toLowerCase());
  const units = keys.map((_, i) => (UNITS_MS.has(cells[i]) ? cells[i] : undefined));
  const { latency } = resolveColumns(keys, {});
  return (latency.length > 0 ? units[latency[0].cell] : units.some(Boolean)) ? units : null;
}
