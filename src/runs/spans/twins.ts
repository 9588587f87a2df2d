import { type CallTable, isAnswer, Kind, Mark, Status, type TextColumn } from '../../core/call-table.js';
import { sortItems } from '../ordering.js';
import { endOf, startOf } from '../rows/timestamps.js';
import type { Scopes } from './scopes.js';
import { inherit } from './wrappers.js';

const LOOK_AHEAD = 32;
/** How much longer the outer of two records of one call may be: a tenth, or 20 ms. */
const [SLACK_SHARE, SLACK_MS] = [0.1, 20];
/** How far the two libraries' clocks may disagree. */
const SKEW_MS = 2;

/** Finds the calls of a run that two instrumentations recorded. The inner span of each pair stays as the call. */
export class Twins {
  private readonly calls: Int32Array;
  /** By row: whether it is one of a pair. */
  private readonly isPaired: Uint8Array;

  constructor(
    private readonly rows: CallTable,
    private readonly scopes: Scopes,
    mostRows: number,
  ) {
    this.calls = new Int32Array(mostRows);
    this.isPaired = new Uint8Array(rows.count);
  }

  merge(spans: readonly number[]): void {
    const { rows, calls, isPaired } = this;
    const { source, startMs, latencyMs, kind } = rows;
    if (source === null || startMs === null) return;
    let count = 0;
    for (const row of spans) {
      if (kind[row] <= Kind.Tool && source.codes[row] !== 0 && !Number.isNaN(endOf(rows, row))) calls[count++] = row;
    }
    sortItems(calls, count, this.byStart);
    for (let i = 0; i < count; i++) {
      const a = calls[i];
      for (let j = i + 1; j < Math.min(count, i + LOOK_AHEAD) && !isPaired[a]; j++) {
        const b = calls[j];
        if (startMs[b] >= startMs[a] + latencyMs[a]) break;
        const outer = latencyMs[a] >= latencyMs[b] ? a : b;
        const inner = outer === a ? b : a;
        if (isPaired[b] || !liesJustWithin(startMs, latencyMs, inner, outer) || areTwoCalls(rows, a, b)) continue;
        mergePair(rows, inner, outer);
        this.scopes.share(inner, outer);
        isPaired[a] = 1;
        isPaired[b] = 1;
      }
    }
  }

  private readonly byStart = (a: number, b: number): number => startOf(this.rows, a) - startOf(this.rows, b);
}

function mergePair(rows: CallTable, inner: number, outer: number): void {
  const { kind, marks, step, scope, status } = rows;
  inherit(rows, inner, outer);
  if (marks[outer] & ~marks[inner] & Mark.StepNamed) step.codes[inner] = step.codes[outer];
  marks[inner] |= marks[outer] & Mark.StepNamed;
  if (scope) scope.codes[inner] ||= scope.codes[outer];
  if (status[inner] === Status.Unstated) status[inner] = status[outer];
  kind[outer] = Kind.Other;
}

function liesJustWithin(startMs: Float64Array, latencyMs: Float64Array, inner: number, outer: number): boolean {
  const slackMs = latencyMs[outer] - latencyMs[inner];
  const leadMs = startMs[inner] - startMs[outer];
  return (
    slackMs <= Math.max(SLACK_MS, SLACK_SHARE * latencyMs[outer]) && leadMs >= -SKEW_MS && leadMs <= slackMs + SKEW_MS
  );
}

/** Whether anything shows that two spans with nearly the same times are two requests. */
function areTwoCalls(rows: CallTable, a: number, b: number): boolean {
  const { kind, source, step, marks, status, call, scope, model, inputTokens, outputTokens } = rows;
  const differIn = (column: TextColumn | null): boolean =>
    column !== null && column.codes[a] !== 0 && column.codes[b] !== 0 && column.codes[a] !== column.codes[b];
  const isSameStep = step.codes[a] === step.codes[b];
  // One library does not record a call twice under one name.
  if (kind[a] !== kind[b] || (isSameStep && !differIn(source)) || differIn(call) || differIn(scope)) return true;
  if (kind[a] === Kind.Tool) return !isSameStep;
  if (isAnswer(status[a]) !== isAnswer(status[b])) return true;
  if (!isSameStep && marks[a] & marks[b] & Mark.StepNamed) return true;
  if (
    [inputTokens, outputTokens].some((tokens) => tokens && tokens[a] > 0 && tokens[b] > 0 && tokens[a] !== tokens[b])
  ) {
    return true;
  }
  if (model?.codes[a] && model.codes[b]) return !areOneModel(model, a, b);
  return !differIn(source);
}

/** One library says `gpt-4o` where another says `openai/gpt-4o` or `gpt-4o-2024-08-06`. `gpt-4o-mini` is another model. */
function areOneModel({ codes, names }: TextColumn, a: number, b: number): boolean {
  if (codes[a] === codes[b]) return true;
  const [first, second] = [a, b].map((row) =>
    names
      .nameOf(codes[row])
      .toLowerCase()
      .replace(/^.*\/|[-@](\d{4}-\d\d-\d\d|\d{8}|\d{3,4}|latest)$/g, ''),
  );
  return first === second;
}
