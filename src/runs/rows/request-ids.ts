import { type CallTable, isAnswer, Kind, Mark } from '../../core/call-table.js';
import { listed } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { ReadingOptions } from '../../core/reading.js';

/** The ids that LiteLLM makes up: a UUID, or in a spend log the id of the provider's response. */
const MADE_UP_ID = /^([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|(chatcmpl|resp)[-_].+)$/i;

/**
 * Whether the run ids are LiteLLM's own. Unless its caller passes one, it gives each request an id that ties the
 * attempts of that one call together, so that every run would seem to be a single call.
 */
export function hasRequestIds(rows: CallTable, { fields }: ReadingOptions): boolean {
  const { run, kind, status } = rows;
  if (run === null || run.names.size <= 2 || fields?.run || !rows.input.formats.includes('LiteLLM')) return false;
  const answers = new Uint8Array(run.names.size);
  for (let row = 0; row < rows.count; row++) {
    if (kind[row] <= Kind.Queue && isAnswer(status[row]) && ++answers[run.codes[row]] > 1) return false;
  }
  for (let code = 1; code < run.names.size; code++) if (!MADE_UP_ID.test(run.names.nameOf(code))) return false;
  return true;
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
