import { type CallTable, isAnswer, Kind, Mark } from '../../core/call-table.js';
import { listed } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { ReadingOptions } from '../../core/reading.js';

/** The ids that LiteLLM makes up: a UUID, or in a spend log the id of the provider's response. */
const MADE_UP_ID = /^([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|(chatcmpl|resp)[-_].+)$/i;

/**
 * Unless its caller passes a trace id, LiteLLM gives each request one of its own. That ties the attempts of one call
 * together, and would make the call seem a whole run. Gives 1 for each such code of the `run` column; null without any.
 */
export function findRequestIds(rows: CallTable, { fields }: ReadingOptions): Uint8Array | null {
  const { run, kind, status } = rows;
  if (run === null || run.names.size <= 2 || fields?.run || !rows.input.formats.includes('LiteLLM')) return null;
  const isMadeUp = (code: number): boolean => MADE_UP_ID.test(run.names.nameOf(code));
  const answers = new Int32Array(run.names.size);
  for (let row = 0; row < rows.count; row++) {
    const isCall = kind[row] <= Kind.Queue && isAnswer(status[row]);
    // An id that two calls share was passed by the caller, whatever it looks like.
    if (isCall && ++answers[run.codes[row]] === 2 && isMadeUp(run.codes[row])) return null;
  }
  const marks = Uint8Array.from(answers, (_, code) => Number(isMadeUp(code)));
  return marks.includes(1) ? marks : null;
}

/** Makes call ids of the request ids, which leaves their rows without a run. */
export function useAsCallIds(rows: CallTable, isRequestId: Uint8Array): void {
  const { run } = rows;
  if (run === null) return;
  rows.call ??= { codes: run.codes.map((code) => (isRequestId[code] ? code : 0)), names: run.names };
  for (let row = 0; row < rows.count; row++) if (isRequestId[run.codes[row]]) run.codes[row] = 0;
}

export function noRunIdsError(rows: CallTable): InputError {
  const remedies = [
    'Pass one litellm_trace_id with all requests of a run',
    'name a column that holds the run with --field run=COLUMN',
    'let idle time split runs with --run-gap 30s',
  ];
  // A spend log leaves out the attempts that failed, so one of its rows is never a whole run.
  const perRow = rows.anyMarks & Mark.AnswerOnly ? '' : ' If each request is a whole run, add --run-per-row.';
  return new InputError(
    `the trace ids in ${listed(rows.input.files, 3)} are LiteLLM's own, one for each request, so they do not show runs`,
    `${remedies[0]}, ${remedies[1]}, or ${remedies[2]}.${perRow}`,
  );
}
