import { mean } from 'simple-statistics';
import { attemptsNamed } from '../../analysis/match-design.js';
import { isStreamed } from '../../analysis/models/fit-speed.js';
import { type AttemptTimes, ladderOf, type MeasuredRung } from '../../analysis/rungs.js';
import type { MeasuredStep } from '../../analysis/steps.js';
import { isAnswer, Status } from '../../core/call-table.js';
import type { Step } from '../../core/design.js';
import { once } from '../../core/once.js';
import { type Limits, rulesOf } from '../../design/ladder-rules.js';
import type { ReplayTable } from './replay-table.js';

/** The wait after a rate limit, where the ledger shows no retry after one. */
const USUAL_RATE_LIMIT_WAIT_MS = 1000;
/** A timer fires a little late, so only an answer this much longer than every timed-out attempt has outlasted the limit. */
const OUTLASTS = 1.1;

/** One provider in one step, as the ledger and the design together show it. */
export interface RecordedRung extends MeasuredRung {
  /** Its place among the step's rungs, as in the replay table. */
  index: number;
  isInLadder: boolean;
  /** Whether its failures go on to another rung. */
  hasFallback: boolean;
  /** The limits that it has today. */
  limits: Limits;
  /** Its answers and misses. */
  replies: number;
  isStreaming: boolean;
  /** From the start of a rate-limited attempt to that of its retry. */
  rateLimitWaitMs: number;
  /** How long its attempts gave nothing: until the first token, or without one until the end. */
  silences(): Pick<AttemptTimes, 'allMs' | 'answersMs'>;
}

type MeasuredFigures = 'name' | 'kind' | 'latencyMs' | 'handOverMs' | 'inputTokens' | 'outputTokens';

export interface RecordedStep extends Pick<MeasuredStep, MeasuredFigures> {
  /** Its calls in the replay table, in order. */
  calls: Int32Array;
  totalMs: number;
  /** The runs that make it. */
  runs: number;
  /** The most calls that one run made. */
  mostCalls: number;
  rungs: RecordedRung[];
  /** The rungs that calls fall through or to, in order. */
  ladder: RecordedRung[];
  /** The design's timeout for a whole walk down the ladder; infinite without one. */
  walkTimeoutMs: number;
  designed: Step | undefined;
}

/** What only the replay needs to know of a rung's attempts. */
interface AttemptNotes {
  replies: number;
  streams: number;
  hedges: number;
  longestAnswerMs: number;
  longestSilenceMs: number;
  rateLimitWaitsMs: number[];
}

/** `usualBackoff` holds for a rung whose waits neither the ledger nor the design shows. */
export function studyStep(
  table: ReplayTable,
  measured: MeasuredStep,
  calls: Int32Array,
  designed: Step | undefined,
  usualBackoff: Limits,
): RecordedStep {
  const notes = measured.rungs.map(() => ({
    replies: 0,
    streams: 0,
    hedges: 0,
    longestAnswerMs: 0,
    longestSilenceMs: 0,
    rateLimitWaitsMs: [],
  }));
  let [totalMs, mostCalls, inRun, runs] = [0, 0, 0, 0];
  for (let i = 0; i < calls.length; i++) {
    const call = calls[i];
    totalMs += table.callMs[call];
    inRun = i > 0 && table.run[call] === table.run[calls[i - 1]] ? inRun + 1 : 1;
    mostCalls = Math.max(mostCalls, inRun);
    if (inRun === 1) runs++;
    for (let at = table.firstAttempt[call]; at < table.firstAttempt[call + 1]; at++)
      note(table, at, notes[table.rung[at]]);
  }
  const rules = designed && rulesOf(designed);
  const ruled =
    designed?.ladder && rules ? { ...designed, ladder: { ...designed.ladder, rungs: rules.rungs } } : designed;
  const ladder = new Set(ladderOf(measured.rungs));
  const lastRung = [...ladder].at(-1);
  const rungs = measured.rungs.map((rung, index): RecordedRung => {
    const stated = attemptsNamed(ruled, rung.provider);
    const { replies, streams, rateLimitWaitsMs } = notes[index];
    const limits = limitsOf(rung, notes[index], stated ?? {}, usualBackoff);
    return {
      ...rung,
      index,
      isInLadder: ladder.has(rung),
      hasFallback: ladder.has(rung) && rung !== lastRung,
      limits,
      retries: limits.retries ?? 0,
      costUsd: rung.costUsd ?? stated?.costUsd ?? null,
      replies,
      isStreaming: streams > 0,
      rateLimitWaitMs: rateLimitWaitsMs.length > 0 ? mean(rateLimitWaitsMs) : USUAL_RATE_LIMIT_WAIT_MS,
      silences: once(() => (streams > 0 ? gatherSilences(table, calls, index) : rung.attemptTimes())),
    };
  });
  const { name, kind, latencyMs, handOverMs, inputTokens, outputTokens } = measured;
  return {
    name,
    kind,
    latencyMs,
    handOverMs,
    inputTokens,
    outputTokens,
    calls,
    totalMs,
    runs,
    mostCalls,
    rungs,
    designed,
    ladder: rungs.filter(({ isInLadder }) => isInLadder),
    walkTimeoutMs: rules?.walk.timeoutMs ?? Infinity,
  };
}

function note(table: ReplayTable, at: number, notes: AttemptNotes): void {
  const status = table.status[at];
  const ms = table.attemptMs[at];
  if (isAnswer(status)) {
    notes.longestAnswerMs = Math.max(notes.longestAnswerMs, ms);
    notes.longestSilenceMs = Math.max(notes.longestSilenceMs, table.firstTokenOf(at) ?? ms);
    if (isStreamed(ms, table.firstTokenOf(at))) notes.streams++;
  }
  if (table.isHedged(at)) notes.hedges++;
  if (isAnswer(status) || status === Status.Miss) notes.replies++;
  else if (table.isRateLimited(at)) {
    const waitMs = table.retriedAfterMs(at);
    if (waitMs !== null) notes.rateLimitWaitsMs.push(waitMs);
  }
}

/**
 * What ran beats what was planned, so a design's limit counts only if the attempts kept to it. Where answers outlast the
 * attempts that timed out, the limit was on the first token.
 */
function limitsOf(rung: MeasuredRung, notes: AttemptNotes, stated: Limits, usualBackoff: Limits): Limits {
  const isOutlasted = notes.longestAnswerMs > OUTLASTS * rung.ceilingMs;
  const seenMs = rung.ceilingMs === Infinity ? undefined : rung.ceilingMs;
  const ifKept = (limitMs: number | undefined, longestMs: number): number | undefined =>
    longestMs > OUTLASTS * (limitMs ?? Infinity) ? undefined : limitMs;
  const firstTokenMs = ifKept(stated.firstTokenTimeoutMs, notes.longestSilenceMs);
  const isOnFirstToken = firstTokenMs !== undefined || (isOutlasted && notes.streams > 0);
  const isMeasured = rung.backoffMs !== null && stated.backoffFactor === undefined;
  const statedOrUsual = stated.backoffMs === undefined ? usualBackoff : stated;
  const backoff: Limits = isMeasured ? { backoffMs: rung.backoffMs ?? 0 } : statedOrUsual;
  const { backoffMs, backoffFactor, backoffMaxMs, backoffMinMs, backoffJitterMs } = backoff;
  return {
    timeoutMs:
      (isOutlasted || isOnFirstToken ? undefined : seenMs) ??
      rung.timeoutMs ??
      ifKept(stated.timeoutMs, rung.longestMs),
    firstTokenTimeoutMs: isOnFirstToken ? (firstTokenMs ?? seenMs) : undefined,
    hedgeMs: notes.hedges > 0 ? stated.hedgeMs : ifKept(stated.hedgeMs, notes.longestSilenceMs),
    retries: stated.retries ?? rung.retries,
    backoffMs,
    backoffFactor,
    backoffMaxMs,
    backoffMinMs,
    backoffJitterMs,
  };
}

function gatherSilences(table: ReplayTable, calls: Int32Array, rung: number): ReturnType<RecordedRung['silences']> {
  const [allMs, answersMs]: number[][] = [[], []];
  for (const call of calls) {
    for (let at = table.firstAttempt[call]; at < table.firstAttempt[call + 1]; at++) {
      if (table.rung[at] !== rung) continue;
      const ms = table.firstTokenOf(at) ?? table.attemptMs[at];
      allMs.push(ms);
      if (isAnswer(table.status[at])) answersMs.push(ms);
    }
  }
  return { allMs: Float64Array.from(allMs), answersMs: Float64Array.from(answersMs) };
}
