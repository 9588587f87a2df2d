import { type CallTable, isAnswer, Kind, Mark, Status, type TextColumn } from '../../core/call-table.js';
import { roundMs } from '../../core/duration.js';
import { WRAPPER_COLUMNS } from '../../core/fields.js';
import { sortItems } from '../ordering.js';

const LOOK_AHEAD = 32;
/** How much longer the outer of two records of one call may be: a tenth, or 20 ms. */
const [SLACK_SHARE, SLACK_MS] = [0.1, 20];
/** How far the two libraries' clocks may disagree. */
const SKEW_MS = 2;
const SHARED_MARKS = Mark.CacheHit | Mark.Finished | Mark.RateLimited;

/** Fills in what a call lacks from another record of the same call. */
export function inherit(rows: CallTable, call: number, other: number): void {
  const { ttftMs, startMs, marks, provider, model } = rows;
  for (const name of WRAPPER_COLUMNS.numbers) {
    const values = rows[name];
    if (values && name !== 'ttftMs' && !values[call] && values[other] >= 0) values[call] = values[other];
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

/** Finds the calls of a run that two instrumentations recorded. Gives the pairs, and keeps the inner of each as the call. */
export function mergeTwins(rows: CallTable, spans: Int32Array): [inner: number, outer: number][] {
  const { source, startMs, latencyMs, kind } = rows;
  const pairs: [number, number][] = [];
  if (source === null || startMs === null) return pairs;
  const calls = spans.filter((row) => kind[row] <= Kind.Tool && source.codes[row] !== 0 && latencyMs[row] >= 0);
  sortItems(calls, calls.length, (a, b) => startMs[a] - startMs[b] || latencyMs[b] - latencyMs[a]);
  let paired: Set<number> | undefined;
  for (let i = 0; i < calls.length; i++) {
    const a = calls[i];
    for (let j = i + 1; j < Math.min(calls.length, i + LOOK_AHEAD) && !paired?.has(a); j++) {
      const b = calls[j];
      if (startMs[b] >= startMs[a] + latencyMs[a]) break;
      const [outer, inner] = latencyMs[a] >= latencyMs[b] ? [a, b] : [b, a];
      if (paired?.has(b) || !liesJustWithin(startMs, latencyMs, inner, outer) || areTwoCalls(rows, a, b)) continue;
      merge(rows, inner, outer);
      pairs.push([inner, outer]);
      paired = (paired ?? new Set<number>()).add(a).add(b);
    }
  }
  return pairs;
}

function merge(rows: CallTable, inner: number, outer: number): void {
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
