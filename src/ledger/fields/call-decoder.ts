import { Clock, isFailure, Kind, Mark, Status } from '../../core/call-table.js';
import { EARLIEST_DATE_MS, HOUR_MS, MINUTE_MS, roundMs, WIDEST_ZONE_MS, ZONE_STEP_MS } from '../../core/duration.js';
import { formatMs, shellWord } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { ReadingOptions } from '../../core/reading.js';
import { LIMITS } from '../limits.js';
import type { Row } from '../scan/row.js';
import { isShowable, shownValue } from '../table/free-text.js';
import type { Binding } from './binding.js';
import type { ColumnChoice } from './choices.js';
import { badDuration, ValueReader } from './value-reader.js';
import { isCutToSeconds } from './values/instants.js';
import { kindReader } from './values/kinds.js';
import { STATUS_BITS, STATUS_MASK } from './values/statuses.js';
import { UNKNOWN_WORD } from './values/words.js';

/** In place of a kind: work it out and skip the row if it is no call, or work it out and keep the row. */
export enum Infer {
  OrSkip = -1,
  AndKeep = -2,
}

/** An abort this near to the timeout is the timeout. */
const TIMEOUT_SLACK = 0.98;

const DOUBTFUL_BLANK = Mark.Blank | Mark.NameOnly;

/** What one row says of its call. An unknown number is NaN, as in the call table. */
export class DecodedCall {
  kind: number = Kind.Tool;
  status: number = Status.Unstated;
  marks = 0;
  clock = 0;
  latencyMs = Number.NaN;
  startMs = Number.NaN;
  endMs = Number.NaN;
  ttftMs = Number.NaN;
  timeoutMs = Number.NaN;
  costUsd = Number.NaN;
}

/** Works out a row's kind, status, times and price. What its fields, units and statuses mean is decided here and only here. */
export class CallDecoder {
  private readonly values: ValueReader;
  private readonly kinds = kindReader();
  private readonly call = new DecodedCall();

  constructor(options: ReadingOptions) {
    this.values = new ValueReader(options);
  }

  /** The call, which holds until the next row; null if the row is another kind of event. Throws if it cannot be read. */
  decode(row: Row, binding: Binding, kind: Kind | Infer): DecodedCall | null {
    const { call, values } = this;
    const { choices } = binding;
    const latency = choices.latency?.pick(row) ?? null;
    const start = choices.start?.pick(row) ?? null;
    const end = choices.end?.pick(row) ?? null;
    const ttft = choices.ttft?.pick(row) ?? null;
    const isTimed = latency !== null || (start !== null && end !== null);

    call.kind = kind >= 0 ? kind : this.kindOf(row, binding, start !== null, ttft !== null);
    this.readStatus(row, binding, isTimed || binding.stepColumns.length > 0);
    if (!isTimed && binding.stepColumns.length === 0) {
      if (end === null && isOpen(row, binding, call)) call.marks |= this.marksOfOpen(row, binding);
      else if (kind === Infer.OrSkip && !countsUntimed(row, binding, call)) return null;
    }
    this.readTimes(row, binding, latency, start, end);

    const firstToken = ttft === null ? choices.firstToken?.pick(row) : null;
    call.ttftMs = ttft ? values.duration(row, ttft) : Number.NaN;
    if (firstToken) call.ttftMs = roundMs(values.instant(row, firstToken) - call.startMs);
    const timeout = choices.timeout?.pick(row);
    call.timeoutMs = timeout ? values.limit(row, timeout) : Number.NaN;
    const cost = choices.cost?.pick(row);
    call.costUsd = cost ? values.usd(row, cost) : Number.NaN;
    // Nothing gives a token in no time, unless it is a cache: 0 is what a logger writes when it saw none.
    if (call.ttftMs === 0 && !(call.marks & Mark.CacheHit)) call.ttftMs = Number.NaN;
    if (call.status >= Status.Error) settleFailure(call);
    return call;
  }

  /** The marks of the row that was just found to be no call, if it may be one that was not timed; else 0. */
  marksOfBlank(row: Row, binding: Binding): number {
    if (this.call.kind > Kind.Queue || wasNotMade(row, binding, this.call)) return 0;
    const { latency, end, step, model, provider } = binding.choices;
    const hasColumn = Boolean(latency ?? end);
    const isNamed = binding.has(row, 'step', 'model', 'provider');
    if (binding.isEventLog) return hasColumn && isNamed ? DOUBTFUL_BLANK : 0;
    if (!isNamed && (step ?? model ?? provider)) return 0;
    if (hasColumn) return Mark.Blank;
    return isNamed || binding.has(row, 'start') || this.call.marks & Mark.Running ? DOUBTFUL_BLANK : 0;
  }

  /** With `--step-columns`, the latency in each of those columns; NaN where it has none. */
  stepLatencies(row: Row, { stepColumns }: Binding): number[] {
    return stepColumns.map((column) => (column.pick(row) ? this.values.latency(row, column, Number.NaN) : Number.NaN));
  }

  private marksOfOpen(row: Row, binding: Binding): number {
    const { kind } = binding.choices;
    const stated = kind ? this.kinds.read(row, kind.cell) : UNKNOWN_WORD;
    const isCall =
      (stated !== UNKNOWN_WORD && stated !== Kind.Other) || binding.has(row, 'span', 'tool', 'model', 'provider');
    return isCall || this.call.marks & Mark.Running ? Mark.Running : Mark.Running | Mark.NameOnly;
  }

  private kindOf(row: Row, binding: Binding, hasStart: boolean, hasTtft: boolean): number {
    const { kind: first, model, tool, span } = binding.choices;
    for (let choice = first; choice !== null; choice = choice.next) {
      const stated = this.kinds.read(row, choice.cell);
      if (stated === UNKNOWN_WORD) continue;
      // Only a trace has spans that are not calls.
      if (stated === Kind.Other && !binding.dialect?.rows && !span?.hasValue(row)) continue;
      // An agent row that can neither hold nor overlap others is simply a step of the run.
      if (stated === Kind.Agent && !hasStart && !span?.hasValue(row)) break;
      return stated;
    }
    const isModel = (hasTtft || model?.hasValue(row)) && !tool?.hasValue(row);
    return isModel ? Kind.Model : Kind.Tool;
  }

  /** Takes the worst status that any column gives, and the marks of them all. Only a call must have words that are known. */
  private readStatus(row: Row, { statuses }: Binding, isCall: boolean): void {
    let worst: number = Status.Unstated;
    let marks = 0;
    for (let i = 0; i < statuses.length; i++) {
      const { column, words } = statuses[i];
      const meaning = words.read(row, column.cell);
      if (meaning !== UNKNOWN_WORD) {
        worst = Math.max(worst, meaning & STATUS_MASK);
        marks |= meaning >> STATUS_BITS;
      } else if (isCall) throw unknownStatus(column.name, row.text(column.cell).trim());
    }
    this.call.status = marks & Mark.Interrupted ? Status.Ok : worst;
    this.call.marks = marks;
  }

  /** `startMs` takes the start, else the end, else a lone timestamp, and `clock` says which. */
  private readTimes(
    row: Row,
    { choices, loneClock }: Binding,
    latency: ColumnChoice | null,
    start: ColumnChoice | null,
    end: ColumnChoice | null,
  ): void {
    const { call, values } = this;
    const stamp = start ?? end ?? choices.timestamp?.pick(row) ?? null;
    const isLone = stamp !== start && stamp !== end;
    call.clock = 0;
    if (isLone) call.clock = loneClock;
    else if (stamp !== start) call.clock = Clock.End;
    call.startMs = stamp === null ? Number.NaN : values.instant(row, stamp);
    if (stamp !== null && row.isZoneless(stamp.cell)) call.clock |= Clock.Zoneless;

    const betweenMs = start !== null && end !== null ? this.readEnd(row, end) : Number.NaN;
    call.latencyMs = latency === null ? betweenMs : values.latency(row, latency, betweenMs);
    // The end is kept only where the start and the latency do not give it.
    const addsEnd = betweenMs !== call.latencyMs && betweenMs > call.latencyMs - 1;
    if (!addsEnd) call.endMs = Number.NaN;

    // An instant that was cut to its second cannot show overlap. A start and an end still place a call that is longer than one.
    if (stamp === null || Math.floor(call.startMs / 1000) * 1000 !== call.startMs) return;
    const isPlaced = betweenMs >= 0 && call.latencyMs >= 1000;
    const isCut = isLone
      ? call.startMs >= EARLIEST_DATE_MS
      : !isPlaced && isCutToSeconds(row.text(stamp.cell), call.startMs);
    if (isCut) call.clock |= Clock.Coarse;
  }

  /** Gives the time from the start to the end. */
  private readEnd(row: Row, end: ColumnChoice): number {
    const { call } = this;
    call.endMs = this.values.instant(row, end);
    if (row.isZoneless(end.cell) !== ((call.clock & Clock.Zoneless) !== 0)) alignZones(call);
    const ms = roundMs(call.endMs - call.startMs);
    if (ms < 0 || ms > LIMITS.durationMs) throw badDuration(`end − start, ${formatMs(ms)},`, ms);
    return ms;
  }
}

/** Where only one of a start and an end names its zone, a gap of just over an offset between zones is that offset. */
function alignZones(call: DecodedCall): void {
  const apartMs = call.endMs - call.startMs;
  const offsetMs = Math.floor(apartMs / ZONE_STEP_MS) * ZONE_STEP_MS;
  const isOffset = Math.abs(offsetMs) >= HOUR_MS && Math.abs(offsetMs) <= WIDEST_ZONE_MS;
  if (!isOffset || apartMs - offsetMs > 5 * MINUTE_MS) return;
  if (call.clock & Clock.Zoneless) call.startMs += offsetMs;
  else call.endMs -= offsetMs;
  call.clock &= ~Clock.Zoneless;
}

/** Loggers write 0 or nothing for the times of a call that failed. A timeout is known to have taken its limit. */
function settleFailure(call: DecodedCall): void {
  if (call.status === Status.Cancelled && call.latencyMs >= TIMEOUT_SLACK * call.timeoutMs)
    call.status = Status.Timeout;
  if (isFailure(call.status) && !(call.latencyMs > 0))
    call.latencyMs = call.status === Status.Timeout ? call.timeoutMs : Number.NaN;
}

/** Whether a row with no latency and no end is a call that started and did not end, rather than another event. */
function isOpen(row: Row, binding: Binding, call: DecodedCall): boolean {
  const { status, marks } = call;
  if (status !== Status.Unstated || wasNotMade(row, binding, call)) return false;
  const hasStart = binding.has(row, 'start');
  if (hasStart && binding.has(row, 'span')) return true;
  if (!binding.has(row, 'step', 'model', 'provider')) return false;
  return (hasStart && !binding.isEventLog) || ((marks & Mark.Running) !== 0 && binding.has(row, 'run'));
}

/** A call that was skipped, or that a cache answered, has good reason to have no latency. */
function wasNotMade(row: Row, { statuses }: Binding, { marks }: DecodedCall): boolean {
  const saysSkipped = (cell: number): boolean => row.has(cell) && /^\s*(skip|disabled|bypass)/i.test(row.text(cell));
  return (marks & Mark.CacheHit) !== 0 || statuses.some(({ column }) => saysSkipped(column.cell));
}

/** Without a latency a row still counts if it is a run's record, half of a span, or a call that failed. */
function countsUntimed(row: Row, binding: Binding, { kind, status }: DecodedCall): boolean {
  if (kind === Kind.Run || (binding.has(row, 'start', 'end') && binding.has(row, 'span'))) return true;
  if (status < Status.Error) return false;
  if (binding.choices.latency || binding.choices.end || binding.has(row, 'step', 'model', 'provider')) return true;
  return binding.has(row, 'run') && !binding.isEventLog;
}

function unknownStatus(column: string, word: string): InputError {
  const fix = isShowable(word)
    ? `Say what it means, like --status ${shellWord(`${word}=ok`)} (or miss, error, timeout, cancelled).`
    : `If such text tells of a failure, add --field ${shellWord(`error=${column}`)}.`;
  return new InputError(`${shownValue(column, word)} is not a known status`, fix);
}
