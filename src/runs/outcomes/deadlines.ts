import { isAnswer, Status } from '../../core/call-table.js';
import { addTo } from '../../core/lists.js';
import { answerOf, attemptRowsOf, RunMark, RunOutcome, type RunTable } from '../../core/run-table.js';
import { binomialAtLeast } from '../../stats/binomial.js';
import { leastWhole } from '../../stats/bisect.js';

/** A timer fires within this of its time: a share of it, or some milliseconds for a busy event loop. */
const [TIMER_SHARE, TIMER_MS] = [0.01, 15];
/** A window of that width is compared with the one around it that is this many times as wide. */
const AROUND = 20;
/** A pile holds at least this many times its even share, and so many that scattered times would make one this rarely. */
const [PILE_FACTOR, PILE_CHANCE] = [3, 0.01];
/** Nobody sets a deadline as short as this. */
const SHORTEST_DEADLINE_MS = 50;

/**
 * Users cancel at scattered times. Where a flow's runs, or their last attempts, are cancelled or cut off after one and
 * the same time, the agent's own deadline ended them, so they become timeouts.
 */
export function failAtDeadlines(runs: RunTable, cutOff: readonly number[]): void {
  const { outcome, flow, latencyMs } = runs;
  const byFlow = new Map<number, number[]>();
  const add = (run: number): void => addTo(byFlow, flow[run], run);
  for (let run = outcome.indexOf(RunOutcome.Cancelled); run >= 0; run = outcome.indexOf(RunOutcome.Cancelled, run + 1))
    add(run);
  for (const run of cutOff) add(run);
  for (const stopped of byFlow.values()) {
    const piled = [
      ...piledUp(stopped, (run) => latencyMs[run]),
      ...piledUp(stopped, (run) => lastAttemptMs(runs, run)),
    ];
    for (const run of piled) timeOut(runs, run);
  }
}

/** The length of the last attempt that went unanswered; NaN without one. */
function lastAttemptMs(runs: RunTable, run: number): number {
  const { status, latencyMs } = runs.rows;
  const row = attemptRowsOf(runs, run).findLast((attempt) => !isAnswer(status[attempt]));
  return row === undefined ? Number.NaN : latencyMs[row];
}

/** The items whose durations lie in a pile. */
function piledUp(items: readonly number[], durationOf: (item: number) => number): number[] {
  const sorted = items
    .map((item) => ({ item, ms: durationOf(item) }))
    .filter(({ ms }) => ms >= SHORTEST_DEADLINE_MS)
    .sort((a, b) => a.ms - b.ms);
  const placeOf = (ms: number): number => leastWhole(0, sorted.length, (at) => sorted[at].ms >= ms);
  const piled: number[] = [];
  let piledUpTo = 0;
  for (const { ms } of sorted) {
    const reachMs = Math.max(TIMER_MS, TIMER_SHARE * ms);
    const [from, to] = [placeOf(ms - reachMs), placeOf(ms + reachMs)];
    const around = placeOf(ms + AROUND * reachMs) - placeOf(ms - AROUND * reachMs);
    // A window around a short time reaches below the shortest, where nothing can lie.
    const evenShare = (2 * reachMs) / (AROUND * reachMs + Math.min(AROUND * reachMs, ms - SHORTEST_DEADLINE_MS));
    if (to <= piledUpTo || !isPile(to - from - 1, around - 1, evenShare, sorted.length)) continue;
    for (let at = Math.max(from, piledUpTo); at < to; at++) piled.push(sorted[at].item);
    piledUpTo = to;
  }
  return piled;
}

/** Whether `near` of the `around` neighbours of a duration are too many for chance, given that `tries` were looked at. */
function isPile(near: number, around: number, evenShare: number, tries: number): boolean {
  if (near < 2 || near < PILE_FACTOR * evenShare * around) return false;
  return binomialAtLeast(near, around, evenShare) * tries < PILE_CHANCE;
}

function timeOut(runs: RunTable, run: number): void {
  const { calls, firstCall, rows } = runs;
  const wasCancelled = runs.outcome[run] === RunOutcome.Cancelled;
  runs.outcome[run] = RunOutcome.Failed;
  runs.marks[run] &= ~RunMark.Aborted;
  for (let call = firstCall[run]; call < firstCall[run + 1]; call++) {
    const isCutOff = !wasCancelled && call === firstCall[run + 1] - 1 && calls.status[call] === Status.Error;
    if (calls.status[call] !== Status.Cancelled && !isCutOff) continue;
    calls.status[call] = Status.Timeout;
    rows.status[answerOf(runs, call)] = Status.Timeout;
  }
}
