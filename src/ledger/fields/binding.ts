import { Clock } from '../../core/call-table.js';
import {
  ALL_FIELDS,
  FIELDS,
  type Field,
  fieldsWhere,
  fieldsWithColumn,
  type TextColumnName,
} from '../../core/fields.js';
import type { Dialect } from '../formats/dialects/dialect.js';
import { type CellUses, Decoding, type Row } from '../scan/row.js';
import { type Chunk, RUN_ID_COLUMNS } from '../table/chunk.js';
import type { CodeColumn } from '../table/columns.js';
import type { LatencyDoubts, ReadLog } from '../table/read-log.js';
import { type ColumnChoice, choicesOf } from './choices.js';
import type { BoundCondition, ConditionReader } from './conditions.js';
import { type CountColumn, countColumnsOf } from './counts.js';
import { type ColumnOptions, type FieldColumns, findColumn, resolveColumns, type SourceColumn } from './field-names.js';
import type { WordReader } from './values/words.js';

const [IDS, LABELS] = [fieldsWithColumn('id').filter((field) => field !== 'run'), fieldsWithColumn('label')];
const TEXTS = fieldsWhere(({ holds }) => ['id', 'label', 'word', 'flag'].includes(holds));
/** The fields that the rules of a call read one by one. */
const AMOUNTS = fieldsWhere(({ holds }) => ['duration', 'instant', 'price'].includes(holds));

/** Only a general log has these. */
const EVENT_KEY = /^(level|event|msg|message)$/i;

/** A column of the chunk, and the cells that may fill it. */
interface NameColumn {
  into: CodeColumn;
  choice: ColumnChoice;
}

/** A column that tells how a call went, and the reader of its words. */
interface StatusColumn {
  column: SourceColumn;
  words: WordReader;
}

/** What the columns of one header or key set mean. Every reader's rows are written through a binding. */
export class Binding implements CellUses {
  readonly columns: FieldColumns;
  readonly choices: Record<Field, ColumnChoice | null>;
  readonly counts: CountColumn[];
  readonly ids: NameColumn[];
  readonly labels: NameColumn[];
  readonly statuses: StatusColumn[];
  readonly conditions: BoundCondition[];
  readonly stepColumns: ColumnChoice[];
  /** What a lone timestamp is known to be. */
  readonly loneClock: number;
  /** Whether these are the columns of a general log, in which not every row is a call. */
  readonly isEventLog: boolean;
  readonly decodings: Decoding[];
  readonly wanted: Set<number>;
  readonly wantedAsText: Set<number>;
  readonly countedLists: Set<number>;
  /** The cells that may hold further rows, once a row has had a list. */
  listCells: number[] | null = null;
  /** Whether a record with just these keys is one row in no dialect, once one has been parsed. */
  isPlainRow: boolean | null = null;
  /** The last logs that were told of these columns: when a row was seen, and when one was used. */
  seenIn: ReadLog | null = null;
  usedIn: ReadLog | null = null;

  constructor(
    readonly keys: readonly string[],
    options: ColumnOptions,
    statusWords: Record<string, WordReader>,
    conditions: readonly ConditionReader[],
    { texts, numbers }: Chunk,
    readonly doubts: LatencyDoubts,
    readonly dialect?: Dialect,
  ) {
    const columns = resolveColumns(keys, options, doubts);
    const of = (fields: readonly string[]): SourceColumn[] => fields.flatMap((field) => columns[field as Field]);
    const choices = Object.fromEntries(
      ALL_FIELDS.map((field) => [field, choicesOf(columns[field], FIELDS[field].holds === 'instant')]),
    ) as Record<Field, ColumnChoice | null>;
    const nameColumnsOf = (fields: Field[]): NameColumn[] =>
      fields.flatMap((field) => {
        const { column, otherwise = [] } = FIELDS[field];
        const choice = options.stepColumns && field === 'step' ? null : choicesOf(of([field, ...otherwise]));
        return choice ? [{ into: texts[column as TextColumnName], choice }] : [];
      });
    this.columns = columns;
    this.choices = choices;
    this.counts = countColumnsOf(columns, numbers);
    const heldIds = [
      ...RUN_ID_COLUMNS.map((name, rank) => ({
        name,
        choice: choicesOf(columns.run.filter((column) => column.rank === rank)),
      })),
      { name: 'parentRun' as const, choice: choices.parentRun },
    ];
    this.ids = [
      ...nameColumnsOf(IDS),
      ...heldIds.flatMap(({ name, choice }) => (choice ? [{ into: texts[name], choice }] : [])),
    ];
    this.labels = nameColumnsOf(LABELS);
    for (const { into } of [...this.ids, ...this.labels, { into: texts.step }]) into.fit();
    this.statuses = Object.entries(statusWords).flatMap(([field, words]) =>
      of([field]).map((column) => ({ column, words })),
    );
    this.stepColumns = (options.stepColumns ?? []).flatMap((name) => {
      const column = findColumn(keys, name);
      return (column && choicesOf([column])) ?? [];
    });
    this.conditions = conditions.map((condition) => condition.bind(keys, columns));
    const tested = this.conditions.flatMap((condition) => condition.columns);
    this.loneClock = { start: 0, end: Clock.End, unsaid: Clock.Lone }[
      options.timestamp ?? dialect?.timestamp ?? 'unsaid'
    ];
    this.isEventLog = keys.some((key) => EVENT_KEY.test(key));

    const cellsOf = (some: { cell: number }[]): Set<number> => new Set(some.map(({ cell }) => cell));
    this.wanted = cellsOf([...this.stepColumns, ...tested, ...Object.values(columns).flat()]);
    this.wantedAsText = cellsOf([...of(TEXTS), ...tested]);
    this.countedLists = cellsOf(
      of(['hits', 'finish_reason']).filter(({ cell }) => !tested.some((column) => column.cell === cell)),
    );
    const amounts = [...AMOUNTS.map((field) => choices[field]), ...this.counts.map(({ choice }) => choice)];
    this.decodings = keys.map((_, cell) => {
      const readers = amounts.filter((choice) => choice?.cell === cell);
      return (readers.length === 1 && !this.wantedAsText.has(cell) && readers[0]?.decoding) || Decoding.None;
    });
  }

  /** Whether a row has a value for any of these fields. */
  has(row: Row, ...fields: Field[]): boolean {
    return fields.some((field) => this.choices[field]?.hasValue(row));
  }
}
