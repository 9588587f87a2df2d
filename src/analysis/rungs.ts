import type { RungFigures } from '../core/reports/analyze.js';
import { isAnswer, isFailure, type RunTable, Status } from '../core/tables.js';
import { percentilesOf } from '../stats/percentile.js';
import { byText, type FlowRuns } from './flows.js';
import type { MeasuredStep } from './steps.js';

/** An attempt is well past its timeout at a quarter more, and 100 ms for a busy event loop. */
const [OVERRUN_FACTOR, OVERRUN_MS] = [1.25, 100];
/** Attempts within this share of the longest ended at one value. */
const CEILING_SHARE = 0.9;

/** What a flow's runs show of one provider in one step. */
export interface MeasuredRung extends RungFigures {
  /** In the call table's `provider` column; 0 where rows name none. */
  code: number;
  answers: number;
  /** Attempts after which the call went on to another provider, and attempts that were made after another's. */
  fellThrough: number;
  reachedByFallback: number;
  /** Of its attempts that were measured and not cancelled, in no order. */
  latenciesMs: Float64Array;
  longestMs: number;
  /** Attempts that ran well past their own timeout, and the worst of them. */
  overruns: number;
  worstOverrun: { row: number; latencyMs: number; timeoutMs: number } | null;
  /** Whether its failed attempts pile up at its longest time, as they do under a timeout. */
  hasCeiling: boolean;
}

export function isOverrun(latencyMs: number, timeoutMs: number): boolean {
  return latencyMs > OVERRUN_FACTOR * timeoutMs + OVERRUN_MS;
}

/** Running totals for one rung. */
class RungTally {
  attempts = 0;
  answers = 0;
  timedOut = 0;
  fellThrough = 0;
  reachedByFallback = 0;
  places = 0;
  costUsd = 0;
  timeoutMs = 0;
  longestMs = 0;
  overruns = 0;
  worstRow = -1;
  /** Filled by the second pass. */
  latenciesMs: Float64Array = new Float64Array(0);
  measured = 0;
  timeoutsAtCeiling = 0;
  failuresAtCeiling = 0;

  constructor(readonly code: number) {}
}

/** For each step code, its rungs in the order in which calls try them. */
export function measureRungs(
  { runs, included }: FlowRuns,
  steps: readonly MeasuredStep[],
): Map<number, MeasuredRung[]> {
  // By step and provider code. Most steps have a rung or two, so the inner lists stay nearly empty.
  const tallies: RungTally[][] = Array.from({ length: runs.rows.step.names.size }, () => []);
  count(runs, included, tallies);
  const needsLatencies = new Uint8Array(tallies.length);
  for (const { code, calls, latenciesMs } of steps) {
    const rungs = Object.values(tallies[code]);
    const isTheStepItself = rungs.length === 1 && rungs[0].attempts === calls;
    needsLatencies[code] = Number(!isTheStepItself);
    for (const rung of rungs) rung.latenciesMs = isTheStepItself ? latenciesMs : new Float64Array(rung.attempts);
  }
  if (needsLatencies.includes(1)) gather(runs, included, tallies, needsLatencies);
  return new Map(
    steps.map((step) => {
      const rungs = Object.values(tallies[step.code]).map((tally) => ({
        place: tally.places / tally.attempts,
        rung: figuresOf(tally, runs, step, needsLatencies[step.code] === 1),
      }));
      rungs.sort(
        (a, b) => a.place - b.place || b.rung.attempts - a.rung.attempts || byText(a.rung.provider, b.rung.provider),
      );
      return [step.code, rungs.map(({ rung }) => rung)];
    }),
  );
}

function count({ firstCall, calls, rows }: RunTable, included: Int32Array, tallies: RungTally[][]): void {
  const { firstAttempt, attemptRows, step } = calls;
  const { status, latencyMs, timeoutMs, costUsd } = rows;
  const providers = rows.provider?.codes ?? null;
  for (let i = 0; i < included.length; i++) {
    for (let call = firstCall[included[i]]; call < firstCall[included[i] + 1]; call++) {
      const rungs = tallies[step[call]];
      let previous: RungTally | null = null;
      for (let at = firstAttempt[call], place = 0; at < firstAttempt[call + 1]; at++) {
        const row = attemptRows[at];
        const code = providers === null ? 0 : providers[row];
        rungs[code] ??= new RungTally(code);
        const rung = rungs[code];
        if (previous !== null && previous !== rung) {
          previous.fellThrough++;
          rung.reachedByFallback++;
          place++;
        }
        previous = rung;
        rung.attempts++;
        rung.places += place;
        if (isAnswer(status[row])) rung.answers++;
        else if (status[row] === Status.Timeout) rung.timedOut++;
        if (latencyMs[row] > rung.longestMs) rung.longestMs = latencyMs[row];
        if (costUsd !== null && costUsd[row] > 0) rung.costUsd += costUsd[row];
        if (timeoutMs === null) continue;
        if (timeoutMs[row] > rung.timeoutMs) rung.timeoutMs = timeoutMs[row];
        if (!isOverrun(latencyMs[row], timeoutMs[row])) continue;
        if (rung.overruns++ === 0 || latencyMs[row] > latencyMs[rung.worstRow]) rung.worstRow = row;
      }
    }
  }
}

function gather(
  { firstCall, calls, rows }: RunTable,
  included: Int32Array,
  tallies: RungTally[][],
  wanted: Uint8Array,
): void {
  const { firstAttempt, attemptRows, step } = calls;
  const { status, latencyMs } = rows;
  const providers = rows.provider?.codes ?? null;
  for (let i = 0; i < included.length; i++) {
    for (let call = firstCall[included[i]]; call < firstCall[included[i] + 1]; call++) {
      if (wanted[step[call]] === 0) continue;
      for (let at = firstAttempt[call]; at < firstAttempt[call + 1]; at++) {
        const row = attemptRows[at];
        if (!(latencyMs[row] >= 0) || status[row] === Status.Cancelled) continue;
        const rung = tallies[step[call]][providers === null ? 0 : providers[row]];
        rung.latenciesMs[rung.measured++] = latencyMs[row];
        if (!isFailure(status[row]) || latencyMs[row] < CEILING_SHARE * rung.longestMs) continue;
        rung.failuresAtCeiling++;
        if (status[row] === Status.Timeout) rung.timeoutsAtCeiling++;
      }
    }
  }
}

function figuresOf(tally: RungTally, { rows }: RunTable, step: MeasuredStep, hasOwnLatencies: boolean): MeasuredRung {
  const { code, attempts, answers, timedOut, fellThrough, reachedByFallback, longestMs, overruns, worstRow } = tally;
  const latenciesMs = hasOwnLatencies ? tally.latenciesMs.subarray(0, tally.measured) : tally.latenciesMs;
  return {
    provider: rows.provider?.names.nameOf(code) || step.name,
    attempts,
    hitRate: answers / attempts,
    latencyMs: hasOwnLatencies ? percentilesOf(latenciesMs) : step.latencyMs,
    timeoutMs: tally.timeoutMs || null,
    timedOut,
    costUsd: rows.costUsd && roundUsd(tally.costUsd / attempts),
    code,
    answers,
    fellThrough,
    reachedByFallback,
    latenciesMs,
    longestMs,
    overruns,
    worstOverrun:
      overruns > 0 && rows.timeoutMs
        ? { row: worstRow, latencyMs: rows.latencyMs[worstRow], timeoutMs: rows.timeoutMs[worstRow] }
        : null,
    hasCeiling: timedOut > 0 ? 2 * tally.timeoutsAtCeiling > timedOut : tally.failuresAtCeiling >= 3,
  };
}

/** To a billionth of a dollar, so that the order in which costs were added does not show. */
export function roundUsd(usd: number): number {
  return Math.round(usd * 1e9) / 1e9;
}

/** The rungs that calls fall through or to: none unless the step is a ladder. */
export function ladderOf(rungs: readonly MeasuredRung[]): MeasuredRung[] {
  return rungs.filter(({ fellThrough, reachedByFallback }) => fellThrough + reachedByFallback > 0);
}

/** Per call: what sending every call straight to the last rung would cost, less what the ladder did cost. */
export function savedUsd(rungs: readonly MeasuredRung[], calls: number): number | null {
  const lastUsd = ladderOf(rungs).at(-1)?.costUsd;
  if (!lastUsd) return null;
  return roundUsd(lastUsd - rungs.reduce((usd, { costUsd, attempts }) => usd + (costUsd ?? 0) * attempts, 0) / calls);
}
