import { type CallTable, isAnswer, Kind, Mark } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';
import { WRAPPER_COLUMNS } from '../../core/fields.js';
import { NO_ROW, type SpanTree } from './span-tree.js';

/** What lies below a span, as bits. */
export enum Holds {
  Tool = 1,
  Model = 2,
  Agent = 4,
  /** A model span with no tool between the two. */
  OwnModel = 8,
  SeveralOwnModels = 16,
}

const OWN_MODELS = Holds.OwnModel | Holds.SeveralOwnModels;
const SHARED_MARKS = Mark.CacheHit | Mark.Finished | Mark.RateLimited;

/** Fills in what a call lacks from another record of the same call. */
export function inherit(rows: CallTable, call: number, other: number): void {
  const { ttftMs, startMs, marks, provider, model } = rows;
  for (const name of WRAPPER_COLUMNS.amounts) {
    const values = rows[name];
    if (values && !values[call] && values[other] >= 0) values[call] = values[other];
  }
  if (ttftMs && Number.isNaN(ttftMs[call]) && ttftMs[other] >= 0) {
    const laterMs = (startMs && startMs[call] - startMs[other]) || 0;
    ttftMs[call] = Math.max(0, roundMs(ttftMs[other] - laterMs));
  }
  if (provider && model?.codes[call] === 0 && model.codes[other] !== 0) provider.codes[call] = provider.codes[other];
  for (const name of WRAPPER_COLUMNS.texts) {
    const codes = rows[name]?.codes;
    if (codes) codes[call] ||= codes[other];
  }
  marks[call] |= marks[other] & SHARED_MARKS;
}

/** Tells calls from the spans that only wrap them. */
export class Wrappers {
  /** By row: the bits of `Holds`. */
  readonly holds: Uint8Array;
  /** By row: the last of its own model calls to answer, and which of `amounts` any of them fills, as bits. */
  private readonly lastCall: Int32Array;
  private readonly filled: Uint16Array;
  private readonly amounts: Float64Array[];

  constructor(
    private readonly rows: CallTable,
    private readonly tree: SpanTree,
  ) {
    this.holds = new Uint8Array(rows.count);
    this.lastCall = new Int32Array(rows.count).fill(NO_ROW);
    this.filled = new Uint16Array(rows.count);
    this.amounts = WRAPPER_COLUMNS.amounts.flatMap((name) => rows[name] ?? []);
  }

  /** Finds what each of a run's spans holds. A model call takes what it lacks from the model spans around it. */
  survey(spans: readonly number[]): void {
    const { kind, marks, step } = this.rows;
    const { parentOf } = this.tree;
    for (const row of spans) {
      const parent = parentOf[row];
      if (parent === NO_ROW) continue;
      if (kind[parent] === Kind.Evaluator) kind[row] = Kind.Evaluator;
      else if (kind[row] === Kind.Run) kind[row] = Kind.Agent;
      else if (
        kind[row] === Kind.Model &&
        kind[parent] === Kind.Model &&
        marks[parent] & ~marks[row] & Mark.StepNamed
      ) {
        step.codes[row] = step.codes[parent];
        marks[row] |= Mark.StepNamed;
      }
    }
    for (let i = spans.length - 1; i >= 0; i--) {
      const row = spans[i];
      if (kind[row] === Kind.Model) this.addModelSpan(row);
      if (parentOf[row] !== NO_ROW) this.passUp(row, parentOf[row]);
    }
  }

  /** A tool wraps any call below it. A model span wraps only model spans: tools run inside the span of a stream. */
  isWrapper(row: number): boolean {
    const kind = this.rows.kind[row];
    if (kind === Kind.Model) return (this.holds[row] & Holds.OwnModel) !== 0;
    return kind !== Kind.Queue && kind <= Kind.Other && (this.holds[row] & (Holds.Tool | Holds.Model)) !== 0;
  }

  /** A wrapper's kind becomes `Other`, or `Run` if it is the run's one root. */
  unwrap(spans: readonly number[]): void {
    const { kind, parent } = this.rows;
    let roots = 0;
    let root = NO_ROW;
    for (const row of spans) {
      if (parent?.codes[row] !== 0) continue;
      roots++;
      root = row;
    }
    const isRun = roots === 1 && spans.length > 1 && this.isWrapper(root);
    for (const row of spans) if (kind[row] <= Kind.Tool && this.isWrapper(row)) kind[row] = Kind.Other;
    if (isRun) kind[root] = Kind.Run;
  }

  private addModelSpan(row: number): void {
    const { rows, lastCall, filled, amounts } = this;
    if (lastCall[row] === NO_ROW) lastCall[row] = row;
    else if (!(this.holds[row] & Holds.SeveralOwnModels)) inherit(rows, lastCall[row], row);
    else {
      // The wrapper's cost and tokens are a total, or those of its last call. They count only where no call has its own.
      for (const [i, values] of amounts.entries()) {
        if (filled[row] & (1 << i)) continue;
        values[lastCall[row]] = values[row];
        values[row] = Number.NaN;
      }
    }
    for (let i = 0; i < amounts.length; i++) if (amounts[i][lastCall[row]] > 0) filled[row] |= 1 << i;
  }

  private passUp(row: number, parent: number): void {
    const { holds, lastCall, filled } = this;
    const kind = this.rows.kind[row];
    holds[parent] |= holds[row] & ~OWN_MODELS;
    if (kind === Kind.Agent) holds[parent] |= Holds.Agent;
    if (kind === Kind.Model) holds[parent] |= Holds.Model;
    if (kind === Kind.Tool) holds[parent] |= Holds.Tool;
    if (kind === Kind.Tool || lastCall[row] === NO_ROW) return;
    holds[parent] |= holds[parent] & Holds.OwnModel ? OWN_MODELS : Holds.OwnModel | (holds[row] & OWN_MODELS);
    filled[parent] |= filled[row];
    if (lastCall[parent] === NO_ROW || this.isLaterAnswer(lastCall[row], lastCall[parent])) {
      lastCall[parent] = lastCall[row];
    }
  }

  private isLaterAnswer(row: number, other: number): boolean {
    const { status, startMs } = this.rows;
    if (isAnswer(status[row]) !== isAnswer(status[other])) return isAnswer(status[row]);
    return startMs === null ? row > other : startMs[row] > startMs[other];
  }
}
