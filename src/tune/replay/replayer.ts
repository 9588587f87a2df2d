import { roundMs } from '../../core/duration.js';
import { quote } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { RunOutcome } from '../../core/run-table.js';
import { scatter } from '../../stats/sampling.js';
import { type Change, generalFirst } from '../changes/change.js';
import { CallReplayer } from './call-replayer.js';
import { FirstTokens } from './first-tokens.js';
import type { RecordedFlow } from './recorded-flow.js';
import type { RecordedStep } from './recorded-step.js';
import type { Assumption } from './replies.js';
import { CallRole } from './schedule.js';
import { StepPlan } from './step-plan.js';

/** How many other calls are looked at to find a run that went on where a failed one stopped. */
const MOST_DRAWS = 20;
/** A run that failed this near its deadline was ended by that, and no retry gets past it. */
const AT_DEADLINE = 0.9;

/** What a set of changes does to the runs that were replayed. */
export class Replay {
  /** The change in the cost of all counted runs together. */
  addedUsd = 0;
  addedAttempts = 0;
  /** Changes in the number of model and tool calls, and of those with an answer. */
  addedRequests = 0;
  addedAnswers = 0;
  lostAnswers = 0;
  runsLosingAnswers = 0;
  droppedCalls = 0;
  runsCutShort = 0;
  /** Runs that did not fail and now would, by losing an answer or being cut short, as indexes of the run table. */
  readonly newlyFailed: number[] = [];
  runsMended = 0;

  constructor(
    readonly plans: StepPlan[],
    /** Of the counted runs, in order. The next replay overwrites both. */
    readonly latenciesMs: Float64Array,
    readonly firstTokensMs: Float64Array | null,
  ) {}

  get addedFailures(): number {
    return this.newlyFailed.length - this.runsMended;
  }
}

interface ReplayOptions {
  /** Each plan also gets the lengths of its step's calls. */
  keepsCalls?: boolean;
  assumption?: Assumption;
}

/** A step under those of the changes that name it. */
export function planOf(recorded: RecordedFlow, step: RecordedStep, changes: readonly Change[]): StepPlan {
  const plan = new StepPlan(step);
  const own = changes.filter((change) => change.step === step.name);
  for (const change of generalFirst(own)) change.definition.apply(plan, change, recorded);
  return plan;
}

/** What a replay has found in a run, as bits. */
enum RunEffect {
  Reschedule = 1,
  LosesAnswer = 2,
  CutShort = 4,
  GainsAnswer = 8,
}

/** Replays a flow's runs, or a fixed sample of them, under any changes. It touches only the calls of changed steps. */
export class Replayer {
  /** The counted runs that it replays. */
  private readonly runs: Int32Array;
  private readonly sampledCalls = new Map<RecordedStep, Int32Array>();
  private readonly latenciesMs: Float64Array;
  private readonly firstTokens: FirstTokens | null;
  /** By call and by run of the replay table. Each replay leaves them as it found them. */
  private readonly callMs: Float64Array;
  private readonly roles: Uint8Array;
  private readonly isAnswered: Uint8Array;
  private readonly addedMs: Float64Array;
  private readonly effects: Uint8Array;

  constructor(
    private readonly recorded: RecordedFlow,
    /** The share of the runs to replay. */
    private readonly share = 1,
  ) {
    const { table, flowRuns } = recorded;
    this.runs = flowRuns.counted.map((_, run) => run).filter((run) => this.isSampled(run));
    this.latenciesMs = new Float64Array(this.runs.length);
    this.firstTokens = flowRuns.runs.rows.ttftMs && new FirstTokens(recorded, this.runs);
    this.callMs = table.callMs.slice();
    this.isAnswered = table.isAnswered.slice();
    this.roles = new Uint8Array(table.callCount);
    this.addedMs = new Float64Array(table.runCount);
    this.effects = new Uint8Array(table.runCount);
  }

  replay(changes: readonly Change[], options: ReplayOptions = {}): Replay {
    const plans = [...new Set(changes.map(({ step }) => step))].flatMap((name) => {
      const step = this.recorded.steps.get(name);
      return step ? [planOf(this.recorded, step, changes)] : [];
    });
    for (const { step, rungs } of plans) {
      if (rungs.some(({ isSkipped }) => !isSkipped)) continue;
      const fix = "Leave one. To see runs without the step, cap it at 0 calls: --try 'cap STEP 0'.";
      throw new InputError(`--try skips every provider of ${quote(step.name)}`, fix);
    }
    const replay = new Replay(plans, this.latenciesMs, this.firstTokens?.replayedMs ?? null);
    const touched: number[] = [];
    for (const plan of plans) this.applyPlan(plan, replay, options, touched);
    this.finishRuns(replay);
    this.restore(touched);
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

  private applyPlan(plan: StepPlan, replay: Replay, options: ReplayOptions, touched: number[]): void {
    const { table, schedule } = this.recorded;
    const { roles } = this;
    const calls = this.callsOf(plan.step);
    const keptMs = options.keepsCalls ? new Float64Array(calls.length) : null;
    const replayer = new CallReplayer(this.recorded, plan, options.assumption ?? 'likely');
    let made = 0;
    for (let i = 0, inRun = 0; i < calls.length; i++) {
      const call = calls[i];
      const run = table.run[call];
      inRun = i > 0 && table.run[calls[i - 1]] === run ? inRun + 1 : 1;
      const isDropped = inRun > plan.mostCalls;
      const isReplayed = !isDropped && plan.changesCalls && !replayer.keeps(call);
      const isJoined = !isDropped && plan.isParallel && schedule.isBackToBack[call] === 1;
      if (isDropped) this.drop(call, plan, replay);
      if (isReplayed) this.replayCall(call, replayer, plan, replay);
      if (isJoined) {
        roles[call] = CallRole.Joined;
        plan.joined++;
      }
      if (keptMs && !isDropped) keptMs[made++] = roundMs(this.callMs[call]);
      if (!isDropped && !isReplayed && !isJoined) continue;
      touched.push(call);
      // In a plain sequence the changes of its calls just add up.
      const isPlain = roles[call] === CallRole.Kept && !table.isOverlapping[run] && table.scale[run] === 1;
      if (!isPlain) this.effects[run] |= RunEffect.Reschedule;
    }
    plan.callsMs = keptMs?.subarray(0, made) ?? null;
  }

  private replayCall(call: number, replayer: CallReplayer, plan: StepPlan, replay: Replay): void {
    const { table } = this.recorded;
    const run = table.run[call];
    replayer.replay(call);
    this.callMs[call] = replayer.ms;
    this.addedMs[run] += replayer.ms - table.callMs[call];
    this.firstTokens?.note(call, replayer);
    this.settle(call, replayer, plan, replay);
    if (replayer.isAnswered && !table.isAnswered[call]) this.effects[run] |= RunEffect.GainsAnswer;
    if (replayer.isAnswered || !table.isAnswered[call]) return;
    replay.lostAnswers++;
    if (!(this.effects[run] & RunEffect.LosesAnswer)) replay.runsLosingAnswers++;
    this.fail(run, RunEffect.LosesAnswer, replay);
  }

  private drop(call: number, plan: StepPlan, replay: Replay): void {
    const run = this.recorded.table.run[call];
    this.roles[call] = CallRole.Dropped;
    this.settle(call, { costUsd: 0, attempts: 0, isAnswered: false }, plan, replay);
    replay.droppedCalls++;
    if (plan.step.kind !== 'queue') replay.addedRequests--;
    if (!(this.effects[run] & RunEffect.CutShort)) replay.runsCutShort++;
    this.fail(run, RunEffect.CutShort, replay);
  }

  /** Books what a call now costs and gives against what it did. */
  private settle(
    call: number,
    now: Pick<CallReplayer, 'costUsd' | 'attempts' | 'isAnswered'>,
    plan: StepPlan,
    replay: Replay,
  ): void {
    const { table } = this.recorded;
    const addedUsd = now.costUsd - table.costOf(call, call + 1);
    const addedAnswers = Number(now.isAnswered) - table.isAnswered[call];
    this.isAnswered[call] = Number(now.isAnswered);
    plan.addedUsd += addedUsd;
    plan.addedAnswers += addedAnswers;
    replay.addedAttempts += now.attempts - (table.firstAttempt[call + 1] - table.firstAttempt[call]);
    if (plan.step.kind !== 'queue') replay.addedAnswers += addedAnswers;
    if (table.run[call] < table.countedRuns) replay.addedUsd += addedUsd;
  }

  private fail(run: number, effect: RunEffect, replay: Replay): void {
    const isNew = !(this.effects[run] & (RunEffect.LosesAnswer | RunEffect.CutShort)) && !this.hadFailed(run);
    if (isNew && run < this.recorded.table.countedRuns) replay.newlyFailed.push(this.recorded.table.sourceRun[run]);
    this.effects[run] |= effect;
  }

  private hadFailed(run: number): boolean {
    const { table, flowRuns } = this.recorded;
    return flowRuns.runs.outcome[table.sourceRun[run]] === RunOutcome.Failed;
  }

  private finishRuns(replay: Replay): void {
    const { runs, effects, addedMs, latenciesMs, callMs, roles } = this;
    const { table, schedule, deadlineMs } = this.recorded;
    for (let i = 0; i < runs.length; i++) {
      const run = runs[i];
      const isRescheduled = (effects[run] & RunEffect.Reschedule) !== 0;
      let ms = isRescheduled ? schedule.latencyOf(run, callMs, roles) : table.runMs[run] + addedMs[run];
      if (effects[run] & RunEffect.GainsAnswer) ms += this.mend(run, replay);
      if (ms > deadlineMs && table.runMs[run] <= deadlineMs) this.fail(run, RunEffect.CutShort, replay);
      latenciesMs[i] = ms > 0 ? roundMs(ms) : 0;
      this.firstTokens?.finish(i, run, isRescheduled);
    }
  }

  /**
   * A failed run is mended once all its calls are answered. If it had stopped at the call that failed, it now goes on as
   * another run did after a call of that step. Gives the time which that adds.
   */
  private mend(run: number, replay: Replay): number {
    const { table } = this.recorded;
    const first = table.firstCall[run];
    const last = table.firstCall[run + 1] - 1;
    const metDeadline = table.runMs[run] >= AT_DEADLINE * this.recorded.deadlineMs;
    if (!this.hadFailed(run) || metDeadline || this.isAnswered.subarray(first, last + 1).includes(0)) return 0;
    const calls = replay.plans.find(({ step }) => table.step[step.calls[0]] === table.step[last])?.step.calls;
    if (table.isAnswered[last] || !calls) {
      replay.runsMended++;
      return 0;
    }
    const restMs = (call: number): number => table.runMs[table.run[call]] - table.startMs[call] - table.callMs[call];
    for (let draw = 0; draw < MOST_DRAWS; draw++) {
      const other = calls[Math.floor(calls.length * scatter(run, -10 - draw))];
      if (table.run[other] >= table.countedRuns || this.hadFailed(table.run[other])) continue;
      replay.runsMended++;
      replay.addedUsd += table.costOf(other + 1, table.firstCall[table.run[other] + 1]);
      return Math.max(0, restMs(other) - restMs(last));
    }
    return 0;
  }

  private restore(touched: readonly number[]): void {
    const { table } = this.recorded;
    for (const call of touched) {
      this.callMs[call] = table.callMs[call];
      this.isAnswered[call] = table.isAnswered[call];
      this.roles[call] = CallRole.Kept;
      this.addedMs[table.run[call]] = this.effects[table.run[call]] = 0;
    }
  }
}
