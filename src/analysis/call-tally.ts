import { isAnswer, isFailure, Kind, Status } from '../core/call-table.js';
import { attemptsOf, type Step, stepsOf } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import type { RunTable } from '../core/run-table.js';
import { rungWorstCaseMs } from '../design/ladder.js';
import { Selection } from '../stats/selection.js';
import { type FlowRuns, forCalls } from './flows.js';
import { RungTally } from './rungs.js';

/** A cancelled call only shows how long someone waited. */
export const isMeasured = (latencyMs: number, status: number): boolean => latencyMs >= 0 && status !== Status.Cancelled;

/** The time that a call spent on attempts other than the one that answered, or the last if none did. */
export function fallThroughOf({ calls, rows }: RunTable, call: number): number {
  const to = calls.firstAttempt[call + 1];
  let lostMs = 0;
  let isAnswered = false;
  for (let at = calls.firstAttempt[call]; at < to; at++) {
    const row = calls.attemptRows[at];
    if (!isAnswered && (at === to - 1 || isAnswer(rows.status[row]))) isAnswered = true;
    else lostMs += rows.latencyMs[row] || 0;
  }
  return lostMs;
}

/** What is added up for one step. */
export class StepTally {
  /** The lowest among its calls: a failed call may lack the fields that show it to be a model's. */
  kind: number = Kind.Other;
  unmeasured = 0;
  failed = 0;
  fallThroughMs = 0;
  /** By provider code. */
  readonly rungs: RungTally[] = [];

  constructor(
    /** In the selection: its calls that are more than one answered attempt, and its first tokens. */
    readonly otherKey: number,
    readonly ttftKey: number,
  ) {}
}

/**
 * Goes through a flow's calls for the figures of steps and rungs at once, and lists their latencies for a selection.
 * Most calls are one attempt that answered. Such a latency is listed once, under a key that its step and its rung share.
 */
export class CallTally {
  /** By step code. */
  readonly steps: StepTally[];
  readonly selection: Selection;
  private readonly keys: Int32Array;
  private readonly valuesMs: Float64Array;
  private readonly designed: Map<string, Step>;
  private keyCount: number;
  private listed = 0;

  constructor(private readonly flowRuns: FlowRuns) {
    const { rows, calls } = flowRuns.runs;
    let mostValues = 0;
    forCalls(flowRuns, (from, to) => {
      mostValues += (to - from) * (rows.ttftMs ? 2 : 1) + calls.firstAttempt[to] - calls.firstAttempt[from];
    });
    const stepCount = rows.step.names.size;
    this.steps = Array.from({ length: stepCount }, (_, code) => new StepTally(2 * code, 2 * code + 1));
    this.keyCount = 2 * stepCount;
    this.keys = new Int32Array(mostValues);
    this.valuesMs = new Float64Array(mostValues);
    this.designed = new Map(stepsOf(flowRuns.flow.steps).map((step) => [step.name, step]));
    forCalls(flowRuns, (from, to) => this.add(from, to));
    this.selection = new Selection(this.valuesMs.subarray(0, this.listed), this.keys, this.keyCount);
  }

  private readonly add = (from: number, to: number): void => {
    const { steps, keys, valuesMs } = this;
    const { calls, rows } = this.flowRuns.runs;
    const { step, kind, status, latencyMs, firstAttempt, attemptRows } = calls;
    const { costUsd, timeoutMs, ttftMs, kind: rowKind } = rows;
    const providers = rows.provider?.codes ?? null;
    for (let call = from; call < to; call++) {
      const tally = steps[step[call]];
      const attempt = firstAttempt[call];
      const row = attemptRows[attempt];
      if (kind[call] < tally.kind) tally.kind = kind[call];
      if (ttftMs !== null) this.addFirstToken(call, ttftMs, tally);
      if (status[call] !== Status.Ok || firstAttempt[call + 1] - attempt > 1 || rowKind[row] === Kind.Attempt) {
        this.addOther(call, tally);
        continue;
      }
      const code = providers === null ? 0 : providers[row];
      const rung = tally.rungs[code] ?? this.openRung(step[call], code);
      rung.add(row, latencyMs[call], costUsd === null ? 0 : costUsd[row], timeoutMs === null ? 0 : timeoutMs[row]);
      keys[this.listed] = rung.sharedKey;
      valuesMs[this.listed++] = latencyMs[call];
    }
  };

  private readonly addOther = (call: number, tally: StepTally): void => {
    const { runs } = this.flowRuns;
    const { calls, rows } = runs;
    if (isFailure(calls.status[call])) tally.failed++;
    if (!this.list(tally.otherKey, calls.latencyMs[call], calls.status[call])) tally.unmeasured++;
    tally.fallThroughMs += fallThroughOf(runs, call);
    let previous: RungTally | null = null;
    for (let at = calls.firstAttempt[call], place = 0; at < calls.firstAttempt[call + 1]; at++) {
      const row = calls.attemptRows[at];
      const latencyMs = rows.latencyMs[row];
      const status = rows.status[row];
      const code = rows.provider?.codes[row] ?? 0;
      const rung: RungTally = tally.rungs[code] ?? this.openRung(calls.step[call], code);
      if (previous !== null && previous !== rung) {
        previous.fellThrough++;
        rung.reachedByFallback++;
        place++;
      }
      previous = rung;
      rung.places += place;
      rung.add(
        row,
        latencyMs,
        rows.costUsd === null ? 0 : rows.costUsd[row],
        rows.timeoutMs === null ? 0 : rows.timeoutMs[row],
      );
      if (!isAnswer(status)) rung.addUnanswered(status, latencyMs);
      this.list(rung.ownKey, latencyMs, status);
    }
  };

  /** From the call's start, fall-through included. */
  private addFirstToken(call: number, ttftMs: Float64Array, tally: StepTally): void {
    const { runs } = this.flowRuns;
    const { attemptRows, firstAttempt, status } = runs.calls;
    const ms = ttftMs[attemptRows[firstAttempt[call + 1] - 1]];
    if (ms >= 0) this.list(tally.ttftKey, roundMs(ms + fallThroughOf(runs, call)), status[call]);
  }

  /** False if it is no measurement. */
  private list(key: number, ms: number, status: number): boolean {
    if (!isMeasured(ms, status)) return false;
    this.keys[this.listed] = key;
    this.valuesMs[this.listed++] = ms;
    return true;
  }

  private openRung(step: number, code: number): RungTally {
    const { rows } = this.flowRuns.runs;
    const planned = attemptsOf(this.designed.get(rows.step.names.nameOf(step)), rows.provider?.names.nameOf(code));
    const rung = new RungTally(
      code,
      this.keyCount++,
      this.keyCount++,
      (planned && rungWorstCaseMs(planned)) ?? Number.POSITIVE_INFINITY,
    );
    this.steps[step].rungs[code] = rung;
    return rung;
  }
}
