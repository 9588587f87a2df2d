import { isCancellation, isInterrupt, isRateLimit, isRejection, isTimeout } from '../../../fields/values/errors.js';
import { type OwnFields, textOf } from '../dialect.js';

const CLASS_NAME = /^[\w.]{0,80}(Error|Exception)\b/;
const ERROR_TYPE = /^(?!(ok|none|null|nil|false|success|undefined|error)$)[a-z][\w.]{2,80}$|^[45]\d\d$/i;
/** These HTTP codes say how a call ended, whatever its message says. */
const TIMEOUT_OR_CANCEL_CODE = /^(408|499|504|524)$/;

/**
 * Marks a row as failed, given the type of its error and the message, either of which may be missing. A message may
 * quote a prompt or a key, so only what it means is kept: a class name, a status code, `timeout` or `cancelled`.
 * A bare `error` says that the source gave no reason.
 */
export function addFailure(fields: OwnFields, errorType: unknown, errorMessage: unknown): void {
  const type = textOf(errorType);
  const message = textOf(errorMessage);
  if (isInterrupt(type) || isInterrupt(message)) {
    fields.error = 'GraphInterrupt';
    return;
  }
  // A stack trace follows the first line, and its source lines mention timeouts whatever went wrong.
  const [summary] = message.slice(0, 500).split(/\n|Traceback \(most/, 1);
  if (isRateLimit(type) || isRateLimit(summary)) fields.rate_limited = true;
  fields.error = errorWord(type, summary, fields.rate_limited);
}

function errorWord(type: string, summary: string, isRateLimited = false): string {
  if (TIMEOUT_OR_CANCEL_CODE.test(type)) return type;
  if (isTimeout(type) || (isTimeout(summary) && !isRateLimited)) return 'timeout';
  if (isCancellation(type) || isCancellation(summary)) return 'cancelled';
  if (!isRateLimited && !isRejection(type) && isRejection(summary)) return 'BadRequestError';
  if (ERROR_TYPE.test(type)) return type;
  if (/^(error|true)?$/i.test(summary)) return 'error';
  return CLASS_NAME.exec(summary)?.[0] ?? 'OtherError';
}
