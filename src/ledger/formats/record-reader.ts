import { Kind } from '../../core/call-table.js';
import { fieldsWhere } from '../../core/fields.js';
import { isObject } from '../../core/json.js';
import type { ReadingOptions } from '../../core/reading.js';
import type { Binding } from '../fields/binding.js';
import { sampleColumns } from '../fields/column-sample.js';
import { hasTiming } from '../fields/field-names.js';
import type { TableWriter } from '../fields/table-writer.js';
import { type Notation, parsedRow } from '../scan/row.js';
import { askedAttributes, askedNames } from './dialects/asked-attributes.js';
import { type Dialect, type DialectRow, type JsonObject, objectsIn, valueAt } from './dialects/dialect.js';
import { dialectOf } from './dialects/dialects.js';
import { eventLogOf } from './dialects/events/event-logs.js';
import { type FlatRecord, flatten } from './flatten.js';
import { ATTEMPTS, CALLS, isRow, listsOfRows, type RowList } from './row-lists.js';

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
    const log = eventLogOf(sample, this.writer.options, this.notation, this.file);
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
    const plain = inherited ? null : this.readPlain(record, line);
    if (plain) return plain;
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

  /** Most records are one row with no list or object in it, and their keys show that. Null for any other. */
  private readPlain(record: JsonObject, line: number): Binding | null {
    const values: unknown[] = [];
    const binding = this.writer.bindings.ofPlainRecord(record, undefined, values);
    if (binding === null) return null;
    const { keys } = binding;
    binding.isPlainRow ??=
      !dialectOf(record) &&
      !keys.some((key) => ATTEMPTS.test(key)) &&
      pathsIntoValues(keys, this.askedNames).length === 0;
    if (!binding.isPlainRow) return null;
    this.writeValues(values, binding, line);
    return binding;
  }

  private writeValues(values: readonly unknown[], binding: Binding, line: number): void {
    try {
      this.writer.write(parsedRow(values, binding, this.notation), binding, line);
    } catch (error) {
      this.writer.reject(error, { file: this.file, line });
    }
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
    if (binding === null) this.readFlat(flatten(fields as JsonObject), line, dialect);
    else this.writeValues(values, binding, line);
  }

  /** The rows of an object that holds nothing but rows, each under its id. */
  private rowsById(record: JsonObject): JsonObject[] | null {
    for (const key in record) if (!isObject(record[key])) return null;
    const entries = Object.values(record) as JsonObject[];
    return !this.writer.options.fields?.latency && entries.filter((entry) => isRow(entry, this.writer)).length > 1
      ? entries
      : null;
  }

  private readFlat(flat: FlatRecord, line: number, dialect?: Dialect): Binding | null {
    const { writer } = this;
    const binding = writer.bindings.ofKeys(flat.keys, dialect);
    try {
      const lists = listsOfRows(flat, binding, writer);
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

  /** An export's envelope, or a run with its calls inside. The calls take the run's id and flow. */
  private readHolder(flat: FlatRecord, binding: Binding, lists: RowList[], line: number): void {
    const { run, status, success, error } = binding.columns;
    const passedOn = [
      ...PASSED_ON.flatMap((field) => binding.columns[field]).filter(({ cell }) => !Array.isArray(flat.values[cell])),
      ...binding.conditions.flatMap(({ condition, columns }) => (condition.ownField ? [] : columns)),
    ];
    const inherited = Object.fromEntries(passedOn.map(({ name, cell }) => [name, flat.values[cell]]));
    const isRun =
      flat.keys.some((key) => CALLS.test(key)) &&
      (hasTiming(binding.columns) || (run.length > 0 && status.length + success.length + error.length > 0));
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
