import { Kind } from '../../core/call-table.js';
import { fieldsWhere } from '../../core/fields.js';
import type { ReadingOptions } from '../../core/reading.js';
import type { Binding } from '../fields/binding.js';
import { sampleColumns } from '../fields/column-sample.js';
import { type FieldColumns, hasTiming } from '../fields/field-names.js';
import { RowError } from '../fields/row-error.js';
import type { TableWriter } from '../fields/table-writer.js';
import { listIn } from '../fields/values/lists.js';
import { type Notation, parsedRow } from '../scan/row.js';
import { askedAttributes, askedNames } from './dialects/asked-attributes.js';
import { type Dialect, type DialectRow, isObject, type JsonObject, objectsIn, valueAt } from './dialects/dialect.js';
import { dialectOf } from './dialects/dialects.js';
import { eventLogOf } from './dialects/events/event-logs.js';
import { type FlatRecord, flatten } from './flatten.js';

/** The lists in which a row with a latency of its own may hold its attempts, or the calls of its run. */
export const ATTEMPTS: RegExp = /^attempts$/i;
const CALLS = /^(calls|steps|spans)$/i;

/** The lists in which an export with a total time holds its rows. */
const ROWS = /(^|\.)(data|rows|results|records|runs|requests|events|entries|samples|cases|items|tests|trials)$/i;
/** Under any other key, and in a call, the items of a list are calls only if they are timed under such a name. */
const SURE_LATENCY = /latency|response_?time|elapsed/i;
const EVENT = /^(event|level|msg|message|type|tool|step)$/i;

export const mayHoldRows = (key: string): boolean => CALLS.test(key) || ROWS.test(key);

const EVENT_LISTS = ['events', 'traceEvents', 'log', 'logs', 'entries', 'records', 'data'];
const HOLDER_ID = /^((run|trace|task|session|conversation)_?id|flow)$/i;

const PASSED_ON = fieldsWhere(({ inheritedFrom }) => inheritedFrom === 'run');

/** Takes every parsed record of a file, in place of the table. */
export type RecordSink = (record: JsonObject, line: number) => void;

/** Takes the records of a log in which a call is spread over several, and writes its rows at the end. */
export interface EventLogReader {
  read: RecordSink;
  end(): void;
}

interface RowList {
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

/** JSON writes its own numbers with a point. What a comma in a string means, only the user can say. */
export function jsonNotation({ decimal, dateOrder }: ReadingOptions): Notation {
  const comma = decimal && (decimal === 'comma' ? 'decimal' : 'thousands');
  return { point: 'decimal', comma: comma ?? null, dateOrder };
}

/** Those of some dotted paths that lead into a list, or into text that spells one, as `tags.0` does. */
export function pathsIntoValues(keys: readonly string[], paths: readonly string[]): string[] {
  return paths.filter((path) => !keys.includes(path) && keys.some((key) => path.startsWith(`${key}.`)));
}

/** Finds the rows in parsed records: rows, documents of a known dialect, and objects that wrap a list of either. */
export class RecordReader {
  readonly askedNames: string[];
  /** Whether the file's first records were too long to be sampled. Then the rows that they hold are. */
  samplesLists = false;

  constructor(
    private readonly writer: TableWriter,
    private readonly file: string,
    private readonly notation: Notation,
  ) {
    this.askedNames = askedNames(writer.options);
  }

  /** A reader for all the records of a log of events, or null if its first records show that it is none. */
  openEvents(sample: readonly JsonObject[]): EventLogReader | null {
    const log = eventLogOf(sample, this.writer.options, this.notation);
    if (!log) return null;
    let unusedEvents = 0;
    return {
      read: (record, line) => {
        if (!dialectOf(record) && log.add(record, line)) unusedEvents++;
        else this.read(record, line);
      },
      end: () => {
        const dialect: Dialect = { name: log.name, matches: () => false, rows: () => [] };
        for (const row of log.rows()) {
          this.readTranslated(row, row.line, dialect);
          unusedEvents--;
        }
        this.writer.skip('no-latency', unusedEvents);
      },
    };
  }

  /** Gives the record's binding if it was a plain row, so that the next of its shape can skip the parser. */
  read(record: JsonObject, line: number, inherited?: JsonObject): Binding | null {
    const dialect = dialectOf(record);
    if (dialect?.rows) {
      this.readInDialect(record, line, dialect);
      return null;
    }
    if (!dialect && this.readHeldEvents(record, line)) return null;
    const entries = dialect ? null : this.rowsById(record);
    for (const entry of entries ?? []) this.read(entry, line, inherited);
    if (entries) return null;
    const flat = flatten(inherited ? { ...inherited, ...record } : record);
    const inside = pathsIntoValues(flat.keys, this.askedNames);
    if (inside.length > 0) flatten(Object.fromEntries(inside.map((path) => [path, valueAt(record, path)])), '', flat);
    const binding = this.readFlat(flat, line, dialect);
    return inside.length > 0 ? null : binding;
  }

  readInDialect(record: JsonObject, line: number, dialect: Dialect): void {
    for (const row of dialect.rows?.(record) ?? []) this.readTranslated(row, line, dialect);
  }

  /** Whether the record holds a whole log of events, which then take its ids. */
  private readHeldEvents(record: JsonObject, line: number): boolean {
    const key = EVENT_LISTS.find((name) => Array.isArray(record[name]));
    if (key === undefined) return false;
    const ids = Object.fromEntries(Object.entries(record).filter(([name]) => HOLDER_ID.test(name)));
    const events = objectsIn(record[key]).map((event) => ({ ...ids, ...event }));
    const reader = this.openEvents(events);
    for (const event of events) reader?.read(event, line);
    reader?.end();
    return reader !== null;
  }

  private readTranslated({ fields, attributes }: DialectRow, line: number, dialect: Dialect): void {
    const { writer, askedNames: names } = this;
    if (names.length > 0) Object.assign(fields, askedAttributes(attributes, names));
    const values: unknown[] = [];
    const binding = writer.bindings.ofPlainRecord(fields as JsonObject, dialect, values);
    if (binding === null) {
      this.readFlat(flatten(fields as JsonObject), line, dialect);
      return;
    }
    try {
      writer.write(parsedRow(values, binding, this.notation), binding, line);
    } catch (error) {
      writer.reject(error, { file: this.file, line });
    }
  }

  /** The rows of an object that holds nothing but rows, each under its id. */
  private rowsById(record: JsonObject): JsonObject[] | null {
    for (const key in record) if (!isObject(record[key])) return null;
    const entries = Object.values(record) as JsonObject[];
    return !this.writer.options.fields?.latency && entries.filter((entry) => this.isRow(entry)).length > 1
      ? entries
      : null;
  }

  private isRow(item: JsonObject): boolean {
    if (dialectOf(item) || Object.keys(item).some((key) => CALLS.test(key) && Array.isArray(item[key]))) return true;
    const { columns, stepColumns } = this.writer.bindings.ofKeys(flatten(item).keys);
    return hasTiming(columns) || stepColumns.length > 0;
  }

  private readFlat(flat: FlatRecord, line: number, dialect?: Dialect): Binding | null {
    const { writer } = this;
    const binding = writer.bindings.ofKeys(flat.keys, dialect);
    try {
      const lists = this.listsOfRows(flat, binding);
      const attempts = lists.find(({ key }) => ATTEMPTS.test(key));
      const calls = lists.filter((list) => list !== attempts);
      if (calls.length > 0) this.readHolder(flat, binding, calls, line);
      else if (attempts && !writer.options.stepColumns) this.readLadder(flat, binding, attempts.rows, line);
      else writer.write(parsedRow(flat.values, binding, this.notation), binding, line);
    } catch (error) {
      writer.reject(error, { file: this.file, line });
    }
    return binding;
  }

  private listsOfRows({ keys, values }: FlatRecord, binding: Binding): RowList[] {
    const lists: RowList[] = [];
    for (const cell of listCells(binding)) {
      const key = keys[cell];
      const list = ATTEMPTS.test(key) ? attemptsIn(values[cell]) : values[cell];
      if (!Array.isArray(list)) continue;
      const rows = objectsIn(list.some(Array.isArray) ? list.flat() : list);
      const isBesideTotal =
        hasTiming(binding.columns) && !CALLS.test(key) && (isCall(binding.columns) || !ROWS.test(key));
      const isRow = (row: JsonObject): boolean =>
        this.isRow(row) && (!isBesideTotal || flatten(row).keys.some((name) => SURE_LATENCY.test(name)));
      if (ATTEMPTS.test(key) ? rows.length > 0 : rows.some(isRow)) lists.push({ key, rows });
    }
    return lists;
  }

  /** An export's envelope, or a run with its calls inside. The calls take the run's id and flow. */
  private readHolder(flat: FlatRecord, binding: Binding, lists: RowList[], line: number): void {
    const { run, status, success } = binding.columns;
    const passedOn = [
      ...PASSED_ON.flatMap((field) => binding.columns[field]).filter(({ cell }) => !Array.isArray(flat.values[cell])),
      ...binding.conditions.flatMap(({ condition, columns }) => (condition.ownField ? [] : columns)),
    ];
    const inherited = Object.fromEntries(passedOn.map(({ name, cell }) => [name, flat.values[cell]]));
    const isRun =
      flat.keys.some((key) => CALLS.test(key)) &&
      (hasTiming(binding.columns) || (run.length > 0 && status.length + success.length > 0));
    if (isRun) {
      // A task or a session may have many runs, but this record is one.
      const id = run.some(({ name, isMapped }) => isMapped || /(run|trace|task).?id$|run$/i.test(name))
        ? {}
        : { run_id: this.writer.newRunId() };
      const record = flatten(id, '', { keys: [...flat.keys], values: [...flat.values] });
      const own = this.writer.bindings.ofKeys(record.keys);
      this.writer.write(parsedRow(record.values, own, this.notation), own, line, Kind.Run);
      Object.assign(inherited, id);
    }
    if (this.samplesLists)
      this.writer.useSample(
        sampleColumns(
          lists[0].rows.slice(0, 100).map((row) => flatten(row)),
          this.writer.options,
        ),
      );
    for (const { rows } of lists) for (const row of rows) this.read(row, line, inherited);
  }

  /** A call, then its attempts. */
  private readLadder(flat: FlatRecord, binding: Binding, attempts: JsonObject[], line: number): void {
    const rows = [flat, ...attempts.map((attempt) => flatten(attempt))];
    const bindings = rows.map(({ keys }, i) => (i === 0 ? binding : this.writer.bindings.ofKeys(keys)));
    this.writer.writeLadder(bindings, (i) => parsedRow(rows[i].values, bindings[i], this.notation), line);
  }
}

/** A table holds a list as text. Other text there, such as a count, holds no attempts. */
function attemptsIn(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\[\s*\{/.test(value)) return value;
  const list = listIn(value);
  if (list) return list;
  throw new RowError('the attempts in this row cannot be read', 'Write them as a JSON list.');
}
