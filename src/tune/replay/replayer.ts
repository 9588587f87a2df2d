import { valuesOf } from '../../analysis/flows.js';
import { roundMs } from '../../core/duration.js';
import { quote } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import { RunOutcome } from '../../core/run-table.js';
import { scatter } from '../../stats/sampling.js';
import { type Change, generalFirst, keyOf } from '../changes/change.js';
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
/** Replays are forgotten once they cover this many calls together. */
const MOST_REMEMBERED_CALLS = 2_000_000;

/** What a set of changes does to the runs that were replayed. */
export class Replay {
  /** The change in the cost of all counted runs together. */
  addedUsd = 0;
  /** Without those on a rung that has a fallback, which is taken to be free where nothing has a price. */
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
    /** Of the counted runs, in order. */
    readonly latenciesMs: Float64Array,
    readonly firstTokensMs: Float64Array | null,
  ) {}

  get addedFailures(): number {
    return this.newlyFailed.length - this.runsMended;
  }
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
  private readonly known = new Map<string, Replay>();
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
    this.firstTokens = flowRuns.runs.rows.ttftMs && new FirstTokens(recorded, this.runs);
    this.callMs = table.callMs.slice();
    this.isAnswered = table.isAnswered.slice();
    this.roles = new Uint8Array(table.callCount);
    this.addedMs = new Float64Array(table.runCount);
    this.effects = new Uint8Array(table.runCount);
  }

  /** The search tries a set of changes, judges it and then describes it, so recent replays are remembered. */
  replay(changes: readonly Change[], assumption: Assumption = 'likely'): Replay {
    const key = assumption + changes.map(keyOf).join();
    const replay = this.known.get(key) ?? this.play(changes, assumption);
    if (this.known.size * this.share * this.callMs.length > MOST_REMEMBERED_CALLS) this.known.clear();
    this.known.set(key, replay);
    return replay;
  }

  private play(changes: readonly Change[], assumption: Assumption): Replay {
    const plans = [...new Set(changes.map(({ step }) => step))].flatMap((name) => {
      const step = this.recorded.steps.get(name);
      return step ? [planOf(this.recorded, step, changes)] : [];
    });
    for (const { step, rungs } of plans) {
      if (rungs.some(({ isSkipped }) => !isSkipped)) continue;
      const fix = "Leave one. To see runs without the step, cap it at 0 calls: --try 'cap STEP 0'.";
      throw new InputError(`--try skips every provider of ${quote(step.name)}`, fix);
    }
    const count = this.runs.length;
    const replay = new Replay(plans, new Float64Array(count), this.firstTokens && new Float64Array(count));
    for (const plan of plans) this.applyPlan(plan, replay, assumption);
    this.finishRuns(replay);
    this.restore();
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

  private applyPlan(plan: StepPlan, replay: Replay, assumption: Assumption): void {
    const all = this.callsOf(plan.step);
    const calls = plan.mostCalls < plan.step.mostCalls ? this.capCalls(all, plan, replay) : all;
    if (plan.changesCalls) this.replayCalls(calls, new CallReplayer(this.recorded, plan, assumption), plan, replay);
    if (plan.isParallel) plan.joined = this.joinCalls(calls);
    plan.callsMs = valuesOf(this.callMs, calls);
  }

  /** Drops the calls past the cap, and gives the others. */
  private capCalls(calls: Int32Array, plan: StepPlan, replay: Replay): Int32Array {
    const { run } = this.recorded.table;
    const isPastCap = (i: number): boolean => i >= plan.mostCalls && run[calls[i - plan.mostCalls]] === run[calls[i]];
    for (let i = 0; i < calls.length; i++) if (isPastCap(i)) this.drop(calls[i], plan, replay);
    return calls.filter((_, i) => !isPastCap(i));
  }

  private replayCalls(calls: Int32Array, replayer: CallReplayer, plan: StepPlan, replay: Replay): void {
    for (let i = 0; i < calls.length; i++) {
      if (!replayer.keeps(calls[i])) this.replayCall(calls[i], replayer, plan, replay);
    }
  }

  /** Gives the number of calls that now start with the one before. */
  private joinCalls(calls: Int32Array): number {
    const { table, schedule } = this.recorded;
    let joined = 0;
    for (let i = 0; i < calls.length; i++) {
      if (schedule.isBackToBack[calls[i]] === 0) continue;
      this.roles[calls[i]] = CallRole.Joined;
      this.effects[table.run[calls[i]]] |= RunEffect.Reschedule;
      joined++;
    }
    return joined;
  }

  private replayCall(call: number, replayer: CallReplayer, plan: StepPlan, replay: Replay): void {
    const { table } = this.recorded;
    const run = table.run[call];
    replayer.replay(call);
    this.callMs[call] = replayer.ms;
    this.addedMs[run] += replayer.ms - table.callMs[call];
    // In a plain sequence the changes of its calls just add up.
    if (table.isOverlapping[run] || table.scale[run] !== 1) this.effects[run] |= RunEffect.Reschedule;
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
    this.effects[run] |= RunEffect.Reschedule;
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
    replay.addedAttempts += now.attempts;
    for (let at = table.firstAttempt[call]; at < table.firstAttempt[call + 1]; at++)
      replay.addedAttempts -= Number(!plan.step.rungs[table.rung[at]].hasFallback);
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
    const { runs, effects, addedMs, firstTokens, callMs, roles } = this;
    const { latenciesMs, firstTokensMs } = replay;
    const { table, schedule, deadlineMs } = this.recorded;
    for (let i = 0; i < runs.length; i++) {
      const run = runs[i];
      const isRescheduled = (effects[run] & RunEffect.Reschedule) !== 0;
      let ms = isRescheduled ? schedule.latencyOf(run, callMs, roles) : table.runMs[run] + addedMs[run];
      if (effects[run] & RunEffect.GainsAnswer) ms += this.mend(run, replay);
      if (ms > deadlineMs && table.runMs[run] <= deadlineMs) this.fail(run, RunEffect.CutShort, replay);
      latenciesMs[i] = ms > 0 ? roundMs(ms) : 0;
      if (firstTokens && firstTokensMs) firstTokensMs[i] = firstTokens.finish(run, isRescheduled);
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

  private restore(): void {
    const { table } = this.recorded;
    this.callMs.set(table.callMs);
    this.isAnswered.set(table.isAnswered);
    this.roles.fill(CallRole.Kept);
    this.addedMs.fill(0);
    this.effects.fill(0);
  }
}
