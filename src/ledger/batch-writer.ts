import { EARLIEST_DATE_MS, roundMs } from '../core/duration.js';
import { formatMs } from '../core/format.js';
import { Clock, isFailure, Kind, Status } from '../core/tables.js';
import { batch, Infer } from './batch.js';
import { SLOTS } from './binding.js';
import { cells } from './cells.js';
import type { Chunk } from './chunk.js';
import { describeBatch } from './describe.js';
import type { ColumnOptions } from './field-names.js';
import { BATCH_ROWS, LIMITS } from './limits.js';
import { writeNames } from './name-writer.js';
import { pick, picks, UNKNOWN_STATUS } from './picks.js';
import { skip } from './tally.js';
import { badDuration, type Cell, ValueReader } from './value-reader.js';
import { isCutToSeconds } from './values/instants.js';

/** An abort this near to the timeout is the timeout. */
const TIMEOUT_SLACK = 0.98;

const { latency, start, end, timestamp, ttft, firstToken, timeout, cost, span, step, model, tool, provider, run } =
  SLOTS;

/** Told of a row of the batch that cannot be read. Unless it throws, the rest is written. */
export type OnRowError = (error: unknown, row: number) => void;

/** Writes the batch into a chunk. What fields, units and statuses mean for a row is decided here and only here. */
export class BatchWriter {
  private readonly values: ValueReader;
  /** For each chunk row that the batch has added, the batch's row that it came from. */
  private readonly sources: Int32Array;
  private firstRow = 0;
  private nextRow = 0;
  /** The attempts after a row that could not be read go with it. */
  private dropsAttempts = false;

  constructor(
    private readonly options: ColumnOptions,
    private readonly chunk: Chunk,
  ) {
    this.values = new ValueReader(options);
    this.sources = new Int32Array(BATCH_ROWS * (1 + (options.stepColumns?.length ?? 0)));
  }

  write(onError: OnRowError): void {
    const { chunk, options } = this;
    pick(this.values);
    this.makeRoom();
    this.firstRow = chunk.count;
    for (this.nextRow = 0; this.nextRow < batch.count; this.nextRow++) {
      try {
        this.writeRows();
      } catch (error) {
        onError(error, this.nextRow);
        this.dropsAttempts = true;
      }
    }
    const sources = this.sources.subarray(0, chunk.count - this.firstRow);
    writeNames(chunk, sources, options.stepColumns !== undefined);
    describeBatch(chunk.tally, sources, options);
  }

  private makeRoom(): void {
    const { used } = picks;
    const { numbers } = this.chunk;
    this.chunk.makeRoom(this.sources.length);
    if (used.has(start) || used.has(end) || used.has(timestamp)) numbers.startMs.fit();
    if (used.has(ttft) || used.has(firstToken)) numbers.ttftMs.fit();
    if (used.has(timeout)) numbers.timeoutMs.fit();
    if (used.has(cost)) numbers.costUsd.fit();
  }

  /** Writes from `nextRow` to the end. A row that cannot be read throws before it has left any trace. */
  private writeRows(): void {
    const { chunk, values, sources, firstRow } = this;
    const { cell: picked, plain } = picks;
    const { numbers, tally } = chunk;
    const starts = numbers.startMs.values;
    const ttfts = numbers.ttftMs.values;
    const timeouts = numbers.timeoutMs.values;
    const costs = numbers.costUsd.values;
    const isWide = this.options.stepColumns !== undefined;
    for (let i = this.nextRow; i < batch.count; i++) {
      this.nextRow = i;
      const givenKind = isWide ? Kind.Run : batch.givenKind[i];
      if (givenKind === Infer.AndKeep) this.dropsAttempts = false;
      else if (givenKind === Kind.Attempt && this.dropsAttempts) continue;
      const kind = givenKind >= 0 ? givenKind : kindOf(i);
      const hasLatency = picked[latency + i] >= 0;
      const hasStart = picked[start + i] >= 0;
      const hasEnd = picked[end + i] >= 0;
      const stepsMs = isWide ? this.stepLatencies(i) : null;
      const isTimed = stepsMs ? stepsMs.some(isMeasured) : hasLatency || (hasStart && hasEnd);
      let status = picks.status[i];
      if (status === UNKNOWN_STATUS) status = values.checkStatus(batch.binding[i], batch.base[i], isTimed);
      if (
        !isTimed &&
        (stepsMs
          ? status < Status.Error || stepsMs.length === 0
          : givenKind === Infer.OrSkip && !countsUntimed(i, kind, status))
      ) {
        skip(tally, 'no-latency');
        continue;
      }

      const stamp = hasStart ? start : hasEnd ? end : timestamp;
      const stampMs = picked[stamp + i] < 0 ? Number.NaN : this.instantOf(stamp, i);
      let clock = hasStart ? 0 : hasEnd ? Clock.End : picked[stamp + i] >= 0 ? batch.binding[i].loneClock : 0;
      const endMs = hasStart && hasEnd ? this.instantOf(end, i) : Number.NaN;
      const betweenMs = roundMs(endMs - stampMs);
      if (betweenMs < 0 || betweenMs > LIMITS.durationMs)
        throw badDuration(`end − start, ${formatMs(betweenMs)},`, betweenMs);

      let latencyMs = hasLatency ? plain[latency + i] : betweenMs;
      if (hasLatency && !(latencyMs > 0)) latencyMs = values.latency(cellOf(latency, i), betweenMs);
      if (Math.floor(stampMs / 1000) * 1000 === stampMs && isCoarse(i, stamp, stampMs, betweenMs, latencyMs))
        clock |= Clock.Coarse;
      let ttftMs = Number.NaN;
      if (picked[ttft + i] >= 0) ttftMs = plain[ttft + i] || values.firstToken(cellOf(ttft, i));
      else if (picked[firstToken + i] >= 0) ttftMs = roundMs(this.instantOf(firstToken, i) - stampMs);
      const timeoutMs = picked[timeout + i] < 0 ? Number.NaN : plain[timeout + i] || values.limit(cellOf(timeout, i));
      const costUsd =
        picked[cost + i] < 0 ? Number.NaN : plain[cost + i] >= 0 ? plain[cost + i] : values.usd(cellOf(cost, i));
      if (status >= Status.Error) {
        if (status === Status.Cancelled && latencyMs >= TIMEOUT_SLACK * timeoutMs) status = Status.Timeout;
        if (isFailure(status) && !(latencyMs > 0)) latencyMs = status === Status.Timeout ? timeoutMs : Number.NaN;
        if (ttftMs === 0) ttftMs = Number.NaN;
      }
      // Without a total, a wide row's instant only dates its run, which is not to be taken for one that never ended.
      if (isWide && Number.isNaN(latencyMs)) clock = Clock.Lone;

      const row = chunk.addRow(batch.line[i], kind, status, clock, latencyMs);
      sources[row - firstRow] = i;
      if (!Number.isNaN(stampMs)) starts[row] = stampMs;
      if (betweenMs !== latencyMs && betweenMs > latencyMs - 1) numbers.endMs.fit()[row] = endMs;
      if (ttftMs >= 0) ttfts[row] = ttftMs;
      if (timeoutMs >= 0) timeouts[row] = timeoutMs;
      if (costUsd >= 0) costs[row] = costUsd;
      // An attempt inside a row is no row of the file, and is not accounted for.
      if (kind !== Kind.Attempt) tally.used++;
      if (stepsMs) this.writeSteps(i, stepsMs, status);
    }
  }

  private instantOf(slot: number, i: number): number {
    const ms = picks.plain[slot + i];
    return ms >= 0 ? ms : this.values.instant(cellOf(slot, i));
  }

  /** With `--step-columns` a row is a run's record, and a call for each of those columns that has a value. */
  private stepLatencies(i: number): number[] {
    return batch.binding[i].stepColumns.map((column) => {
      const cell = batch.base[i] + column.cell;
      return cells.has(cell) ? this.values.latency({ cell, column }, Number.NaN) : Number.NaN;
    });
  }

  private writeSteps(i: number, latenciesMs: number[], runStatus: number): void {
    const { chunk } = this;
    for (const [index, latencyMs] of latenciesMs.entries()) {
      if (Number.isNaN(latencyMs) || (latencyMs === 0 && isFailure(runStatus))) continue;
      const row = chunk.addRow(batch.line[i], Kind.Tool, Status.Unstated, 0, latencyMs);
      this.sources[row - this.firstRow] = i;
      chunk.texts.step.fit()[row] = chunk.texts.step.pool.internKnown(batch.binding[i].stepColumns[index].name);
    }
  }
}

const isMeasured = (ms: number): boolean => ms >= 0;
const has = (slot: number, i: number): boolean => picks.cell[slot + i] >= 0;

function cellOf(slot: number, i: number): Cell {
  const cell = picks.cell[slot + i];
  return { cell, column: batch.binding[i].byCell[cell - batch.base[i]] };
}

/** Whether an instant on a whole second was cut to it, so that it cannot show overlap. A run is coarse only if all its calls are. */
function isCoarse(i: number, stamp: number, stampMs: number, betweenMs: number, latencyMs: number): boolean {
  if (stamp === timestamp) return stampMs >= EARLIEST_DATE_MS;
  // A start and an end in whole seconds still place a call that is longer than one.
  return (Number.isNaN(betweenMs) || latencyMs < 1000) && isCutToSeconds(picks.cell[stamp + i], stampMs);
}

function kindOf(i: number): number {
  const kind = picks.kind[i];
  // An agent row that can neither hold nor overlap others is simply a step of the run.
  if (kind >= 0 && (kind !== Kind.Agent || has(span, i) || has(start, i))) return kind;
  return (has(model, i) || has(ttft, i)) && !has(tool, i) ? Kind.Model : Kind.Tool;
}

/** Without a latency a row still counts if it is a run's record, half of a span, or a call that failed. */
function countsUntimed(i: number, kind: number, status: number): boolean {
  const { columns, keys } = batch.binding[i];
  if (kind === Kind.Run || (has(span, i) && (has(start, i) || has(end, i)))) return true;
  if (status < Status.Error) return false;
  if (columns.latency.length + columns.end.length > 0 || has(step, i) || has(model, i) || has(provider, i)) return true;
  return has(run, i) && !keys.some((key) => /^(level|event|msg|message)$/i.test(key));
}
