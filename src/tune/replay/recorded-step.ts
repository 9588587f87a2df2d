import { isMeasured } from '../../analysis/call-tally.js';
import { ladderOf, type MeasuredRung } from '../../analysis/rungs.js';
import type { MeasuredStep } from '../../analysis/steps.js';
import { isAnswer, isFailure, Status } from '../../core/call-table.js';
import { type Attempts, attemptsOf, type Step } from '../../core/design.js';
import type { ReplayTable } from './replay-table.js';

/** What tuning knows of one provider in one step. */
export interface RecordedRung extends MeasuredRung {
  /** Its place among the step's rungs, as in the replay table. */
  index: number;
  /** Calls that tried it. */
  visits: number;
  /** How long all its attempts took, and how long its answers, in no order. */
  latenciesMs: Float64Array;
  answersMs: Float64Array;
  /** Its present timeout, past which the ledger knows nothing. Infinite if no attempt timed out. */
  ceilingMs: number;
  /** Further attempts after a failure, and the wait before each. */
  retries: number;
  backoffMs: number;
}

export interface RecordedStep extends Pick<MeasuredStep, 'name' | 'kind' | 'latencyMs'> {
  /** Its calls in the replay table, in order. */
  calls: Int32Array;
  totalMs: number;
  /** The most calls that one run made. */
  mostCalls: number;
  rungs: RecordedRung[];
  /** The rungs that calls fall through or to, in order. */
  ladder: RecordedRung[];
  /** The mean pause between one rung and the next. */
  handOverMs: number;
  designed: Step | undefined;
}

class VisitTally {
  visits = 0;
  answers = 0;
  readonly answersMs: Float64Array;
  measured = 0;
  readonly latenciesMs: Float64Array;
  ceilingMs = 0;
  retried = 0;
  pausesMs = 0;
  mostRetries = 0;
  /** First tries that failed, and those of them that were retried: for errors and for timeouts. */
  readonly failed = [0, 0];
  readonly failedAndRetried = [0, 0];

  constructor({ attempts }: MeasuredRung) {
    this.latenciesMs = new Float64Array(attempts);
    this.answersMs = new Float64Array(attempts);
  }

  /** A timeout is taken to be retried if most were; where none was seen, if most errors were. */
  get retries(): number {
    const kind = Number(this.failed[1] > 0);
    return 2 * this.failedAndRetried[kind] > this.failed[kind] ? this.mostRetries : 0;
  }
}

export function studyStep(
  table: ReplayTable,
  { name, kind, latencyMs }: MeasuredStep,
  measured: readonly MeasuredRung[],
  calls: Int32Array,
  designed: Step | undefined,
): RecordedStep {
  const tallies = measured.map((rung) => new VisitTally(rung));
  let [totalMs, mostCalls, inRun, handOversMs] = [0, 0, 0, 0];
  for (let i = 0; i < calls.length; i++) {
    totalMs += table.callMs[calls[i]];
    inRun = i > 0 && table.run[calls[i]] === table.run[calls[i - 1]] ? inRun + 1 : 1;
    mostCalls = Math.max(mostCalls, inRun);
    handOversMs += tallyCall(table, calls[i], tallies);
  }
  const rungs = measured.map((rung, index) =>
    recordedRung(rung, index, tallies[index], attemptsOf(designed, rung.provider)),
  );
  const handOvers = measured.reduce((total, { fellThrough }) => total + fellThrough, 0);
  const ladder = ladderOf(rungs) as RecordedRung[];
  const handOverMs = handOversMs / (handOvers || 1);
  return { name, kind, latencyMs, calls, totalMs, mostCalls, rungs, ladder, handOverMs, designed };
}

/** Gives the time that the call paused between rungs. */
function tallyCall(table: ReplayTable, call: number, tallies: VisitTally[]): number {
  const { rung, status, attemptMs } = table;
  const from = table.firstAttempt[call];
  const to = table.firstAttempt[call + 1];
  let handOversMs = 0;
  for (let at = from, retry = 0; at < to; at++) {
    const tally = tallies[rung[at]];
    const pauseMs = Math.max(0, table.pauseMs[at]);
    retry = at > from && rung[at] === rung[at - 1] ? retry + 1 : 0;
    if (retry === 0) {
      tally.visits++;
      handOversMs += pauseMs;
    } else {
      tally.retried++;
      tally.pausesMs += pauseMs;
      tally.mostRetries = Math.max(tally.mostRetries, retry);
    }
    if (isMeasured(attemptMs[at], status[at])) tally.latenciesMs[tally.measured++] = attemptMs[at];
    if (isAnswer(status[at])) tally.answersMs[tally.answers++] = attemptMs[at];
    if (status[at] === Status.Timeout) tally.ceilingMs = Math.max(tally.ceilingMs, attemptMs[at]);
    if (retry > 0 || !isFailure(status[at])) continue;
    const kind = Number(status[at] === Status.Timeout);
    tally.failed[kind]++;
    if (at + 1 < to && rung[at + 1] === rung[at]) tally.failedAndRetried[kind]++;
  }
  return handOversMs;
}

function recordedRung(
  rung: MeasuredRung,
  index: number,
  tally: VisitTally,
  stated: Attempts | undefined,
): RecordedRung {
  return {
    ...rung,
    index,
    visits: tally.visits,
    latenciesMs: tally.latenciesMs.subarray(0, tally.measured),
    answersMs: tally.answersMs.subarray(0, tally.answers),
    ceilingMs: tally.ceilingMs > 0 ? Math.min(tally.ceilingMs, rung.timeoutMs ?? Infinity) : Infinity,
    costUsd: rung.costUsd ?? stated?.costUsd ?? null,
    retries: stated?.retries ?? tally.retries,
    backoffMs: tally.retried > 0 ? Math.round(tally.pausesMs / tally.retried) : (stated?.backoffMs ?? 0),
  };
}
