import { UNITS_MS } from '../../core/duration.js';
import { ALL_FIELDS, FIELDS, type Field, fieldsWhere } from '../../core/fields.js';
import { addTo, byText } from '../../core/lists.js';
import type { ReadingOptions } from '../../core/reading.js';
import { type LatencyDoubts, NO_DOUBTS } from '../table/read-log.js';
import { plainWord } from './values/words.js';

/** A field's first names leave no doubt. Only among those, or among the rest, does having a unit count in favour. */
const PLAIN_NAMES = 3;
const TAKES_UNIT = new Set(fieldsWhere(({ holds }) => holds === 'duration' || holds === 'instant'));
/** These are durations only with a unit: a bare `time` is an instant, a bare `total` could be anything. */
const NEEDS_UNIT = new Set(['time', 'total', 'firsttoken']);
/** Inside some other object (`user.name`, `request.type`) only these names still say what they are. */
const UNMISTAKABLE = /^(latency|duration|elapsed|runid|traceid|toolname|ttft|costusd|finishreason|stopreason)$/;
const UNMISTAKABLE_INSTANT = /^(starttime|endtime|startedat)$/;
/** What a tool was given or gave back, or a setting. A `duration` in there is a film's or a meeting's. */
const PAYLOAD =
  /(^|[._])(args|arguments|inputs?|outputs?|params|parameters|results?|content|messages|config|settings|options|vars|defaults)\./i;
const USAGE = /usage[a-z_]*\./i;

const MEANINGS = new Map<string, { field: Field; rank: number }[]>();
for (const field of ALL_FIELDS) {
  for (const [rank, name] of FIELDS[field].names.split(/\s+/).filter(Boolean).entries()) {
    addTo(MEANINGS, name, { field, rank });
  }
}

/** `--field status=none` reads the ledger as if it had no such field. */
export const NO_COLUMN = 'none';

export interface SourceColumn {
  cell: number;
  name: string;
  /** Milliseconds in the unit that the name gives; 0 if it gives none. */
  unitMs: number;
  /** The place of its name among those of its field. */
  rank: number;
  /** Named by `--field`. */
  isMapped: boolean;
}

/** The columns that can fill each field, best first. */
export type FieldColumns = Record<Field, SourceColumn[]>;

export interface ColumnOptions extends ReadingOptions {
  /** The column of `--by`. */
  by?: string;
}

/** `Latency (ms)`, `latencyMs` and `LATENCYMS` all give `latency` and 1. */
export function splitUnit(name: string): { stem: string; unitMs: number } {
  const words =
    name
      .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const unitMs = words.length > 1 ? UNITS_MS.get(words[words.length - 1]) : undefined;
  if (unitMs)
    return {
      stem: words
        .slice(0, -1)
        .filter((word) => !/^(in|unix|epoch)$/.test(word))
        .join(''),
      unitMs,
    };
  const stem = words.join('').replace(/utc$/, '');
  const [, before, glued] = /^(.+?)(ms|millis|seconds|secs?)$/.exec(stem) ?? [];
  return MEANINGS.has(before) ? { stem: before, unitMs: UNITS_MS.get(glued) ?? 0 } : { stem, unitMs: 0 };
}

/** The column that a user means by `name`: the one spelled just so, else the same words, else the same without a unit. */
export function findColumn(keys: readonly string[], name: string): SourceColumn | undefined {
  const plain = plainWord(name);
  const tests: ((key: string) => boolean)[] = [
    (key) => key === name,
    (key) => plain !== '' && plainWord(key) === plain,
    (key) => plain !== '' && splitUnit(key).stem === plain,
  ];
  const cell = tests.map((test) => keys.findIndex(test)).find((index) => index >= 0);
  return cell === undefined
    ? undefined
    : { cell, name: keys[cell], unitMs: splitUnit(keys[cell]).unitMs, rank: 0, isMapped: true };
}

interface NameMatch extends SourceColumn {
  field: Field;
  stem: string;
  /** The object that holds the key; empty at the top level. */
  holder: string;
}

const MOST_KNOWN_NAMES = 10_000;
const knownNames = new Map<string, NameMatch[]>();

/** Rows whose keys vary still share most of them, so what a name may mean is worked out once. */
function matchesAt(name: string, cell: number): NameMatch[] {
  if (knownNames.size === MOST_KNOWN_NAMES) knownNames.clear();
  const matches = knownNames.get(name) ?? matchesOf(name);
  knownNames.set(name, matches);
  return matches.map((match) => ({ ...match, cell }));
}

function matchesOf(name: string): NameMatch[] {
  const holder = name.slice(0, name.lastIndexOf('.') + 1);
  const as = (part: string, inside: string): NameMatch[] => {
    const { stem, unitMs } = splitUnit(part);
    return (MEANINGS.get(stem) ?? [])
      .filter(({ field }) => (unitMs ? TAKES_UNIT.has(field) : field === 'timestamp' || !NEEDS_UNIT.has(stem)))
      .filter(({ field }) => !(field === 'timestamp' && stem === 'time' && unitMs))
      .map(({ field, rank }) => ({ field, rank, stem, holder: inside, cell: -1, name, unitMs, isMapped: false }));
  };
  // `tool.name` and `status.code` are whole names; `metrics.latency_ms` is a name inside an object.
  const whole = as(name, '');
  if (whole.length > 0 || holder === '') return whole;
  if (/^error\./i.test(name)) return as('error', '');
  if (PAYLOAD.test(holder) && !USAGE.test(holder)) return [];
  // A count is known by the end of its path, as in `llm.token_count.prompt`. The longest end that has a meaning wins.
  const parts = name.split('.');
  const counts = parts
    .map((_, i) => as(parts.slice(i).join('.'), holder).filter(({ field }) => FIELDS[field].holds === 'count'))
    .find((matches) => matches.length > 0);
  return counts ?? (PAYLOAD.test(holder) ? [] : as(name.slice(holder.length), holder));
}

const byMerit = (a: NameMatch, b: NameMatch): number =>
  a.holder.length - b.holder.length ||
  Number(b.rank < PLAIN_NAMES) - Number(a.rank < PLAIN_NAMES) ||
  Number(b.unitMs > 0) - Number(a.unitMs > 0) ||
  a.rank - b.rank ||
  byText(a.name, b.name);

/** Loggers wrap the record in an object such as `extra`, so whatever stands beside the latency belongs to the call too. */
function inReach(matches: NameMatch[]): NameMatch[] {
  const latencies = matches.filter(
    ({ field, stem, holder }) => field === 'latency' && (holder === '' || UNMISTAKABLE.test(stem)),
  );
  const holders = new Set(latencies.map(({ holder }) => holder));
  // With a latency in each of several objects and none above them, nothing says which is the row's.
  const home = holders.size === 1 ? latencies[0].holder : null;
  return matches.filter(({ field, holder, stem }) => {
    if (holder === '' || holder === home || FIELDS[field].holds === 'count') return true;
    return field !== 'latency' && (UNMISTAKABLE.test(stem) || (holders.size === 0 && UNMISTAKABLE_INSTANT.test(stem)));
  });
}

/** Resolves a header or a key set, once. Nested keys are dotted paths. */
export function resolveColumns(
  keys: readonly string[],
  { fields = {}, stepColumns = [], by }: ColumnOptions,
  doubts: LatencyDoubts = NO_DOUBTS,
): FieldColumns {
  const mapped = new Map<Field, SourceColumn | undefined>(
    Object.entries({ ...fields, group: by }).map(([field, name]) => [
      field as Field,
      name ? findColumn(keys, name) : undefined,
    ]),
  );
  // A column that the user gave one meaning keeps only that, but a tool or model column still tells the kind.
  const taken = new Set(
    [...mapped].flatMap(([field, column]) => (FIELDS[field].holds === 'label' ? [] : [column?.cell])),
  );
  for (const name of stepColumns) taken.add(findColumn(keys, name)?.cell);
  const matches = keys
    .flatMap((key, cell) => (taken.has(cell) || doubts.unfit.includes(key) ? [] : matchesAt(key, cell)))
    .sort(byMerit);
  const usable = inReach(matches);
  const columns = Object.fromEntries(
    ALL_FIELDS.map((field): [Field, SourceColumn[]] => [field, usable.filter((match) => match.field === field)]),
  ) as FieldColumns;
  if (fields.latency) columns.latency = [];
  if (fields.run) columns.run = columns.run.slice(0, 1).map((column) => ({ ...column, rank: 0 }));
  for (const [field, column] of mapped) if (column) columns[field] = [column];
  for (const [field, name] of Object.entries(fields)) if (name === NO_COLUMN) columns[field as Field] = [];
  // An empty cell is not made up for by a lesser column, which may time something else. An empty column is.
  const best = columns.latency.findIndex(({ name }) => !doubts.empty.includes(name));
  columns.latency = columns.latency.filter((column, i) => i <= best || best < 0 || column.rank < PLAIN_NAMES);
  if (columns.start.every(({ name }) => doubts.empty.includes(name)) && columns.end.length > 0)
    [columns.start, columns.timestamp] = [[...columns.start, ...columns.timestamp], []];
  return columns;
}

/** Whether rows with these columns can have a latency. */
export function hasTiming({ latency, start, end }: FieldColumns): boolean {
  return latency.length > 0 || (start.length > 0 && end.length > 0);
}
