import { roundMs } from '../core/duration.js';
import { formatMs, quote } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { Clock, isFailure, KIND_NAMES, Kind, Status } from '../core/tables.js';
import type { Cells } from './cells.js';
import type { Chunk, CodeColumn } from './chunk.js';
import { describeColumns } from './describe.js';
import type { Dialect } from './dialects/dialect.js';
import { type Column, type ColumnOptions, type Columns, findColumn, resolveColumns } from './field-names.js';
import { LIMITS } from './limits.js';
import { viewOf } from './name-pool.js';
import { skip, type Tally } from './tally.js';
import { badDuration, firstFilled, NO_UNIT, type ValueReader } from './value-reader.js';
import { STATUS_ROLES } from './values/statuses.js';
import { UNKNOWN_WORD, type WordReader } from './values/words.js';

/** `write` gives this for a row that is no call. */
const NO_ROW = -1;

/** An abort this near to the timeout is the timeout. */
const TIMEOUT_SLACK = 0.98;
const UNNAMED_STEPS = [...KIND_NAMES, 'tool', 'tool', 'tool', 'tool'].map((name) => viewOf(Buffer.from(name)));

/** What the fields of one header or key set mean. Every reader writes its rows through a binding. */
export class Binding {
  readonly columns: Columns;
  /** The cells that are read at all, and those that are read as text. */
  readonly wanted: Set<number>;
  readonly wantedAsText: Set<number>;
  private readonly stepColumns: { column: Column; name: DataView }[];
  private readonly texts: { into: CodeColumn; from: Column[] }[];
  private readonly statuses: { column: Column; words: WordReader }[];
  private readonly steps: Column[];
  private readonly providers: Column[];
  private readonly loneClock: number;
  private describedIn: Tally | null = null;

  constructor(
    readonly keys: readonly string[],
    private readonly options: ColumnOptions,
    private readonly values: ValueReader,
    private readonly chunk: Chunk,
    private readonly dialect?: Dialect,
  ) {
    const columns = resolveColumns(keys, options);
    this.columns = columns;
    this.steps = [...columns.step, ...columns.model, ...columns.provider];
    this.providers = [...columns.provider, ...columns.model];
    this.texts = (['run', 'flow', 'call', 'span', 'parent', 'source'] as const)
      .map((name) => ({ into: chunk.texts[name], from: columns[name] }))
      .filter(({ from }) => from.length > 0);
    this.statuses = STATUS_ROLES.flatMap((role) =>
      columns[role].map((column) => ({ column, words: values.statuses[role] })),
    );
    this.stepColumns = (options.stepColumns ?? [])
      .flatMap((name) => findColumn(keys, name) ?? [])
      .map((column) => ({ column, name: viewOf(Buffer.from(column.name)) }));
    this.loneClock = { start: 0, end: Clock.End, unsaid: Clock.Lone }[
      options.timestamp ?? dialect?.timestamp ?? 'unsaid'
    ];
    const cellsOf = (list: Column[]): Set<number> => new Set(list.map(({ cell }) => cell));
    const words = [...this.statuses.map(({ column }) => column), ...columns.kind, ...columns.group];
    this.wanted = cellsOf([...Object.values(columns).flat(), ...this.stepColumns.map(({ column }) => column)]);
    this.wantedAsText = cellsOf([...this.steps, ...this.texts.flatMap(({ from }) => from), ...words]);
  }

  /** Writes one row of a file, and accounts for it. Gives its row in the chunk, or `NO_ROW`. */
  write(cells: Cells, line: number, kind: number = UNKNOWN_WORD): number {
    const row = this.options.stepColumns ? this.writeRun(cells, line) : this.writeCall(cells, line, kind);
    const { tally } = this.chunk;
    if (row === NO_ROW) skip(tally, 'no-latency');
    else tally.used++;
    if (this.describedIn !== tally) this.describe(cells, row);
    return row;
  }

  /** Writes a row without accounting for it. With a `givenKind` it is kept even if it has no latency. */
  writeCall(cells: Cells, line: number, givenKind: number): number {
    const { columns, values, chunk } = this;
    const stated = firstFilled(cells, columns.latency);
    const start = firstFilled(cells, columns.start);
    const end = firstFilled(cells, columns.end);
    const ttft = firstFilled(cells, columns.ttft);
    const kind = givenKind === UNKNOWN_WORD ? this.kindOf(cells) : givenKind;
    const isTimed = stated !== null || (start !== null && end !== null);
    if (!isTimed && givenKind === UNKNOWN_WORD && !this.countsUntimed(cells, kind, start ?? end)) return NO_ROW;

    const stamp = start ?? end ?? firstFilled(cells, columns.timestamp);
    const stampMs = stamp === null ? Number.NaN : values.instant(cells, stamp);
    const endMs = start === null || end === null ? Number.NaN : values.instant(cells, end);
    const betweenMs = roundMs(endMs - stampMs);
    let clock = stamp === null || stamp === start ? 0 : stamp === end ? Clock.End : this.loneClock;
    if (stamp !== null && Number.isNaN(endMs) && values.instants.isCoarse) clock |= Clock.Coarse;

    let latencyMs = stated === null ? betweenMs : this.latencyOf(cells, stated, betweenMs);
    if (betweenMs < 0 || betweenMs > LIMITS.durationMs)
      throw badDuration(`end − start, ${formatMs(betweenMs)},`, betweenMs);
    const timeout = firstFilled(cells, columns.timeout);
    const timeoutMs = timeout === null ? Number.NaN : values.limit(cells, timeout);
    let status = this.statusOf(cells, isTimed);
    let ttftMs = ttft === null ? this.firstTokenOf(cells, stampMs) : values.duration(cells, ttft, values.givenUnitMs);
    if (status >= Status.Error) {
      if (status === Status.Cancelled && latencyMs >= TIMEOUT_SLACK * timeoutMs) status = Status.Timeout;
      if (isFailure(status) && !(latencyMs > 0)) latencyMs = status === Status.Timeout ? timeoutMs : Number.NaN;
      if (ttftMs === 0) ttftMs = Number.NaN;
    }
    const cost = firstFilled(cells, columns.cost);
    const costUsd = cost === null ? Number.NaN : values.usd(cells, cost);

    // Nothing above wrote anything, so a row that could not be read leaves no trace.
    const row = chunk.addRow(line, kind, status, clock, latencyMs);
    const { numbers } = chunk;
    if (stamp !== null) numbers.startMs.set(row, stampMs);
    if (betweenMs !== latencyMs && betweenMs > latencyMs - 1) numbers.endMs.set(row, endMs);
    if (ttftMs >= 0) numbers.ttftMs.set(row, ttftMs);
    if (timeout !== null) numbers.timeoutMs.set(row, timeoutMs);
    if (cost !== null) numbers.costUsd.set(row, costUsd);
    this.writeTexts(cells, row);
    const step = firstFilled(cells, this.steps);
    if (step === null) this.nameStep(row, UNNAMED_STEPS[kind]);
    else intern(chunk.texts.step, row, cells, step.cell);
    return row;
  }

  /** With `--step-columns`: the run's record, then a call for each column that has a value. */
  private writeRun(cells: Cells, line: number): number {
    const { chunk, values, stepColumns } = this;
    const latenciesMs = stepColumns.map(({ column }) =>
      cells.has(column.cell) ? values.latency(cells, column) : Number.NaN,
    );
    const isTimed = latenciesMs.some((ms) => ms >= 0);
    const status = this.statusOf(cells, isTimed);
    if (!isTimed && (status < Status.Error || stepColumns.length === 0)) return NO_ROW;
    const record = this.writeCall(cells, line, Kind.Run);
    // Without a total its instant only dates the run, which is not to be taken for one that never ended.
    if (Number.isNaN(chunk.latencyMs[record])) chunk.clock[record] = Clock.Lone;
    for (const [i, latencyMs] of latenciesMs.entries()) {
      if (Number.isNaN(latencyMs) || (latencyMs === 0 && isFailure(status))) continue;
      const row = chunk.addRow(line, Kind.Tool, Status.Unstated, 0, latencyMs);
      this.writeTexts(cells, row);
      this.nameStep(row, stepColumns[i].name);
    }
    return record;
  }

  private latencyOf(cells: Cells, column: Column, betweenMs: number): number {
    if (Number.isNaN(betweenMs) || (column.isMapped && this.values.givenUnitMs))
      return this.values.latency(cells, column);
    const ms = this.values.duration(cells, column, 0);
    return ms === NO_UNIT ? betweenMs : ms;
  }

  private firstTokenOf(cells: Cells, startMs: number): number {
    const column = firstFilled(cells, this.columns.firstToken);
    return column === null ? Number.NaN : roundMs(this.values.instant(cells, column) - startMs);
  }

  kindOf(cells: Cells): number {
    const { kind: kinds, model, tool, ttft } = this.columns;
    for (let i = 0; i < kinds.length; i++) {
      const kind = cells.has(kinds[i].cell) ? this.values.kinds.read(cells, kinds[i].cell) : UNKNOWN_WORD;
      // Only a trace has spans that are not calls.
      if (kind !== UNKNOWN_WORD && (kind !== Kind.Other || this.dialect?.rows)) return kind;
    }
    const isModel =
      (firstFilled(cells, model) ?? firstFilled(cells, ttft)) !== null && firstFilled(cells, tool) === null;
    return isModel ? Kind.Model : Kind.Tool;
  }

  private statusOf(cells: Cells, mustBeKnown: boolean): number {
    let worst: number = Status.Unstated;
    for (let i = 0; i < this.statuses.length; i++) {
      const { column, words } = this.statuses[i];
      if (!cells.has(column.cell)) continue;
      const status = words.read(cells, column.cell);
      if (status === UNKNOWN_WORD && mustBeKnown) throw unknownStatus(column.name, cells.text(column.cell));
      if (status > worst) worst = status;
    }
    return worst;
  }

  /** Without a latency a row still counts if it is a run's record, half of a span, or a call that failed. */
  private countsUntimed(cells: Cells, kind: number, instant: Column | null): boolean {
    const { latency, span, run, end } = this.columns;
    if (kind === Kind.Run || (instant !== null && firstFilled(cells, span) !== null)) return true;
    if (this.statusOf(cells, false) < Status.Error) return false;
    if (latency.length + end.length > 0 || firstFilled(cells, this.steps) !== null) return true;
    return firstFilled(cells, run) !== null && !this.keys.some((key) => /^(level|event|msg|message)$/i.test(key));
  }

  private writeTexts(cells: Cells, row: number): void {
    const { texts, chunk } = this;
    for (let i = 0; i < texts.length; i++) {
      const column = firstFilled(cells, texts[i].from);
      if (column === null) continue;
      const { into } = texts[i];
      into.set(row, into.pool.internRepeated(cells.view, cells.from[column.cell], cells.to[column.cell]));
    }
    const provider = firstFilled(cells, this.providers);
    if (provider !== null) intern(chunk.texts.provider, row, cells, provider.cell);
    // Not `has`: NA and None are good names for a group.
    const { group } = this.columns;
    if (group.length > 0 && cells.trim(group[0].cell)) intern(chunk.texts.group, row, cells, group[0].cell);
  }

  private nameStep(row: number, name: DataView): void {
    const { step } = this.chunk.texts;
    step.set(row, step.pool.intern(name, 0, name.byteLength));
  }

  private describe(cells: Cells, row: number): void {
    const { tally } = this.chunk;
    describeColumns(this, cells, tally, { ...this.options, dialect: this.dialect, isUsed: row !== NO_ROW });
    if (row !== NO_ROW || this.columns.latency.length === 0) this.describedIn = tally;
  }
}

function intern(into: CodeColumn, row: number, cells: Cells, cell: number): void {
  into.set(row, into.pool.intern(cells.view, cells.from[cell], cells.to[cell]));
}

function unknownStatus(column: string, word: string): InputError {
  const pair = `${word.length <= 60 ? word : 'WORD'}=ok`;
  const fix = `Say what it means, like --status ${pair} (or miss, error, timeout, cancelled).`;
  return new InputError(`${column} ${quote(word)} is not a status that is known`, fix);
}
