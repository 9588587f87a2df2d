/** What the free text of an error says, whether it stands in a ledger's column or on a span. */

export const isTimeout = (text: string): boolean => /time[ _d-]*out|deadline/i.test(text);

export const isRateLimit = (text: string): boolean =>
  /(?<![\w.])429(?!\d)|rate[ _-]?limit|too[ _]?many[ _]?requests|throttl|resource[ _]?exhausted/i.test(text);

const REJECTION_CODE = /^(http[ _]?|(error |status )code:? )?(40[0-5]|41[03]|422)(?!\d)/i;
const REJECTION_WORDS =
  /bad[ _]?request|invalid[ _]?(request|argument|api[ _]?key)|context[ _]?(length|window)|prompt is too long|content[ _]?(policy|filter)|unauthori[sz]ed|authentication|permission[ _]?denied|forbidden|unprocessable|insufficient[ _]?quota/i;

/** Whether the fault lies in the request or the account, so that a retry cannot mend it. */
export const isRejection = (text: string): boolean => REJECTION_CODE.test(text) || REJECTION_WORDS.test(text);

const CANCELLATION_CLASS =
  /^[\w.]*((Cancell?ed|Cancellation|Abort)(Error|Exception)|ClientDisconnect(ed)?(Error)?|GeneratorExit|ABORT_ERR|ERR_CANCELED)\b/i;
const CANCELLATION_WORDS =
  /^((user[ _]|context )?cancell?ed( by user)?$|aborted$|(this|the) (operation was|user) aborted|request was aborted)/i;

/** A cancellation may take a run out of the figures, so only unmistakable words make one. */
export const isCancellation = (text: string): boolean => CANCELLATION_CLASS.test(text) || CANCELLATION_WORDS.test(text);

/** The name may start any line, since in JavaScript the questions come first and the stack after them. */
const INTERRUPT =
  /^([\w.]{0,80}\.)?(GraphInterrupt|NodeInterrupt|ParentCommand|ApprovalRequired)\b|^[([]?Interrupt\(value=/m;

/** Frameworks throw to stop a run until a person answers, or to pass control to another graph. That is no failure. */
export const isInterrupt = (text: string): boolean => INTERRUPT.test(text);
