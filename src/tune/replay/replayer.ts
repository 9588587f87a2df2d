import { roundMs } from '../../core/duration.js';
import { quote } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { Change } from '../changes/change.js';
import { CallReplayer } from './call-replayer.js';
import type { RecordedFlow } from './recorded-flow.js';
import type { RecordedStep } from './recorded-step.js';
import { scatter } from './scatter.js';
import { CallRole } from './schedule.js';
import { StepPlan } from './step-plan.js';
import type { VisitPool } from './visit-pool.js';

/** What a set of changes does to the runs that were replayed. */
export class Replay {
  /** The change in the cost of all counted runs together. */
  addedUsd = 0;
  /** Changes in the number of model and tool calls, and of those with an answer. */
  addedRequests = 0;
  addedAnswers = 0;
  lostAnswers = 0;
  runsLosingAnswers = 0;
  droppedCalls = 0;
  runsCutShort = 0;

  constructor(
    readonly plans: StepPlan[],
    /** Of the counted runs, in order. The next replay overwrites it. */
    readonly latenciesMs: Float64Array,
  ) {}
}

/** A step under those of the changes that name it. */
export function planOf(step: RecordedStep, changes: readonly Change[]): StepPlan {
  const plan = new StepPlan(step);
  const own = changes.filter((change) => change.step === step.name);
  // A change to one rung comes last, so that it beats a change to the whole step.
  own.sort((a, b) => Number(a.provider !== null) - Number(b.provider !== null));
  for (const change of own) change.definition.apply(plan, change);
  return plan;
}

/** What a replay has found in a run. */
enum RunEffect {
  Reschedule = 1,
  LosesAnswer = 2,
  CutShort = 4,
}

/** Replays a flow's runs, or a fixed sample of them, under any changes. It touches only the calls of changed steps. */
export class Replayer {
  /** The counted runs that it replays. */
  private readonly runs: Int32Array;
  private readonly sampledCalls = new Map<RecordedStep, Int32Array>();
  private readonly latenciesMs: Float64Array;
  /** By call and by run of the replay table. Each replay leaves them as it found them. */
  private readonly callMs: Float64Array;
  private readonly roles: Uint8Array;
  private readonly addedMs: Float64Array;
  private readonly marks: Uint8Array;

  constructor(
    private readonly recorded: RecordedFlow,
    /** The share of the runs to replay. */
    private readonly share = 1,
  ) {
    const { table } = recorded;
    const runs = new Int32Array(table.countedRuns);
    let count = 0;
    for (let run = 0; run < table.countedRuns; run++) if (this.isSampled(run)) runs[count++] = run;
    this.runs = runs.subarray(0, count);
    this.latenciesMs = new Float64Array(count);
    this.callMs = table.callMs.slice();
    this.roles = new Uint8Array(table.callCount);
    this.addedMs = new Float64Array(table.runCount);
    this.marks = new Uint8Array(table.runCount);
  }

  /** With `keepCalls`, each plan also gets the lengths of its step's calls. */
  replay(changes: readonly Change[], keepCalls = false): Replay {
    const plans = [...new Set(changes.map(({ step }) => step))].flatMap((name) => {
      const step = this.recorded.steps.get(name);
      return step ? [planOf(step, changes)] : [];
    });
    for (const { step, rungs } of plans) {
      if (rungs.some(({ isSkipped }) => !isSkipped)) continue;
      const fix = "Leave one. To see runs without the step, cap it at 0 calls: --try 'cap STEP 0'.";
      throw new InputError(`--try skips every provider of ${quote(step.name)}`, fix);
    }
    const replay = new Replay(plans, this.latenciesMs);
    for (const plan of plans) this.applyPlan(plan, replay, keepCalls);
    this.finishRuns();
    for (const { step } of plans) this.restore(this.callsOf(step));
    return replay;
  }

  callsOf(step: RecordedStep): Int32Array {
    if (this.share === 1) return step.calls;
    const { run } = this.recorded.table;
    const calls = this.sampledCalls.get(step) ?? step.calls.filter((call) => this.isSampled(run[call]));
    this.sampledCalls.set(step, calls);
    return calls;
  }

  private isSampled(run: number): boolean {
    return this.share === 1 || scatter(run, -2) < this.share;
  }

  private applyPlan(plan: StepPlan, replay: Replay, keepCalls: boolean): void {
    const { recorded, callMs, roles, marks } = this;
    const { table, schedule } = recorded;
    const calls = this.callsOf(plan.step);
    const keptMs = keepCalls ? new Float64Array(calls.length) : null;
    const isRequest = Number(plan.step.kind !== 'queue');
    let pool: VisitPool | undefined;
    const callReplayer = new CallReplayer(table, plan, () => (pool ??= recorded.poolOf(plan.step)));
    let made = 0;
    for (let i = 0, inRun = 0; i < calls.length; i++) {
      const call = calls[i];
      const run = table.run[call];
      const wasAnswered = table.isAnswered[call];
      let recordedUsd = 0;
      for (let at = table.firstAttempt[call]; at < table.firstAttempt[call + 1]; at++) recordedUsd += table.costUsd[at];
      let costUsd = recordedUsd;
      let isAnswered = wasAnswered;
      inRun = i > 0 && table.run[calls[i - 1]] === run ? inRun + 1 : 1;
      if (inRun > plan.mostCalls) {
        this.drop(call, replay);
        replay.addedRequests -= isRequest;
        costUsd = isAnswered = 0;
      } else {
        if (plan.changesCalls) {
          callReplayer.walk(call);
          callMs[call] = callReplayer.ms;
          costUsd = callReplayer.costUsd;
          isAnswered = Number(callReplayer.isAnswered);
          this.addedMs[run] += callReplayer.ms - table.callMs[call];
          if (isAnswered < wasAnswered) this.loseAnswer(run, replay);
        }
        if (plan.isParallel && schedule.isBackToBack[call]) {
          roles[call] = CallRole.Joined;
          plan.joined++;
        }
        if (keptMs !== null) keptMs[made++] = roundMs(callMs[call]);
      }
      // In a plain sequence the changes of its calls just add up.
      if (roles[call] !== CallRole.Kept || table.isOverlapping[run] || table.scale[run] < 1)
        marks[run] |= RunEffect.Reschedule;
      plan.answers += isAnswered;
      plan.addedAnswers += isAnswered - wasAnswered;
      plan.costUsd += costUsd;
      replay.addedAnswers += isRequest * (isAnswered - wasAnswered);
      if (run < table.countedRuns) replay.addedUsd += costUsd - recordedUsd;
    }
    plan.callsMs = keptMs?.subarray(0, made) ?? null;
  }

  private drop(call: number, replay: Replay): void {
    const run = this.recorded.table.run[call];
    this.roles[call] = CallRole.Dropped;
    replay.droppedCalls++;
    if (!(this.marks[run] & RunEffect.CutShort)) replay.runsCutShort++;
    this.marks[run] |= RunEffect.CutShort;
  }

  private loseAnswer(run: number, replay: Replay): void {
    replay.lostAnswers++;
    if (!(this.marks[run] & RunEffect.LosesAnswer)) replay.runsLosingAnswers++;
    this.marks[run] |= RunEffect.LosesAnswer;
  }

  private finishRuns(): void {
    const { runs, marks, addedMs, latenciesMs, callMs, roles } = this;
    const { table, schedule } = this.recorded;
    for (let i = 0; i < runs.length; i++) {
      const run = runs[i];
      const ms =
        marks[run] & RunEffect.Reschedule ? schedule.latencyOf(run, callMs, roles) : table.runMs[run] + addedMs[run];
      latenciesMs[i] = ms > 0 ? roundMs(ms) : 0;
    }
  }

  private restore(calls: Int32Array): void {
    const { table } = this.recorded;
    for (let i = 0; i < calls.length; i++) {
      const call = calls[i];
      this.callMs[call] = table.callMs[call];
      this.roles[call] = CallRole.Kept;
      this.addedMs[table.run[call]] = this.marks[table.run[call]] = 0;
    }
  }
}
