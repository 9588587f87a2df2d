/** A ledger may have several columns that could name the run. Their names only rank them: their values decide. */
import { Kind, recode, Status } from '../../core/call-table.js';
import { shellWord } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { ReadingOptions } from '../../core/reading.js';
import type { NamePool } from '../scan/name-pool.js';
import { type Chunk, RUN_ID_COLUMNS, type RunIdColumnName } from './chunk.js';
import type { ReadLog } from './read-log.js';

/** Ids are taken to be each for one call even if this share of them has several. */
const STRAY_SHARE = 0.1;
const SEVERAL = -1;

/** A column that may name the run. */
interface IdColumn {
  key: RunIdColumnName;
  /** As the ledger spells it. */
  name: string;
  codes: Int32Array;
  pool: NamePool;
}

interface RunIdChoice {
  /** The columns that came to name runs, the chosen one first. */
  columns: string[];
  notes: string[];
}

const idCount = ({ pool }: IdColumn): number => pool.size - 1;
const isSession = ({ key }: IdColumn): boolean => key === 'as sessionid' || key === 'as conversationid';

/** Leaves the id of each row's run in the chunk's `run` column. */
export function chooseRunIds(chunk: Chunk, log: ReadLog, options: ReadingOptions): RunIdChoice {
  const all = RUN_ID_COLUMNS.filter((key) => chunk.texts[key].pool.size > 1).map((key): IdColumn => {
    const column = chunk.texts[key];
    return {
      key,
      name: log.runIdColumns.get(key) ?? '',
      codes: column.fit().subarray(0, chunk.count),
      pool: column.pool,
    };
  });
  const isGiven = options.fields?.run !== undefined || options.runPerRow || options.stepColumns !== undefined;
  const categories = isGiven ? [] : all.filter((column) => isCategory(column, all));
  const ids = all.filter((column) => !categories.includes(column));
  const notes = categories
    .filter((column) => all.indexOf(column) < (ids.length > 0 ? all.indexOf(ids[0]) : all.length))
    .map(({ name }) => `${name} has too few values to name runs; if it does, add ${runFlag(name)}.`);
  if (ids.length === 0) return { columns: [], notes };

  const [first, ...others] = ids;
  const hasParents = first.key === 'as runid' && chunk.texts.parentRun.pool.size > 1;
  const isPerCall = !isGiven && (others.length > 0 || hasParents) && holdsOneCallEach(first, chunk);
  const isTree = isPerCall && hasParents;
  if (isTree) joinUnderRoots(first, chunk);
  const chosen = (isPerCall && others.find((other) => holdsWholeRuns(other, first, chunk, options))) || first;
  if (chosen !== first || isTree) {
    const taken = chosen === first ? 'those under one parent are' : `each ${chosen.name} is`;
    notes.push(
      `Each call has its own ${first.name}, so ${taken} taken as one run; if not, add ${runFlag(first.name)}.`,
    );
  } else if (isSession(chosen) && !isGiven && options.runGapMs === undefined) {
    const gap = chunk.numbers.startMs.isUsed ? '--run-gap 30s or ' : '';
    notes.push(`Each ${chosen.name} is taken as one run; if a session holds several, add ${gap}--field run=COLUMN.`);
  }
  const fillers = ids.filter((other) => other !== chosen && fillGaps(chosen, other, isPerCall && other === first));
  chunk.texts.run.codes = chosen.codes;
  chunk.texts.run.pool = chosen.pool;
  return { columns: [chosen, ...fillers].map(({ name }) => name).filter(Boolean), notes };
}

/** The calls of a run come to meet the conditions of `--where` that its other events meet. */
export function addConditionsOfEvents(
  { texts: { run }, numbers, count }: Chunk,
  { conditionsOfEvents }: ReadLog,
): void {
  if (conditionsOfEvents.size === 0) return;
  const bits = Int32Array.from({ length: run.pool.size }, (_, id) => conditionsOfEvents.get(run.pool.nameOf(id)) ?? 0);
  const [ids, met] = [run.fit(), numbers.conditionsMet.upTo(count)];
  for (let row = 0; row < count; row++) met[row] |= bits[ids[row]];
}

const runFlag = (column: string): string => `--field ${shellWord(`run=${column}`)}`;

/** A category, such as a kind of task or an experiment, has a few values with many rows each. */
function isCategory(column: IdColumn, all: readonly IdColumn[]): boolean {
  const { key, name, codes, pool } = column;
  const values = idCount(column);
  if (name === '' || values > 100) return false;
  const rowsEach = codes.reduce((rows, code) => rows + Number(code !== 0), 0) / values;
  const finer = all.slice(all.indexOf(column) + 1).filter((other) => idCount(other) >= 10 * values);
  // Under a few of these may lie all the runs, each with an id that its calls share.
  if (values <= 10 && rowsEach >= 10 && finer.some((other) => idCount(other) <= codes.length / 1.5)) return true;
  // A column that calls itself the id of a run or a trace may well hold one long run.
  if (key === 'as runid' || key === 'as traceid' || isSession(column)) return false;
  const isWords = Array.from({ length: values }, (_, i) => pool.nameOf(i + 1)).every((value) => !/\d/.test(value));
  const changes = codes.reduce((count, code, row) => count + Number(code !== codes[row - 1]), 0);
  const keepsComingBack = changes >= 3 * values;
  if (isWords && (rowsEach >= 20 || (rowsEach >= 8 && (keepsComingBack || rowsEach >= values)))) return true;
  return key !== 'as taskid' && values <= 10 && rowsEach >= 50;
}

/** A call may have a row for each attempt, but only one of them answers. A run's own record is more than a call. */
function holdsOneCallEach(column: IdColumn, { kind, status, latencyMs }: Chunk): boolean {
  const { codes } = column;
  const calls = new Int32Array(column.pool.size);
  for (let row = 0; row < codes.length; row++) {
    if (kind[row] === Kind.Run) calls[codes[row]] += 2;
    else if (kind[row] !== Kind.Attempt && status[row] <= Status.Ok && latencyMs[row] >= 0) calls[codes[row]]++;
  }
  return calls.subarray(1).reduce((ids, count) => ids + Number(count > 1), 0) <= STRAY_SHARE * idCount(column);
}

/** For each id of `outer`, the one value of `inner` that its rows have: 0 if none, or `SEVERAL`. */
function soleValues(outer: IdColumn, inner: Int32Array): Int32Array {
  const sole = new Int32Array(outer.pool.size);
  for (let row = 0; row < outer.codes.length; row++) {
    const id = outer.codes[row];
    if (id !== 0 && inner[row] !== 0) sole[id] = sole[id] === 0 || sole[id] === inner[row] ? inner[row] : SEVERAL;
  }
  return sole;
}

/** Whether an id that calls share is their run, where each also has an id of its own. Throws if the values cannot tell. */
function holdsWholeRuns(shared: IdColumn, own: IdColumn, chunk: Chunk, { runGapMs }: ReadingOptions): boolean {
  if (own.name === '' || !soleValues(shared, own.codes).includes(SEVERAL)) return false;
  if (runGapMs !== undefined) return true;
  if (shared.key === 'as traceid' && (idCount(shared) > 1 || idCount(own) < 50)) return true;
  // A session or a task may well hold runs of one call each. If those calls are of different steps, it may be one run.
  const steps = soleValues(shared, chunk.texts.step.fit());
  if (2 * steps.filter((step) => step === SEVERAL).length <= idCount(shared)) return false;
  throw new InputError(
    `each call has its own ${own.name}, and calls of several steps share a ${shared.name}`,
    `Say which is one run: ${runFlag(shared.name)} or ${runFlag(own.name)}.`,
  );
}

/** Gives each call the id at the top of its chain of parents. The ids of calls become those of spans, unless there are some. */
function joinUnderRoots({ codes, pool }: IdColumn, { texts, latencyMs }: Chunk): void {
  const { span, parent, parentRun } = texts;
  const timed = codes.filter((code, row) => code !== 0 && latencyMs[row] >= 0);
  if (span.pool.size === 1 && timed.length < pool.size) {
    recode(codes, span.pool.internAll(pool.pack()), span.fit());
    parent.codes = parentRun.fit().slice();
    parent.pool = parentRun.pool;
  }
  const parentCodes = pool.internAll(parentRun.pool.pack());
  const above = Int32Array.from({ length: pool.size }, (_, code) => code);
  const rootOf = (code: number): number => {
    let root = code;
    for (; above[root] !== root; root = above[root]) above[root] = above[above[root]];
    return root;
  };
  for (let row = 0; row < codes.length; row++) {
    const code = parentCodes[parentRun.codes[row]];
    if (code !== 0 && codes[row] !== 0) above[rootOf(codes[row])] = rootOf(code);
  }
  for (let row = 0; row < codes.length; row++) codes[row] = rootOf(codes[row]);
}

/**
 * A row without the chosen id takes the one that the other rows of its trace or task have. If none has any, its other
 * id names its run, as where two loggers wrote the ledger. Tells whether that happened.
 */
function fillGaps(chosen: IdColumn, other: IdColumn, isPerCall: boolean): boolean {
  if (!chosen.codes.includes(0)) return false;
  const runs = soleValues(other, chosen.codes);
  if (isPerCall && runs.some((run) => run !== 0)) return false;
  // A session may hold a further run that lost all its ids.
  if (isSession(other)) for (let id = 1; id < runs.length; id++) runs[id] &&= SEVERAL;
  let namesRuns = false;
  for (let row = 0; row < chosen.codes.length; row++) {
    const id = other.codes[row];
    if (chosen.codes[row] !== 0 || id === 0 || runs[id] === SEVERAL) continue;
    namesRuns ||= runs[id] === 0;
    runs[id] ||= chosen.pool.internText(other.pool.nameOf(id));
    chosen.codes[row] = runs[id];
  }
  return namesRuns;
}
