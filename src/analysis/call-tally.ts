import { type CallTable, Clock, isFailure, Kind, Status } from '../core/call-table.js';
import { roundMs } from '../core/duration.js';
import { answerOf, type RunTable } from '../core/run-table.js';
import { rungWorstCaseMs } from '../design/ladder-rules.js';
import { RankFinder } from '../stats/rank-finder.js';
import { type FlowRuns, forCalls } from './flows.js';
import { type DesignMatch, matchDesign } from './match-design.js';
import { modelCallsOf } from './models/model-calls.js';
import { RungTally } from './rungs.js';

/** A cancelled call only shows how long someone waited. */
export const isMeasured = (latencyMs: number, status: number): boolean => latencyMs >= 0 && status !== Status.Cancelled;

/** The wait between two attempts; 0 where their times are missing or too coarse to show it. */
function waitBetween({ startMs, latencyMs, clock }: CallTable, earlier: number, row: number): number {
  if (startMs === null || clock[row] & Clock.Coarse) return 0;
  return Math.max(0, startMs[row] - startMs[earlier] - latencyMs[earlier]) || 0;
}

/** What is added up for one step. */
export class StepTally {
  /** The lowest among its calls: a failed call may lack the fields that show it to be a model's. */
  kind: number = Kind.Other;
  unmeasured = 0;
  failed = 0;
  fallThroughMs = 0;
  /** The waits between one rung and the next. */
  handOversMs = 0;
  /** By provider code, with holes. */
  readonly rungs: RungTally[] = [];

  constructor(
    readonly code: number,
    /** Keys of the rank finder. `other` is for its calls that are more than one answered attempt. */
    readonly keys: Record<'other' | 'ttft' | 'inputTokens' | 'outputTokens', number>,
  ) {}
}

/**
 * Goes through a flow's calls once for the figures of its steps and rungs, and lists their latencies for a rank finder.
 * Most calls are one attempt that answered. Such a latency is listed once, under a key that its step and its rung share.
 */
export class CallTally {
  /** By step code, with holes for the steps of other flows. */
  readonly steps: StepTally[] = [];
  readonly ranks: RankFinder;
  private readonly runs: RunTable;
  private readonly design: DesignMatch;
  private readonly keys: Int32Array;
  private readonly values: Float64Array;
  private keyCount = 0;
  private listed = 0;

  constructor(flowRuns: FlowRuns) {
    const { rows, calls } = flowRuns.runs;
    const tokenColumns = [rows.ttftMs, rows.inputTokens, rows.outputTokens];
    const valuesACall = 1 + tokenColumns.filter(Boolean).length;
    let mostValues = 0;
    forCalls(flowRuns, (from, to) => {
      mostValues += (to - from) * valuesACall + calls.firstAttempt[to] - calls.firstAttempt[from];
    });
    this.runs = flowRuns.runs;
    this.design = matchDesign(flowRuns.flow, rows);
    this.keys = new Int32Array(mostValues);
    this.values = new Float64Array(mostValues);
    const attemptColumns = [
      rows.latencyMs,
      rows.costUsd,
      rows.timeoutMs,
      rows.provider?.codes,
      rows.startMs,
      rows.status,
    ];
    forCalls(flowRuns, (from, to) => this.addCalls(from, to), attemptColumns);
    const modelCalls = valuesACall > 1 ? modelCallsOf(this.runs) : null;
    if (modelCalls) forCalls(flowRuns, (from, to) => this.addTokens(from, to, modelCalls), tokenColumns);
    this.ranks = new RankFinder(this.values.subarray(0, this.listed), this.keys, this.keyCount);
  }

  private addCalls(from: number, to: number): void {
    const { steps, keys, values } = this;
    const { step, kind, status, latencyMs, firstAttempt, attemptRows } = this.runs.calls;
    const { rows } = this.runs;
    const attemptMs = rows.latencyMs;
    const providers = rows.provider?.codes;
    for (let call = from; call < to; call++) {
      const tally = steps[step[call]] ?? this.openStep(step[call]);
      const attempt = firstAttempt[call];
      const row = attemptRows[attempt];
      if (kind[call] < tally.kind) tally.kind = kind[call];
      if (status[call] === Status.Ok && firstAttempt[call + 1] - attempt === 1 && attemptMs[row] === latencyMs[call]) {
        const code = providers === undefined ? 0 : providers[row];
        const rung = tally.rungs[code] ?? this.openRung(tally, code);
        rung.add(rows, row);
        keys[this.listed] = rung.sharedKey;
        values[this.listed++] = latencyMs[call];
      } else this.addOtherCall(call, tally);
    }
  }

  private addOtherCall(call: number, tally: StepTally): void {
    const { calls, rows } = this.runs;
    if (isFailure(calls.status[call])) tally.failed++;
    if (!this.list(tally.keys.other, calls.latencyMs[call], calls.status[call])) tally.unmeasured++;
    tally.fallThroughMs += calls.fallThroughMs[call];
    let previous: RungTally | null = null;
    for (let at = calls.firstAttempt[call], place = 0, retry = 0; at < calls.firstAttempt[call + 1]; at++) {
      const row = calls.attemptRows[at];
      const code = rows.provider?.codes[row] ?? 0;
      const rung: RungTally = tally.rungs[code] ?? this.openRung(tally, code);
      rung.add(rows, row);
      if (previous !== null) {
        const earlier = calls.attemptRows[at - 1];
        const waitMs = waitBetween(rows, earlier, row);
        retry = previous === rung ? retry + 1 : 0;
        if (retry > 0) rung.addRetry(retry, waitMs, rows.status[earlier]);
        else {
          previous.fellThrough++;
          rung.reachedByFallback++;
          tally.handOversMs += waitMs;
          place++;
        }
      }
      previous = rung;
      rung.places += place;
      rung.addEnding(rows.status[row], rows.latencyMs[row], retry);
      this.list(rung.ownKey, rows.latencyMs[row], rows.status[row]);
    }
  }

  /** The first token is timed from the call's start, fall-through included. */
  private addTokens(from: number, to: number, modelCalls: Uint8Array): void {
    const { calls, rows } = this.runs;
    const { ttftMs, inputTokens, outputTokens } = rows;
    for (let call = from; call < to; call++) {
      if (modelCalls[call] === 0) continue;
      const { keys } = this.steps[calls.step[call]];
      const row = answerOf(this.runs, call);
      const status = calls.status[call];
      if (ttftMs && ttftMs[row] >= 0) this.list(keys.ttft, roundMs(ttftMs[row] + calls.fallThroughMs[call]), status);
      if (inputTokens && !isFailure(status)) this.list(keys.inputTokens, inputTokens[row], status);
      if (outputTokens && !isFailure(status)) this.list(keys.outputTokens, outputTokens[row], status);
    }
  }

  /** False if it is no measurement. */
  private list(key: number, value: number, status: number): boolean {
    if (!isMeasured(value, status)) return false;
    this.keys[this.listed] = key;
    this.values[this.listed++] = value;
    return true;
  }

  private openStep(code: number): StepTally {
    const [other, ttft, inputTokens, outputTokens] = [0, 1, 2, 3].map(() => this.keyCount++);
    this.steps[code] = new StepTally(code, { other, ttft, inputTokens, outputTokens });
    return this.steps[code];
  }

  private openRung(step: StepTally, code: number): RungTally {
    const planned = this.design.attemptsOf(step.code, code);
    const plannedMs = (planned && rungWorstCaseMs(planned)) ?? null;
    step.rungs[code] = new RungTally(code, this.keyCount++, this.keyCount++, plannedMs);
    return step.rungs[code];
  }
}
