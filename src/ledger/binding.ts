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
import { PADDING, viewOf } from './name-pool.js';
import { Cell, Picker, Slot } from './picker.js';
import { skip, type Tally } from './tally.js';
import { badDuration, type ValueReader } from './value-reader.js';
import { STATUS_ROLES } from './values/statuses.js';
import { UNKNOWN_WORD, type WordReader } from './values/words.js';

/** `write` gives this for a row that is no call. */
const NO_ROW = -1;

/** For a row's kind: work it out, and skip the row if it is no call; or work it out and keep the row. */
const INFER = -1;
export const INFER_AND_KEEP = -2;

/** An abort this near to the timeout is the timeout. */
const TIMEOUT_SLACK = 0.98;
const UNNAMED_STEPS = [...KIND_NAMES, 'tool', 'tool', 'tool', 'tool'].map(nameOf);
const ID_SLOTS = {
  run: Slot.Run,
  flow: Slot.Flow,
  call: Slot.Call,
  span: Slot.Span,
  parent: Slot.Parent,
  source: Slot.Source,
} as const;

/** What the fields of one header or key set mean. Every reader writes its rows through a binding. */
export class Binding {
  readonly columns: Columns;
  /** The cells that are read at all, and those that are read as text. */
  readonly wanted: Set<number>;
  readonly wantedAsText: Set<number>;
  private readonly picker: Picker;
  private readonly byCell: Column[] = [];
  private readonly stepColumns: { column: Column; name: Name }[];
  private readonly ids: { into: CodeColumn; slot: Slot }[];
  private readonly statuses: { column: Column; words: WordReader }[];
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
    const idRoles = (Object.keys(ID_SLOTS) as (keyof typeof ID_SLOTS)[]).filter((role) => columns[role].length > 0);
    this.columns = columns;
    this.picker = new Picker(columns);
    this.ids = idRoles.map((role) => ({ into: chunk.texts[role], slot: ID_SLOTS[role] }));
    this.statuses = STATUS_ROLES.flatMap((role) =>
      columns[role].map((column) => ({ column, words: values.statuses[role] })),
    );
    this.stepColumns = (options.stepColumns ?? [])
      .flatMap((name) => findColumn(keys, name) ?? [])
      .map((column) => ({ column, name: nameOf(column.name) }));
    this.loneClock = { start: 0, end: Clock.End, unsaid: Clock.Lone }[
      options.timestamp ?? dialect?.timestamp ?? 'unsaid'
    ];
    const used = [...this.stepColumns.map(({ column }) => column), ...Object.values(columns).flat()];
    for (const { cell, name, unitMs, isMapped } of used) this.byCell[cell] ??= { cell, name, unitMs, isMapped };
    const texts = [...idRoles, ...STATUS_ROLES, 'step', 'model', 'provider', 'kind', 'group'] as const;
    this.wanted = new Set(used.map(({ cell }) => cell));
    this.wantedAsText = new Set(texts.flatMap((role) => columns[role].map(({ cell }) => cell)));
  }

  /** Writes one row of a file, and accounts for it. Gives its row in the chunk, or `NO_ROW`. */
  write(cells: Cells, line: number, kind: number = INFER): number {
    const row = this.options.stepColumns ? this.writeRun(cells, line) : this.writeCall(cells, line, kind);
    const { tally } = this.chunk;
    if (row === NO_ROW) skip(tally, 'no-latency');
    else tally.used++;
    if (this.describedIn !== tally) this.describe(cells, row);
    return row;
  }

  /** Writes a row without accounting for it. Unless its kind is to be inferred, it is kept even without a latency. */
  writeCall(cells: Cells, line: number, givenKind: number): number {
    const { byCell, values, chunk } = this;
    const picked = this.picker.pick(cells);
    const stated = picked[Slot.Latency];
    const start = picked[Slot.Start];
    const end = picked[Slot.End];
    const kind = givenKind >= 0 ? givenKind : this.kindOf(cells, picked);
    const hasBoth = start !== Cell.None && end !== Cell.None;
    if (stated === Cell.None && !hasBoth && givenKind === INFER && !this.countsUntimed(cells, picked, kind))
      return NO_ROW;

    const stamp = start !== Cell.None ? start : end !== Cell.None ? end : picked[Slot.Timestamp];
    const stampMs = stamp === Cell.None ? Number.NaN : values.instant(cells, byCell[stamp]);
    const endMs = hasBoth ? values.instant(cells, byCell[end]) : Number.NaN;
    const betweenMs = roundMs(endMs - stampMs);
    let clock = stamp === Cell.None || stamp === start ? 0 : stamp === end ? Clock.End : this.loneClock;
    if (stamp !== Cell.None && !hasBoth && values.instants.isCoarse) clock |= Clock.Coarse;
    if (betweenMs < 0 || betweenMs > LIMITS.durationMs)
      throw badDuration(`end − start, ${formatMs(betweenMs)},`, betweenMs);

    let latencyMs = stated === Cell.None ? betweenMs : values.latency(cells, byCell[stated], betweenMs);
    let status = this.statusOf(cells, stated !== Cell.None || hasBoth);
    let ttftMs = Number.NaN;
    if (picked[Slot.Ttft] !== Cell.None) ttftMs = values.firstToken(cells, byCell[picked[Slot.Ttft]]);
    else if (picked[Slot.FirstToken] !== Cell.None)
      ttftMs = roundMs(values.instant(cells, byCell[picked[Slot.FirstToken]]) - stampMs);
    const timeoutMs =
      picked[Slot.Timeout] === Cell.None ? Number.NaN : values.limit(cells, byCell[picked[Slot.Timeout]]);
    const costUsd = picked[Slot.Cost] === Cell.None ? Number.NaN : values.usd(cells, byCell[picked[Slot.Cost]]);
    if (status >= Status.Error) {
      if (status === Status.Cancelled && latencyMs >= TIMEOUT_SLACK * timeoutMs) status = Status.Timeout;
      if (isFailure(status) && !(latencyMs > 0)) latencyMs = status === Status.Timeout ? timeoutMs : Number.NaN;
      if (ttftMs === 0) ttftMs = Number.NaN;
    }

    // Nothing above wrote anything, so a row that could not be read leaves no trace.
    const row = chunk.addRow(line, kind, status, clock);
    const { numbers } = chunk;
    chunk.latencyMs[row] = latencyMs;
    if (stampMs >= Number.NEGATIVE_INFINITY) numbers.startMs.reach(row)[row] = stampMs;
    if (betweenMs !== latencyMs && betweenMs > latencyMs - 1) numbers.endMs.reach(row)[row] = endMs;
    if (ttftMs >= 0) numbers.ttftMs.reach(row)[row] = ttftMs;
    if (timeoutMs >= 0) numbers.timeoutMs.reach(row)[row] = timeoutMs;
    if (costUsd >= 0) numbers.costUsd.reach(row)[row] = costUsd;
    this.writeTexts(cells, picked, row, UNNAMED_STEPS[kind]);
    return row;
  }

  /** With `--step-columns`: the run's record, then a call for each column that has a value. */
  private writeRun(cells: Cells, line: number): number {
    const { chunk, values, stepColumns } = this;
    const latenciesMs = stepColumns.map(({ column }) =>
      cells.has(column.cell) ? values.latency(cells, column, Number.NaN) : Number.NaN,
    );
    const isTimed = latenciesMs.some((ms) => ms >= 0);
    const status = this.statusOf(cells, isTimed);
    if (!isTimed && (status < Status.Error || stepColumns.length === 0)) return NO_ROW;
    const record = this.writeCall(cells, line, Kind.Run);
    // Without a total its instant only dates the run, which is not to be taken for one that never ended.
    if (Number.isNaN(chunk.latencyMs[record])) chunk.clock[record] = Clock.Lone;
    for (const [i, latencyMs] of latenciesMs.entries()) {
      if (Number.isNaN(latencyMs) || (latencyMs === 0 && isFailure(status))) continue;
      const row = chunk.addRow(line, Kind.Tool, Status.Unstated, 0);
      chunk.latencyMs[row] = latencyMs;
      this.writeTexts(cells, this.picker.picked, row, stepColumns[i].name);
    }
    return record;
  }

  private kindOf(cells: Cells, picked: Int32Array): number {
    const kinds = this.columns.kind;
    for (let i = 0; i < kinds.length; i++) {
      const kind = cells.has(kinds[i].cell) ? this.values.kinds.read(cells, kinds[i].cell) : UNKNOWN_WORD;
      // Only a trace has spans that are not calls.
      if (kind !== UNKNOWN_WORD && (kind !== Kind.Other || this.dialect?.rows)) return kind;
    }
    const isModel =
      (picked[Slot.Model] !== Cell.None || picked[Slot.Ttft] !== Cell.None) && picked[Slot.Tool] === Cell.None;
    return isModel ? Kind.Model : Kind.Tool;
  }

  private statusOf(cells: Cells, mustBeKnown: boolean): number {
    const { statuses } = this;
    let worst: number = Status.Unstated;
    for (let i = 0; i < statuses.length; i++) {
      const { column, words } = statuses[i];
      const status = words.read(cells, column.cell);
      if (status === UNKNOWN_WORD && mustBeKnown) throw unknownStatus(column.name, cells.text(column.cell).trim());
      if (status > worst) worst = status;
    }
    return worst;
  }

  /** Without a latency a row still counts if it is a run's record, half of a span, or a call that failed. */
  private countsUntimed(cells: Cells, picked: Int32Array, kind: number): boolean {
    const has = (...slots: Slot[]): boolean => slots.some((slot) => picked[slot] !== Cell.None);
    if (kind === Kind.Run || (has(Slot.Span) && has(Slot.Start, Slot.End))) return true;
    if (this.statusOf(cells, false) < Status.Error) return false;
    if (this.columns.latency.length + this.columns.end.length > 0 || has(Slot.Step, Slot.Model, Slot.Provider))
      return true;
    return has(Slot.Run) && !this.keys.some((key) => /^(level|event|msg|message)$/i.test(key));
  }

  private writeTexts(cells: Cells, picked: Int32Array, row: number, otherwiseStep: Name): void {
    const { ids } = this;
    const { view, from, to } = cells;
    const { texts } = this.chunk;
    for (let i = 0; i < ids.length; i++) {
      const { into, slot } = ids[i];
      const cell = picked[slot];
      if (cell !== Cell.None) into.set(row, into.pool.internRepeated(view, from[cell], to[cell]));
    }
    const model = picked[Slot.Model];
    const provider = picked[Slot.Provider] !== Cell.None ? picked[Slot.Provider] : model;
    if (provider !== Cell.None) texts.provider.write(row, view, from[provider], to[provider]);
    const step = picked[Slot.Step] !== Cell.None ? picked[Slot.Step] : model !== Cell.None ? model : provider;
    if (step === Cell.None || this.options.stepColumns)
      texts.step.write(row, otherwiseStep.view, 0, otherwiseStep.length);
    else texts.step.write(row, view, from[step], to[step]);
    // Not `has`: NA and None are good names for a group.
    const { group } = this.columns;
    if (group.length > 0 && cells.trim(group[0].cell))
      texts.group.write(row, view, from[group[0].cell], to[group[0].cell]);
  }

  private describe(cells: Cells, row: number): void {
    const { tally } = this.chunk;
    describeColumns(this, cells, tally, { ...this.options, dialect: this.dialect, isUsed: row !== NO_ROW });
    if (row !== NO_ROW || this.columns.latency.length === 0) this.describedIn = tally;
  }
}

interface Name {
  view: DataView;
  length: number;
}

function nameOf(text: string): Name {
  return { view: viewOf(Buffer.from(text + ' '.repeat(PADDING))), length: Buffer.byteLength(text) };
}

function unknownStatus(column: string, word: string): InputError {
  const pair = `${word.length <= 60 ? word : 'WORD'}=ok`;
  const fix = `Say what it means, like --status ${pair} (or miss, error, timeout, cancelled).`;
  return new InputError(`${column} ${quote(word)} is not a status that is known`, fix);
}
