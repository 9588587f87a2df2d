import { Clock, type TextColumnName } from '../../core/call-table.js';
import { FIELDS, type Field, type FieldSpec, fieldsWhere } from '../../core/fields.js';
import type { Dialect } from '../formats/dialects/dialect.js';
import { Decoding } from '../scan/plain.js';
import type { Chunk } from '../table/chunk.js';
import type { CodeColumn } from '../table/columns.js';
import type { Tally } from '../table/tally.js';
import { type Choice, choicesOf } from './choices.js';
import { type CountColumn, countColumnsOf } from './counts.js';
import { type Column, type ColumnOptions, type Columns, findColumn, resolveColumns } from './field-names.js';
import { StatusColumn, type ValueReader } from './value-reader.js';
import { STATUS_FIELDS } from './values/statuses.js';

const withColumn = (holds: FieldSpec['holds']): Field[] => fieldsWhere((spec) => spec.holds === holds && spec.column);
const [IDS, LABELS] = [withColumn('id'), withColumn('label')];
const TEXTS = fieldsWhere(({ holds }) => ['id', 'label', 'word', 'flag'].includes(holds));

/** A column of the chunk, and the cells that may fill it. */
export interface Naming {
  into: CodeColumn;
  choice: Choice;
}

/** What the fields of one header or key set mean. Every reader's rows are written through a binding. */
export class Binding {
  readonly columns: Columns;
  readonly latency: Choice | null;
  readonly ttft: Choice | null;
  readonly timeout: Choice | null;
  readonly cost: Choice | null;
  readonly start: Choice | null;
  readonly end: Choice | null;
  readonly timestamp: Choice | null;
  readonly firstToken: Choice | null;
  readonly kind: Choice | null;
  readonly model: Choice | null;
  readonly tool: Choice | null;
  readonly span: Choice | null;
  readonly droppedRows: Choice | null;
  readonly counts: CountColumn[];
  readonly ids: Naming[];
  readonly labels: Naming[];
  readonly statuses: StatusColumn[];
  readonly stepColumns: Column[];
  /** What a lone timestamp is known to be. */
  readonly loneClock: number;
  /** By cell: how a scanner may decode it on the way. */
  readonly decodings: Decoding[];
  /** The cells that are read at all, and those that are read as text. */
  readonly wanted: Set<number>;
  readonly wantedAsText: Set<number>;
  /** The cells that may hold further rows, once a row has had a list. */
  listCells: number[] | null = null;
  /** What a report says of these columns once a row was seen, and once one was used; and the tallies that were last told. */
  sighting: Tally | null = null;
  description: Tally | null = null;
  sightedIn: Tally | null = null;
  describedIn: Tally | null = null;

  constructor(
    readonly keys: readonly string[],
    options: ColumnOptions,
    values: ValueReader,
    { texts, numbers }: Chunk,
    readonly dialect?: Dialect,
  ) {
    const columns = resolveColumns(keys, options);
    const of = (fields: readonly string[]): Column[] => fields.flatMap((field) => columns[field as Field]);
    this.columns = columns;
    this.latency = choicesOf(columns.latency, false, values.givenUnitMs);
    this.ttft = choicesOf(columns.ttft, false, values.givenUnitMs);
    this.timeout = choicesOf(columns.timeout, false, values.givenUnitMs);
    this.cost = choicesOf(columns.cost);
    this.start = choicesOf(columns.start, true);
    this.end = choicesOf(columns.end, true);
    this.timestamp = choicesOf(columns.timestamp, true);
    this.firstToken = choicesOf(columns.firstToken, true);
    this.kind = choicesOf(columns.kind);
    this.model = choicesOf(columns.model);
    this.tool = choicesOf(columns.tool);
    this.span = choicesOf(columns.span);
    this.droppedRows = choicesOf(columns.dropped_rows);
    this.counts = countColumnsOf(columns, numbers);
    const namingsOf = (fields: Field[]): Naming[] =>
      fields.flatMap((field) => {
        const { column, otherwise = [] } = FIELDS[field];
        const choice = options.stepColumns && field === 'step' ? null : choicesOf(of([field, ...otherwise]));
        return choice ? [{ into: texts[column as TextColumnName], choice }] : [];
      });
    this.ids = namingsOf(IDS);
    this.labels = namingsOf(LABELS);
    for (const { into } of [...this.ids, ...this.labels, { into: texts.step }]) into.fit();
    this.statuses = STATUS_FIELDS.flatMap((field) =>
      columns[field].map((column) => new StatusColumn(column, values.statuses[field])),
    );
    this.stepColumns = (options.stepColumns ?? []).flatMap((name) => findColumn(keys, name) ?? []);
    this.loneClock = { start: 0, end: Clock.End, unsaid: Clock.Lone }[
      options.timestamp ?? dialect?.timestamp ?? 'unsaid'
    ];
    const amounts = [
      this.latency,
      this.ttft,
      this.timeout,
      this.cost,
      this.start,
      this.end,
      this.timestamp,
      this.firstToken,
      ...this.counts.map(({ choice }) => choice),
    ];
    const cellsOf = (some: Column[]): Set<number> => new Set(some.map(({ cell }) => cell));
    this.wanted = cellsOf([...this.stepColumns, ...Object.values(columns).flat()]);
    this.wantedAsText = cellsOf(of(TEXTS));
    this.decodings = keys.map((_, cell) => {
      const choices = amounts.filter((choice) => choice?.cell === cell);
      return (choices.length === 1 && !this.wantedAsText.has(cell) && choices[0]?.decoding) || Decoding.None;
    });
  }
}
