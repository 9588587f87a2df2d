import {
  backoffBeforeMs,
  type CallRules,
  type Ending,
  hedgeDelayMs,
  isRetried,
  type Limits,
  longestSilenceMs,
} from './ladder-rules.js';

/** What a provider would do with one attempt if nothing cut it off. Times count from the attempt's start. */
export interface Reply {
  ending: Ending;
  /** Infinity for an attempt that hangs. */
  ms: number;
  /** Undefined if it does not stream. */
  firstTokenMs?: number;
}

/** An attempt as it went. `cancelled` is the one of a hedged pair that lost. Every attempt is billed. */
export interface PlayedAttempt {
  /** An index into the rungs. */
  rung: number;
  isHedge: boolean;
  ending: Ending | 'cancelled';
  startMs: number;
  endMs: number;
  /** On the same clock as `startMs`. Undefined if no token came. */
  firstTokenAtMs: number | undefined;
}

interface PlayedCall {
  ending: Ending;
  ms: number;
  /** When the answering attempt first gave something. Undefined without an answer. */
  firstOutputMs: number | undefined;
  /** In the order of their starts. */
  attempts: PlayedAttempt[];
}

/** Gives the provider's reply to the next attempt. It is asked once for each attempt, in the order of their starts. */
type NextReply = (rung: number, isHedge: boolean) => Reply;

type Finished = PlayedAttempt & { ending: Ending };

/** Carries out one call on paper, from time 0. `leftMs` is what remains of the run's deadline. */
export function playCall(
  { rungs, walk }: CallRules,
  nextReply: NextReply,
  leftMs: number = Number.POSITIVE_INFINITY,
): PlayedCall {
  const attempts: PlayedAttempt[] = [];
  let nowMs = 0;
  for (let walks = 0; ; walks++) {
    const cutAtMs = Math.min(leftMs, nowMs + (walk.timeoutMs ?? Number.POSITIVE_INFINITY));
    let ending: Ending = 'timeout';
    for (let rung = 0, retries = 0; rung < rungs.length; ) {
      if (nowMs >= cutAtMs) {
        [nowMs, ending] = [cutAtMs, 'timeout'];
        break;
      }
      const last = playTry(rungs[rung], rung, nextReply, nowMs, cutAtMs, attempts);
      nowMs = last.endMs;
      ending = last.ending;
      if (ending === 'answer') return { ending, ms: nowMs, firstOutputMs: firstOutputAtMs(last), attempts };
      if (isRetried(ending, rungs[rung], retries)) nowMs += backoffBeforeMs(rungs[rung], ++retries);
      else [rung, retries] = [rung + 1, 0];
    }
    if (!isRetried(ending, walk, walks)) return { ending, ms: nowMs, firstOutputMs: undefined, attempts };
    nowMs += backoffBeforeMs(walk, walks + 1);
  }
}

/**
 * Plays an attempt and its hedge, adds them to `attempts`, and returns the one that decides the try.
 *
 * The hedge starts only if the first attempt is still running and silent. The first of the pair to give something
 * (a first token, an answer or a miss) wins, and the other is cancelled at that moment. If one fails before that, the
 * other goes on alone. If both fail, the try ends as the later one does. Ties go to the first attempt.
 */
export function playTry(
  limits: Limits,
  rung: number,
  nextReply: NextReply,
  startMs: number,
  cutAtMs: number,
  attempts: PlayedAttempt[],
): Finished {
  const first = playAttempt(limits, rung, false, nextReply, startMs, cutAtMs);
  attempts.push(first);
  const hedgeAtMs = startMs + (hedgeDelayMs(limits) ?? Number.POSITIVE_INFINITY);
  if (Math.min(first.endMs, firstOutputAtMs(first)) <= hedgeAtMs) return first;

  const hedge = playAttempt(limits, rung, true, nextReply, hedgeAtMs, cutAtMs);
  attempts.push(hedge);
  const winner = firstOutputAtMs(first) <= firstOutputAtMs(hedge) ? first : hedge;
  const loser = winner === first ? hedge : first;
  const wonAtMs = firstOutputAtMs(winner);
  if (wonAtMs === Number.POSITIVE_INFINITY) return hedge.endMs > first.endMs ? hedge : first;
  if (loser.endMs >= wonAtMs) Object.assign(loser, { ending: 'cancelled', endMs: wonAtMs, firstTokenAtMs: undefined });
  return winner;
}

/** An attempt's limits count from its own start, and what comes exactly at a limit is in time. */
function playAttempt(
  limits: Limits,
  rung: number,
  isHedge: boolean,
  nextReply: NextReply,
  startMs: number,
  cutAtMs: number,
): Finished {
  const { ending, ms, firstTokenMs } = nextReply(rung, isHedge);
  const silenceMs = Math.min(longestSilenceMs(limits), cutAtMs - startMs);
  const hasToken = firstTokenMs !== undefined && firstTokenMs <= silenceMs;
  const limitMs = hasToken ? Math.min(limits.timeoutMs ?? Number.POSITIVE_INFINITY, cutAtMs - startMs) : silenceMs;
  return {
    rung,
    isHedge,
    ending: ms > limitMs ? 'timeout' : ending,
    startMs,
    // An attempt that is cut off with its walk must end exactly then, whatever the rounding.
    endMs: Math.min(ms, limitMs) === cutAtMs - startMs ? cutAtMs : startMs + Math.min(ms, limitMs),
    firstTokenAtMs: hasToken ? startMs + firstTokenMs : undefined,
  };
}

/** Infinity for an attempt that failed without giving anything. */
function firstOutputAtMs({ ending, endMs, firstTokenAtMs }: PlayedAttempt): number {
  return firstTokenAtMs ?? (ending === 'answer' || ending === 'miss' ? endMs : Number.POSITIVE_INFINITY);
}
