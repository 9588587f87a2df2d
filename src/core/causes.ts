import { formatCount, formatMs, formatShare, listed, toDigits } from './format.js';
import type { Cause, CauseKind, StepUsage } from './reports/analyze.js';

/** Counts within this share of each other are spoken of as the same. */
const SAME_SHARE = 0.25;
/** A lesser cause is told beside the first if it has this share of the extra time. */
const TOLD_SHARE = 0.15;

/** The words for one kind of cause, the same in findings and reports. `place` is its step and its scope. */
interface CauseWords {
  /** Names it in a list. */
  phrase(place: string): string;
  /** What the slower runs did, and the figure to set against that. */
  account(cause: Cause, place: string): [did: string, against: string];
  fix(cause: Cause, place: string): string;
}

/** A mean count, with a decimal or two only where it is small. */
const about = (count: number | null): string =>
  formatCount(count !== null && count < 10 ? toDigits(count, 2) : Math.round(count ?? 0));
const several = (count: number, noun: string, plural = `${noun}s`): string =>
  `${about(count)} ${about(count) === '1' ? noun : plural}`;
const perCall = ({ calls }: StepUsage): string => (calls === 1 ? '' : ' a call');
const within = (place: string): string => (place ? ` in ${place}` : '');

function isSame(before: number | null, after: number | null): boolean {
  return Boolean(before && after && Math.abs(after / before - 1) <= SAME_SHARE);
}

/** A figure of a step's calls, now and as usual. It is per run where the calls are as many: a mean would hide one long call. */
function amountsOf(
  { before, after }: Cause,
  figure: 'outputTokens' | 'callMs',
  place: string,
): [number, number, string] {
  const [now, usual] = [after[figure] ?? 0, before[figure] ?? 0];
  if (after.calls <= 1 || !isSame(before.calls, after.calls)) return [now, usual, `${perCall(after)} in ${place}`];
  return [now * after.calls, usual * before.calls, ` in ${place}`];
}

/** Whether most of a call's extra time passes before its first token. */
function waitsForFirstToken({ before, after }: Cause): boolean {
  if (before.ttftMs === null || after.ttftMs === null) return false;
  return 2 * (after.ttftMs - before.ttftMs) > (after.callMs ?? 0) - (before.callMs ?? 0);
}

/** Whether prompts are as long as ever, and less of them came from the provider's cache. */
const missesCache = ({ before, after }: Cause): boolean =>
  isSame(before.inputTokens, after.inputTokens) && (before.cachedTokens ?? 0) > (after.cachedTokens ?? 0);

const isRateLimited = ({ after }: Cause): boolean => 2 * after.rateLimits > after.retries + after.fallThroughs;

function slowerStepFix(cause: Cause, place: string): string {
  if (cause.before.outputTokens === null || cause.after.outputTokens === null)
    return `Give ${place} a timeout, with a retry or a fallback behind it.`;
  const limit = waitsForFirstToken(cause) ? 'a first-token timeout' : 'a timeout';
  return `Tokens do not explain it, so look to the provider: hedge ${place}, give it ${limit} and a retry, or try another model.`;
}

function otherModelFix({ before, after }: Cause): string {
  const usual = before.model === after.model ? null : before.model;
  if (after.fallThroughs > 2 * before.fallThroughs && after.fallThroughs >= 0.5) {
    return `${after.model} is a fallback: find why ${usual ?? 'the first model'} gives no answer, or choose a faster one.`;
  }
  return `Send fewer calls to ${after.model}${usual ? `, or go back to ${usual}` : ''}.`;
}

const WORDS: Record<CauseKind, CauseWords> = {
  'more-calls': {
    phrase: (place) => `more calls of ${place}`,
    account: ({ before, after }, place) => [`made ${several(after.calls, 'call')} of ${place}`, about(before.calls)],
    fix: (_, place) => `Make fewer calls of ${place}: cap its loop, or make them in parallel.`,
  },
  'more-output': {
    phrase: (place) => `longer answers in ${place}`,
    account: (cause, place) => {
      const [now, usual, where] = amountsOf(cause, 'outputTokens', place);
      return [`wrote ${about(now)} tokens${where}`, about(usual)];
    },
    fix: (_, place) =>
      `Ask for shorter answers in ${place}, or cap its output tokens. A timeout would only cut them off.`,
  },
  'more-input': {
    phrase: (place) => `longer prompts in ${place}`,
    account: (cause, place) => {
      const isMiss = missesCache(cause);
      const count = ({ inputTokens, cachedTokens }: StepUsage): string =>
        about((inputTokens ?? 0) - (isMiss ? (cachedTokens ?? 0) : 0));
      const tokens = `${count(cause.after)} ${isMiss ? 'uncached ' : ''}input tokens`;
      return [`read ${tokens}${perCall(cause.after)} in ${place}`, count(cause.before)];
    },
    fix: (cause, place) =>
      missesCache(cause)
        ? `Keep the start of the prompt of ${place} the same, so that its cache holds.`
        : `Trim or summarise the context of ${place}, or cache its prompt.`,
  },
  retries: {
    phrase: (place) => `retries of ${place}`,
    account: (cause, place) => [
      `lost ${formatMs(cause.after.retryMs)} to ${several(cause.after.retries, 'retry', 'retries')} of ${place}${isRateLimited(cause) ? ' after rate limits' : ''}`,
      formatMs(cause.before.retryMs),
    ],
    fix: (cause, place) =>
      isRateLimited(cause)
        ? `Raise the rate limit behind ${place}, or fall back to another provider rather than wait to retry.`
        : `Find why ${place} needs a retry. Until then, retry sooner or fall back to another provider.`,
  },
  'fall-through': {
    phrase: (place) => `fall-through in ${place}`,
    account: ({ before, after }, place) => [
      `lost ${formatMs(after.fallThroughMs)} in ${place} on providers that gave no answer`,
      formatMs(before.fallThroughMs),
    ],
    fix: (_, place) => `Cap or skip the early rungs of ${place}.`,
  },
  'other-model': {
    phrase: (place) => `another model in ${place}`,
    account: ({ step, before, after }, place) => [
      `used ${after.model}${step === after.model ? '' : ` in ${place}`}, at ${formatMs(after.callMs)} a call`,
      `${formatMs(before.callMs)}${before.model && before.model !== after.model ? ` with ${before.model}` : ''}`,
    ],
    fix: otherModelFix,
  },
  'slower-step': {
    phrase: (place) => `slower calls of ${place}`,
    account: (cause, place) => {
      const { before, after } = cause;
      if (waitsForFirstToken(cause)) {
        return [`waited ${formatMs(after.ttftMs)} for the first token of ${place}`, formatMs(before.ttftMs)];
      }
      const [nowMs, usualMs, where] = amountsOf(cause, 'callMs', place);
      const [tokens] = amountsOf(cause, 'outputTokens', place);
      const same = isSame(before.outputTokens, after.outputTokens) ? ` for much the same ${about(tokens)} tokens` : '';
      return [`took ${formatMs(nowMs)}${where}${same}`, formatMs(usualMs)];
    },
    fix: slowerStepFix,
  },
  queue: {
    phrase: () => 'queue wait',
    account: ({ before, after }) => [`waited ${formatMs(after.timeMs)} in the queue`, formatMs(before.timeMs)],
    fix: () => 'Add workers, or turn work away before it queues.',
  },
  gaps: {
    phrase: (place) => `time between calls${within(place)}`,
    account: ({ before, after }, place) => [
      `spent ${formatMs(after.timeMs)}${within(place)} with no call running`,
      formatMs(before.timeMs),
    ],
    fix: (_, place) =>
      place
        ? `Look into the code of ${place} itself: no model or tool call accounts for that time.`
        : 'Find what runs between the calls, and log it as a step.',
  },
};

function placeOf({ step, scope }: Cause): string {
  return step && scope && scope !== step ? `${step} (in ${scope})` : (step ?? scope ?? '');
}

/** A cause as a phrase: `longer answers in write`. */
export function causeText(cause: Cause): string {
  const others = cause.steps > 1 ? ` and ${formatCount(cause.steps - 1)} more` : '';
  return WORDS[cause.kind].phrase(placeOf(cause)) + others;
}

/** The runs that a cause is about. `baseline` stands for the new runs, set against it. */
type CauseSubject = 'slow runs' | 'baseline' | 'one run';

/** A cause with its numbers: `The slow runs wrote 1,600 tokens in write, against the usual 100.` */
export function causeSentence(cause: Cause, subject: CauseSubject): string {
  const [did, against] = WORDS[cause.kind].account(cause, placeOf(cause));
  if (subject === 'baseline') return `The new runs ${did}, against ${against} in the baseline.`;
  return `${subject === 'one run' ? 'This run' : 'The slow runs'} ${did}, against the usual ${against}.`;
}

/** The first cause with its numbers, its share of the extra time, and the next causes where they are large. */
export function causesSummary(causes: readonly Cause[], subject: CauseSubject): string | null {
  const [first, ...others] = causes;
  if (!first || first.addedMs <= 0) return null;
  const next = others.filter(({ share }) => share >= TOLD_SHARE).slice(0, 2);
  const rest = next.map((cause) => `${formatShare(cause.share)} is ${causeText(cause)}`);
  const shares = listed([`That is ${formatShare(first.share)} of the extra time`, ...rest]);
  return `${causeSentence(first, subject)} ${shares}.`;
}

/** What to do about a cause. */
export function causeFix(cause: Cause): string {
  return WORDS[cause.kind].fix(cause, placeOf(cause));
}
