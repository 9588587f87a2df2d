/**
 * A row may hold its attempts in `attempts[]`. The reader gives each entry a row of the kind `Attempt`, right after
 * the holder. The holder stands for the call while runs are put together, and then hands over to its attempts.
 */
import { type CallTable, Clock, isAnswer, Kind, Mark, Status, TEXT_COLUMNS } from '../../core/call-table.js';
import { EARLIEST_DATE_MS, roundMs } from '../../core/duration.js';
import { WRAPPER_COLUMNS } from '../../core/fields.js';
import { sumOf } from '../../core/lists.js';
import { findKind } from './columns.js';

/** What a holder says of its call that is true of the answering attempt alone. */
const ANSWER_MARKS = Mark.CacheHit | Mark.Finished | Mark.Aborted | Mark.ErrorReason | Mark.Rejected;
const ANSWER_TEXTS = ['provider', ...WRAPPER_COLUMNS.texts] as const;
const CALL_TEXTS = TEXT_COLUMNS.filter((name) => name !== 'group' && !ANSWER_TEXTS.includes(name));

export function holdsAttempts({ kind, count }: CallTable, row: number): boolean {
  return row + 1 < count && kind[row + 1] === Kind.Attempt;
}

function attemptsOf(rows: CallTable, holder: number): number[] {
  const attempts: number[] = [];
  for (let row = holder; holdsAttempts(rows, row); row++) attempts.push(row + 1);
  return attempts;
}

/**
 * Makes each holder agree with its attempts on status and length. Until it is released, an attempt's `startMs` is
 * its offset from the start of its holder.
 */
export function settleHeldAttempts(rows: CallTable): void {
  const { kind, run, flow } = rows;
  for (let row = findKind(rows, Kind.Attempt); row > 0; row = kind.indexOf(Kind.Attempt, row)) {
    const holder = row - 1;
    const attempts = attemptsOf(rows, holder);
    row += attempts.length;
    settleStatuses(rows, holder, attempts);
    settleTimes(rows, holder, attempts);
    run?.codes.fill(run.codes[holder], holder, row);
    flow?.codes.fill(flow.codes[holder], holder, row);
  }
}

/** An attempt that says nothing was a miss if another followed it. The holder has the last word on the answer. */
function settleStatuses({ status, marks }: CallTable, holder: number, attempts: number[]): void {
  const last = attempts[attempts.length - 1];
  for (const row of attempts) if (row !== last) status[row] ||= Status.Miss;
  status[last] ||= status[holder];
  // A holder with a start and no latency has ended if its last attempt has.
  marks[holder] = (marks[holder] & ~Mark.Running) | (marks[last] & Mark.Running);
  const answers = attempts.filter((row) => isAnswer(status[row]));
  if (status[holder] === Status.Unstated) {
    status[holder] = answers.length > 0 ? status[answers[0]] : status[last];
    if (answers.length === 0) marks[holder] |= marks[last] & Mark.Aborted;
  } else if (status[holder] !== Status.Ok) {
    for (const row of answers) status[row] = Status.Miss;
  } else if (answers.length === 0) status[last] = Status.Ok;
}

/** Attempts lie at their own times where all of them have one, and else back to back. No holder is shorter than they are. */
function settleTimes(rows: CallTable, holder: number, attempts: number[]): void {
  const { startMs, latencyMs, clock } = rows;
  const unmeasured = attempts.filter((row) => Number.isNaN(latencyMs[row]));
  const restMs = attempts.reduce((ms, row) => ms - (latencyMs[row] || 0), latencyMs[holder]);
  if (unmeasured.length === 1 && restMs > 0) latencyMs[unmeasured[0]] = roundMs(restMs);

  const ownStartsMs = exactStartsOf(rows, attempts);
  const firstMs = ownStartsMs?.reduce((a, b) => Math.min(a, b)) ?? 0;
  let lengthMs = 0;
  for (const [i, row] of attempts.entries()) {
    const offsetMs = ownStartsMs ? ownStartsMs[i] - firstMs : lengthMs;
    lengthMs = Math.max(lengthMs, offsetMs + (latencyMs[row] || 0));
    if (startMs) startMs[row] = offsetMs;
    clock[row] = 0;
  }
  if (unmeasured.length < attempts.length) latencyMs[holder] = Math.max(latencyMs[holder] || 0, roundMs(lengthMs));
  if (startMs && firstMs >= EARLIEST_DATE_MS) {
    const hasStart = (clock[holder] & ~Clock.Zoneless) === 0 && !Number.isNaN(startMs[holder]);
    startMs[holder] = hasStart ? Math.min(startMs[holder], firstMs) : firstMs;
    clock[holder] = 0;
  }
}

/** Null unless every attempt has a start, or an end and a length, that is finer than whole seconds. */
function exactStartsOf({ startMs, latencyMs, clock }: CallTable, attempts: number[]): number[] | null {
  if (startMs === null || attempts.some((row) => clock[row] & (Clock.Lone | Clock.Coarse))) return null;
  const startsMs = attempts.map((row) => startMs[row] - (clock[row] & Clock.End ? latencyMs[row] : 0));
  return startsMs.some(Number.isNaN) ? null : startsMs;
}

/** Turns the attempts of holders into rows like any other, with their call's kind and names and their own times. */
export class AttemptReleaser {
  private readonly answerTexts: Int32Array[];
  private readonly callTexts: Int32Array[];
  private readonly amounts: Float64Array[];

  constructor(private readonly rows: CallTable) {
    this.answerTexts = ANSWER_TEXTS.flatMap((name) => rows[name]?.codes ?? []);
    this.callTexts = CALL_TEXTS.flatMap((name) => rows[name]?.codes ?? []);
    this.amounts = WRAPPER_COLUMNS.amounts.flatMap((name) => rows[name] ?? []);
  }

  /** Gives a holder's attempts in order of start, and how long after the first the answering one started. */
  release(holder: number): { attempts: number[]; answerOffsetMs: number } {
    const { rows } = this;
    const { kind, status, clock, marks, startMs, latencyMs, ttftMs, group } = rows;
    const attempts = attemptsOf(rows, holder);
    if (startMs && attempts.length > 1) attempts.sort((a, b) => startMs[a] - startMs[b]);
    const answer = attempts.find((row) => isAnswer(status[row])) ?? attempts[attempts.length - 1];
    const answerOffsetMs = startMs
      ? startMs[answer]
      : sumOf(attempts.slice(0, attempts.indexOf(answer)), (row) => latencyMs[row] || 0);
    for (const values of this.amounts) shareAmount(values, holder, attempts, answer);
    if (ttftMs && ttftMs[holder] >= answerOffsetMs) ttftMs[answer] = ttftMs[holder] - answerOffsetMs;
    marks[answer] |= marks[holder] & ANSWER_MARKS;
    for (const codes of this.answerTexts) codes[answer] ||= codes[holder];
    for (const row of attempts) {
      for (const codes of this.callTexts) codes[row] = codes[holder];
      if (group) group.codes[row] ||= group.codes[holder];
      kind[row] = kind[holder];
      clock[row] = clock[holder];
      if (startMs) startMs[row] += startMs[holder];
    }
    kind[holder] = Kind.Ignored;
    return { attempts, answerOffsetMs };
  }
}

/** What the holder's cost or tokens leave over after the other attempts belongs to the answering one. */
function shareAmount(values: Float64Array, holder: number, attempts: number[], answer: number): void {
  let rest = values[holder];
  for (const row of attempts) if (row !== answer) rest -= values[row] || 0;
  if (rest >= (values[answer] || 0)) values[answer] = rest;
  else if (Number.isNaN(values[answer])) values[answer] = values[holder];
}
