import { Clock, isFailure, Kind, Mark, Status } from '../../core/call-table.js';
import { EARLIEST_DATE_MS, roundMs } from '../../core/duration.js';
import { formatMs } from '../../core/format.js';
import { LIMITS } from '../limits.js';
import { cells } from '../scan/cells.js';
import type { Chunk } from '../table/chunk.js';
import { skip } from '../table/tally.js';
import type { Binding } from './binding.js';
import { type Choice, hasValue, pickAmount } from './choices.js';
import { countOf, writeCounts } from './counts.js';
import type { Column, ColumnOptions } from './field-names.js';
import { badDuration, type ValueReader } from './value-reader.js';
import { isCutToSeconds } from './values/instants.js';
import { STATUS_BITS, STATUS_MASK } from './values/statuses.js';
import { UNKNOWN_WORD } from './values/words.js';

/** In place of a kind: work it out and skip the row if it is no call, or work it out and keep the row. */
export enum Infer {
  OrSkip = -1,
  AndKeep = -2,
}

/** An abort this near to the timeout is the timeout. */
const TIMEOUT_SLACK = 0.98;

/** Only a general log has these. */
const EVENT_KEY = /^(level|event|msg|message)$/i;

/** Writes the row that `cells` holds into a chunk, all but its names. What its fields, units and statuses mean is decided here and only here. */
export class CallWriter {
  constructor(
    private readonly options: ColumnOptions,
    private readonly values: ValueReader,
    private readonly chunk: Chunk,
  ) {}

  /** A row that cannot be read throws before anything of it is written. */
  write(binding: Binding, line: number, givenKind: Kind | Infer): void {
    const { chunk, values } = this;
    const { numbers, tally } = chunk;
    // Testing for null here keeps V8 from inlining `pickAmount` for columns that the ledger lacks.
    const latency = binding.latency === null ? null : pickAmount(binding.latency);
    const start = binding.start === null ? null : pickAmount(binding.start);
    const end = binding.end === null ? null : pickAmount(binding.end);
    const ttft = binding.ttft === null ? null : pickAmount(binding.ttft);
    const stepsMs = this.options.stepColumns !== undefined ? this.stepLatencies(binding) : null;
    const kind = stepsMs !== null ? Kind.Run : givenKind >= 0 ? givenKind : this.kindOf(binding, start, ttft);
    const isTimed = stepsMs !== null ? stepsMs.some(isMeasured) : latency !== null || (start !== null && end !== null);
    const told = statusOf(binding, isTimed);
    let status = told & STATUS_MASK;
    let marks = told >> STATUS_BITS;
    if (!isTimed && stepsMs === null && status === Status.Unstated && isOpenCall(binding, start, end, marks))
      marks |= Mark.Running;
    else if (
      !isTimed &&
      (stepsMs !== null
        ? status < Status.Error || stepsMs.length === 0
        : givenKind === Infer.OrSkip && !countsUntimed(binding, start ?? end, kind, status))
    ) {
      this.skipUntimed(binding);
      return;
    }

    const lone =
      start === null && end === null ? (binding.timestamp === null ? null : pickAmount(binding.timestamp)) : null;
    const stamp = start ?? end ?? lone;
    const stampMs = stamp === null ? Number.NaN : this.instantOf(stamp);
    let clock = lone !== null ? binding.loneClock : start === null && end !== null ? Clock.End : 0;
    const endMs = start !== null && end !== null ? this.instantOf(end) : Number.NaN;
    const betweenMs = roundMs(endMs - stampMs);
    if (betweenMs < 0 || betweenMs > LIMITS.durationMs)
      throw badDuration(`end − start, ${formatMs(betweenMs)},`, betweenMs);

    let latencyMs = latency === null ? betweenMs : plainMs(latency) || values.latency(latency, betweenMs);
    if (Math.floor(stampMs / 1000) * 1000 === stampMs && stamp && isCoarse(stamp, lone, stampMs, betweenMs, latencyMs))
      clock |= Clock.Coarse;
    let ttftMs = Number.NaN;
    if (ttft !== null) ttftMs = plainMs(ttft) || values.firstToken(ttft);
    else if (binding.firstToken !== null) ttftMs = this.firstTokenMs(binding.firstToken, stampMs);
    const timeout = binding.timeout === null ? null : pickAmount(binding.timeout);
    const timeoutMs = timeout === null ? Number.NaN : plainMs(timeout) || values.limit(timeout);
    const cost = binding.cost === null ? null : pickAmount(binding.cost);
    const costUsd = cost === null ? Number.NaN : cost.plain >= 0 ? cost.plain : values.usd(cost);
    if (status >= Status.Error) {
      if (status === Status.Cancelled && latencyMs >= TIMEOUT_SLACK * timeoutMs) status = Status.Timeout;
      if (isFailure(status) && !(latencyMs > 0)) latencyMs = status === Status.Timeout ? timeoutMs : Number.NaN;
      if (ttftMs === 0) ttftMs = Number.NaN;
    }
    // Without a total, a wide row's instant only dates its run, which is not to be taken for one that never ended.
    if (stepsMs !== null && Number.isNaN(latencyMs)) clock = Clock.Lone;

    const row = chunk.addRow(line, kind, status, clock, latencyMs);
    if (!Number.isNaN(stampMs)) numbers.startMs.set(row, stampMs);
    if (betweenMs !== latencyMs && betweenMs > latencyMs - 1) numbers.endMs.set(row, endMs);
    if (ttftMs >= 0) numbers.ttftMs.set(row, ttftMs);
    if (timeoutMs >= 0) numbers.timeoutMs.set(row, timeoutMs);
    if (costUsd >= 0) numbers.costUsd.set(row, costUsd);
    if (marks !== 0) chunk.mark(row, marks);
    if (binding.counts.length > 0) writeCounts(binding.counts, row);
    // An attempt inside a row is no row of the file, and is not accounted for.
    if (kind !== Kind.Attempt) tally.used++;
    else tally.isTimed = true;
    if (stepsMs !== null) this.writeSteps(binding, line, stepsMs, status);
  }

  /** The rows that a logger says it lost count as rows that cannot be read. */
  private skipUntimed({ droppedRows, columns }: Binding): void {
    const { tally } = this.chunk;
    const isLoggers = droppedRows !== null && !columns.step.some(({ cell }) => cells.has(cell));
    const lost = isLoggers ? countOf(droppedRows) : 0;
    if (lost > 0) skip(tally, 'invalid', lost);
    else skip(tally, 'no-latency');
  }

  private instantOf(choice: Choice): number {
    return choice.plain >= 0 ? choice.plain : this.values.instant(choice);
  }

  private firstTokenMs(first: Choice, stampMs: number): number {
    const choice = pickAmount(first);
    return choice === null ? Number.NaN : roundMs(this.instantOf(choice) - stampMs);
  }

  private kindOf(binding: Binding, start: Choice | null, ttft: Choice | null): number {
    const kind = binding.kind === null ? UNKNOWN_WORD : this.statedKind(binding);
    // An agent row that can neither hold nor overlap others is simply a step of the run.
    if (kind >= 0 && (kind !== Kind.Agent || start !== null || hasValue(binding.span))) return kind;
    return (ttft !== null || (binding.model !== null && hasValue(binding.model))) && !hasValue(binding.tool)
      ? Kind.Model
      : Kind.Tool;
  }

  private statedKind({ kind: first, dialect, span }: Binding): number {
    for (let choice = first; choice !== null; choice = choice.next) {
      const kind = this.values.kinds.read(choice.cell);
      // Only a trace has spans that are not calls.
      if (kind >= 0 && (kind !== Kind.Other || dialect?.rows || hasValue(span))) return kind;
    }
    return UNKNOWN_WORD;
  }

  /** With `--step-columns` a row is a run's record, and a call for each of those columns that has a value. */
  private stepLatencies({ stepColumns }: Binding): number[] {
    return stepColumns.map((column) => (cells.has(column.cell) ? this.values.latency(column, Number.NaN) : Number.NaN));
  }

  private writeSteps(binding: Binding, line: number, latenciesMs: number[], runStatus: number): void {
    for (const [index, latencyMs] of latenciesMs.entries()) {
      if (Number.isNaN(latencyMs) || (latencyMs === 0 && isFailure(runStatus))) continue;
      const row = this.chunk.addRow(line, Kind.Tool, Status.Unstated, 0, latencyMs);
      const { step } = this.chunk.texts;
      step.codes[row] = step.pool.internKnown(binding.stepColumns[index].name);
    }
  }
}

const isMeasured = (ms: number): boolean => ms >= 0;

/** The milliseconds of a plain number with a unit; else 0, which like a true 0 gets a closer look. */
function plainMs({ plain, plainUnitMs }: Choice): number {
  const ms = plain * plainUnitMs;
  return ms <= LIMITS.durationMs ? roundMs(ms) : 0;
}

/** The worst status that any column gives, with the marks of them all. */
function statusOf({ statuses }: Binding, isCall: boolean): number {
  let worst: number = Status.Unstated;
  let all = 0;
  for (let i = 0; i < statuses.length; i++) {
    const meaning = statuses[i].read(isCall);
    worst = Math.max(worst, meaning & STATUS_MASK);
    all |= meaning;
  }
  return (all & ~STATUS_MASK) | worst;
}

/** Whether a row without a latency or a status is a call that started and did not end, rather than another event. */
function isOpenCall(binding: Binding, start: Choice | null, end: Choice | null, marks: number): boolean {
  const { columns, keys } = binding;
  const has = (some: Column[]): boolean => some.some(({ cell }) => cells.has(cell));
  if (end !== null) return false;
  if (start !== null && has(columns.span)) return true;
  if (!has(columns.step) && !has(columns.model) && !has(columns.provider)) return false;
  if (marks & Mark.Running) return has(columns.run);
  return start !== null && !keys.some((key) => EVENT_KEY.test(key));
}

/** Whether an instant on a whole second was cut to it, so that it cannot show overlap. A run is coarse only if all its calls are. */
function isCoarse(stamp: Choice, lone: Choice | null, stampMs: number, betweenMs: number, latencyMs: number): boolean {
  if (stamp === lone) return stampMs >= EARLIEST_DATE_MS;
  // A start and an end in whole seconds still place a call that is longer than one.
  return (Number.isNaN(betweenMs) || latencyMs < 1000) && isCutToSeconds(stamp.cell, stampMs);
}

/** Without a latency a row still counts if it is a run's record, half of a span, or a call that failed. */
function countsUntimed(binding: Binding, stamp: Choice | null, kind: number, status: number): boolean {
  const { columns, keys } = binding;
  const has = (role: 'step' | 'model' | 'provider' | 'run'): boolean =>
    columns[role].some(({ cell }) => cells.has(cell));
  if (kind === Kind.Run || (stamp !== null && hasValue(binding.span))) return true;
  if (status < Status.Error) return false;
  if (columns.latency.length + columns.end.length > 0 || has('step') || has('model') || has('provider')) return true;
  return has('run') && !keys.some((key) => EVENT_KEY.test(key));
}
