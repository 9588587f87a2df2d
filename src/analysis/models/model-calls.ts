import { type CallTable, Kind } from '../../core/call-table.js';
import { oncePer } from '../../core/once.js';
import type { RunTable } from '../../core/run-table.js';

const markedCalls = oncePer((runs: RunTable) => markCalls(runs, rowsWithTokens(runs.rows)));

/** Whether a ledger says anything of models. */
export const hasModels = ({ rows }: RunTable): boolean => Boolean(rows.model ?? rows.outputTokens ?? rows.inputTokens);

/**
 * By call: 1 if it is a model's, or if one of its attempts has a token count or a first token. Most calls are neither, and
 * this spares looking up their rows. Null if the ledger has no models and no first tokens.
 */
export function modelCallsOf(runs: RunTable): Uint8Array | null {
  if (!hasModels(runs) && runs.rows.ttftMs === null) return null;
  return markedCalls(runs);
}

function rowsWithTokens({ count, inputTokens, outputTokens, ttftMs }: CallTable): Uint8Array {
  const marks = new Uint8Array(count);
  for (const column of [inputTokens, outputTokens, ttftMs]) if (column) markKnown(column, marks);
  return marks;
}

function markKnown(column: Float64Array, marks: Uint8Array): void {
  for (let row = 0; row < marks.length; row++) if (column[row] >= 0) marks[row] = 1;
}

function markCalls({ calls: { count, kind, firstAttempt, attemptRows } }: RunTable, rowMarks: Uint8Array): Uint8Array {
  const marks = new Uint8Array(count);
  for (let call = 0; call < count; call++) {
    let mark = kind[call] === Kind.Model ? 1 : 0;
    for (let at = firstAttempt[call]; at < firstAttempt[call + 1]; at++) mark |= rowMarks[attemptRows[at]];
    marks[call] = mark;
  }
  return marks;
}

/**
 * A number for the model that answered a call, or -1 if it is no model call. Where rows name no model, the provider
 * stands for it, and else the step. `modelNameOf` gives the name.
 */
export function modelKeyOf({ rows, calls }: RunTable, call: number, row: number): number {
  if (calls.kind[call] !== Kind.Model && !(rows.outputTokens && rows.outputTokens[row] > 0)) return -1;
  if (rows.model?.codes[row]) return 3 * rows.model.codes[row];
  return rows.provider?.codes[row] ? 3 * rows.provider.codes[row] + 1 : 3 * calls.step[call] + 2;
}

export function modelNameOf({ rows }: RunTable, key: number): string {
  return [rows.model, rows.provider, rows.step][key % 3]?.names.nameOf(Math.floor(key / 3)) ?? '';
}
