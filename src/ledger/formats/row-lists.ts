/** Which lists of a record hold further rows: its attempts, the calls of its run, or the results of an export. */
import type { Binding } from '../fields/binding.js';
import { type FieldColumns, hasTiming } from '../fields/field-names.js';
import { RowError } from '../fields/row-error.js';
import type { TableWriter } from '../fields/table-writer.js';
import { listIn } from '../fields/values/lists.js';
import { type JsonObject, objectsIn } from './dialects/dialect.js';
import { dialectOf } from './dialects/dialects.js';
import { type FlatRecord, flatten } from './flatten.js';

/** The lists in which a row with a latency of its own may hold its attempts, or the calls of its run. */
export const ATTEMPTS: RegExp = /^attempts$/i;
export const CALLS: RegExp = /^(calls|steps|spans)$/i;

/** The lists in which an export with a total time holds its rows. */
const ROWS = /(^|\.)(data|rows|results|records|runs|requests|events|entries|samples|cases|items|tests|trials)$/i;
/** Under any other key, and in a call, the items of a list are calls only if they are timed under such a name. */
const SURE_LATENCY = /latency|response_?time|elapsed/i;
const EVENT = /^(event|level|msg|message|type|tool|step)$/i;

export const mayHoldRows = (key: string): boolean => CALLS.test(key) || ROWS.test(key);

export interface RowList {
  key: string;
  rows: JsonObject[];
}

/** The cells of a binding that may hold further rows. In an event of a run, any other list is a payload. */
export function listCells(binding: Binding): number[] {
  binding.listCells ??= findListCells(binding);
  return binding.listCells;
}

function findListCells({ keys, columns }: Binding): number[] {
  const isEvent = columns.run.length > 0 && keys.some((key) => EVENT.test(key));
  const holdsRows = (key: string): boolean => {
    if (!hasTiming(columns)) return !isEvent;
    return !namesStep(columns) && (!isCall(columns) || ROWS.test(key));
  };
  return [...keys.keys()].filter(
    (cell) => ATTEMPTS.test(keys[cell]) || CALLS.test(keys[cell]) || holdsRows(keys[cell]),
  );
}

const namesStep = ({ step }: FieldColumns): boolean => step.some(({ name }) => !/^name$/i.test(name));
const isCall = ({ run, model, provider }: FieldColumns): boolean => run.length + model.length + provider.length > 0;

export function isRow(item: JsonObject, writer: TableWriter): boolean {
  if (dialectOf(item) || Object.keys(item).some((key) => CALLS.test(key) && Array.isArray(item[key]))) return true;
  const { columns, stepColumns } = writer.bindings.ofKeys(flatten(item).keys);
  return hasTiming(columns) || stepColumns.length > 0;
}

export function listsOfRows({ keys, values }: FlatRecord, binding: Binding, writer: TableWriter): RowList[] {
  const lists: RowList[] = [];
  for (const cell of listCells(binding)) {
    const key = keys[cell];
    const list = ATTEMPTS.test(key) ? attemptsIn(values[cell]) : values[cell];
    if (!Array.isArray(list)) continue;
    const rows = objectsIn(list.some(Array.isArray) ? list.flat() : list);
    const isBesideTotal =
      hasTiming(binding.columns) && !CALLS.test(key) && (isCall(binding.columns) || !ROWS.test(key));
    const isResult = (row: JsonObject): boolean =>
      isRow(row, writer) && (!isBesideTotal || flatten(row).keys.some((name) => SURE_LATENCY.test(name)));
    if (ATTEMPTS.test(key) ? rows.length > 0 : rows.some(isResult)) lists.push({ key, rows });
  }
  return lists;
}

/** A table holds a list as text. Other text there, such as a count, holds no attempts. */
function attemptsIn(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\[\s*\{/.test(value)) return value;
  const list = listIn(value);
  if (list) return list;
  throw new RowError('the attempts in this row cannot be read', 'Write them as a JSON list.');
}
