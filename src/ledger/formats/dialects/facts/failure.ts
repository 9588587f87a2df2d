import { type OwnFields, textOf } from '../dialect.js';

const TIMEOUT = /time[ _d-]*out|deadline/i;
const RATE_LIMIT =
  /rate[ _-]?limit|too[ _]?many[ _]?requests|resource[ _]?exhausted|throttl|^429\b|(code|status|error):? 429\b/i;
const CANCELLATION =
  /^([\w.]*(Cancell?ed|Abort)(Error|Exception)\b|(user[ _]|context )?cancell?ed( by user)?$|aborted$|(this|the) (operation was|user) aborted|request was aborted)/i;
/** The exceptions by which frameworks stop a run until a person answers, or pass control to another graph. */
const INTERRUPT = /^([\w.]*\.)?(GraphInterrupt|NodeInterrupt|ParentCommand|ApprovalRequired)\b|^\(?Interrupt\(value=/;
/** In JavaScript, the message of LangGraph's interrupt is the list of its questions, followed by the stack. */
const INTERRUPT_STACK = /\n\s*(GraphInterrupt|NodeInterrupt|ParentCommand)\b/;
const CLASS_NAME = /^[\w.]{0,80}(Error|Exception)\b/;
const ERROR_TYPE = /^(?!(ok|none|null|nil|false|success|undefined|error)$)[a-z][\w.]{2,80}$/i;
const TIMEOUT_CODES = /^(408|499|504|524)$/;

export function isCancellation(type: unknown, message: unknown): boolean {
  return CANCELLATION.test(textOf(type)) || CANCELLATION.test(textOf(message));
}

/**
 * Marks a row as failed, given the type of its error and the message, either of which may be missing. A message may
 * quote a prompt or a key, so only what it means is kept: a class name, a status code, `timeout` or `cancelled`.
 * A bare `error` says that the source gave no reason.
 */
export function addFailure(fields: OwnFields, errorType: unknown, errorMessage: unknown): void {
  const type = textOf(errorType);
  const message = textOf(errorMessage);
  if (INTERRUPT.test(type) || INTERRUPT.test(message) || INTERRUPT_STACK.test(message)) {
    fields.status = 'ok';
    return;
  }
  // A stack trace follows the first line, and its source lines mention timeouts whatever went wrong.
  const [summary] = message.slice(0, 500).split(/\n|Traceback \(most/, 1);
  const isRateLimit = RATE_LIMIT.test(type) || RATE_LIMIT.test(summary);
  if (isRateLimit) fields.rate_limited = true;
  fields.error = errorWord(type, summary, isRateLimit);
}

function errorWord(type: string, summary: string, isRateLimit: boolean): string {
  if (TIMEOUT_CODES.test(type)) return type;
  if (TIMEOUT.test(type) || (TIMEOUT.test(summary) && !isRateLimit)) return 'timeout';
  if (isCancellation(type, summary)) return 'cancelled';
  if (ERROR_TYPE.test(type) || /^[45]\d\d$/.test(type)) return type;
  if (/^(error|true)?$/i.test(summary)) return 'error';
  return CLASS_NAME.exec(summary)?.[0] ?? 'OtherError';
}
