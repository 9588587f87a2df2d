import { attemptsOf, type Step, stepsOf } from '../core/design.js';
import type { RungFigures } from '../core/reports/analyze.js';
import type { Percentiles } from '../core/reports/common.js';
import { isFailure, type RunTable, Status } from '../core/tables.js';
import { rungWorstCaseMs } from '../design/ladder.js';
import { askPercentiles } from '../stats/percentile.js';
import { Selection } from '../stats/selection.js';
import { byText, type FlowRuns, forCalls } from './flows.js';
import { isMeasured, type MeasuredStep } from './steps.js';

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
  longestMs: number;
  /** Attempts that ran well past their own timeout, or else the design's, and the worst of them. */
  overruns: number;
  worstOverrun: { row: number; latencyMs: number; timeoutMs: number } | null;
  /** Whether its failed attempts pile up at its longest time, as they do under a timeout. */
  hasCeiling: boolean;
}

/** Running totals for one rung. */
class RungTally {
  attempts = 0;
  unanswered = 0;
  timedOut = 0;
  fellThrough = 0;
  reachedByFallback = 0;
  /** Over its attempts, the other providers that were tried before it. */
  places = 0;
  costUsd = 0;
  timeoutMs = 0;
  longestMs = 0;
  overruns = 0;
  worstOverrun: MeasuredRung['worstOverrun'] = null;
  timeoutsAtCeiling = 0;
  failuresAtCeiling = 0;

  constructor(
    readonly key: number,
    readonly code: number,
    /** The design's timeout with all its retries, since a row may hold those; Infinity without one. */
    readonly plannedMs: number,
  ) {}
}

/** For each step code, its rungs in the order in which calls try them. */
export function measureRungs(flowRuns: FlowRuns, steps: readonly MeasuredStep[]): Map<number, MeasuredRung[]> {
  const counter = new RungCounter(flowRuns);
  forCalls(flowRuns, (from, to) => counter.count(from, to));
  const rungsOf = ({ code }: MeasuredStep): RungTally[] => Object.values(counter.tallies[code]);
  // A step with one provider and no retry is its own rung, which most are.
  const split = new Set(steps.filter((step) => rungsOf(step).length > 1 || rungsOf(step)[0].attempts > step.calls));
  const isSplit = new Uint8Array(counter.tallies.length);
  for (const { code } of split) isSplit[code] = 1;
  const selection = new Selection(counter.keys);
  const offerAll = (isFirst: boolean): void => {
    if (split.size > 0) forCalls(flowRuns, (from, to) => counter.offer(from, to, isSplit, selection, isFirst));
  };
  offerAll(true);
  const latencies = new Map(
    [...split].flatMap(rungsOf).map((tally) => [tally, askPercentiles(selection, [tally.key])]),
  );
  selection.keepAsked();
  offerAll(false);
  const placeOf = ({ places, attempts }: RungTally): number => places / attempts;
  return new Map(
    steps.map((step) => [
      step.code,
      rungsOf(step)
        .map((tally) => ({ tally, rung: figuresOf(tally, flowRuns.runs, step, latencies.get(tally)) }))
        .sort(
          (a, b) =>
            placeOf(a.tally) - placeOf(b.tally) ||
            b.rung.attempts - a.rung.attempts ||
            byText(a.rung.provider, b.rung.provider),
        )
        .map(({ rung }) => rung),
    ]),
  );
}

class RungCounter {
  /** By step and provider code. */
  readonly tallies: RungTally[][];
  keys = 0;
  private readonly providers: Int32Array | null;
  private readonly designed: Map<string, Step>;

  constructor(private readonly flowRuns: FlowRuns) {
    const { step, provider } = flowRuns.runs.rows;
    this.tallies = Array.from({ length: step.names.size }, () => []);
    this.providers = provider?.codes ?? null;
    this.designed = new Map(stepsOf(flowRuns.flow.steps).map((planned) => [planned.name, planned]));
  }

  count(from: number, to: number): void {
    const { tallies, providers } = this;
    const { calls, rows } = this.flowRuns.runs;
    const { firstAttempt, attemptRows, step } = calls;
    const { status, latencyMs, timeoutMs, costUsd } = rows;
    let previous: RungTally | null = null;
    for (let at = firstAttempt[from], call = from - 1, next = at, place = 0; at < firstAttempt[to]; at++) {
      if (at === next) {
        next = firstAttempt[++call + 1];
        previous = null;
        place = 0;
      }
      const row = attemptRows[at];
      const code = providers === null ? 0 : providers[row];
      const rung: RungTally = tallies[step[call]][code] ?? this.open(step[call], code);
      const ms = latencyMs[row];
      if (previous !== null && previous !== rung) {
        previous.fellThrough++;
        rung.reachedByFallback++;
        place++;
      }
      previous = rung;
      rung.attempts++;
      rung.places += place;
      if (status[row] > Status.Ok) rung.unanswered++;
      if (status[row] === Status.Timeout) rung.timedOut++;
      if (ms > rung.longestMs) rung.longestMs = ms;
      if (costUsd !== null && costUsd[row] > 0) rung.costUsd += costUsd[row];
      const statedMs = timeoutMs !== null && timeoutMs[row] > 0 ? timeoutMs[row] : 0;
      if (statedMs > rung.timeoutMs) rung.timeoutMs = statedMs;
      const limitMs = statedMs || rung.plannedMs;
      if (ms > OVERRUN_FACTOR * limitMs + OVERRUN_MS) {
        rung.overruns++;
        if (ms > (rung.worstOverrun?.latencyMs ?? 0)) rung.worstOverrun = { row, latencyMs: ms, timeoutMs: limitMs };
      }
    }
  }

  offer(from: number, to: number, isSplit: Uint8Array, selection: Selection, isFirst: boolean): void {
    const { tallies, providers } = this;
    const { calls, rows } = this.flowRuns.runs;
    const { firstAttempt, attemptRows, step } = calls;
    const { status, latencyMs } = rows;
    for (let call = from; call < to; call++) {
      if (isSplit[step[call]] === 0) continue;
      for (let at = firstAttempt[call]; at < firstAttempt[call + 1]; at++) {
        const row = attemptRows[at];
        if (!isMeasured(latencyMs[row], status[row])) continue;
        const rung = tallies[step[call]][providers === null ? 0 : providers[row]];
        selection.offer(rung.key, latencyMs[row]);
        if (!isFirst || !isFailure(status[row]) || latencyMs[row] < CEILING_SHARE * rung.longestMs) continue;
        rung.failuresAtCeiling++;
        if (status[row] === Status.Timeout) rung.timeoutsAtCeiling++;
      }
    }
  }

  private open(step: number, code: number): RungTally {
    const { rows } = this.flowRuns.runs;
    const attempts = attemptsOf(this.designed.get(rows.step.names.nameOf(step)), rows.provider?.names.nameOf(code));
    const tally = new RungTally(this.keys++, code, (attempts && rungWorstCaseMs(attempts)) ?? Number.POSITIVE_INFINITY);
    this.tallies[step][code] = tally;
    return tally;
  }
}

function figuresOf(
  tally: RungTally,
  { rows }: RunTable,
  step: MeasuredStep,
  ownLatency?: () => Percentiles | null,
): MeasuredRung {
  const { code, attempts, timedOut, fellThrough, reachedByFallback, longestMs, overruns, worstOverrun } = tally;
  const answers = attempts - tally.unanswered;
  return {
    provider: rows.provider?.names.nameOf(code) || step.name,
    attempts,
    hitRate: answers / attempts,
    latencyMs: ownLatency ? ownLatency() : step.latencyMs,
    timeoutMs: tally.timeoutMs || null,
    timedOut,
    costUsd: rows.costUsd && roundUsd(tally.costUsd / attempts),
    code,
    answers,
    fellThrough,
    reachedByFallback,
    longestMs,
    overruns,
    worstOverrun,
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
