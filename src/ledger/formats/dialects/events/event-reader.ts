import { unitNameOf } from '../../../../core/duration.js';
import {
  type ColumnOptions,
  type FieldColumns,
  resolveColumns,
  type SourceColumn,
  splitUnit,
} from '../../../fields/field-names.js';
import { otherInstant } from '../../../fields/values/instants.js';
import type { Notation } from '../../../scan/row.js';
import { type FlatRecord, flatten } from '../../flatten.js';
import { askedNames } from '../asked-attributes.js';
import { type JsonObject, textOf } from '../dialect.js';
import { type EventName, readEventName, readSubject } from './event-words.js';
import type { LogEvent } from './pairing.js';

/** The columns that may say what an event is about, and those that may only say whether it is a start or an end. */
const SUBJECT_KEYS = 'event|event[_. ]?(?:type|name)|hook(?:_event_name)?|type|kind|action|category';
export const PHASE_KEYS: string = `${SUBJECT_KEYS}|phase|ph|stage|status|state|name|step|op|operation|msg|message`;
export const PHASE_KEY: RegExp = new RegExp(`^(${PHASE_KEYS})$`, 'i');
const SUBJECT_KEY = new RegExp(`^(${SUBJECT_KEYS})$`, 'i');

/** Loggers put the fields of an event inside such an object. */
const WRAPPER = /^(extra|data|fields|payload|attributes|context|details|meta|metadata|properties|attrs|props)\./;
const TIME_STEM = /^(t|at|when|date|asctime|loggedat|event(time|timestamp|ts))$/;
const ID_KEY = /(^|[_. -])(id|uuid|ID)$|[a-z](Id|ID)$|^(index|seq|attempt|tid)$/;
/** Beside these keys of Python's logging, pino and bunyan, `name` is that of the logger. */
const LOGGER_KEY = /^(levelname|hostname)$/;
export const ELAPSED_KEY: RegExp = /^elapsed/i;
const MOST_REMEMBERED = 4096;

/** What the keys of one kind of record mean. Numbers are cells. */
interface EventColumns {
  columns: FieldColumns;
  times: Pick<SourceColumn, 'cell' | 'unitMs'>[];
  phase: number;
  subjects: number[];
  ids: number[];
  kept: number[];
  /** By a word such as `node`: the cell of `node` or `node_name`, which names what a `node_start` starts. */
  namesByWord: Map<string, number>;
  /** The cells that a start does not pass on, as they can only say that it is running. */
  outcomes: Set<number>;
}

/** A record's leaves. Those inside a logger's wrapper are also given without it. */
export function leavesOf(record: JsonObject): FlatRecord {
  const { keys, values } = flatten(record);
  for (let cell = 0, count = keys.length; cell < count; cell++) {
    const key = keys[cell].replace(WRAPPER, '');
    if (key === keys[cell] || key in record) continue;
    keys.push(key);
    values.push(values[cell]);
  }
  return { keys, values };
}

/** Turns records into events, given the column that tells starts from ends. */
export class EventReader {
  private readonly layouts = new Map<string, EventColumns>();
  private readonly names = new Map<string, EventName>();

  constructor(
    private readonly phaseKey: string,
    private readonly options: ColumnOptions,
    private readonly notation: Notation,
  ) {}

  /** Null for a record that is neither a start nor an end, or that has no time. */
  read({ keys, values }: FlatRecord, line: number): LogEvent | null {
    const layout = remembered(this.layouts, keys.join('\n'), () => this.columnsOf({ keys, values }));
    const { columns } = layout;
    const nameIn = (cell: number): EventName => remembered(this.names, textOf(values[cell]), readEventName);
    const firstText = (some: SourceColumn[]): string =>
      textOf(values[some.find(({ cell }) => textOf(values[cell]))?.cell ?? -1]);
    const { phase, status, isImplied, subject: ownWords } = nameIn(layout.phase);
    const time = layout.times.find(({ cell }) => textOf(values[cell]));
    if (!phase || !time) return null;
    // A `tool_call` that has its own latency, or a start and an end, is a whole call and no half of one.
    const hasLatency = /[1-9]/.test(firstText(columns.latency));
    if (firstText(columns.start) && (hasLatency || firstText(columns.end))) return null;
    if (phase === 'start' && hasLatency) return null;
    if (phase === 'end' && columns.start.some(({ cell }) => cell === time.cell)) return null;
    const words = new Set([...ownWords, ...layout.subjects.flatMap((cell) => nameIn(cell).subject)]);
    const { kind, kindWord = '', name: label } = readSubject([...words]);
    const kept = layout.kept.filter(
      (cell) => values[cell] != null && !(phase === 'start' && layout.outcomes.has(cell)),
    );
    return {
      line,
      phase,
      status,
      isImplied,
      hasLatency,
      time: values[time.cell],
      timeUnit: time.unitMs ? `_${unitNameOf(time.unitMs)}` : '',
      order: otherInstant(textOf(values[time.cell]), this.notation, time.unitMs, 1) || 0,
      run: firstText(columns.run),
      subject: `${kindWord} ${label}`.trim(),
      kind,
      label,
      name: firstText([...columns.step, ...columns.model]) || textOf(values[layout.namesByWord.get(kindWord) ?? -1]),
      ids: Object.fromEntries(layout.ids.map((cell) => [keys[cell], textOf(values[cell])])),
      values: Object.fromEntries(kept.map((cell) => [keys[cell], withoutPayload(values[cell])])),
    };
  }

  private columnsOf({ keys, values }: FlatRecord): EventColumns {
    const phase = keys.indexOf(this.phaseKey);
    const loggerName = keys.some((key) => LOGGER_KEY.test(key)) ? keys.indexOf('name') : -1;
    const isField = (cell: number): boolean => cell !== phase && cell !== loggerName;
    const columns = resolveColumns(
      keys.map((key, cell) => (isField(cell) ? key : '')),
      this.options,
    );
    const cellsWhere = (test: (key: string, cell: number) => boolean): number[] =>
      [...keys.keys()].filter((cell) => test(keys[cell], cell));
    const isDate = (cell: number): boolean => !Number.isNaN(otherInstant(textOf(values[cell]), this.notation, 0, 0));
    // Where no name says which column is the time, it is the first that holds a date.
    const otherTimes = [
      ...cellsWhere((key) => TIME_STEM.test(splitUnit(key).stem)),
      ...cellsWhere((key, cell) => !ID_KEY.test(key) && isDate(cell)).slice(0, 1),
      ...cellsWhere((key) => columns.latency.length === 0 && ELAPSED_KEY.test(key)),
    ];
    const times = [
      ...columns.timestamp,
      ...columns.start,
      ...columns.end,
      ...otherTimes.map((cell) => ({ cell, unitMs: splitUnit(keys[cell]).unitMs })),
    ];
    const asked = askedNames(this.options);
    const wanted = [
      ...Object.values(columns).flatMap((some) => some.map(({ cell }) => cell)),
      ...cellsWhere((key) => asked.includes(key) || /^parent_?(run_?id|ids)$/i.test(key)),
    ];
    return {
      columns,
      times,
      phase,
      subjects: cellsWhere((key) => key !== this.phaseKey && SUBJECT_KEY.test(key)),
      ids: cellsWhere((key) => ID_KEY.test(key)),
      namesByWord: new Map(
        cellsWhere((_, cell) => isField(cell)).map((cell) => [keys[cell].replace(/_?name$/i, ''), cell]),
      ),
      kept: [...new Set(wanted)].filter(
        (cell) => keys[cell] === this.options.fields?.timestamp || !times.some((time) => time.cell === cell),
      ),
      outcomes: new Set(
        [...columns.status, ...columns.success, ...columns.hits, ...columns.latency].map(({ cell }) => cell),
      ),
    };
  }
}

/** Events are held until the file ends. Of a list of results, only whether it is empty matters. */
function withoutPayload(value: unknown): unknown {
  return Array.isArray(value) ? value.slice(0, 16).map((item) => textOf(item).slice(0, 100)) : value;
}

function remembered<Value>(known: Map<string, Value>, key: string, make: (key: string) => Value): Value {
  if (known.size === MOST_REMEMBERED) known.clear();
  const value = known.get(key) ?? make(key);
  known.set(key, value);
  return value;
}
