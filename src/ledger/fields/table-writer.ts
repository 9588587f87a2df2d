import { Clock, isFailure, KIND_NAMES, Kind, Status } from '../../core/call-table.js';
import { parseConditions } from '../../core/conditions.js';
import { InputError, type Location } from '../../core/input-error.js';
import type { SkipReason } from '../../core/reports/common.js';
import type { Dialect } from '../formats/dialects/dialect.js';
import type { Picker } from '../scan/json/picker.js';
import { ShapeScanner } from '../scan/json/shapes.js';
import type { Row } from '../scan/row.js';
import { Chunk } from '../table/chunk.js';
import { UNNAMED_RUN } from '../table/labels.js';
import { type LatencyDoubts, logColumn, logEventConditions, NO_DOUBTS, skip } from '../table/read-log.js';
import { Binding } from './binding.js';
import { BindingCache } from './binding-cache.js';
import { CallDecoder, type DecodedCall, Infer } from './call-decoder.js';
import type { ColumnChoice } from './choices.js';
import { type ColumnSample, latencyDoubts } from './column-sample.js';
import { ConditionReader } from './conditions.js';
import { countOf, totalOf } from './counts.js';
import { logSeenColumns, logUsedColumns } from './describe.js';
import type { ColumnOptions } from './field-names.js';
import { RowError } from './row-error.js';
import { statusReaders } from './values/statuses.js';
import type { WordReader } from './values/words.js';

/** Writes rows into one thread's chunk of the call table. It keeps what it learns from one file for the next. */
export class TableWriter {
  readonly chunk: Chunk = new Chunk();
  readonly shapes: ShapeScanner<Binding> = new ShapeScanner();
  readonly pickers: Map<Dialect, Picker> = new Map();
  private readonly conditions: ConditionReader[];
  private doubts: LatencyDoubts = NO_DOUBTS;
  private readonly decoder: CallDecoder;
  private readonly statusWords: Record<string, WordReader>;
  readonly bindings: BindingCache = new BindingCache(
    (keys, dialect) =>
      new Binding(keys, this.options, this.statusWords, this.conditions, this.chunk, this.doubts, dialect),
  );
  private unnamedRuns = 0;

  /** `name` is one that no other writer for the same table has. */
  constructor(
    readonly options: ColumnOptions,
    private readonly name = 'table',
  ) {
    this.decoder = new CallDecoder(options);
    this.statusWords = statusReaders(options);
    this.conditions = parseConditions(options.where).map((condition) => new ConditionReader(condition));
  }

  /** Takes what the first rows of a file show of its columns. */
  useSample(sample: ColumnSample): LatencyDoubts {
    for (const [column, content] of sample) logColumn(this.chunk.log, column, content);
    this.useDoubts(latencyDoubts(sample, this.options));
    return this.doubts;
  }

  /** Bindings and shapes that were made under other doubts no longer hold. */
  useDoubts(doubts: LatencyDoubts): void {
    this.chunk.log.doubts = doubts;
    if (JSON.stringify(doubts) === JSON.stringify(this.doubts)) return;
    this.doubts = doubts;
    this.bindings.clear();
    this.shapes.clear();
  }

  /** Writes a row, or counts it as skipped. One that cannot be read throws before anything of it is written. */
  write(row: Row, binding: Binding, line: number, kind: Kind | Infer = Infer.OrSkip): void {
    const { log } = this.chunk;
    if (binding.seenIn !== log) logSeenColumns(binding, log);
    const isUsed = this.options.stepColumns
      ? this.writeWide(row, binding, line)
      : this.writeCall(row, binding, line, kind);
    if (!isUsed) {
      this.skipUntimed(row, binding);
      return;
    }
    // An attempt inside a row is no row of the file, and is not accounted for.
    if (kind === Kind.Attempt) log.isTimed = true;
    else log.used++;
    if (binding.usedIn !== log) logUsedColumns(binding, log, this.options);
  }

  /** Writes a call and then its attempts: all of them, or if one cannot be read, none. */
  writeLadder(bindings: readonly Binding[], rowAt: (index: number) => Row, line: number): void {
    const { chunk } = this;
    const [count, used] = [chunk.count, chunk.log.used];
    try {
      for (let i = 0; i < bindings.length; i++)
        this.write(rowAt(i), bindings[i], line, i === 0 ? Infer.AndKeep : Kind.Attempt);
    } catch (error) {
      chunk.cutAt(count);
      chunk.log.used = used;
      throw error;
    }
  }

  newRunId(): string {
    return `${UNNAMED_RUN}${this.name} ${this.unnamedRuns++}`;
  }

  skip(reason: SkipReason, rows = 1): void {
    skip(this.chunk.log, reason, rows);
  }

  /** Counts a row that could not be read, or stops the read with its place. */
  reject(error: unknown, location: Location): void {
    if (!(error instanceof RowError && this.options.skipInvalid))
      throw error instanceof InputError ? error.at(location) : error;
    this.skip('invalid');
  }

  private writeCall(row: Row, binding: Binding, line: number, kind: Kind | Infer): boolean {
    const call = this.decoder.decode(row, binding, kind);
    if (call !== null) this.store(row, binding, line, call);
    else if (this.options.runPerRow || binding.has(row, 'run')) this.storeBlank(row, binding, line);
    return call !== null;
  }

  /** A call without a latency is skipped, but its run may be longer than the other rows show. */
  private storeBlank(row: Row, binding: Binding, line: number): void {
    const marks = this.decoder.marksOfBlank(row, binding);
    if (marks === 0) return;
    const at = this.chunk.addRow(line, Kind.Ignored, Status.Unstated, 0, Number.NaN);
    this.chunk.mark(at, marks);
    this.storeNames(row, binding, at);
  }

  /** With `--step-columns` a row is a run's record, and a call for each of those columns that has a value. */
  private writeWide(row: Row, binding: Binding, line: number): boolean {
    const { chunk, decoder } = this;
    const latenciesMs = decoder.stepLatencies(row, binding);
    const run = latenciesMs.length > 0 ? decoder.decode(row, binding, Kind.Run) : null;
    if (run === null) return false;
    // Without a total, the row's instant only dates its run, which is not to be taken for one that never ended.
    if (Number.isNaN(run.latencyMs)) run.clock = Clock.Lone;
    this.store(row, binding, line, run);
    for (const [index, latencyMs] of latenciesMs.entries()) {
      if (Number.isNaN(latencyMs) || (latencyMs === 0 && isFailure(run.status))) continue;
      const at = chunk.addRow(line, Kind.Tool, Status.Unstated, 0, latencyMs);
      const { step } = chunk.texts;
      step.codes[at] = step.pool.internKnown(binding.stepColumns[index].name);
      this.storeNames(row, binding, at);
    }
    return true;
  }

  private store(row: Row, binding: Binding, line: number, call: DecodedCall): void {
    const { chunk } = this;
    const { numbers } = chunk;
    const at = chunk.addRow(line, call.kind, call.status, call.clock, call.latencyMs);
    if (call.marks !== 0) chunk.mark(at, call.marks);
    if (!Number.isNaN(call.startMs)) numbers.startMs.set(at, call.startMs);
    if (!Number.isNaN(call.endMs)) numbers.endMs.set(at, call.endMs);
    if (call.ttftMs >= 0) numbers.ttftMs.set(at, call.ttftMs);
    if (call.timeoutMs >= 0) numbers.timeoutMs.set(at, call.timeoutMs);
    if (call.costUsd >= 0) numbers.costUsd.set(at, call.costUsd);
    for (let i = 0; i < binding.counts.length; i++) {
      const count = totalOf(row, binding.counts[i]);
      if (count >= 0) binding.counts[i].into.set(at, count);
    }
    if (binding.conditions.length > 0) numbers.conditionsMet.set(at, conditionsMet(row, binding, call));
    this.storeNames(row, binding, at);
  }

  /** A row with neither a step, a model nor a provider goes by its kind. */
  private storeNames(row: Row, { ids, labels }: Binding, at: number): void {
    for (let i = 0; i < ids.length; i++) {
      const { into } = ids[i];
      let code = 0;
      for (let choice: ColumnChoice | null = ids[i].choice; choice !== null && code === 0; choice = choice.next)
        code = row.idCode(choice.cell, into.pool);
      into.codes[at] = code;
    }
    for (let i = 0; i < labels.length; i++) {
      const { into } = labels[i];
      let code = 0;
      for (let choice: ColumnChoice | null = labels[i].choice; choice !== null && code === 0; choice = choice.next)
        code = row.labelCode(choice.cell, into.pool);
      into.codes[at] = code;
    }
    const { texts, kind } = this.chunk;
    texts.step.codes[at] ||= texts.step.pool.internKnown(KIND_NAMES[kind[at] > Kind.Queue ? Kind.Tool : kind[at]]);
  }

  /** The rows that a logger says it lost count as rows that cannot be read. */
  private skipUntimed(row: Row, binding: Binding): void {
    const { dropped_rows: dropped } = binding.choices;
    const lost = dropped && !binding.has(row, 'step') ? countOf(row, dropped) : 0;
    if (lost > 0) this.skip('invalid', lost);
    else this.skip('no-latency');
    // An event such as the start of a run may be all that tells which kind of run it is.
    const bits = binding.conditions.length > 0 ? conditionsMet(row, binding, null) : 0;
    if (bits === 0) return;
    for (const { cell } of binding.columns.run)
      if (row.has(cell)) logEventConditions(this.chunk.log, row.text(cell), bits);
  }
}

function conditionsMet(row: Row, { conditions }: Binding, call: DecodedCall | null): number {
  return conditions.reduce((bits, { condition, isMet }) => (isMet(row, call) ? bits | condition.bit : bits), 0);
}
