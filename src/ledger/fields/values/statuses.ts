import { Status } from '../../../core/call-table.js';
import { FIELDS, type Field, fieldsWhere, Mark } from '../../../core/fields.js';
import type { ReadingOptions, StatusName } from '../../../core/reading.js';
import { isCancellation, isInterrupt, isRateLimit, isRejection, isTimeout } from './errors.js';
import { plainWord, UNKNOWN_WORD, vocabulary, WordReader } from './words.js';

/** What a word means is one number: a status in its low bits, and marks above them. */
export const STATUS_BITS = 3;
export const STATUS_MASK = 2 ** STATUS_BITS - 1;
const marked = (mark: Mark): number => mark << STATUS_BITS;

const BARE_FAILURE = /^((status_?code_?)?err(or(ed)?)?|fail(ed|ure)?|exception|true|false|yes|no|1)$/i;

/** The marks that the words of a failure give. */
function reasonIn(text: string): number {
  if (isRateLimit(text)) return marked(Mark.RateLimited | Mark.ErrorReason);
  if (isRejection(text)) return marked(Mark.Rejected | Mark.ErrorReason);
  return BARE_FAILURE.test(text) ? 0 : marked(Mark.ErrorReason);
}

const STATUS_OF: Record<StatusName, number> = {
  ok: Status.Ok,
  miss: Status.Miss,
  error: Status.Error,
  timeout: Status.Timeout,
  cancelled: Status.Cancelled,
};

export const statusNamed = (name: string): number | undefined => STATUS_OF[name.toLowerCase() as StatusName];

const STATUS_WORDS = vocabulary([
  [Status.Unstated, 'unset statuscodeunset'],
  [marked(Mark.Running), 'pending running started inprogress queued'],
  [Status.Ok | marked(Mark.CacheHit), 'cached cachehit'],
  [
    Status.Ok,
    `ok okay success successful succeeded succeed done complete completed finished pass passed hit won found answered
     resolved fulfilled true yes statuscodeok`,
  ],
  [Status.Miss, 'miss missed empty noresult noresults nohit nohits nomatch noanswer notfound cachemiss'],
  [
    Status.Error,
    `error err errored fail failed failure exception fatal crash crashed rejected refused denied unavailable overloaded
     ratelimit ratelimited throttled toomanyrequests unauthorized forbidden resourceexhausted false no statuscodeerror`,
  ],
  [Status.Cancelled | marked(Mark.Aborted), 'abort aborted'],
  [Status.Timeout, 'timeout timedout deadline deadlineexceeded expired etimedout'],
  [
    Status.Cancelled,
    'cancel cancelled canceled interrupted usercancel usercancelled usercanceled userabort useraborted clientclosed',
  ],
]);

const TRUTHS = vocabulary([
  [1, 'true t yes y ok wahr vrai'],
  [0, 'false f no n falsch faux'],
]);

/** 1, 0 or `UNKNOWN_WORD`. */
function truthOf(text: string): number {
  const number = Number(text.replace(',', '.'));
  return Number.isNaN(number) ? (TRUTHS.get(plainWord(text)) ?? UNKNOWN_WORD) : Number(number !== 0);
}

function httpStatus(text: string): number | undefined {
  const code = Number(/^(?:http[ _]?)?([1-5]\d\d)(?!\d)/i.exec(text)?.[1]);
  if (Number.isNaN(code)) return undefined;
  if (code === 408 || code === 504 || code === 524) return Status.Timeout;
  if (code === 499) return Status.Cancelled;
  return code < 400 ? Status.Ok : Status.Error;
}

function errorStatus(text: string): number {
  if (isTimeout(text)) return Status.Timeout;
  return isCancellation(text) ? Status.Cancelled | marked(Mark.Aborted) : Status.Error;
}

function ofStatusWord(text: string): number {
  const known = STATUS_WORDS.get(plainWord(text)) ?? httpStatus(text);
  const meaning = known ?? (/^(error|failed)\b|error$|timeout$/i.test(text) ? errorStatus(text) : UNKNOWN_WORD);
  return meaning === Status.Error ? meaning | reasonIn(text) : meaning;
}

function ofErrorText(text: string): number {
  if (isInterrupt(text)) return marked(Mark.Interrupted);
  if (truthOf(text) === 0 || /^(ok|success|no[ _]?error|<?nil>?|<na>|undefined|\{\}|\[\])$/i.test(text))
    return Status.Unstated;
  if (truthOf(text) === UNKNOWN_WORD && STATUS_WORDS.get(plainWord(text)) === Status.Ok) return Status.Unstated;
  return ((/^\d+(\.0)?$/.test(text) ? httpStatus(text) : undefined) ?? errorStatus(text)) | reasonIn(text);
}

/** Some finish reasons say that the reply did not finish. */
function ofFinishReason(text: string): number {
  const word = plainWord(text);
  if (word === 'error' || word === 'timeout') return errorStatus(word);
  if (/^(abort(ed)?|cancell?ed)$/.test(word)) return Status.Cancelled | marked(Mark.Aborted);
  return text === '[]' ? 0 : marked(Mark.Finished);
}

const flag =
  (ifTrue: number, ifFalse: number, otherwise: (text: string) => number = () => Status.Unstated) =>
  (text: string): number => {
    const truth = truthOf(text);
    if (truth === UNKNOWN_WORD) return otherwise(text);
    return truth ? ifTrue : ifFalse;
  };

/** What a value means in each kind of column that tells how a call went. */
const MEANINGS: Partial<Record<Field, (text: string) => number>> = {
  status: ofStatusWord,
  success: flag(Status.Ok, Status.Error, ofStatusWord),
  hits: flag(Status.Ok, Status.Miss, (text) => (text === '[]' ? Status.Miss : Status.Unstated)),
  error: ofErrorText,
  timedOut: flag(Status.Timeout, Status.Unstated),
  // A bare `timeout` holds a limit as often as a flag.
  timeoutFlag: (text: string): number => (/^true$/i.test(text) ? Status.Timeout : Status.Unstated),
  cancelled: flag(Status.Cancelled, Status.Unstated),
  finish_reason: ofFinishReason,
};
for (const field of fieldsWhere(({ holds }) => holds === 'flag')) {
  // Any other number is a count, such as of the tokens that were `cached`.
  const isSet = (text: string): boolean => (truthOf(text) === 1 && !(Number(text) > 1)) || /^hit\b/i.test(text);
  MEANINGS[field] = (text) => (isSet(text) ? marked(FIELDS[field].mark as Mark) : 0);
}

/** The fields whose words `--status` may explain. */
const EXPLAINED: readonly string[] = ['status', 'success', 'error', 'timedOut', 'timeoutFlag', 'cancelled'];

/** A reader for each field that tells how a call went. The user's own words come first. */
export function statusReaders({ status = {} }: ReadingOptions): Record<string, WordReader> {
  const own = new Map(Object.entries(status).map(([word, name]) => [plainWord(word) || word, STATUS_OF[name]]));
  const readers = Object.entries(MEANINGS).map(([field, meaningOf]) => {
    const words = EXPLAINED.includes(field) ? own : undefined;
    return [field, new WordReader((text) => words?.get(plainWord(text) || text) ?? meaningOf(text))];
  });
  return Object.fromEntries(readers);
}
