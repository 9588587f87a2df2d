import { EARLIEST_DATE_MS, roundMs } from '../core/duration.js';
import { formatMs } from '../core/format.js';
import { Clock, isFailure, KIND_NAMES, Kind, Status } from '../core/tables.js';
import { BATCH_ROWS, Batch, type Picks, UNKNOWN_STATUS } from './batch.js';
import { type Binding, ID_ROLES } from './binding.js';
import type { Chunk, CodeColumn } from './chunk.js';
import { describeColumns } from './describe.js';
import type { ColumnOptions } from './field-names.js';
import { LIMITS } from './limits.js';
import { addTally, skip } from './tally.js';
import { badDuration, type Cell, type ValueReader } from './value-reader.js';
import { isCutToSeconds } from './values/instants.js';
import { plainNumbers } from './values/numbers.js';

/** In place of a kind: work it out and skip the row if it is no call, or work it out and keep the row. */
export enum Infer {
  OrSkip = -1,
  AndKeep = -2,
}

/** An abort this near to the timeout is the timeout. */
const TIMEOUT_SLACK = 0.98;

/** Writes a batch of rows into the chunk. What fields, units and statuses mean for a row is decided here and only here. */
export class BatchWriter {
  readonly batch: Batch = new Batch();
  /** Told of a row that cannot be read. Unless it throws, the rest is written. */
  onError: (error: unknown, row: number) => void = (error) => {
    throw error;
  };
  /** For each chunk row that the batch has added, the batch's row that it came from. */
  private readonly source: Int32Array;
  private firstRow = 0;
  private nextRow = 0;

  constructor(
    private readonly options: ColumnOptions,
    private readonly values: ValueReader,
    private readonly chunk: Chunk,
  ) {
    this.source = new Int32Array(BATCH_ROWS * (1 + (options.stepColumns?.length ?? 0)));
  }

  add(binding: Binding, line: number): void {
    if (this.batch.add(binding, line)) this.flush();
  }

  /** Writes the rows. An attempt inside a row is no row of the file, and is not accounted for. */
  flush(givenKind: Kind | Infer = Infer.OrSkip): void {
    const { batch, chunk } = this;
    if (batch.count === 0) return;
    try {
      batch.pick(this.values);
      this.decodePlainValues();
      this.makeRoom();
      this.firstRow = chunk.count;
      for (this.nextRow = 0; this.nextRow < batch.count; this.nextRow++) {
        try {
          this.writeRows(this.options.stepColumns ? Kind.Run : givenKind);
        } catch (error) {
          this.onError(error, this.nextRow);
        }
      }
      this.writeNames();
      this.describe();
    } finally {
      batch.clear();
    }
  }

  private makeRoom(): void {
    const { start, end, timestamp, ttft, firstToken, timeout, cost } = this.batch.picks;
    const { numbers } = this.chunk;
    this.chunk.makeRoom(this.source.length);
    if (start.isUsed || end.isUsed || timestamp.isUsed) numbers.startMs.fit();
    if (ttft.isUsed || firstToken.isUsed) numbers.ttftMs.fit();
    if (timeout.isUsed) numbers.timeoutMs.fit();
    if (cost.isUsed) numbers.costUsd.fit();
  }

  private decodePlainValues(): void {
    const { cells, picks, count } = this.batch;
    for (const { isUsed, cell, plain } of [picks.latency, picks.ttft, picks.timeout, picks.cost]) {
      if (isUsed) plainNumbers(cells, cell, count, plain);
    }
    for (const instants of [picks.start, picks.end, picks.timestamp, picks.firstToken]) {
      if (instants.isUsed) this.values.instants.readPlain(cells, instants, count);
    }
  }

  /** Writes from `nextRow` to the end. A row that cannot be read throws before it has left any trace. */
  private writeRows(givenKind: Kind | Infer): void {
    const { batch, chunk, values, source, firstRow } = this;
    const { latency, start, end, timestamp, ttft, firstToken, timeout, cost } = batch.picks;
    const { numbers, tally } = chunk;
    const [starts, ttfts, timeouts, costs] = [
      numbers.startMs.values,
      numbers.ttftMs.values,
      numbers.timeoutMs.values,
      numbers.costUsd.values,
    ];
    const isWide = this.options.stepColumns !== undefined;
    for (let i = this.nextRow; i < batch.count; i++) {
      this.nextRow = i;
      const kind = givenKind >= 0 ? givenKind : this.kindOf(i);
      const hasLatency = latency.cell[i] >= 0;
      const hasStart = start.cell[i] >= 0;
      const hasEnd = end.cell[i] >= 0;
      const stepsMs = isWide ? this.stepLatencies(i) : null;
      const isTimed = stepsMs ? stepsMs.some((ms) => ms >= 0) : hasLatency || (hasStart && hasEnd);
      let status = batch.status[i] === UNKNOWN_STATUS ? values.checkStatus(batch, i, isTimed) : batch.status[i];
      if (
        !isTimed &&
        (stepsMs
          ? status < Status.Error || stepsMs.length === 0
          : givenKind === Infer.OrSkip && !this.countsUntimed(i, kind, status))
      ) {
        skip(tally, 'no-latency');
        continue;
      }

      const stamp = hasStart ? start : hasEnd ? end : timestamp;
      const stampMs =
        stamp.cell[i] < 0 ? Number.NaN : stamp.plain[i] >= 0 ? stamp.plain[i] : values.instant(this.cellOf(stamp, i));
      let clock = hasStart ? 0 : hasEnd ? Clock.End : stamp.cell[i] >= 0 ? batch.binding[i].loneClock : 0;
      let endMs = Number.NaN;
      if (hasStart && hasEnd) endMs = end.plain[i] >= 0 ? end.plain[i] : values.instant(this.cellOf(end, i));
      const betweenMs = roundMs(endMs - stampMs);
      if (betweenMs < 0 || betweenMs > LIMITS.durationMs)
        throw badDuration(`end − start, ${formatMs(betweenMs)},`, betweenMs);

      let latencyMs = hasLatency ? plainMs(latency, i) : betweenMs;
      if (hasLatency && !(latencyMs > 0)) latencyMs = values.latency(this.cellOf(latency, i), betweenMs);
      if (Math.floor(stampMs / 1000) * 1000 === stampMs && this.isCoarse(i, stamp, stampMs, betweenMs, latencyMs))
        clock |= Clock.Coarse;
      let ttftMs = Number.NaN;
      if (ttft.cell[i] >= 0) ttftMs = plainMs(ttft, i) || values.firstToken(this.cellOf(ttft, i));
      else if (firstToken.cell[i] >= 0)
        ttftMs = roundMs((firstToken.plain[i] || values.instant(this.cellOf(firstToken, i))) - stampMs);
      const timeoutMs = timeout.cell[i] < 0 ? Number.NaN : plainMs(timeout, i) || values.limit(this.cellOf(timeout, i));
      const costUsd =
        cost.cell[i] < 0 ? Number.NaN : cost.plain[i] >= 0 ? cost.plain[i] : values.usd(this.cellOf(cost, i));
      if (status >= Status.Error) {
        if (status === Status.Cancelled && latencyMs >= TIMEOUT_SLACK * timeoutMs) status = Status.Timeout;
        if (isFailure(status) && !(latencyMs > 0)) latencyMs = status === Status.Timeout ? timeoutMs : Number.NaN;
        if (ttftMs === 0) ttftMs = Number.NaN;
      }
      // Without a total, a wide row's instant only dates its run, which is not to be taken for one that never ended.
      if (isWide && Number.isNaN(latencyMs)) clock = Clock.Lone;

      const row = chunk.addRow(batch.line[i], kind, status, clock, latencyMs);
      source[row - firstRow] = i;
      if (!Number.isNaN(stampMs)) starts[row] = stampMs;
      if (betweenMs !== latencyMs && betweenMs > latencyMs - 1) numbers.endMs.fit()[row] = endMs;
      if (ttftMs >= 0) ttfts[row] = ttftMs;
      if (timeoutMs >= 0) timeouts[row] = timeoutMs;
      if (costUsd >= 0) costs[row] = costUsd;
      if (kind !== Kind.Attempt) tally.used++;
      if (stepsMs) this.writeSteps(i, stepsMs, status);
    }
  }

  private cellOf(picks: Picks, i: number): Cell {
    const { cells, binding, base } = this.batch;
    return { cells, cell: picks.cell[i], column: binding[i].byCell[picks.cell[i] - base[i]] };
  }

  /** Whether an instant on a whole second was cut to it, so that it cannot show overlap. A run is coarse only if all its calls are. */
  private isCoarse(i: number, stamp: Picks, stampMs: number, betweenMs: number, latencyMs: number): boolean {
    if (stamp === this.batch.picks.timestamp) return stampMs >= EARLIEST_DATE_MS;
    // A start and an end in whole seconds still place a call that is longer than one.
    return (Number.isNaN(betweenMs) || latencyMs < 1000) && isCutToSeconds(this.batch.cells, stamp.cell[i], stampMs);
  }

  private kindOf(i: number): number {
    const { kind, picks } = this.batch;
    // An agent row that can neither hold nor overlap others is simply a step of the run.
    if (kind[i] >= 0 && (kind[i] !== Kind.Agent || picks.span.cell[i] >= 0 || picks.start.cell[i] >= 0)) return kind[i];
    return (picks.model.cell[i] >= 0 || picks.ttft.cell[i] >= 0) && picks.tool.cell[i] < 0 ? Kind.Model : Kind.Tool;
  }

  /** Without a latency a row still counts if it is a run's record, half of a span, or a call that failed. */
  private countsUntimed(i: number, kind: number, status: number): boolean {
    const { span, start, end, step, model, provider, run } = this.batch.picks;
    const { columns, keys } = this.batch.binding[i];
    const has = (...roles: Picks[]): boolean => roles.some(({ cell }) => cell[i] >= 0);
    if (kind === Kind.Run || (span.cell[i] >= 0 && has(start, end))) return true;
    if (status < Status.Error) return false;
    if (columns.latency.length + columns.end.length > 0 || has(step, model, provider)) return true;
    return has(run) && !keys.some((key) => /^(level|event|msg|message)$/i.test(key));
  }

  /** With `--step-columns` a row is a run's record, and a call for each of those columns that has a value. */
  private stepLatencies(i: number): number[] {
    const { cells, binding, base } = this.batch;
    return binding[i].stepColumns.map((column) => {
      const cell = base[i] + column.cell;
      return cells.has(cell) ? this.values.latency({ cells, cell, column }, Number.NaN) : Number.NaN;
    });
  }

  private writeSteps(i: number, latenciesMs: number[], runStatus: number): void {
    const { chunk, batch } = this;
    for (const [step, latencyMs] of latenciesMs.entries()) {
      if (Number.isNaN(latencyMs) || (latencyMs === 0 && isFailure(runStatus))) continue;
      const row = chunk.addRow(batch.line[i], Kind.Tool, Status.Unstated, 0, latencyMs);
      this.source[row - this.firstRow] = i;
      chunk.texts.step.fit()[row] = chunk.texts.step.pool.internKnown(batch.binding[i].stepColumns[step].name);
    }
  }

  private writeNames(): void {
    const { picks } = this.batch;
    const { texts, kind, count } = this.chunk;
    for (const role of ID_ROLES) this.intern(picks[role], texts[role], true);
    for (const role of [picks.provider, picks.model]) this.intern(role, texts.provider, false);
    this.intern(picks.group, texts.group, false);
    if (!this.options.stepColumns)
      for (const role of [picks.step, picks.model, picks.provider]) this.intern(role, texts.step, false);
    const steps = texts.step.fit();
    for (let row = this.firstRow; row < count; row++) {
      if (steps[row] === 0)
        steps[row] = texts.step.pool.internKnown(KIND_NAMES[kind[row] > Kind.Queue ? Kind.Tool : kind[row]]);
    }
  }

  /** Names the new rows that have no name in this column yet. Ids tend to repeat the row before; other names are few. */
  private intern({ isUsed, cell: picked }: Picks, into: CodeColumn, isId: boolean): void {
    if (!isUsed) return;
    const { source, firstRow } = this;
    const { view, from, to } = this.batch.cells;
    const { pool } = into;
    const { count } = this.chunk;
    const codes = into.fit();
    for (let row = firstRow; row < count; row++) {
      const cell = codes[row] === 0 ? picked[source[row - firstRow]] : -1;
      if (cell >= 0)
        codes[row] = isId
          ? pool.internRepeated(view, from[cell], to[cell])
          : pool.internCommon(view, from[cell], to[cell]);
    }
  }

  private describe(): void {
    const { batch, chunk } = this;
    for (const binding of batch.bindings) {
      if (binding.describedIn === chunk.tally) continue;
      const usedRow = this.source.subarray(0, chunk.count - this.firstRow).find((i) => batch.binding[i] === binding);
      if (usedRow === undefined) {
        binding.sighting ??= describeColumns(binding, null, this.options);
        addTally(chunk.tally, binding.sighting);
        continue;
      }
      binding.description ??= describeColumns(
        binding,
        (cell) => batch.cells.text(batch.base[usedRow] + cell).trim(),
        this.options,
      );
      addTally(chunk.tally, binding.description);
      binding.describedIn = chunk.tally;
    }
  }
}

/** The milliseconds of a plain number whose column names its unit; else 0 or NaN. */
function plainMs({ plain, unitMs }: Picks, i: number): number {
  const ms = plain[i] * unitMs[i];
  return ms <= LIMITS.durationMs ? roundMs(ms) : Number.NaN;
}
