import { attemptsOf, type Step, stepsOf } from '../core/design.js';
import { roundMs } from '../core/duration.js';
import { isAnswer, isFailure, Kind, type RunTable, Status } from '../core/tables.js';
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
 * Goes through a flow's calls for the figures of steps and rungs at once, and offers their latencies to a selection.
 * Most calls are one attempt that answered. Such a latency is offered once, under a key that its step and its rung share.
 */
export class CallTally {
  /** By step code. */
  readonly steps: StepTally[];
  readonly selection: Selection;
  /** For each call in turn, the key that it shares, or -1. */
  private readonly keys: Int32Array;
  private readonly designed: Map<string, Step>;
  private keyCount: number;
  private at = 0;

  constructor(private readonly flowRuns: FlowRuns) {
    const { rows, calls } = flowRuns.runs;
    let [callCount, attemptCount] = [0, 0];
    forCalls(flowRuns, (from, to) => {
      callCount += to - from;
      attemptCount += calls.firstAttempt[to] - calls.firstAttempt[from];
    });
    const stepCount = rows.step.names.size;
    this.steps = Array.from({ length: stepCount }, (_, code) => new StepTally(2 * code, 2 * code + 1));
    this.keyCount = 2 * stepCount;
    const mostRungs = Math.min(attemptCount, stepCount * (rows.provider?.names.size ?? 1));
    this.selection = new Selection(this.keyCount + 2 * mostRungs, attemptCount);
    this.keys = new Int32Array(callCount);
    this.designed = new Map(stepsOf(flowRuns.flow.steps).map((step) => [step.name, step]));
    forCalls(flowRuns, (from, to) => this.add(from, to));
  }

  /** The second round of the selection. */
  offerAgain(): void {
    this.selection.keepAsked();
    this.at = 0;
    forCalls(this.flowRuns, (from, to) => this.offer(from, to));
  }

  private add(from: number, to: number): void {
    const { steps, keys } = this;
    const { calls, rows } = this.flowRuns.runs;
    const { step, kind, status, latencyMs, firstAttempt, attemptRows } = calls;
    const providers = rows.provider?.codes ?? null;
    for (let call = from, at = this.at; call < to; call++, at++) {
      const tally = steps[step[call]];
      const row = attemptRows[firstAttempt[call]];
      if (kind[call] < tally.kind) tally.kind = kind[call];
      if (
        status[call] !== Status.Ok ||
        firstAttempt[call + 1] - firstAttempt[call] > 1 ||
        rows.kind[row] === Kind.Attempt
      ) {
        keys[at] = -1;
        this.addOther(call, tally);
        continue;
      }
      const code = providers === null ? 0 : providers[row];
      const rung = tally.rungs[code] ?? this.openRung(step[call], code);
      keys[at] = rung.sharedKey;
      rung.add(rows, row, latencyMs[call]);
    }
    this.offer(from, to);
  }

  private addOther(call: number, tally: StepTally): void {
    const { runs } = this.flowRuns;
    const { calls, rows } = runs;
    if (isFailure(calls.status[call])) tally.failed++;
    if (!isMeasured(calls.latencyMs[call], calls.status[call])) tally.unmeasured++;
    tally.fallThroughMs += fallThroughOf(runs, call);
    let previous: RungTally | null = null;
    for (let at = calls.firstAttempt[call], place = 0; at < calls.firstAttempt[call + 1]; at++) {
      const row = calls.attemptRows[at];
      const code = rows.provider?.codes[row] ?? 0;
      const rung: RungTally = tally.rungs[code] ?? this.openRung(calls.step[call], code);
      if (previous !== null && previous !== rung) {
        previous.fellThrough++;
        rung.reachedByFallback++;
        place++;
      }
      previous = rung;
      rung.places += place;
      rung.add(rows, row, rows.latencyMs[row]);
      if (!isAnswer(rows.status[row])) rung.addUnanswered(rows.status[row], rows.latencyMs[row]);
    }
  }

  private offer(from: number, to: number): void {
    const { keys, selection } = this;
    const { latencyMs } = this.flowRuns.runs.calls;
    const hasFirstTokens = this.flowRuns.runs.rows.ttftMs !== null;
    let { at } = this;
    for (let call = from; call < to; call++) {
      const key = keys[at++];
      if (key >= 0) selection.offer(key, latencyMs[call]);
      else this.offerOther(call);
      if (hasFirstTokens) this.offerFirstToken(call);
    }
    this.at = at;
  }

  private offerOther(call: number): void {
    const { calls, rows } = this.flowRuns.runs;
    const { otherKey, rungs } = this.steps[calls.step[call]];
    if (isMeasured(calls.latencyMs[call], calls.status[call])) this.selection.offer(otherKey, calls.latencyMs[call]);
    for (let at = calls.firstAttempt[call]; at < calls.firstAttempt[call + 1]; at++) {
      const row = calls.attemptRows[at];
      if (isMeasured(rows.latencyMs[row], rows.status[row]))
        this.selection.offer(rungs[rows.provider?.codes[row] ?? 0].ownKey, rows.latencyMs[row]);
    }
  }

  /** From the call's start, fall-through included. */
  private offerFirstToken(call: number): void {
    const { runs } = this.flowRuns;
    const { calls, rows } = runs;
    const ms = rows.ttftMs?.[calls.attemptRows[calls.firstAttempt[call + 1] - 1]] ?? -1;
    if (!isMeasured(ms, calls.status[call])) return;
    this.selection.offer(this.steps[calls.step[call]].ttftKey, roundMs(ms + fallThroughOf(runs, call)));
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
